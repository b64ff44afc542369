/* tfplug plugins list and info */
#include "command.h"
#include "json_output.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <tfplug_config.h>

static void print_field(const char *label, const char *value) {
  if (value[0] != '\0') {
    printf("  %-10s%s\n", label, value);
  }
}

/* An empty name is the scheme of plain paths. */
static void print_names(const char *label, const char *const *names) {
  if (names[0] == NULL) {
    return;
  }
  printf("  %-10s", label);
  for (size_t i = 0; names[i] != NULL; i++) {
    printf("%s%s", i > 0 ? ", " : "", names[i][0] != '\0' ? names[i] : "plain paths");
  }
  putchar('\n');
}

static void print_count(const char *label, const char *const *names) {
  size_t count = 0;
  while (names[count] != NULL) {
    count++;
  }
  if (count > 0) {
    printf("  %-10s%zu\n", label, count);
  }
}

static void print_plugin(const tfp_plugin_summary *plugin) {
  printf("%s%s%s: %s\n", plugin->name, plugin->version[0] != '\0' ? " " : "", plugin->version,
         plugin->state);
  print_field("reason", plugin->reason);
  print_field("tie", plugin->tie);
  print_field("file", plugin->path);
  print_field("set by", plugin->decided_by);
  print_names("devices", plugin->device_types);
  print_names("wrappers", plugin->wrapper_types);
  print_names("transport", plugin->transports);
  print_names("schemes", plugin->schemes);
  print_count("ops", plugin->ops);
  print_count("kernels", plugin->kernels);
}

static const tfp_setting *find_setting(const tfp_setting *const *settings,
                                       const tfp_plugin_summary *plugin, const char *key) {
  for (; *settings != NULL; settings++) {
    const char *dot = strchr((*settings)->section, '.');
    if (dot != NULL && strcmp(dot + 1, plugin->name) == 0 && strcmp((*settings)->key, key) == 0) {
      return *settings;
    }
  }
  return NULL;
}

static void print_details(const tfp_plugin_summary *plugin, const tfp_setting *const *settings) {
  print_field("sha256", plugin->pin[0] != '\0' ? plugin->pin : "not pinned");
  printf("  %-10s%d\n", "priority", plugin->priority);
  printf(plugin->options[0] != NULL ? "\nOptions:\n" : "\nIt declares no options.\n");
  for (size_t i = 0; plugin->options[i] != NULL; i++) {
    const tfp_option_summary *option = plugin->options[i];
    const tfp_setting *setting = find_setting(settings, plugin, option->key);
    printf("  %s", option->key);
    if (setting != NULL) {
      printf(" = %s (%s:%d)", setting->is_withheld ? "(secret)" : setting->value, setting->file,
             setting->line);
    }
    printf("\n      %s\n      Takes %s", option->help, option->values);
    printf("%s%s\n", option->fallback[0] != '\0' ? "; by default " : "", option->fallback);
  }
}

static json_t *option_as_json(const tfp_option_summary *option, const tfp_setting *setting) {
  bool is_shown = setting != NULL && !setting->is_withheld;
  return json_pack("{so so so so sb so}", "key", json_text(option->key), "help",
                   json_text(option->help), "values", json_text(option->values), "default",
                   json_text(option->fallback), "set", setting != NULL, "value",
                   is_shown ? json_text(setting->value) : json_null());
}

static json_t *plugin_as_json(const tfp_plugin_summary *plugin,
                              const tfp_setting *const *settings) {
  json_t *options = json_array();
  for (size_t i = 0; plugin->options[i] != NULL; i++) {
    const tfp_option_summary *option = plugin->options[i];
    options =
        json_add(options, option_as_json(option, find_setting(settings, plugin, option->key)));
  }
  json_t *provides =
      json_pack("{so so so so so so}", "devices", json_texts(plugin->device_types), "wrappers",
                json_texts(plugin->wrapper_types), "schemes", json_texts(plugin->schemes), "ops",
                json_texts(plugin->ops), "kernels", json_texts(plugin->kernels), "transports",
                json_texts(plugin->transports));
  return json_pack("{so so so so so so so so si so so}", "name", json_text(plugin->name), "version",
                   json_text(plugin->version), "state", json_text(plugin->state), "reason",
                   json_text(plugin->reason), "tie", json_text(plugin->tie), "path",
                   json_text(plugin->path), "decided_by", json_text(plugin->decided_by), "sha256",
                   json_text(plugin->pin), "priority", plugin->priority, "provides", provides,
                   "options", options);
}

struct survey {
  const tfp_plugin_summary *const *plugins;
  const tfp_setting *const *settings;
};

static bool show_all(const struct survey *survey, const struct arguments *arguments,
                     TF_Status *status) {
  if (arguments->json) {
    json_t *list = json_array();
    for (size_t i = 0; survey->plugins[i] != NULL; i++) {
      list = json_add(list, plugin_as_json(survey->plugins[i], survey->settings));
    }
    return json_print(list, status);
  }
  for (size_t i = 0; survey->plugins[i] != NULL; i++) {
    print_plugin(survey->plugins[i]);
  }
  if (survey->plugins[0] == NULL) {
    printf("No plugin is installed or configured.\n");
  }
  return true;
}

static bool show_one(const struct survey *survey, const struct arguments *arguments,
                     TF_Status *status) {
  const char *name = arguments->operands.items[0];
  for (size_t i = 0; survey->plugins[i] != NULL; i++) {
    const tfp_plugin_summary *plugin = survey->plugins[i];
    if (strcasecmp(plugin->name, name) != 0) {
      continue;
    }
    if (arguments->json) {
      return json_print(plugin_as_json(plugin, survey->settings), status);
    }
    print_plugin(plugin);
    print_details(plugin, survey->settings);
    return true;
  }
  /* The library's refusal has the nearest name. */
  tfp_list_free(tfp_config_verify(&name, 1, status));
  return false;
}

static bool show(const struct arguments *arguments, TF_Status *status) {
  struct survey survey = {tfp_list_plugins(status)};
  survey.settings = survey.plugins != NULL ? tfp_config_settings(status) : NULL;
  bool ok = survey.settings != NULL &&
            (arguments->operands.count == 0 ? show_all : show_one)(&survey, arguments, status);
  tfp_list_free(survey.settings);
  tfp_list_free(survey.plugins);
  return ok;
}

const struct command plugins_list_command = {
    .name = "plugins",
    .action = "list",
    .options = OPTION_JSON,
    .summary = "List the plugins, and say why any is not loaded",
    .run = show,
};

const struct command plugins_info_command = {
    .name = "plugins",
    .action = "info",
    .operands = "PLUGIN",
    .options = OPTION_JSON,
    .summary = "Describe one plugin and its options",
    .run = show,
};
