typedef void* wt_buffer;

#define WT_CHECK(call)                                                                      \
  do {                                                                                      \
    const cudaError_t wt_result = (call);                                                   \
    if (wt_result != cudaSuccess) wt_fail(#call, cudaGetErrorString(wt_result), wt_result); \
  } while (0)

static inline void wt_begin(const wt_operand* operands, wt_buffer* buffers, int count) {
  for (int i = 0; i < count; ++i) {
    const wt_operand* o = &operands[i];
    const size_t skipped = wt_bytes(o, o->used_first);
    const size_t bytes = wt_bytes(o, o->used_end - o->used_first);
    WT_CHECK(cudaMalloc(&buffers[i], wt_bytes(o, o->elements > 0 ? o->elements : 1)));
    if (!o->needs_upload || bytes == 0) continue;
    WT_CHECK(
        cudaMemcpy((char*)buffers[i] + skipped, o->host + skipped, bytes, cudaMemcpyHostToDevice));
  }
}

static inline void wt_end(const wt_operand* operands, wt_buffer* buffers, int count) {
  WT_CHECK(cudaStreamSynchronize(0));
  for (int i = 0; i < count; ++i) {
    const wt_operand* o = &operands[i];
    const size_t skipped = wt_bytes(o, o->written_first);
    const size_t bytes = wt_bytes(o, o->written_end - o->written_first);
    if (bytes > 0) {
      WT_CHECK(cudaMemcpy(o->host + skipped, (char*)buffers[i] + skipped, bytes,
                          cudaMemcpyDeviceToHost));
    }
    WT_CHECK(cudaFree(buffers[i]));
  }
}
