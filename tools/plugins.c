/* tfplug plugins */
#include "command.h"

#include <stdio.h>

static void print_field(const char *label, const char *value) {
  if (value[0] != '\0') {
    printf("  %-9s%s\n", label, value);
  }
}

/* An empty name is the scheme of plain paths. */
static void print_names(const char *label, const char *const *names) {
  if (names[0] == NULL) {
    return;
  }
  printf("  %-9s", label);
  for (size_t i = 0; names[i] != NULL; i++) {
    printf("%s%s", i > 0 ? ", " : "", names[i][0] != '\0' ? names[i] : "plain paths");
  }
  putchar('\n');
}

static void print_plugin(const tfp_plugin_summary *plugin) {
  printf("%s%s%s: %s\n", plugin->name, plugin->version[0] != '\0' ? " " : "", plugin->version,
         plugin->state);
  print_field("reason", plugin->reason);
  print_field("file", plugin->path);
  print_field("set by", plugin->decided_by);
  print_names("devices", plugin->device_types);
  print_names("schemes", plugin->schemes);
  size_t kernel_count = 0;
  while (plugin->kernels[kernel_count] != NULL) {
    kernel_count++;
  }
  if (kernel_count > 0) {
    printf("  %-9s%zu\n", "ops", kernel_count);
  }
}

static bool list_plugins(const struct arguments *arguments, TF_Status *status) {
  (void)arguments;
  const tfp_plugin_summary *const *plugins = tfp_list_plugins(status);
  if (plugins == NULL) {
    return false;
  }
  for (size_t i = 0; plugins[i] != NULL; i++) {
    print_plugin(plugins[i]);
  }
  if (plugins[0] == NULL) {
    printf("No plugin is installed or configured.\n");
  }
  tfp_list_free(plugins);
  return true;
}

const struct command plugins_list_command = {
    .name = "plugins",
    .action = "list",
    .summary = "List the plugins, and say why any is not loaded",
    .run = list_plugins,
};
