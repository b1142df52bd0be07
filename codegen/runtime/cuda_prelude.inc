#ifdef __maxnreg__
#define WT_REGISTERS(registers, threads) __maxnreg__(registers)
#else
// Before CUDA 12.4, registers are limited by asking for room for enough blocks.
#define WT_BLOCKS(blocks) ((blocks) < 1 ? 1 : (blocks) > 32 ? 32 : (blocks))
#define WT_REGISTERS(registers, threads) \
  __launch_bounds__(threads, WT_BLOCKS(2048 / (((threads) + 31) / 32 * (registers))))
#endif

// A zero that the compiler cannot see through. Some releases of ptxas drop the negation in
// max(max(a, -b), c), and adding this keeps that form from them.
__host__ __device__ inline unsigned wt_zero() {
  unsigned bytes = 0;
#ifdef __CUDA_ARCH__
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
#endif
  return bytes % 2;  // Our kernels never ask for an odd number.
}
