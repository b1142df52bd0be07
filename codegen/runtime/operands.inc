#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// An array or a scalar of a region. Ranges count elements, up to but not including the end.
typedef struct {
  char* host;  // Null for a temporary.
  long long element_bytes, elements;
  long long used_first, used_end;
  long long written_first, written_end;
  long long needs_upload;
} wt_operand;

// Set WARPTUNE_VERBOSE to learn why a region runs its original loops.
static inline int wt_decline(const char* reason) {
  if (getenv("WARPTUNE_VERBOSE"))
    fprintf(stderr, "warptune: a region stays on the host: %s\n", reason);
  return 0;
}

// Raises *length to hold the subscript. A negative one makes it negative for good.
__attribute__((unused)) static inline long long wt_note(long long* length, long long subscript) {
  if (subscript < 0) *length = -1;
  if (*length >= 0 && subscript >= *length) *length = subscript + 1;
  return subscript;
}

// Whether what one operand writes is memory that another uses.
static inline int wt_overlap(const wt_operand* operands, int count) {
  for (const wt_operand* a = operands; a < operands + count; ++a) {
    for (const wt_operand* b = operands; b < operands + count; ++b) {
      if (a == b || a->written_first >= a->written_end || b->used_first >= b->used_end) continue;
      const uintptr_t from = (uintptr_t)a->host, to = (uintptr_t)b->host;
      if (from + a->written_first * a->element_bytes < to + b->used_end * b->element_bytes &&
          to + b->used_first * b->element_bytes < from + a->written_end * a->element_bytes) {
        return 1;
      }
    }
  }
  return 0;
}

static inline size_t wt_bytes(const wt_operand* operand, long long elements) {
  return elements > 0 ? (size_t)(elements * operand->element_bytes) : 0;
}

static inline int wt_offload_is(const char* setting) {
  const char* value = getenv("WARPTUNE_OFFLOAD");
  return value != NULL && strcmp(value, setting) == 0;
}

// Set once a call has failed. The device is not used again, since its state is unknown.
static int wt_broken;

static inline int wt_may_offload(void) {
  if (wt_offload_is("never")) return wt_decline("WARPTUNE_OFFLOAD is never");
  return !__atomic_load_n(&wt_broken, __ATOMIC_RELAXED);
}

// Reports the first failure, and returns zero. Nothing of the caller's has changed by then, so the
// original loops can run.
static inline int wt_fail(const char* call, const char* cause, int code) {
  const int fatal = wt_offload_is("always");
  if (!__atomic_exchange_n(&wt_broken, 1, __ATOMIC_RELAXED) || fatal) {
    fprintf(stderr, "warptune: %.*s failed: %s (%d)%s\n", (int)strcspn(call, "("), call, cause,
            code, fatal ? "" : "; the original loops run instead");
  }
  if (fatal) exit(EXIT_FAILURE);
  return 0;
}
