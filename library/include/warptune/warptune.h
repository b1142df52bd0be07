/* Looks up tuned configs from a running program. It needs no compiler, generator or GPU driver. */
#ifndef WARPTUNE_H
#define WARPTUNE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WARPTUNE_API __attribute__((visibility("default")))

typedef struct warptune_results warptune_results;

typedef struct warptune_size {
  const char* name;
  int64_t value;
} warptune_size;

typedef struct warptune_value {
  const char* name;
  const char* text;
  /* Zero for a string. */
  int64_t integer;
  double real;
} warptune_value;

typedef struct warptune_launch {
  const char* kernel;
  int64_t block[3];
  int64_t grid[3];
  int64_t shared_bytes;
  int64_t count;
} warptune_launch;

/* A winner, with its macros and launches worked out for the sizes that were asked for. */
typedef struct warptune_winner {
  /* "exact", "nearest size", "nearest device" or "nearest size and device". */
  const char* match;
  /* "reference", "none" and so on. */
  const char* checked_by;
  const char* device;
  /* At the size that was tuned. */
  double time_ms;
  /* The parameters, then the other macros. */
  const warptune_value* values;
  size_t value_count;
  /* For the compiler. */
  const char* const* flags;
  size_t flag_count;
  const warptune_launch* launches;
  size_t launch_count;
} warptune_winner;

/* Opens a database, or a file of winners, and never changes it. Returns NULL on failure. */
WARPTUNE_API warptune_results* warptune_open(const char* path);
WARPTUNE_API void warptune_close(warptune_results* results);

/* `device` is a model's name or a part of it, and `cases` is as in "type=half,layout=rows"; either
   may be NULL. Returns NULL if there is no winner. The result lives until warptune_close. Threads
   may call this at once. A question that has been asked before takes no lock and no allocation, and
   gets the same answer. */
WARPTUNE_API const warptune_winner* warptune_find(warptune_results* results, const char* workload,
                                                  const char* device, const char* cases,
                                                  const warptune_size* sizes, size_t size_count);

/* NULL if the winner has no value of that name. */
WARPTUNE_API const warptune_value* warptune_get(const warptune_winner* winner, const char* name);

typedef struct warptune_file {
  const char* name;
  const void* bytes;
  size_t size;
} warptune_file;

/* Runs `warptune tune` on the first of `files`, a TOML file that may name the others, with further
   `options`. Returns its exit status: 0 if there is a winner. It runs $WARPTUNE, else the program
   that is installed with this library, else the one on the PATH. */
WARPTUNE_API int warptune_tune(const warptune_file* files, size_t file_count,
                               const char* const* options, size_t option_count);

/* Why this thread's last call failed. The text lives until its next call, or warptune_close. */
WARPTUNE_API const char* warptune_error(void);

#ifdef __cplusplus
}
#endif

#endif
