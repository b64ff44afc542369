/* The list of targets, their confinement, and their way of failing. */
#include "fuzz/fuzz.h"

#include "conform/settings.h"
#include "host/host.h"
#include "vfs/tree.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

const struct fuzz_target *const fuzz_targets[] = {
    &config_target, &definitions_target, &uri_target,   &npy_target,
    &wav_target,    &example_target,     &model_target, &checkpoint_target,
    &graph_target,  &kernel_target,      NULL};

/* tools/conform makes up nodes for us, and needs these four. */

struct settings settings = {.seed = 1, .tolerance = 1};

void check_fail(const char *format, ...) {
  tfp_status said = {0};
  va_list arguments;
  va_start(arguments, format);
  status_vformat(&said, TFP_INTERNAL, format, arguments);
  va_end(arguments);
  fprintf(stderr, "fault: %s\n", status_message(&said));
  abort();
}

tfp_status *check_status(void) {
  static tfp_status status;
  return &status;
}

void check_code(tfp_code code, tfp_code expected, tfp_status *status, const char *what) {
  EXPECT(code == expected, "%s gave the code %d: %s", what, code, status_message(status));
  status_clear(status);
}

TF_Status *fuzz_status(void) {
  static tfp_status status;
  return (TF_Status *)&status;
}

bool succeeded(void) {
  TF_Code code = TF_GetCode(fuzz_status());
  const char *message = TF_Message(fuzz_status());
  EXPECT(code == TF_OK || message[0] != '\0', "the code %d has no message", code);
  EXPECT(code != TF_INTERNAL, "INTERNAL: %s", message);
  return code == TF_OK;
}

static char scratch[256];

const char *scratch_path(const char *name) {
  static char path[2 * sizeof scratch];
  snprintf(path, sizeof path, "%s/%s", scratch, name);
  return path;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
  (void)info;
  (void)kind;
  (void)place;
  return remove(path);
}

static void remove_scratch(void) {
  nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

/* The plugins that reach a network or an accelerator are off by default. */
static void write_config(void) {
  const char *isa = getenv("FUZZ_ISA");
  FILE *file = fopen(scratch_path("tfplug.conf"), "w");
  EXPECT(file != NULL, "cannot write in %s", scratch);
  fprintf(file,
          "[core]\nplugin_dir = '%s/.libs'\nmanifest_dir = '%s/plugins.d'\n"
          "session_memory_mb = 8\nmodel_write_paths = ram://w\n"
          "[plugin.posix]\nenabled = no\n[plugin.cpu]\nisa = %s\ndevice_count = 2\n",
          BUILD_ROOT, BUILD_ROOT, isa != NULL ? isa : "auto");
  EXPECT(fclose(file) == 0, "cannot write in %s", scratch);
  setenv("TFPLUG_CONFIG", scratch_path("tfplug.conf"), 1);
}

static const tfp_plugin_summary *const *plugins;

static bool is_loaded(const tfp_plugin_summary *plugin) {
  return strcmp(plugin->state, "loaded") == 0;
}

bool has_plugin(const char *name) {
  for (const tfp_plugin_summary *const *plugin = plugins; *plugin != NULL; plugin++) {
    if (strcmp((*plugin)->name, name) == 0) {
      return is_loaded(*plugin);
    }
  }
  return false;
}

static void expect_confined(const tfp_plugin_summary *plugin) {
  EXPECT(plugin->transports[0] == NULL, "the transport of %s is on", plugin->name);
  for (const char *const *scheme = plugin->schemes; *scheme != NULL; scheme++) {
    EXPECT(strcmp(*scheme, "ram") == 0 || strcmp(*scheme, "gzip") == 0 ||
               strcmp(*scheme, "archive") == 0,
           "the filesystem of %s is on", plugin->name);
  }
}

void fuzz_start(void) {
  const char *folder = getenv("TMPDIR");
  snprintf(scratch, sizeof scratch, "%s/tfplug-fuzz-XXXXXX", folder != NULL ? folder : "/tmp");
  EXPECT(mkdtemp(scratch) != NULL, "cannot make %s", scratch);
  atexit(remove_scratch);
  write_config();
  MUST(host_start(check_status()), "starting");
  plugins = tfp_list_plugins(fuzz_status());
  EXPECT(succeeded() && has_plugin("cpu") && has_plugin("ram"), "the plugins do not load");
  for (const tfp_plugin_summary *const *plugin = plugins; *plugin != NULL; plugin++) {
    if (is_loaded(*plugin)) {
      expect_confined(*plugin);
    }
  }
}

/* A tree may be deeper than vfs_remove_tree goes. */
static void empty_folder(struct text *uri) {
  struct listing listing = {0};
  MUST(vfs_children(uri->data, &listing, check_status()), "listing a folder");
  size_t size = uri->size;
  for (size_t i = 0; i < listing.entries.count; i++) {
    text_format(uri, "/%s", listing.entries.items[i].name);
    if ((listing.entries.items[i].flags & TFP_FILE_IS_DIRECTORY) != 0) {
      empty_folder(uri);
      MUST(vfs_remove_directory(uri->data, check_status()), "removing a folder");
    } else {
      MUST(vfs_remove_file(uri->data, check_status()), "removing a file");
    }
    uri->size = size;
    uri->data[size] = '\0';
  }
  listing_free(&listing);
}

bool fuzz_run(const struct fuzz_target *target, tfp_bytes input) {
  /* With nothing after it, so that the sanitizer sees a read past its end. */
  char *copy = malloc(input.size + (input.size == 0));
  EXPECT(copy != NULL, "out of memory");
  if (input.size > 0) {
    memcpy(copy, input.data, input.size);
  }
  limit_allocations();
  bool is_accepted = target->run((tfp_bytes){copy, input.size});
  lift_allocation_limit();
  TF_SetStatus(fuzz_status(), TF_OK, "");
  struct text root = {0};
  text_format(&root, "ram://");
  empty_folder(&root);
  text_free(&root);
  free(copy);
  return is_accepted;
}

char *string_of(tfp_bytes bytes) {
  char *string = strndup(bytes.size > 0 ? bytes.data : "", bytes.size);
  EXPECT(string != NULL, "out of memory");
  return string;
}

tfp_bytes field_of(tfp_bytes message, uint32_t number) {
  tfp_bytes last = {"", 0};
  struct wire wire = wire_open(message);
  for (tfp_bytes bytes; wire_next_bytes(&wire, number, &bytes);) {
    last = bytes;
  }
  return last;
}

void put_ram_file(const char *uri, tfp_bytes contents) {
  MUST(vfs_mount(uri, contents.data, contents.size, NULL, NULL, check_status()), "making a file");
}
