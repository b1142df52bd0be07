#include <fcntl.h>
#include <sys/mman.h>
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

// A file's contents, followed by as many zeros as an inspection may want to read.
static void* wt_map_with_room(const char* path) {
  const int file = open(path, O_RDONLY);
  const size_t bytes = (size_t)lseek(file, 0, SEEK_END);
  void* room = mmap(NULL, bytes + ((size_t)1 << 36), PROT_READ,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (file < 0 || room == MAP_FAILED ||
      (bytes > 0 && mmap(room, bytes, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0) == MAP_FAILED)) {
    perror(path);
    _exit(1);
  }
  return room;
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
