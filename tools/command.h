/* What the subcommands share. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include <stdbool.h>
#include <tfplug.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { EXIT_USAGE = 2 };

/* The values of an option that may be repeated. */
struct words {
  const char **items;
  int count;
};

struct arguments {
  const char *model;
  struct words operands;
  const char *file;
  const char *trace;
  const char *checksums;
  const char *manifest;
  const char *signature;
  const char *tags;
  const char *device;
  struct words inputs;
  struct words outputs;
  int threads;
  int runs;
  bool split_batch;
  bool recursive;
  bool json;
  bool dot;
  bool help;
};

enum option_bit {
  OPTION_INPUT = 1 << 0,
  OPTION_OUTPUT = 1 << 1,
  OPTION_SIGNATURE = 1 << 2,
  OPTION_TAGS = 1 << 3,
  OPTION_THREADS = 1 << 4,
  OPTION_RUNS = 1 << 5,
  OPTION_HELP = 1 << 6,
  OPTION_DEVICE = 1 << 7,
  OPTION_SPLIT_BATCH = 1 << 8,
  OPTION_CHECKSUMS = 1 << 9,
  OPTION_MANIFEST = 1 << 10,
  OPTION_RECURSIVE = 1 << 11,
  OPTION_JSON = 1 << 12,
  OPTION_FILE = 1 << 13,
  OPTION_DOT = 1 << 14,
  OPTION_TRACE = 1 << 15
};

struct command {
  const char *name;
  const char *action; /* the second word, or NULL */
  bool takes_model;
  /* Instead, other words, as the usage shows them: "A B", "A..." or "[A]...". */
  const char *operands;
  unsigned options;
  const char *summary;
  bool (*run)(const struct arguments *arguments, TF_Status *status);
  /* Instead, for one that reads its own options: gets its name and the words after it, and returns
   * the exit code. */
  int (*main)(int count, char **words);
};

extern const struct command run_command;
extern const struct command inspect_command;
extern const struct command bench_command;
extern const struct command explain_command;
extern const struct command profile_command;
extern const struct command devices_command;
extern const struct command sum_command;
extern const struct command fs_ls_command;
extern const struct command fs_cat_command;
extern const struct command fs_cp_command;
extern const struct command fs_rm_command;
extern const struct command fs_stat_command;
extern const struct command fs_sum_command;
extern const struct command conform_command;
extern const struct command new_command;
extern const struct command plugins_list_command;
extern const struct command plugins_info_command;
extern const struct command plugins_enable_command;
extern const struct command plugins_disable_command;
extern const struct command plugins_pin_command;
extern const struct command plugins_unpin_command;
extern const struct command plugins_verify_command;
extern const struct command config_check_command;
extern const struct command config_show_command;

/* Reads the words after the first, which ends the command's name. Free `arguments` after a failure
 * too. */
bool arguments_parse(const struct command *command, int count, char **words,
                     struct arguments *arguments, TF_Status *status);
void arguments_free(struct arguments *arguments);
void print_options(unsigned options);

static inline tfp_model_options model_options(const struct arguments *arguments) {
  return (tfp_model_options){sizeof(tfp_model_options), arguments->threads,
                             arguments->tags,           arguments->device,
                             arguments->split_batch,    arguments->checksums};
}

#endif
