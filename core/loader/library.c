#include "loader/library.h"

#include "base/array.h"
#include "loader/passing.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <ltdl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

struct library {
  dev_t device;
  ino_t inode;
  struct timespec modified;
  lt_dlhandle handle;
};

static ARRAY_OF(struct library) libraries;
static const struct library_adapter *the_adapter;

void library_use_adapter(const struct library_adapter *adapter) {
  the_adapter = adapter;
}

static tfp_code refuse(const char *path, const char *problem, tfp_status *status) {
  return FAIL(status, TFP_FAILED_PRECONDITION, "its file %s %s", path, problem);
}

static tfp_code refuse_path(const struct library_request *request, const char *problem,
                            tfp_status *status) {
  return FAIL(status, TFP_FAILED_PRECONDITION, "its file %s %s; %s", request->path, problem,
              request->is_bridged ? "reinstall that or correct the key `library`"
                                  : "reinstall the plugin or correct its `path`");
}

static tfp_code unreadable(const char *path, tfp_status *status) {
  return status_format(status, code_of_errno(errno), "its file %s cannot be read: %s", path,
                       strerror(errno));
}

/* The dynamic linker maps a truncated file without a check, and the process dies on touching it. */
static tfp_code check_format(int file, const struct library_request *request, uint64_t size,
                             tfp_status *status) {
  ElfW(Ehdr) header;
  ssize_t count = pread(file, &header, sizeof header, 0);
  TRY(count < 0 ? unreadable(request->path, status) : TFP_OK);
  if (count != sizeof header || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    return refuse_path(request, "is not a shared library", status);
  }
  if (header.e_ident[EI_CLASS] != (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32)) {
    return refuse(request->path,
                  "was built for another kind of machine; install the build for this one", status);
  }
  for (size_t i = 0; i < header.e_phnum; i++) {
    ElfW(Phdr) segment;
    off_t place = (off_t)(header.e_phoff + i * sizeof segment);
    count = header.e_phoff > size ? 0 : pread(file, &segment, sizeof segment, place);
    TRY(count < 0 ? unreadable(request->path, status) : TFP_OK);
    if (count != sizeof segment ||
        (segment.p_type == PT_LOAD &&
         (segment.p_offset > size || segment.p_filesz > size - segment.p_offset))) {
      return refuse_path(request, "is truncated", status);
    }
  }
  return TFP_OK;
}

static lt_dlhandle open_resident(const char *name) {
  lt_dlhandle handle = NULL;
  lt_dladvise advice = NULL;
  if (lt_dlinit() == 0 && lt_dladvise_init(&advice) == 0) {
    if (lt_dladvise_local(&advice) == 0 && lt_dladvise_resident(&advice) == 0) {
      handle = lt_dlopenadvise(name, advice);
    }
    lt_dladvise_destroy(&advice);
  }
  return handle;
}

/* Call it straight after a failed dlopen, before which errno was 0. glibc sets errno in dlerror,
 * but not when the address space is used up. */
static tfp_code code_of_dlopen(const char **reason) {
  tfp_code early = code_of_errno(errno);
  *reason = dlerror();
  tfp_code code = is_passing(early) ? early : code_of_errno(errno);
  struct rlimit space;
  bool is_cramped = *reason != NULL && strstr(*reason, "failed to map") != NULL &&
                    getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY;
  return is_cramped ? TFP_RESOURCE_EXHAUSTED : code;
}

/* libltdl binds lazily, so a missing symbol would end the process in mid-run, and it reports every
 * failure as "file not found". Binding the file first gives the true reason, in time. */
