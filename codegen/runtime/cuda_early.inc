// Lets the kernel start before its predecessor ends, if the code that this device runs was compiled
// for sm_90 or later. Older code would not wait for its inputs.
template <typename Kernel, typename... Arguments>
static cudaError_t wt_launch_early(Kernel kernel, dim3 grid, dim3 block, cudaStream_t stream,
                                   Arguments... arguments) {
  static thread_local int known_device = -1, waits;
  int device;
  WT_TRY(cudaGetDevice(&device));
  if (device != known_device) {
    cudaFuncAttributes compiled;
    WT_TRY(cudaFuncGetAttributes(&compiled, kernel));
    waits = compiled.ptxVersion >= 90;
    known_device = device;
  }
  cudaLaunchAttribute early = {};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t launch = {};
  launch.gridDim = grid;
  launch.blockDim = block;
  launch.stream = stream;
  launch.attrs = &early;
  launch.numAttrs = waits;
  return cudaLaunchKernelEx(&launch, kernel, arguments...);
}
