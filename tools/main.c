/* The tfplug command: picks a subcommand, and turns its outcome into an exit code. */
#include "command.h"
#include "display.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tfplug_files.h>

enum { SYNOPSIS_WIDTH = 26 };

static const struct command *const commands[] = {
    &run_command,
    &inspect_command,
    &bench_command,
    &explain_command,
    &profile_command,
    &sum_command,
    &fs_ls_command,
    &fs_cat_command,
    &fs_cp_command,
    &fs_rm_command,
    &fs_stat_command,
    &fs_sum_command,
    &devices_command,
    &plugins_list_command,
    &plugins_info_command,
    &plugins_enable_command,
    &plugins_disable_command,
    &plugins_pin_command,
    &plugins_unpin_command,
    &plugins_verify_command,
    &config_check_command,
    &config_show_command,
    &new_command,
    &conform_command,
};

static int print_name(FILE *out, const struct command *command) {
  return fprintf(out, "%s%s%s", command->name, command->action != NULL ? " " : "",
                 command->action != NULL ? command->action : "");
}

static int print_synopsis(FILE *out, const struct command *command) {
  const char *operands = command->takes_model ? "MODEL" : command->operands;
  int width = print_name(out, command);
  return operands == NULL ? width : width + fprintf(out, " %s", operands);
}

static void print_overview(FILE *out) {
  fprintf(out, "Usage: tfplug COMMAND [OPTION]...\n"
               "       tfplug --help | --version\n\nCommands:\n");
  for (size_t i = 0; i < COUNT_OF(commands); i++) {
    fprintf(out, "  ");
    int width = print_synopsis(out, commands[i]);
    fprintf(out, "%*s  %s\n", width < SYNOPSIS_WIDTH ? SYNOPSIS_WIDTH - width : 0, "",
            commands[i]->summary);
  }
  fprintf(
      out,
      "\nMODEL is a SavedModel's folder, an archive of one, or a frozen graph. It and each FILE\n"
      "may be a URI. 'tfplug COMMAND --help' lists the options.\n");
}

static void print_help(const struct command *command) {
  printf("Usage: tfplug ");
  print_synopsis(stdout, command);
  printf(" [OPTION]...\n%s.\n\n", command->summary);
  print_options(command->options);
}

static bool is_help(const char *word) {
  return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static const struct command *find_command(const char *name, const char *action) {
  for (size_t i = 0; i < COUNT_OF(commands); i++) {
    const struct command *command = commands[i];
    if (strcmp(command->name, name) == 0 &&
        (command->action == NULL || (action != NULL && strcmp(command->action, action) == 0))) {
      return command;
    }
  }
  return NULL;
}

/* Leaves the line open. */
static void print_failure(const TF_Status *status) {
  char *message = strdup(TF_Message(status));
  if (message != NULL) {
    tfp_hide_secrets(message);
  }
  print_tamed(stderr, "tfplug: %s", message != NULL ? message : "out of memory");
  free(message);
}

static int run(const struct command *command, int count, char **words, TF_Status *status) {
  struct arguments arguments = {0};
  int exit_code = EXIT_SUCCESS;
  if (!arguments_parse(command, count, words, &arguments, status)) {
    print_failure(status);
    fprintf(stderr, "; see 'tfplug ");
    print_name(stderr, command);
    fprintf(stderr, " --help'\n");
    exit_code = EXIT_USAGE;
  } else if (arguments.help) {
    print_help(command);
  } else if (!command->run(&arguments, status)) {
    fflush(stdout);
    print_failure(status);
    fputc('\n', stderr);
    exit_code = EXIT_FAILURE;
  }
  arguments_free(&arguments);
  return exit_code;
}

static int dispatch(int argc, char **argv) {
  if (argc < 2) {
    print_overview(stderr);
    return EXIT_USAGE;
  }
  if (strcmp(argv[1], "--version") == 0) {
    printf("tfplug %s (TensorFlow C API %s)\n", tfp_version(), TF_Version());
    return EXIT_SUCCESS;
  }
  const struct command *command = find_command(argv[1], argv[2]);
  if (command == NULL && (is_help(argv[1]) || is_help(argv[argc - 1]))) {
    print_overview(stdout);
    return EXIT_SUCCESS;
  }
  if (command == NULL) {
    fprintf(stderr, "tfplug: unknown command '%s%s%s'\n\n", argv[1], argc > 2 ? " " : "",
            argc > 2 ? argv[2] : "");
    print_overview(stderr);
    return EXIT_USAGE;
  }
  if (command->main != NULL) {
    return command->main(argc - 1, argv + 1);
  }
  TF_Status *status = TF_NewStatus();
  if (status == NULL) {
    fprintf(stderr, "tfplug: out of memory\n");
    return EXIT_FAILURE;
  }
  int skipped = command->action != NULL ? 2 : 1;
  int exit_code = run(command, argc - skipped, argv + skipped, status);
  TF_DeleteStatus(status);
  return exit_code;
}

int main(int argc, char **argv) {
  int exit_code = dispatch(argc, argv);
  if (fflush(stdout) != 0 || ferror(stdout)) {
    fprintf(stderr, "tfplug: cannot write to standard output: %s\n", strerror(errno));
    return EXIT_FAILURE;
  }
  return exit_code;
}
