#define WT_TRY(call)                                \
  do {                                              \
    const cudaError_t wt_result = (call);           \
    if (wt_result != cudaSuccess) return wt_result; \
  } while (0)

inline dim3 wt_dim3(const long long grid[3]) {
  return dim3((unsigned)grid[0], (unsigned)grid[1], (unsigned)grid[2]);
}