static tfp_code map_file(const char *name, const struct library_request *request,
                         lt_dlhandle *handle, tfp_status *status) {
  errno = 0;
  if (dlopen(name, RTLD_NOW | RTLD_LOCAL) == NULL) {
    const char *reason = NULL;
    tfp_code code = code_of_dlopen(&reason);
    if (is_passing(code)) {
      return FAIL(status, code, "the system lacks the means to load %s: %s", request->path, reason);
    }
    bool is_copy = name != request->path;
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "its file %s cannot be loaded: %s; install what it lacks, or a build of it for "
                "this system%s",
                request->path, reason,
                is_copy ? " (a pinned plugin that relies on $ORIGIN needs \"sealed = no\")" : "");
  }
  *handle = open_resident(name);
  if (*handle == NULL) {
    tfp_code code = code_of_errno(errno);
    const char *reason = lt_dlerror();
    status_format(status, code, "libltdl cannot open its file %s: %s", request->path,
                  reason == NULL ? "no reason given" : reason);
    /* If it was lt_dlinit that failed, only this has it start afresh. */
    lt_dlexit();
    return code;
  }
  return TFP_OK;
}

/* The dynamic linker knows libraries by name, so the copy needs a descriptor whose name it has not
 * seen, and has to keep it for good. */
static tfp_code map_copy(int copy, const struct library_request *request, lt_dlhandle *handle,
                         tfp_status *status) {
  for (int lowest = STDERR_FILENO + 1;;) {
    int kept = fcntl(copy, F_DUPFD_CLOEXEC, lowest);
    if (kept < 0) {
      return FAIL(status, TFP_RESOURCE_EXHAUSTED, "cannot keep a sealed copy of %s open: %s",
                  request->path, strerror(errno));
    }
    char name[sizeof "/proc/self/fd/" + 3 * sizeof kept];
    snprintf(name, sizeof name, "/proc/self/fd/%d", kept);
    void *namesake = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (namesake == NULL) {
      tfp_code code = map_file(name, request, handle, status);
      if (code != TFP_OK) {
        close(kept);
      }
      return code;
    }
    dlclose(namesake);
    close(kept);
    lowest = kept + 1;
  }
}

static lt_dlhandle find_mapped(const struct stat *info) {
  for (size_t i = 0; i < libraries.count; i++) {
    const struct library *library = &libraries.items[i];
    if (library->device == info->st_dev && library->inode == info->st_ino &&
        library->modified.tv_sec == info->st_mtim.tv_sec &&
        library->modified.tv_nsec == info->st_mtim.tv_nsec) {
      return library->handle;
    }
  }
  return NULL;
}

/* `contents` is the file itself, or its sealed copy. */
static tfp_code verify_and_map(int contents, const struct stat *info,
                               const struct library_request *request, lt_dlhandle *handle,
                               tfp_status *status) {
  if (request->pin != NULL) {
    char digest[PIN_DIGITS + 1];
    TRY(pin_digest(contents, request->path, digest, status));
    TRY(pin_compare(digest, request->path, request->pin, request->pin_command, status));
  }
  *handle = find_mapped(info);
  if (*handle != NULL) {
    return TFP_OK;
  }
  TRY(the_adapter == NULL || request->is_bridged ? TFP_OK
                                                 : the_adapter->begin(contents, request, status));
  TRY(check_format(contents, request, (uint64_t)info->st_size, status));
  TRY(request->pin != NULL && request->sealed ? map_copy(contents, request, handle, status)
                                              : map_file(request->path, request, handle, status));
  struct library library = {info->st_dev, info->st_ino, info->st_mtim, *handle};
  return ARRAY_PUSH(&libraries, library) ? TFP_OK : status_no_memory(status);
}

/* Whoever can write to a directory can replace its files, unless it is sticky. */
static tfp_code check_directory(const char *path, char *entry, tfp_status *status) {
  const char *directory = dirname(entry);
  struct stat info;
  int result = stat(directory, &info);
  TRY(result != 0 && is_passing(code_of_errno(errno)) ? unreadable(path, status) : TFP_OK);
  if (result == 0 && (info.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "its file %s can be replaced by any user; run chmod o-w on %s", path, directory);
  }
  return TFP_OK;
}

