#include "op/paths.h"

#include "base/array.h"
#include "loader/registry.h"
#include "op/call.h"
#include "tensor/string.h"
#include "vfs/reach.h"
#include "vfs/vfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct access {
  uint32_t use;
  struct model_folders folders;
  const struct grant *grants;
  const tfp_bytes *strings; /* given by the program, like those of the grants */
  int32_t string_count;
};

typedef bool (*reach_test)(tfp_bytes fed, const char *uri, uint32_t use);

static bool any_fed(const struct access *access, reach_test reaches, const char *uri) {
  bool found = false;
  for (int32_t i = 0; !found && i < access->string_count; i++) {
    found = reaches(access->strings[i], uri, access->use);
  }
  for (const struct grant *grant = access->grants; grant != NULL; grant = grant->next) {
    for (int32_t i = 0; i < grant->count; i++) {
      const tfp_tensor *fed = &grant->tensors[i]->view;
      for (int64_t j = 0; !found && fed->dtype == TFP_STRING && j < fed->count; j++) {
        found = reaches(string_view((const tfp_string *)fed->data + j), uri, access->use);
      }
    }
  }
  return found;
}

static bool any_root(const char *const *roots, size_t count, const char *uri) {
  for (size_t i = 0; i < count; i++) {
    if (roots[i] != NULL && reach_within(roots[i], uri)) {
      return true;
    }
  }
  return false;
}

static tfp_code check_place(const struct access *access, const char *uri, tfp_status *status) {
  const struct model_limits limits = registry_model_limits();
  const struct model_folders *own = &access->folders;
  bool writes = (access->use & TFP_PATH_WRITE) != 0;
  bool may_read = !writes && (any_root(own->names, COUNT_OF(own->names), uri) ||
                              any_root(limits.read_paths.names, limits.read_paths.count, uri));
  if (may_read || any_root(limits.write_paths.names, limits.write_paths.count, uri) ||
      any_fed(access, reach_is_covered, uri)) {
    return TFP_OK;
  }
  return FAIL(status, TFP_PERMISSION_DENIED,
              "a loaded model may not %s '%.500s', which %s; feed the path to the run, or add its "
              "folder to %s under [core] in the config",
              writes ? "write" : "read", uri,
              writes ? "the caller did not feed"
                     : "leads neither into its own folder nor to what the caller fed",
              writes ? "model_write_paths" : "model_read_paths");
}

/* The folder that holds a checkpoint's files. */
struct siblings {
  const struct access *access;
  const char *folder;
  const char *stem;
};

static tfp_code check_sibling(void *context, const char *name, uint32_t flags, tfp_status *status) {
  struct siblings *siblings = context;
  size_t size = strlen(siblings->stem);
  if ((flags & TFP_FILE_IS_LINK) == 0 || strncmp(name, siblings->stem, size) != 0 ||
      name[size] != '.') {
    return TFP_OK;
  }
  char *uri = vfs_join(siblings->folder, name);
  tfp_code code =
      uri == NULL ? status_no_memory(status) : check_place(siblings->access, uri, status);
  free(uri);
  return code;
}

static tfp_code check_siblings(const struct access *access, const char *prefix,
                               tfp_status *status) {
  uint32_t abilities = 0;
  TRY(vfs_abilities(prefix, &abilities, status));
  if (!reach_is_local(prefix) && (abilities & TFP_FILESYSTEM_LOCAL_PATHS) == 0) {
    return TFP_OK;
  }
  const char *slash = strrchr(prefix, '/');
  const char *stem = slash == NULL ? prefix : slash + 1;
  char *folder = slash == NULL ? strdup(".") : strndup(prefix, (size_t)(stem - prefix));
  struct siblings siblings = {access, folder, stem};
  tfp_code code = folder == NULL ? status_no_memory(status)
                                 : vfs_list(folder, check_sibling, &siblings, status);
  free(folder);
  if (code == TFP_NOT_FOUND) {
    status_clear(status);
  }
  return status->code;
}

/* The files of the prefix "/a/model" lie beside that folder, and any of them may be a link. */
static tfp_code check_checkpoint(const struct access *access, const char *prefix,
                                 tfp_status *status) {
  char *index = NULL;
  if (asprintf(&index, "%s.index", prefix) < 0) {
    return status_no_memory(status);
  }
  tfp_code code = check_place(access, index, status);
  free(index);
  return code == TFP_OK ? check_siblings(access, prefix, status) : code;
}

tfp_code paths_check_read(const struct model_folders *folders, const char *uri,
                          tfp_status *status) {
  return check_place(&(struct access){TFP_PATH_READ, *folders}, uri, status);
}

tfp_code paths_check_call(tfp_call *call, const char *uri, uint32_t use) {
  const struct op_use *op = call_of(call)->use;
  const struct environment *environment = call_of(call)->environment;
  if ((op->def->flags & TFP_OP_USES_FILES) == 0 || environment == NULL) {
    return FAIL(call->status, TFP_INTERNAL,
                "only the kernel of an op with TFP_OP_USES_FILES may check a path");
  }
  struct access access = {use, .grants = environment->grants};
  const tfp_attr *confined = attrs_find(op->attrs, CONFINED_ATTR);
  enum { FOLDERS = COUNT_OF(access.folders.names) };
  if (!op->is_trusted) {
    access.folders = environment->folders != NULL ? *environment->folders : access.folders;
  } else if (confined != NULL && confined->kind == TFP_ATTR_STRING && confined->count >= FOLDERS) {
    access.folders = (struct model_folders){{confined->strings[0].data, confined->strings[1].data}};
    access.strings = confined->strings + FOLDERS;
    access.string_count = confined->count - FOLDERS;
  } else {
    return TFP_OK;
  }
  if (any_fed(&access, reach_is_named, uri)) {
    return TFP_OK;
  }
  return (use & TFP_PATH_CHECKPOINT) != 0 ? check_checkpoint(&access, uri, call->status)
                                          : check_place(&access, uri, call->status);
}
