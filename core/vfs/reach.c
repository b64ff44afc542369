#include "vfs/reach.h"

#include "base/plain.h"
#include "loader/ascii.h"
#include "vfs/route.h"
#include "vfs/tree.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tf_plugin/kernel.h>

/* What follows `lead`, which is matched in any letter case, or NULL. */
static const char *after(const char *text, const char *lead, size_t size) {
  for (size_t i = 0; i < size; i++) {
    if (ascii_lower(text[i]) != ascii_lower(lead[i])) {
      return NULL;
    }
  }
  return text + size;
}
#define AFTER(text, literal) after(text, literal, sizeof(literal) - 1)

/* NULL unless the URI names a file of this machine. */
static const char *local_path(const char *uri) {
  const char *path = AFTER(uri, "file://");
  if (path == NULL) {
    return route_scheme_size(uri) == 0 ? uri : NULL;
  }
  return path[0] == '/' ? path : AFTER(path, "localhost");
}

bool reach_is_local(const char *uri) {
  return local_path(uri) != NULL;
}

/* Whether a filesystem, or a server behind one, might take part of it for "..". */
static bool may_climb(const char *path) {
  static const char ends[] = "/\\?#;!";
  for (const char *at = path; *at != '\0'; at++) {
    bool starts_name = at == path || strchr(ends, at[-1]) != NULL;
    if ((starts_name && AFTER(at, "..") != NULL && strchr(ends, at[2]) != NULL) ||
        AFTER(at, "%2e") != NULL || AFTER(at, "%2f") != NULL || AFTER(at, "%5c") != NULL) {
      return true;
    }
  }
  return false;
}

/* Like realpath, but its last parts need not exist. Those may not climb, since a writer would make
 * the folders on the way. */
static bool resolve(const char *path, char real[PATH_MAX]) {
  char head[PATH_MAX];
  size_t size = strlen(path);
  if (size >= PATH_MAX) {
    return false;
  }
  memcpy(head, path, size + 1);
  while (realpath(size == 0 ? "." : head, real) == NULL) {
    /* What exists and does not resolve is a link to nowhere, which a writer would follow. */
    if (size == 0 || lstat(head, &(struct stat){0}) == 0) {
      return false;
    }
    const char *slash = memrchr(head, '/', size - 1);
    size = slash == NULL ? 0 : (size_t)(slash - head) + (slash == head);
    head[size] = '\0';
  }
  size_t used = strlen(real);
  for (const char *name = path + size; *(name += strspn(name, "/")) != '\0'; name += size) {
    size = strcspn(name, "/");
    if ((size == 2 && AFTER(name, "..") != NULL) || used + size + 1 >= PATH_MAX) {
      return false;
    }
    used -= real[used - 1] == '/';
    real[used++] = '/';
    memcpy(real + used, name, size);
    used += size;
    real[used] = '\0';
  }
  return true;
}

const char *reach_anchor(const char *uri, struct arena *arena) {
  char real[PATH_MAX];
  tfp_bytes anchor = {uri, strlen(uri)};
  const char *path = local_path(uri);
  if (path != NULL && resolve(path, real)) {
    anchor = (tfp_bytes){real, strlen(real)};
  }
  return arena_string(arena, anchor.data, anchor.size);
}

/* What follows `root` in `name`, if that is the root or inside it. Or NULL. */
static const char *rest_inside(const char *root, const char *name) {
  size_t scheme = route_scheme_size(root);
  size_t size = strlen(root);
  size -= root[size - 1] == '/';
  bool agrees = after(name, root, scheme) != NULL &&
                strncmp(name + scheme, root + scheme, size - scheme) == 0;
  return agrees && (name[size] == '/' || name[size] == '\0') ? name + size : NULL;
}

static tfp_code refuse_link(void *wanted, const char *name, uint32_t flags, tfp_status *status) {
  return (flags & TFP_FILE_IS_LINK) != 0 && strcmp(name, wanted) == 0
             ? FAIL(status, TFP_PERMISSION_DENIED, "it is a link")
             : TFP_OK;
}

