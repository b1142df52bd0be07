// The kernels work on the caller's own arrays. Only temporaries need memory.
typedef void* wt_buffer;

#define WT_CHECK(call) (void)(call)

static inline void wt_begin(const wt_operand* operands, wt_buffer* buffers, int count) {
  for (int i = 0; i < count; ++i) {
    const wt_operand* o = &operands[i];
    buffers[i] = o->host ? o->host : malloc(wt_bytes(o, o->elements > 0 ? o->elements : 1));
    if (buffers[i] == NULL) wt_fail("malloc", "out of memory", 0);
  }
}

static inline void wt_end(const wt_operand* operands, wt_buffer* buffers, int count) {
  for (int i = 0; i < count; ++i) {
    if (operands[i].host == NULL) free(buffers[i]);
  }
}
