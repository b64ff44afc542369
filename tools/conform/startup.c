/* Starts the host with the plugin in it, under host tables of two ages. */
#include "exec/builtin.h"
#include "host/host.h"
#include "loader/loader.h"
#include "loader/registry.h"
#include "settings.h"
#include "suites.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LATER_FIELDS = 64, LATER_VERSIONS = 5 };

static void add_option(struct text *config, const char *option) {
  size_t key_end = strcspn(option, "=");
  const char *colon = memchr(option, ':', key_end);
  const char *key = colon == NULL ? option : colon + 1;
  const char *section = colon == NULL ? candidate.descriptor.name
                                      : check_format("%.*s", (int)(colon - option), option);
  text_format(config, "[plugin.%s]\n%.*s = ", section, (int)(option + key_end - key), key);
  ini_append_quoted(config, option + key_end + 1);
  text_format(config, "\n");
}

/* The machine's own config plays no part. The plugin outranks those that are installed. */
static void write_config(void) {
  EXPECT(strpbrk(settings.path, "\r\n") == NULL, "a config cannot name a path with a line end");
  struct text config = {0};
  text_format(&config, "[plugin.%s]\nenabled = yes\nrequired = yes\npriority = %d\npath = ",
              candidate.descriptor.name, INT32_MAX);
  ini_append_quoted(&config, settings.path);
  text_format(&config, "\n");
  for (size_t i = 0; i < settings.options.count; i++) {
    add_option(&config, settings.options.items[i]);
  }
  const char *path = check_format("%s/options.conf", settings.scratch);
  FILE *file = fopen(path, "we");
  EXPECT(!config.failed && file != NULL && fputs(text_string(&config), file) != EOF &&
             fclose(file) == 0 && setenv("TFPLUG_CONFIG", path, 1) == 0,
         "cannot write %s", path);
  text_free(&config);
}

/* A copy with `extra` bytes of unknown fields, which ends where readable memory does. */
static void *fenced_copy(const void *table, uint32_t extra) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  uint32_t size = 0;
  if (table == NULL) {
    return NULL;
  }
  memcpy(&size, table, sizeof size);
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0, "out of memory");
  char *copy = pages + page - size - extra;
  memset(mempcpy(copy, table, size), 0xa5, extra);
  size += extra;
  return memcpy(copy, &size, sizeof size);
}

static const tfp_host *fenced_host(uint32_t extra) {
  tfp_host *host = fenced_copy(host_table(), extra);
  host->abi_minor += extra > 0 ? LATER_VERSIONS : 0;
  host->tensor = fenced_copy(host->tensor, extra);
  host->call = fenced_copy(host->call, extra);
  host->graph = fenced_copy(host->graph, extra);
  host->variable = fenced_copy(host->variable, extra);
  host->checkpoint = fenced_copy(host->checkpoint, extra);
  host->file = fenced_copy(host->file, extra);
  host->handle = fenced_copy(host->handle, extra);
  host->gradient = fenced_copy(host->gradient, extra);
  return host;
}

static struct plugin *loaded_plugin(void) {
  struct loader *loader = loader_lock(check_status());
  EXPECT(loader != NULL, "%s", status_message(check_status()));
  struct plugin *plugin = catalog_find(&loader->catalog, candidate.descriptor.name);
  loader_unlock();
  return plugin;
}

static void start(uint32_t extra) {
  write_config();
  if (registry_start(fenced_host(extra), &builtin_plugin, check_status()) == TFP_OK) {
    return;
  }
  const struct plugin *plugin = loaded_plugin();
  bool is_to_blame = plugin != NULL && plugin->reason.code != TFP_OK;
  const char *reason = status_message(is_to_blame ? &plugin->reason : check_status());
  EXPECT(is_to_blame && plugin->is_unfit && strstr(reason, LOADER_NO_REASON) == NULL, "%s", reason);
  check_skip("%s", reason);
}

static void newer_host(const void *unused) {
  (void)unused;
  if (candidate.descriptor.abi_minor > TFP_ABI_MINOR) {
    check_skip("it is for a later ABI than this tfplug's, whose new services would be made up");
    return;
  }
  check_doing("probe and init, under a host of a later minor version, with longer tables");
  start(LATER_FIELDS);
}

static void init(const void *unused) {
  (void)unused;
  check_doing("probe and init, under a host whose tables end where those of ABI %d.%d do",
              TFP_ABI_MAJOR, TFP_ABI_MINOR);
  start(0);
}

void check_startup(void) {
  check_run("plugin", "newer-host", newer_host, NULL);
  check_fresh_process();
  check_require("plugin/init", init);
}

const void *registered_table(enum table_kind kind, uint32_t index) {
  const struct table_type *type = &table_types[kind];
  const void *wanted = NULL;
  MUST(tables_copy(&candidate.arena, &candidate.descriptor, kind, index, &wanted, check_status()),
       "listing its tables after init");
  if (wanted == NULL) {
    return NULL;
  }
  const char *key = table_key(kind, wanted);
  const struct plugin *plugin = loaded_plugin();
  struct loader *loader = loader_lock(check_status());
  const struct topic *topic = map_find(&loader->topics[kind], key, strlen(key));
  const struct offer *offer = topic == NULL ? NULL : topic->offers;
  while (offer != NULL &&
         (offer->plugin != plugin || memcmp(offer->table, wanted, type->size) != 0)) {
    offer = offer->next;
  }
  loader_unlock();
  EXPECT(offer != NULL, "table %u of its %s has changed since before init", index,
         type->manifest_key);
  return offer->table;
}
