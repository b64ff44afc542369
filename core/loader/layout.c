#include "loader/layout.h"

#include "loader/directories.h"
#include "loader/passing.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Empty if unknown. */
static char library_dir[PATH_MAX];

/* At load time, since the library's path may be relative to a folder that the program leaves. */
__attribute__((constructor)) static void find_library(void) {
  Dl_info info;
  if (dladdr(library_dir, &info) != 0 && realpath(info.dli_fname, library_dir) != NULL) {
    *strrchr(library_dir, '/') = '\0';
  } else {
    library_dir[0] = '\0';
  }
}

void layout_assume_library_dir(const char *directory) {
  if (realpath(directory, library_dir) == NULL) {
    library_dir[0] = '\0';
  }
}

static char *concatenate(struct arena *arena, const char *head, size_t head_size,
                         const char *tail) {
  size_t tail_size = strlen(tail) + 1;
  char *whole = arena_aligned(arena, head_size + tail_size, 1);
  if (whole != NULL) {
    memcpy(mempcpy(whole, head, head_size), tail, tail_size);
  }
  return whole;
}

const char *layout_resolve(struct arena *arena, const char *directory, const char *path) {
  if (path[0] == '/') {
    return path;
  }
  const char *head = concatenate(arena, directory, strlen(directory), "/");
  return head == NULL ? NULL : concatenate(arena, head, strlen(head), path);
}

static bool ends_with(const char *text, const char *suffix) {
  size_t size = strlen(text);
  return size >= strlen(suffix) && strcmp(text + size - strlen(suffix), suffix) == 0;
}

const char *layout_relocate(struct arena *arena, const char *libdir, const char *found,
                            const char *directory) {
  size_t shared = 0;
  for (size_t i = 0; i == 0 || libdir[i - 1] != '\0'; i++) {
    if (directory[i] == '/' && (libdir[i] == '/' || libdir[i] == '\0')) {
      shared = i;
    }
    if (libdir[i] != directory[i]) {
      break;
    }
  }
  if (!ends_with(found, libdir + shared)) {
    return directory;
  }
  return concatenate(arena, found, strlen(found) - strlen(libdir + shared), directory + shared);
}

static bool is_installed_in_place(void) {
  char real_libdir[PATH_MAX];
  return library_dir[0] == '\0' || strcmp(library_dir, TFP_LIBDIR) == 0 ||
         (realpath(TFP_LIBDIR, real_libdir) != NULL && strcmp(library_dir, real_libdir) == 0);
}

static bool is_absent(const char *path) {
  return path != NULL && access(path, F_OK) != 0 && !is_passing(code_of_errno(errno));
}

/* Before installation, libtool keeps the library and the plugins together in BUILD/.libs. */
static bool find_build_tree(struct arena *arena, struct layout *layout) {
  if (!ends_with(library_dir, "/.libs")) {
    return false;
  }
  size_t size = strlen(library_dir) - strlen("/.libs");
  layout->plugin_dir = library_dir;
  layout->manifest_dir = concatenate(arena, library_dir, size, "/plugins.d");
  layout->config_dir = concatenate(arena, library_dir, size, "");
  return !is_absent(layout->manifest_dir);
}

tfp_code layout_find(struct arena *arena, struct layout *layout, tfp_status *status) {
  if (is_installed_in_place()) {
    *layout = (struct layout){TFP_PLUGIN_DIR, TFP_MANIFEST_DIR, TFP_CONFIG_DIR};
  } else if (!find_build_tree(arena, layout)) {
    layout->plugin_dir = layout_relocate(arena, TFP_LIBDIR, library_dir, TFP_PLUGIN_DIR);
    if (is_absent(layout->plugin_dir)) {
      /* The library was copied alone. */
      *layout = (struct layout){TFP_PLUGIN_DIR, TFP_MANIFEST_DIR, TFP_CONFIG_DIR};
      return TFP_OK;
    }
    layout->manifest_dir = layout_relocate(arena, TFP_LIBDIR, library_dir, TFP_MANIFEST_DIR);
    layout->config_dir = layout_relocate(arena, TFP_LIBDIR, library_dir, TFP_CONFIG_DIR);
  }
  if (layout->plugin_dir == NULL || layout->manifest_dir == NULL || layout->config_dir == NULL) {
    return status_no_memory(status);
  }
  return TFP_OK;
}
