/* The checked variants are inline functions of the names that this file defines. */
#undef _FORTIFY_SOURCE

#include "faults/inject.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#include <unwind.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
 * readability-inconsistent-declaration-parameter-name) */

/* A sanitizer allocates before it can check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))
#define REPLACEMENT __attribute__((visibility("default"))) UNCHECKED
#define OF_SANITIZER __attribute__((weak, visibility("default")))

OF_SANITIZER void *__interceptor_malloc(size_t size);
OF_SANITIZER void *__interceptor_realloc(void *block, size_t size);
OF_SANITIZER void *__interceptor_aligned_alloc(size_t alignment, size_t size);
OF_SANITIZER void __interceptor_free(void *block);
OF_SANITIZER int __interceptor_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                              void *(*work)(void *), void *context);
OF_SANITIZER size_t __sanitizer_get_current_allocated_bytes(void);

static enum fault_kind planned_kind;
static int64_t planned_point = NO_POINT;
static struct fault_site *planned_site;
static _Atomic bool is_watching;
static _Atomic bool is_failing;
static _Thread_local bool is_starting_a_thread;
static _Atomic int64_t operation_count;
static _Atomic int64_t block_count;

void inject_plan(enum fault_kind kind, int64_t point, struct fault_site *site) {
  planned_kind = kind;
  planned_point = point;
  planned_site = site;
  operation_count = 0;
  *site = (struct fault_site){0};
}

void inject_watch(bool is_on) {
  is_watching = is_on;
  is_failing = false;
}

int64_t inject_count(void) {
  return operation_count;
}

int64_t inject_held_memory(void) {
  return __sanitizer_get_current_allocated_bytes != NULL
             ? (int64_t)__sanitizer_get_current_allocated_bytes()
             : block_count;
}

struct place {
  uintptr_t address; /* within the file, once that is found */
  const char *file;  /* "" for the program */
};

