// The kernels work on the caller's own arrays. Only temporaries need memory.
typedef void* wt_buffer;

#define WT_OK(call) ((void)(call), 1)

static inline int wt_begin(const wt_operand* operands, wt_buffer* buffers, int count) {
  int fine = 1;
  for (int i = 0; i < count; ++i) {
    const wt_operand* o = &operands[i];
    buffers[i] = o->host ? o->host : malloc(wt_bytes(o, o->elements > 0 ? o->elements : 1));
    if (buffers[i] == NULL) fine = wt_fail("malloc", "out of memory", 0);
  }
  return fine;
}

static inline int wt_end(const wt_operand* operands, wt_buffer* buffers, int count, int fine) {
  for (int i = 0; i < count; ++i) {
    if (operands[i].host == NULL) free(buffers[i]);
  }
  return fine;
}
