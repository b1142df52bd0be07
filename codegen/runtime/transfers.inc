// Gives each operand a buffer, with the contents that the kernels need. wt_end must follow, even if
// this returns zero.
static inline int wt_begin(const wt_operand* operands, wt_buffer* buffers, int count) {
  memset(buffers, 0, count * sizeof *buffers);
  wt_lock();
  if (!wt_may_offload() || !wt_open_device()) return 0;
  for (int i = 0; i < count; ++i) {
    const wt_operand* o = &operands[i];
    const size_t skipped = wt_bytes(o, o->used_first);
    const size_t bytes = wt_bytes(o, o->used_end - o->used_first);
    if (!wt_create(&buffers[i], wt_bytes(o, o->elements > 0 ? o->elements : 1))) return 0;
    if (o->needs_upload && bytes > 0 && !wt_upload(&buffers[i], skipped, bytes, o->host + skipped))
      return 0;
  }
  return 1;
}

static inline size_t wt_written_bytes(const wt_operand* o) {
  return wt_bytes(o, o->written_end - o->written_first);
}

// All results are fetched before any is stored, so that a failure leaves the caller's data whole.
static inline int wt_fetch_results(const wt_operand* operands, wt_buffer* buffers, int count) {
  size_t total = 1;
  for (int i = 0; i < count; ++i) total += wt_written_bytes(&operands[i]);
  char* const results = (char*)malloc(total);
  int fine = results != NULL || wt_fail("malloc", "out of memory", 0);
  char* next = results;
  for (int i = 0; fine && i < count; next += wt_written_bytes(&operands[i++])) {
    const wt_operand* o = &operands[i];
    if (wt_written_bytes(o) > 0)
      fine = wt_download(&buffers[i], wt_bytes(o, o->written_first), wt_written_bytes(o), next);
  }
  next = results;
  for (int i = 0; fine && i < count; next += wt_written_bytes(&operands[i++])) {
    const wt_operand* o = &operands[i];
    if (wt_written_bytes(o) > 0)
      memcpy(o->host + wt_bytes(o, o->written_first), next, wt_written_bytes(o));
  }
  free(results);
  return fine;
}

// `fine` says that the kernels were launched. Returns whether their results have been stored.
static inline int wt_end(const wt_operand* operands, wt_buffer* buffers, int count, int fine) {
  fine = fine && wt_wait() && wt_fetch_results(operands, buffers, count);
  for (int i = 0; i < count; ++i) wt_release(&buffers[i]);
  wt_unlock();
  return fine;
}
