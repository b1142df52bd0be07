// A library that is loaded into the user's program, and into those that it starts, while inputs are
// captured. The program sees its own changes to files, but they go to copies below WT_SHIELD:
//
//     new/PATH    what it has written, or a folder that it has made
//     gone/PATH   it has removed this
//     read        the paths that it has looked at, each ended by a zero byte
//
// Whatever gets past these functions is denied by the kernel, if that has Landlock.
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))
#define ALSO_AS(name, function) extern __typeof__(name) name __attribute__((alias(#function)))

enum { room = 2 * PATH_MAX };

typedef struct {
  char real[room], copy[room], gone[room];
  // It is a device, a pipe or a file of the capture, and is used as it is.
  int direct;
} place;

static int starts_with(const char* text, const char* start) {
  return strncmp(text, start, strlen(start)) == 0;
}

// Zero if nothing is there.
static mode_t mode_of(const char* path) {
  struct statx status;
  return syscall(SYS_statx, AT_FDCWD, path, 0, STATX_MODE, &status) == 0 ? status.stx_mode : 0;
}

static int open_plainly(const char* path, int flags, mode_t mode) {
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

static void make_parents(char* path) {
  for (char* slash = path + strlen(WT_SHIELD); (slash = strchr(slash + 1, '/')) != NULL;) {
    *slash = 0;
    syscall(SYS_mkdirat, AT_FDCWD, path, 0700);
    *slash = '/';
  }
}

// An absolute path with no links and no dots. Its last parts need not exist.
static void resolve(int folder, const char* path, char* result) {
  char base[64], rest[PATH_MAX], resolved[PATH_MAX], *position;
  snprintf(base, sizeof base, folder == AT_FDCWD ? "." : "/proc/self/fd/%d", folder);
  if (path[0] == '/' || realpath(base, result) == NULL) result[0] = 0;
  snprintf(rest, sizeof rest, "%s", path);
  if (starts_with(result, WT_SHIELD "/new/"))
    memmove(result, result + strlen(WT_SHIELD "/new"),
            strlen(result) - strlen(WT_SHIELD "/new") + 1);
  for (char* part = strtok_r(rest, "/", &position); part; part = strtok_r(NULL, "/", &position)) {
    if (strcmp(part, "..") == 0 && strrchr(result, '/') != NULL) {
      *strrchr(result, '/') = 0;
    } else if (strcmp(part, ".") != 0) {
      strcat(strcat(result, "/"), part);
      if (realpath(result, resolved) != NULL) strcpy(result, resolved);
    }
  }
  if (result[0] == 0) strcpy(result, "/");
}

static void locate(place* p, int folder, const char* path) {
  const int error = errno;
  p->direct = path == NULL || path[0] == 0;
  if (p->direct) return;
  resolve(folder, path, p->real);
  const mode_t mode = mode_of(p->real);
  p->direct = (mode != 0 && !S_ISREG(mode) && !S_ISDIR(mode)) ||
              starts_with(p->real, WT_FOLDER "/") || starts_with(p->real, "/proc/") ||
              starts_with(p->real, "/sys/");
  snprintf(p->copy, room, WT_SHIELD "/new%s", p->real);
  snprintf(p->gone, room, WT_SHIELD "/gone%s", p->real);
  errno = error;
}

// Where the file is now. If that is the user's own, the capture comes to depend on it.
static const char* current(const place* p) {
  const mode_t copied = mode_of(p->copy);
  if (S_ISREG(copied) || S_ISREG(mode_of(p->gone)) || (copied != 0 && mode_of(p->real) == 0))
    return p->copy;
  const int log = open_plainly(WT_SHIELD "/read", O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (log < 0 || write(log, p->real, strlen(p->real) + 1) < 0) _exit(1);
  close(log);
  return p->real;
}

// The copy to write to. It starts with the file's contents, unless those are of no use.
static const char* writable(place* p, int keep) {
  make_parents(p->copy);
  const int is_own = S_ISREG(mode_of(p->copy)) || S_ISREG(mode_of(p->gone));
  if (is_own || (keep && !S_ISREG(mode_of(current(p)))) || !S_ISREG(mode_of(p->real)))
    return p->copy;
  const int from = keep ? open_plainly(p->real, O_RDONLY | O_CLOEXEC, 0) : -1;
  const int to = open_plainly(p->copy, O_WRONLY | O_CREAT | O_CLOEXEC, 0700);
  while (from >= 0 && sendfile(to, from, NULL, 1 << 30) > 0) {
  }
  if (from >= 0) close(from);
  close(to);
  return p->copy;
}

static const char* for_reading(place* p, int folder, const char* path) {
  locate(p, folder, path);
  return p->direct ? path : current(p);
}

static const char* for_writing(place* p, int folder, const char* path, int keep) {
  locate(p, folder, path);
  return p->direct ? path : writable(p, keep);
}

static int open_shielded(int folder, const char* path, int flags, mode_t mode) {
  place p;
  const int writes = (flags & O_ACCMODE) != O_RDONLY || (flags & (O_CREAT | O_TRUNC));
  if ((flags & O_TMPFILE) == O_TMPFILE) return open_plainly(WT_SHIELD, flags, mode);
  path = writes ? for_writing(&p, folder, path, !(flags & O_TRUNC)) : for_reading(&p, folder, path);
  return (int)syscall(SYS_openat, folder, path, flags, mode);
}

#define MODE_AFTER(flags)                                                    \
  ({                                                                         \
    va_list rest;                                                            \
    va_start(rest, flags);                                                   \
    const int given = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE; \
    const mode_t mode = given ? va_arg(rest, mode_t) : 0;                    \
    va_end(rest);                                                            \
    mode;                                                                    \
  })

int open(const char* path, int flags, ...) {
  return open_shielded(AT_FDCWD, path, flags, MODE_AFTER(flags));
}
int openat(int folder, const char* path, int flags, ...) {
  return open_shielded(folder, path, flags, MODE_AFTER(flags));
}
int __open_2(const char* path, int flags) { return open_shielded(AT_FDCWD, path, flags, 0); }
int __open64_2(const char* path, int flags) { return open_shielded(AT_FDCWD, path, flags, 0); }
int creat(const char* path, mode_t mode) {
  return open_shielded(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

static const char* for_stream(place* p, const char* path, const char* mode) {
  return strpbrk(mode, "wa+") ? for_writing(p, AT_FDCWD, path, mode[0] != 'w')
                              : for_reading(p, AT_FDCWD, path);
}
FILE* fopen(const char* path, const char* mode) {
  place p;
  return NEXT(fopen)(for_stream(&p, path, mode), mode);
}
FILE* freopen(const char* path, const char* mode, FILE* stream) {
  place p;
  return NEXT(freopen)(for_stream(&p, path, mode), mode, stream);
}
FILE* tmpfile(void) { return fdopen(memfd_create("tmpfile", 0), "w+"); }
int mkstemp(char* pattern) {
  return open_shielded(AT_FDCWD, mktemp(pattern), O_RDWR | O_CREAT | O_EXCL, 0600);
}
char* mkdtemp(char* pattern) { return mkdir(mktemp(pattern), 0700) == 0 ? pattern : NULL; }

ALSO_AS(open64, open);
ALSO_AS(openat64, openat);
ALSO_AS(creat64, creat);
ALSO_AS(fopen64, fopen);
ALSO_AS(freopen64, freopen);
ALSO_AS(tmpfile64, tmpfile);
ALSO_AS(mkstemp64, mkstemp);

int stat(const char* path, struct stat* status) {
  place p;
  return fstatat(AT_FDCWD, for_reading(&p, AT_FDCWD, path), status, 0);
}
int stat64(const char* path, struct stat64* status) {
  place p;
  return fstatat64(AT_FDCWD, for_reading(&p, AT_FDCWD, path), status, 0);
}
int access(const char* path, int mode) {
  place p;
  return NEXT(access)(for_reading(&p, AT_FDCWD, path), mode);
}
DIR* opendir(const char* path) {
  place p;
  return NEXT(opendir)(for_reading(&p, AT_FDCWD, path));
}
int chdir(const char* path) {
  place p;
  return NEXT(chdir)(for_reading(&p, AT_FDCWD, path));
}
int truncate(const char* path, off_t length) {
  place p;
  return NEXT(truncate)(for_writing(&p, AT_FDCWD, path, 1), length);
}
int truncate64(const char* path, off64_t length) { return truncate(path, length); }
int chmod(const char* path, mode_t mode) {
  place p;
  return NEXT(chmod)(for_writing(&p, AT_FDCWD, path, 1), mode);
}

static int failure(int error) {
  errno = error;
  return -1;
}

int mkdirat(int folder, const char* path, mode_t mode) {
  place p;
  locate(&p, folder, path);
  if (p.direct || (mode_of(p.real) != 0 && mode_of(p.gone) == 0)) return failure(EEXIST);
  return (int)syscall(SYS_mkdirat, AT_FDCWD, writable(&p, 0), mode);
}
int mkdir(const char* path, mode_t mode) { return mkdirat(AT_FDCWD, path, mode); }

int unlinkat(int folder, const char* path, int flags) {
  place p;
  locate(&p, folder, path);
  if (p.direct) return failure(EPERM);
  const int removed =
      syscall(SYS_unlinkat, AT_FDCWD, p.copy, S_ISDIR(mode_of(p.copy)) ? AT_REMOVEDIR : 0) == 0;
  if (mode_of(p.real) == 0 || S_ISREG(mode_of(p.gone))) return removed ? 0 : failure(ENOENT);
  make_parents(p.gone);
  close(open_plainly(p.gone, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  return 0;
}
int unlink(const char* path) { return unlinkat(AT_FDCWD, path, 0); }
int rmdir(const char* path) { return unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }
int remove(const char* path) { return unlinkat(AT_FDCWD, path, 0); }

int renameat2(int old_folder, const char* old, int new_folder, const char* new, unsigned flags) {
  place from, to;
  locate(&from, old_folder, old);
  locate(&to, new_folder, new);
  if (from.direct || to.direct) return failure(EPERM);
  if (strcmp(from.real, to.real) == 0) return 0;
  writable(&from, 1);
  if (NEXT(renameat2)(AT_FDCWD, from.copy, AT_FDCWD, writable(&to, 0), flags) != 0) return -1;
  unlinkat(old_folder, old, 0);
  return 0;
}
int renameat(int old_folder, const char* old, int new_folder, const char* new) {
  return renameat2(old_folder, old, new_folder, new, 0);
}
int rename(const char* old, const char* new) { return renameat2(AT_FDCWD, old, AT_FDCWD, new, 0); }

// The numbers are those of linux/landlock.h, which older systems lack.
static void deny_other_writes(void) {
  enum { create_ruleset = 444, add_rule = 445, restrict_self = 446, path_beneath = 1 };
  enum { write_file = 1 << 1, remove_and_make = 0x1ff0, refer = 1 << 13, shorten = 1 << 14 };
  const long version = syscall(create_ruleset, NULL, 0, 1);
  const uint64_t handled =
      write_file | remove_and_make | (version >= 2 ? refer : 0) | (version >= 3 ? shorten : 0);
  const int rules = (int)syscall(create_ruleset, &handled, sizeof handled, 0);
  if (rules < 0) return;
  const char* const allowed[] = {WT_SHIELD, WT_FOLDER, "/dev"};
  for (int i = 0; i < 3; ++i) {
    const struct __attribute__((packed)) {
      uint64_t access;
      int32_t folder;
    } rule = {handled, open_plainly(allowed[i], O_PATH | O_CLOEXEC, 0)};
    syscall(add_rule, rules, path_beneath, &rule, 0);
    close(rule.folder);
  }
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  syscall(restrict_self, rules, 0);
  close(rules);
}

static void end_with_parent(void) { prctl(PR_SET_PDEATHSIG, SIGKILL); }

__attribute__((constructor)) static void start(void) {
  end_with_parent();
  pthread_atfork(NULL, NULL, end_with_parent);
  deny_other_writes();
}
