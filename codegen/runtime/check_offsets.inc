// For the `rows + 1` offsets in the host's memory: the position of the first that decreases or
// leaves the keys, or -1 if all are sound. On the device such a segment is left unsorted.
static inline long long NAME_first_bad_offset(const int32_t* offsets, long long rows,
                                              long long total) {
  for (long long i = 0; i <= rows; ++i) {
    if (offsets[i] < (i > 0 ? offsets[i - 1] : 0) || offsets[i] > total) return i;
  }
  return -1;
}