static int find_place(struct dl_phdr_info *object, size_t size, void *context) {
  (void)size;
  struct place *place = context;
  for (int i = 0; i < object->dlpi_phnum; i++) {
    if (place->address - object->dlpi_addr - object->dlpi_phdr[i].p_vaddr <
            object->dlpi_phdr[i].p_memsz &&
        object->dlpi_phdr[i].p_type == PT_LOAD) {
      *place = (struct place){place->address - object->dlpi_addr, object->dlpi_name};
      return 1;
    }
  }
  return 0;
}

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *frame, void *context) {
  struct fault_site *site = context;
  struct place place = {_Unwind_GetIP(frame) - 1};
  if (dl_iterate_phdr(find_place, &place) != 0) {
    const char *slash = strrchr(place.file, '/');
    snprintf(site->frames[site->depth].file, sizeof site->frames->file, "%s",
             slash != NULL ? slash + 1 : place.file);
    site->frames[site->depth++].offset = place.address;
  }
  return site->depth < FAULT_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* libarchive, FFTW and the sanitizer abort, and OpenSSL gives up for good, when an allocation of
 * their own fails. */
static bool is_spared(const struct fault_site *site) {
  for (int i = 0; i < site->depth; i++) {
    const char *file = site->frames[i].file;
    bool only_passes_it_on = strcmp(file, site->frames[0].file) == 0 ||
                             strstr(file, "libc.") != NULL || strstr(file, "ld-musl") != NULL ||
                             strstr(file, "libasan") != NULL;
    if (!only_passes_it_on) {
      return strstr(file, "libarchive") != NULL || strstr(file, "libfftw") != NULL ||
             strstr(file, "libcrypto") != NULL;
    }
  }
  return true;
}

static bool strikes_here(const char *function, bool is_first) {
  struct fault_site site = {function};
  _Unwind_Backtrace(note_frame, &site);
  if (planned_kind != FAULT_FILE && is_spared(&site)) {
    return false;
  }
  if (is_first) {
    *planned_site = site;
    is_failing = planned_kind == FAULT_LASTING_MEMORY;
  }
  return true;
}

UNCHECKED static bool strikes(const char *function, bool is_of_file, int error) {
  if (!is_watching || is_starting_a_thread || is_of_file != (planned_kind == FAULT_FILE)) {
    return false;
  }
  bool is_first = operation_count++ == planned_point;
  if (!(is_first || is_failing) || !strikes_here(function, is_first)) {
    return false;
  }
  errno = error;
  return true;
}

#define MEMORY_FAILS() strikes(__func__, false, ENOMEM)
#define FILE_FAILS(error) strikes(__func__, true, error)

/* Declares `next`, the function that this one stands before. */
#define FIND_NEXT(name)                                                                            \
  static __typeof__(name) *next;                                                                   \
  if (next == NULL && (next = __interceptor_##name) == NULL) {                                     \
    *(void **)&next = dlsym(RTLD_NEXT, #name);                                                     \
  }

/* Memory and threads. */

UNCHECKED static void *counted(void *block) {
  block_count += block != NULL;
  return block;
}

REPLACEMENT void *malloc(size_t size) {
  FIND_NEXT(malloc)
  return MEMORY_FAILS() ? NULL : counted(next(size));
}

REPLACEMENT void *realloc(void *block, size_t size) {
  FIND_NEXT(realloc)
  if (block == NULL) {
    return MEMORY_FAILS() ? NULL : counted(next(NULL, size));
  }
  return MEMORY_FAILS() ? NULL : next(block, size);
}

REPLACEMENT void *aligned_alloc(size_t alignment, size_t size) {
  FIND_NEXT(aligned_alloc)
  return MEMORY_FAILS() ? NULL : counted(next(alignment, (size + alignment - 1) & -alignment));
}

REPLACEMENT void free(void *block) {
  FIND_NEXT(free)
  block_count -= block != NULL;
  next(block);
}

REPLACEMENT void *reallocarray(void *block, size_t count, size_t size) {
  size_t total = 0;
  return realloc(block, __builtin_mul_overflow(count, size, &total) ? SIZE_MAX / 2 : total);
}

/* Through a pointer, or the compiler would turn this into a call of calloc. */
static void *(*volatile const allocate)(size_t size) = malloc;

REPLACEMENT void *calloc(size_t count, size_t size) {
  size_t total = 0;
  char *block = __builtin_mul_overflow(count, size, &total) ? NULL : allocate(total);
  if (block != NULL) {
    explicit_bzero(block, total);
  }
  return block;
}

REPLACEMENT void *memalign(size_t alignment, size_t size) {
  return aligned_alloc(alignment, size);
}

REPLACEMENT int posix_memalign(void **block, size_t alignment, size_t size) {
  *block = aligned_alloc(alignment, size);
  return *block == NULL ? ENOMEM : 0;
}

/* A sanitizer's own versions of these two do not call malloc. */
REPLACEMENT char *strndup(const char *text, size_t most) {
  size_t size = strnlen(text, most);
  char *copy = calloc(size + 1, 1);
  return copy == NULL ? NULL : memcpy(copy, text, size);
}

REPLACEMENT char *strdup(const char *text) {
  return strndup(text, strlen(text));
}

REPLACEMENT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                               void *(*work)(void *), void *context) {
  FIND_NEXT(pthread_create)
  if (MEMORY_FAILS()) {
    return EAGAIN;
  }
  /* What it allocates is its own affair, and a sanitizer's version cannot do without. */
  is_starting_a_thread = true;
  int error = next(thread, attributes, work, context);
  is_starting_a_thread = false;
  return error;
}

/* Files. Each goes on by way of a sibling, since the headers may give it another name, such as
 * open64, which then is the one that the library calls too. */

REPLACEMENT int open(const char *path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  unsigned mode = (flags & O_CREAT) != 0 ? va_arg(arguments, unsigned) : 0;
  va_end(arguments);
  return FILE_FAILS(EMFILE) ? -1 : openat(AT_FDCWD, path, flags, mode);
}

REPLACEMENT DIR *opendir(const char *path) {
  int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR *listing = folder < 0 ? NULL : fdopendir(folder);
  if (folder >= 0 && listing == NULL) {
    syscall(SYS_close, folder);
  }
  return listing;
}

/* As in the kernel, the descriptor is gone even if it fails. */
REPLACEMENT int close(int file) {
  int result = (int)syscall(SYS_close, file);
  return FILE_FAILS(EIO) ? -1 : result;
}

REPLACEMENT ssize_t read(int file, void *to, size_t size) {
  return FILE_FAILS(EIO) ? -1 : readv(file, &(struct iovec){to, size}, 1);
}

REPLACEMENT ssize_t pread(int file, void *to, size_t size, off_t offset) {
  return FILE_FAILS(EIO) ? -1 : preadv(file, &(struct iovec){to, size}, 1, offset);
}

REPLACEMENT ssize_t write(int file, const void *from, size_t size) {
  return FILE_FAILS(ENOSPC) ? -1 : writev(file, &(struct iovec){(void *)from, size}, 1);
}

/* No test cuts the power, so none waits for the disk. */
REPLACEMENT int fsync(int file) {
  (void)file;
  return FILE_FAILS(EIO) ? -1 : 0;
}

REPLACEMENT int stat(const char *path, struct stat *info) {
  return FILE_FAILS(EIO) ? -1 : fstatat(AT_FDCWD, path, info, 0);
}

REPLACEMENT int lstat(const char *path, struct stat *info) {
  return FILE_FAILS(EIO) ? -1 : fstatat(AT_FDCWD, path, info, AT_SYMLINK_NOFOLLOW);
}

REPLACEMENT int fstat(int file, struct stat *info) {
  return FILE_FAILS(EIO) ? -1 : fstatat(file, "", info, AT_EMPTY_PATH);
}

REPLACEMENT int access(const char *path, int mode) {
  return FILE_FAILS(EIO) ? -1 : faccessat(AT_FDCWD, path, mode, 0);
}

REPLACEMENT int mkdir(const char *path, mode_t mode) {
  return FILE_FAILS(ENOSPC) ? -1 : mkdirat(AT_FDCWD, path, mode);
}

REPLACEMENT int rename(const char *from, const char *to) {
  return FILE_FAILS(EIO) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

REPLACEMENT int unlink(const char *path) {
  return FILE_FAILS(EIO) ? -1 : unlinkat(AT_FDCWD, path, 0);
}

REPLACEMENT int rmdir(const char *path) {
  return FILE_FAILS(EIO) ? -1 : unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
}

/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
 * readability-inconsistent-declaration-parameter-name) */
