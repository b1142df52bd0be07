// Arguments: the folder for the results, then the file of each operand.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static char** wt_arguments;

static void wt_check(int fine, const char* what) {
  if (fine) return;
  perror(what);
  exit(1);
}

// A private copy of a file, with a page that cannot be touched on each side.
void* wt_load(int operand, long long bytes) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char* room = mmap(NULL, (size_t)bytes + 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const int file = open(wt_arguments[2 + operand], O_RDONLY);
  wt_check(room != MAP_FAILED && file >= 0, "loading an input");
  wt_check(bytes == 0 || mmap(room + page, (size_t)bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_FIXED, file, 0) != MAP_FAILED,
           "mapping an input");
  close(file);
  return room + page;
}

void wt_store(const char* name, const void* data, long long bytes) {
  char path[8192];
  snprintf(path, sizeof path, "%s/%s", wt_arguments[1], name);
  FILE* file = fopen(path, "wb");
  wt_check(file && fwrite(data, 1, (size_t)bytes, file) == (size_t)bytes && fclose(file) == 0,
           path);
}

void wt_run_regions(void);

int __wrap_main(int argc, char** argv) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // It ends with the tuner, however that ends.
  // The region's local arrays may be large. The stack's room is set when a program starts.
  struct rlimit stack;
  if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur < stack.rlim_max) {
    stack.rlim_cur = stack.rlim_max;
    if (setrlimit(RLIMIT_STACK, &stack) == 0) execv(argv[0], argv);
  }
  wt_arguments = argv;
  wt_run_regions();
  return argc < 2;
}
