/* Checks of the file, its descriptor, its tables and its manifest. */
#include "loader/layout.h"
#include "loader/library.h"
#include "loader/manifest.h"
#include "op/spec.h"
#include "settings.h"
#include "suites.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct candidate candidate;

/* By the names in the file, since such a library seldom loads outside its own host. */
static const char *kind_of_tensorflow_plugin(void) {
  static const char *const kinds[][2] = {
      {"SE_InitPlugin", "a pluggable device"},
      {"TF_InitGraph", "a graph optimiser"},
      {"TF_InitPlugin", "a filesystem"},
      {"TF_InitKernel", "a kernel library"},
      {"TF_RegisterKernelBuilder", "a kernel library"},
      {"TF_RegisterOpDefinition", "an op library"},
      {"libtensorflow_framework.so.2", "a library"},
  };
  int file = open(settings.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  size_t size = file < 0 ? 0 : (size_t)lseek(file, 0, SEEK_END);
  const char *bytes = size == 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED || memmem(bytes, size, TFP_PLUGIN_ENTRY, sizeof TFP_PLUGIN_ENTRY)) {
    return NULL;
  }
  for (size_t i = 0; i < COUNT_OF(kinds); i++) {
    if (memmem(bytes, size, kinds[i][0], strlen(kinds[i][0]) + 1) != NULL) {
      return check_format("%s written for TensorFlow (it names %s)", kinds[i][1], kinds[i][0]);
    }
  }
  return NULL;
}

static void load(const void *unused) {
  (void)unused;
  const struct library_request request = {.path = settings.path};
  tfp_status *status = check_status();
  if (library_open(&request, &candidate.theirs, status) == TFP_OK) {
    return;
  }
  const char *kind = kind_of_tensorflow_plugin();
  EXPECT(kind == NULL,
         "it is %s, and no tfplug plugin; tfplug loads those that use only TensorFlow's C "
         "interfaces through an adapter, and this contract does not apply to them",
         kind);
  check_fail("%s", status_message(status));
}

static void expect_success(tfp_code code) {
  EXPECT(code == TFP_OK, "%s", status_message(check_status()));
}

static void copy_descriptor(const void *unused) {
  (void)unused;
  expect_success(tables_copy_descriptor(candidate.theirs, &candidate.descriptor, check_status()));
  check_note("%s %s, for ABI %u.%u", candidate.descriptor.name, candidate.descriptor.version,
             candidate.descriptor.abi_major, candidate.descriptor.abi_minor);
}

static const void *checked_table(enum table_kind kind, uint32_t index) {
  const void *table = NULL;
  expect_success(
      tables_copy(&candidate.arena, &candidate.descriptor, kind, index, &table, check_status()));
  return table;
}

static void describe_manifest(struct manifest *manifest) {
  expect_success(
      manifest_describe(&candidate.arena, &candidate.descriptor, manifest, check_status()));
}

static void copy_tables(const void *unused) {
  (void)unused;
  struct manifest manifest;
  describe_manifest(&manifest);
}

/* A table that ends with a 32-bit field has a size that is no multiple of a pointer's. */
static bool ends_a_field(enum table_kind kind, uint32_t size) {
  static const uint32_t odd_ends[TABLE_KIND_COUNT + 1] = {
      [TABLE_OP] = TFP_SIZE_THROUGH(tfp_op, flags),
      [TABLE_KIND_COUNT] = TFP_SIZE_THROUGH(tfp_plugin, flags),
  };
  return size % sizeof(void *) == 0 || size == odd_ends[kind];
}

/* TABLE_KIND_COUNT stands for the descriptor. */
static void expect_size(const void *table, enum table_kind kind, const char *what) {
  size_t ours = kind == TABLE_KIND_COUNT ? TFP_PLUGIN_SIZE : table_types[kind].size;
  uint32_t size = 0;
  memcpy(&size, table, sizeof size);
  EXPECT(ends_a_field(kind, size) || size >= ours,
         "the struct_size of %s is %u, which ends inside a field; use its TFP_*_SIZE", what, size);
  EXPECT(size <= ours || candidate.descriptor.abi_minor > TFP_ABI_MINOR,
         "the struct_size of %s is %u, but in ABI %d.%u it is at most %zu; a later host would read "
         "fields that are not there",
         what, size, TFP_ABI_MAJOR, candidate.descriptor.abi_minor, ours);
}

static void table_sizes(const void *unused) {
  (void)unused;
  expect_size(candidate.theirs, TABLE_KIND_COUNT, "the descriptor");
  for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
    const struct table_type *type = &table_types[kind];
    const void *table = NULL;
    for (uint32_t i = 0; (table = type->at(&candidate.descriptor, i)) != NULL; i++) {
      expect_size(table, kind, check_format("table %u of its %s", i, type->manifest_key));
    }
  }
}

