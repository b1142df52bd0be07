#include <unistd.h>

static int wt_captured[WT_REGIONS];

// Here a region that declines says why, in case it is never captured.
#define wt_decline(reason) (fprintf(stderr, "\na region was passed over: %s\n", reason), 0)

// Writes a file of `elements` elements, of which those from `first` up to `end` are the program's.
static void wt_save(const char* name, const void* host, long long size, long long first,
                    long long end, long long elements) {
  char path[8192];
  snprintf(path, sizeof path, "%s/%s", WT_FOLDER, name);
  FILE* file = fopen(path, "wb");
  const size_t count = end > first ? (size_t)(end - first) : 0;
  if (file == NULL || fseeko(file, first * size, SEEK_SET) != 0 ||
      fwrite((const char*)host + first * size, size, count, file) != count || fflush(file) != 0 ||
      ftruncate(fileno(file), elements > 0 ? elements * size : 0) != 0 || fclose(file) != 0) {
    perror(path);
    _exit(1);
  }
}

// Once all regions are captured, the rest of the program is of no use.
static int wt_finish(int region) {
  wt_captured[region] = 1;
  for (int i = 0; i < WT_REGIONS; ++i) {
    if (!wt_captured[i]) return 0;
  }
  wt_save("wt_done", "", 1, 0, 0, 0);
  _exit(0);
}
