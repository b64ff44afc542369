/* The commands that check, show and edit the config. */
#include "command.h"
#include "failure.h"

#include <stdio.h>
#include <string.h>
#include <tfplug_config.h>

/* Prints and frees them. Fails if any is an error. */
static bool report(const tfp_finding *const *findings, TF_Status *status) {
  if (findings == NULL) {
    return false;
  }
  int errors = 0;
  for (size_t i = 0; findings[i] != NULL; i++) {
    const tfp_finding *finding = findings[i];
    if (finding->level == TFP_LEVEL_INFO) {
      puts(finding->message);
      continue;
    }
    errors += finding->level == TFP_LEVEL_ERROR;
    fflush(stdout);
    fprintf(stderr, "%s: %s\n", finding->level == TFP_LEVEL_ERROR ? "error" : "warning",
            finding->message);
  }
  tfp_list_free(findings);
  return errors == 0 ||
         FAILURE(status, TF_FAILED_PRECONDITION, "%d error%s", errors, errors == 1 ? "" : "s");
}

static bool check(const struct arguments *arguments, TF_Status *status) {
  (void)arguments;
  if (!report(tfp_config_check(status), status)) {
    return false;
  }
  puts("The config is OK.");
  return true;
}

/* So that it reads back the same. Returns the width. */
static int print_value(const char *value) {
  bool is_plain = value[0] != '\0';
  for (const char *at = value; *at != '\0'; at++) {
    is_plain = is_plain && *at > ' ' && *at <= '~' && strchr(";#\"'", *at) == NULL;
  }
  if (is_plain) {
    return printf("%s", value);
  }
  int width = printf("\"");
  for (const char *at = value; *at != '\0'; at++) {
    width += *at == '"' ? printf("\"\"") : printf("%c", *at);
  }
  return width + printf("\"");
}

static void print_setting(const tfp_setting *setting) {
  enum { COMMENT_COLUMN = 24 };
  int width = 0;
  if (setting->is_withheld) {
    width = printf("; %s is not shown", setting->key);
  } else {
    width = printf("%s = ", setting->key);
    width += print_value(setting->value);
  }
  printf("%*s ; ", width < COMMENT_COLUMN ? COMMENT_COLUMN - width : 0, "");
  if (setting->file[0] == '\0') {
    printf("default\n");
  } else {
    printf("%.*s:%d\n", (int)strcspn(setting->file, "\r\n"), setting->file, setting->line);
  }
}

static bool show(const struct arguments *arguments, TF_Status *status) {
  (void)arguments;
  const tfp_setting *const *settings = tfp_config_settings(status);
  if (settings == NULL) {
    return false;
  }
  for (size_t i = 0; settings[i] != NULL; i++) {
    if (i == 0 || strcmp(settings[i]->section, settings[i - 1]->section) != 0) {
      printf("%s[%s]\n", i == 0 ? "" : "\n", settings[i]->section);
    }
    print_setting(settings[i]);
  }
  tfp_list_free(settings);
  return true;
}

static bool edit(tfp_edit what, const struct arguments *arguments, TF_Status *status) {
  const struct words *plugins = &arguments->operands;
  return report(tfp_config_edit(what, plugins->items, plugins->count, arguments->file, status),
                status);
}

static bool enable(const struct arguments *arguments, TF_Status *status) {
  return edit(TFP_EDIT_ENABLE, arguments, status);
}

static bool disable(const struct arguments *arguments, TF_Status *status) {
  return edit(TFP_EDIT_DISABLE, arguments, status);
}

static bool pin(const struct arguments *arguments, TF_Status *status) {
  return edit(TFP_EDIT_PIN, arguments, status);
}

static bool unpin(const struct arguments *arguments, TF_Status *status) {
  return edit(TFP_EDIT_UNPIN, arguments, status);
}

static bool verify(const struct arguments *arguments, TF_Status *status) {
  const struct words *plugins = &arguments->operands;
  return report(tfp_config_verify(plugins->items, plugins->count, status), status);
}

#define EDIT_COMMAND(verb, what)                                                                   \
  {                                                                                                \
    .name = "plugins", .action = #verb, .operands = "PLUGIN...", .options = OPTION_FILE,           \
    .summary = (what), .run = (verb),                                                              \
  }

const struct command plugins_enable_command = EDIT_COMMAND(enable, "Turn plugins on in the config");
const struct command plugins_disable_command = EDIT_COMMAND(disable, "Turn plugins off");
const struct command plugins_pin_command = EDIT_COMMAND(pin, "Record their files' checksums");
const struct command plugins_unpin_command = EDIT_COMMAND(unpin, "Remove those checksums");

const struct command plugins_verify_command = {
    .name = "plugins",
    .action = "verify",
    .operands = "[PLUGIN]...",
    .summary = "Compare the plugins' files with their pins",
    .run = verify,
};

const struct command config_check_command = {
    .name = "config",
    .action = "check",
    .summary = "Find the mistakes in the config",
    .run = check,
};

const struct command config_show_command = {
    .name = "config",
    .action = "show",
    .summary = "Print the config in force, and where each line is from",
    .run = show,
};
