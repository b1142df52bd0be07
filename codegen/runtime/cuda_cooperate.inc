// Starts `most` blocks on each multiprocessor, or as many as can run there at once.
template <typename Kernel, typename... Arguments>
static cudaError_t wt_cooperate(Kernel kernel, int threads, int most, cudaStream_t stream,
                                Arguments... arguments) {
  int device, multiprocessors, fitting;
  WT_TRY(cudaGetDevice(&device));
  WT_TRY(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  WT_TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&fitting, kernel, threads, 0));
  cudaLaunchAttribute cooperative = {};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  cudaLaunchConfig_t launch = {};
  launch.gridDim = dim3(multiprocessors * (fitting < most ? fitting : most));
  launch.blockDim = dim3(threads);
  launch.stream = stream;
  launch.attrs = &cooperative;
  launch.numAttrs = 1;
  return cudaLaunchKernelEx(&launch, kernel, arguments...);
}