static void expect_static_tables(enum table_kind kind) {
  const struct table_type *type = &table_types[kind];
  uint32_t count = 0;
  while (type->at(&candidate.descriptor, count) != NULL) {
    count++;
  }
  const void **copies = check_memory(count, sizeof *copies);
  for (uint32_t i = 0; i < count; i++) {
    copies[i] = checked_table(kind, i);
  }
  for (uint32_t i = count; i-- > 0;) {
    const void *again = checked_table(kind, i);
    EXPECT(again != NULL && memcmp(again, copies[i], type->size) == 0,
           "table %u of its %s is another when asked for again", i, type->manifest_key);
    for (uint32_t j = 0; (type->exclusive || kind == TABLE_OP) && j < i; j++) {
      EXPECT(strcmp(table_key(kind, copies[i]), table_key(kind, copies[j])) != 0,
             "it offers the %s \"%s\" twice", type->noun, table_key(kind, again));
    }
  }
  EXPECT(type->at(&candidate.descriptor, count + 1) == NULL &&
             type->at(&candidate.descriptor, UINT32_MAX) == NULL,
         "its list of %s gives a table past its end", type->manifest_key);
}

static void static_tables(const void *unused) {
  (void)unused;
  const struct library_request request = {.path = settings.path};
  const tfp_plugin *again = NULL;
  expect_success(library_open(&request, &again, check_status()));
  EXPECT(again == candidate.theirs, "the descriptor is not static: a second call gave another");
  for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
    expect_static_tables(kind);
  }
}

static void links(const void *unused) {
  (void)unused;
  EXPECT(dlopen("libtfplug.so.0", RTLD_LAZY | RTLD_NOLOAD) == NULL,
         "it links to libtfplug; a plugin gets all services through the tfp_host table");
}

static void definitions(const void *unused) {
  (void)unused;
  const tfp_op *op = NULL;
  for (uint32_t i = 0; (op = checked_table(TABLE_OP, i)) != NULL; i++) {
    struct op_def def;
    check_doing("the definition of op %s", op->name);
    expect_success(spec_parse(op, &candidate.arena, &def, check_status()));
  }
}

/* NULL if there is none. */
static const char *find_manifest(void) {
  const char *name = candidate.descriptor.name;
  struct layout layout;
  expect_success(layout_find(&candidate.arena, &layout, check_status()));
  int folder_size = (int)(strrchr(settings.path, '/') - settings.path);
  const char *path =
      library_is_same_file(settings.path, check_format("%s/%s.so", layout.plugin_dir, name))
          ? check_format("%s/%s.conf", layout.manifest_dir, name)
          : check_format("%.*s/%s.conf", folder_size, settings.path, name);
  return access(path, F_OK) == 0 ? path : NULL;
}

/* The first of `names` that `others` lacks, or NULL. */
static const char *first_missing(const struct name_list *names, const struct name_list *others) {
  for (size_t i = 0; i < names->count; i++) {
    size_t j = 0;
    while (j < others->count && strcmp(names->names[i], others->names[j]) != 0) {
      j++;
    }
    if (j == others->count) {
      return names->names[i];
    }
  }
  return NULL;
}

static const char *manifest_text(const struct manifest *manifest) {
  struct text text = {0};
  manifest_write(manifest, &text);
  EXPECT(!text.failed, "out of memory");
  const char *copy = check_format("%s", text_string(&text));
  text_free(&text);
  return copy;
}

static void expect_same_lines(const char *written, const char *wanted) {
  size_t line = 0;
  for (size_t i = 0; written[i] == wanted[i] && wanted[i] != '\0'; i++) {
    line = wanted[i] == '\n' ? i + 1 : line;
  }
  EXPECT(strcmp(written, wanted) == 0, "the manifest has '%.*s' where the plugin has '%.*s'",
         (int)strcspn(written + line, "\n"), written + line, (int)strcspn(wanted + line, "\n"),
         wanted + line);
}

static void manifest_agrees(const void *unused) {
  (void)unused;
  const char *path = settings.manifest != NULL ? settings.manifest : find_manifest();
  if (path == NULL) {
    check_skip("there is no %s.conf beside it; give --manifest", candidate.descriptor.name);
    return;
  }
  EXPECT(access(path, F_OK) == 0, "there is no manifest %s", path);
  check_doing("%s, which --print-manifest can replace", path);
  struct manifest written;
  struct manifest wanted;
  expect_success(manifest_read(&candidate.arena, path, &written, check_status()));
  describe_manifest(&wanted);
  for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
    const char *key = table_types[kind].manifest_key;
    const char *name = first_missing(&wanted.provides[kind], &written.provides[kind]);
    EXPECT(name == NULL, "the manifest's %s lack \"%s\"", key, name);
    name = first_missing(&written.provides[kind], &wanted.provides[kind]);
    EXPECT(name == NULL, "the manifest's %s have \"%s\", and the plugin does not", key, name);
    written.provides[kind] = wanted.provides[kind];
  }
  expect_same_lines(manifest_text(&written), manifest_text(&wanted));
}

static void require_tables(void) {
  check_require("plugin/load", load);
  check_require("plugin/descriptor", copy_descriptor);
  check_require("plugin/tables", copy_tables);
}

void check_descriptor(void) {
  static const struct named_check checks[] = {
      {"table-sizes", table_sizes}, {"static-tables", static_tables}, {"links", links},
      {"definitions", definitions}, {"manifest", manifest_agrees},
  };
  require_tables();
  check_run_all("plugin", checks, COUNT_OF(checks), NULL);
}

static void write_manifest(const void *unused) {
  (void)unused;
  struct manifest manifest;
  describe_manifest(&manifest);
  EXPECT(fputs(manifest_text(&manifest), stdout) != EOF && fflush(stdout) == 0,
         "cannot write to standard output");
}

void print_manifest(void) {
  require_tables();
  check_require("plugin/manifest", write_manifest);
}