static tfp_code check_file(int file, const struct library_request *request, struct stat *info,
                           tfp_status *status) {
  TRY(fstat(file, info) != 0 ? unreadable(request->path, status) : TFP_OK);
  if (!S_ISREG(info->st_mode)) {
    return refuse_path(request, "is not a regular file", status);
  }
  if (request->trust_any_writer) {
    return TFP_OK;
  }
  if ((info->st_mode & S_IWOTH) != 0) {
    return refuse(request->path, "can be changed by any user; run chmod o-w on it", status);
  }
  /* Both the name, which may be a link, and the file itself. */
  char entry[PATH_MAX];
  snprintf(entry, sizeof entry, "%s", request->path);
  TRY(check_directory(request->path, entry, status));
  return realpath(request->path, entry) == NULL ? TFP_OK
                                                : check_directory(request->path, entry, status);
}

static tfp_code open_for_reading(const struct library_request *request, int *file,
                                 tfp_status *status) {
  const char *path = request->path;
  *file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  if (*file < 0 && errno == ENOENT) {
    return refuse_path(request, "is missing", status);
  }
  return *file < 0 ? unreadable(path, status) : TFP_OK;
}

tfp_code library_digest(const struct library_request *request, char digest[PIN_DIGITS + 1],
                        tfp_status *status) {
  int file = -1;
  TRY(open_for_reading(request, &file, status));
  struct stat info;
  tfp_code code = check_file(file, request, &info, status);
  if (code == TFP_OK) {
    code = pin_digest(file, request->path, digest, status);
  }
  close(file);
  return code;
}

static tfp_code open_file(int file, const struct library_request *request, lt_dlhandle *handle,
                          tfp_status *status) {
  struct stat info;
  TRY(check_file(file, request, &info, status));
  if (request->pin == NULL || !request->sealed) {
    return verify_and_map(file, &info, request, handle, status);
  }
  int copy = -1;
  TRY(pin_seal(file, request->path, &copy, status));
  tfp_code code = verify_and_map(copy, &info, request, handle, status);
  close(copy);
  return code;
}

/* A symbol that is absent is NULL, and no failure. */
static tfp_code look_up(lt_dlhandle handle, const char *symbol, void **address,
                        tfp_status *status) {
  errno = 0;
  *address = lt_dlsym(handle, symbol);
  return *address == NULL && errno == ENOMEM ? status_no_memory(status) : TFP_OK;
}

tfp_code library_open(const struct library_request *request, const tfp_plugin **descriptor,
                      tfp_status *status) {
  int file = -1;
  TRY(open_for_reading(request, &file, status));
  lt_dlhandle handle = NULL;
  tfp_code code = open_file(file, request, &handle, status);
  close(file);
  void *symbol = NULL;
  code = code == TFP_OK ? look_up(handle, TFP_PLUGIN_ENTRY, &symbol, status) : code;
  *descriptor = NULL;
  if (the_adapter != NULL) {
    bool is_adaptable = code == TFP_OK && symbol == NULL;
    code = the_adapter->end(code, is_adaptable ? handle : NULL, request, descriptor, status);
  }
  if (code != TFP_OK || *descriptor != NULL) {
    return code;
  }
  if (symbol == NULL) {
    return refuse(request->path,
                  "is a library but no plugin, as it does not export " TFP_PLUGIN_ENTRY
                  "; correct the plugin's `path`",
                  status);
  }
  const tfp_plugin *(*entry)(void) = NULL;
  memcpy(&entry, &symbol, sizeof entry);
  *descriptor = entry();
  return TFP_OK;
}

tfp_code library_find_symbol(const struct library_request *request, const char *symbol,
                             void **address, tfp_status *status) {
  int file = -1;
  TRY(open_for_reading(request, &file, status));
  lt_dlhandle handle = NULL;
  tfp_code code = open_file(file, request, &handle, status);
  close(file);
  *address = NULL;
  return code == TFP_OK ? look_up(handle, symbol, address, status) : code;
}

bool library_is_same_file(const char *path, const char *other_path) {
  struct stat one;
  struct stat other;
  return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}