/* A filesystem that wraps the local one follows its links, and cannot say where they lead. */
static bool may_pass_a_link(const char *uri, size_t start) {
  char path[PATH_MAX];
  tfp_status status = {0};
  uint32_t abilities = 0;
  tfp_code code = vfs_abilities(uri, &abilities, &status);
  memcpy(path, uri, strlen(uri) + 1);
  char *slash = (abilities & TFP_FILESYSTEM_LOCAL_PATHS) != 0 ? strchr(path + start, '/') : NULL;
  while (code == TFP_OK && slash != NULL) {
    char *next = strchr(slash + 1, '/');
    if (next != NULL) {
      *next = '\0';
    }
    *slash = '\0';
    code = slash[-1] == '/' ? TFP_OK : vfs_list(path, refuse_link, slash + 1, &status);
    *slash = '/';
    slash = next;
  }
  status_clear(&status);
  /* A filesystem that is off or absent refuses by itself, and says why. */
  return code == TFP_RESOURCE_EXHAUSTED ||
         (code != TFP_OK && code != TFP_NOT_FOUND && abilities != 0);
}

bool reach_within(const char *root, const char *uri) {
  const char *root_path = local_path(root);
  const char *path = local_path(uri);
  if (root[0] == '\0' || (root_path == NULL) != (path == NULL) || strlen(uri) >= PATH_MAX) {
    return false;
  }
  if (path == NULL) {
    const char *rest = rest_inside(root, uri);
    return rest != NULL && !may_climb(rest) && !may_pass_a_link(uri, (size_t)(rest - uri));
  }
  char real_root[PATH_MAX];
  char real[PATH_MAX];
  return resolve(root_path, real_root) && resolve(path, real) &&
         rest_inside(real_root, real) != NULL;
}

/* Words of a text are fed too. One such as "/", ".." or "https://" must not open up all files. */
static bool names_something(const char *fed, size_t size) {
  const char *local = local_path(fed);
  const char *path = local != NULL ? local : fed;
  while (route_scheme_size(path) > 0) {
    path += route_scheme_size(path) + strlen("://");
  }
  return path + strspn(path, "./") < fed + size;
}

static bool copy_name(tfp_bytes fed, char name[PATH_MAX]) {
  if (fed.size >= PATH_MAX) {
    return false;
  }
  memcpy(name, fed.data, fed.size);
  name[fed.size] = '\0';
  return strlen(name) == fed.size && names_something(name, fed.size);
}

static bool starts_with(const char *uri, tfp_bytes fed) {
  return strnlen(uri, fed.size) == fed.size && memcmp(uri, fed.data, fed.size) == 0;
}

/* "_temp/part...", "_temp_HEX/part...", ".part-..." on S3, and "-00000-of-00001". An export from
 * Windows has a backslash. */
static bool is_savers_ending(const char *ending) {
  const char *rest = AFTER(ending, "_temp");
  if (rest != NULL) {
    rest += rest[0] == '_' ? 1 + strspn(rest + 1, "0123456789abcdef") : 0;
    rest = rest[0] == '/' || rest[0] == '\\' ? AFTER(rest + 1, "part") : NULL;
  } else {
    rest = AFTER(ending, ".part") != NULL ? AFTER(ending, ".part") : ending;
  }
  return rest != NULL && rest[strspn(rest, "-0123456789of")] == '\0' &&
         (rest != ending || strstr(rest, "-of-") != NULL);
}

bool reach_is_named(tfp_bytes fed, const char *uri, uint32_t use) {
  char name[PATH_MAX];
  if (!starts_with(uri, fed) || !copy_name(fed, name)) {
    return false;
  }
  const char *ending = uri + fed.size;
  return ending[0] == '\0' || ((use & TFP_PATH_CHECKPOINT) != 0 && is_savers_ending(ending));
}

bool reach_is_covered(tfp_bytes fed, const char *uri, uint32_t use) {
  char name[PATH_MAX];
  if (!copy_name(fed, name)) {
    return false;
  }
  if (starts_with(uri, fed)) {
    return reach_within(name, uri);
  }
  size_t plain = strcspn(name, "*?[");
  return use == TFP_PATH_READ && plain < fed.size && memchr(name, '/', plain) != NULL &&
         names_something(name, plain) && plain_matches(name, uri, FNM_PATHNAME) &&
         !may_climb(uri + (strnlen(uri, plain) - 1));
}
