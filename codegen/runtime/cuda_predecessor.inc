// Waits until the kernel before this one has ended, and then lets the next one start.
static __device__ __forceinline__ void wt_await_predecessor() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}
