typedef void* wt_buffer;

static inline int wt_ok(const char* call, cudaError_t result) {
  return result == cudaSuccess || wt_fail(call, cudaGetErrorString(result), result);
}
#define WT_OK(call) wt_ok(#call, call)

// CUDA's runtime opens the device itself, and any thread may call it.
static inline void wt_lock(void) {}
static inline void wt_unlock(void) {}
static inline int wt_open_device(void) { return 1; }

static inline int wt_create(wt_buffer* buffer, size_t bytes) {
  return WT_OK(cudaMalloc(buffer, bytes));
}

static inline int wt_upload(wt_buffer* buffer, size_t offset, size_t bytes, const char* from) {
  return WT_OK(cudaMemcpy((char*)*buffer + offset, from, bytes, cudaMemcpyHostToDevice));
}

static inline int wt_wait(void) { return WT_OK(cudaStreamSynchronize(0)); }

static inline int wt_download(wt_buffer* buffer, size_t offset, size_t bytes, char* to) {
  return WT_OK(cudaMemcpy(to, (char*)*buffer + offset, bytes, cudaMemcpyDeviceToHost));
}

static inline void wt_release(wt_buffer* buffer) {
  if (*buffer != NULL) cudaFree(*buffer);
}
