/* The options, and reading them from the command line. */
#include "command.h"
#include "failure.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 1024, MAX_RUNS = 10000000 };

static const struct option_entry {
  enum option_bit bit;
  char letter;
  const char *name;
  const char *value; /* NULL if it takes none */
  const char *help;
} option_table[] = {
    {OPTION_INPUT, 'i', "input", "[NAME=]FILE", "an input; NAME is optional if there is only one"},
    {OPTION_OUTPUT, 'o', "output", "[NAME=]FILE",
     "where an output goes; with none, print a summary"},
    {OPTION_SIGNATURE, 's', "signature", "NAME", "default: the only one, or serving_default"},
    {OPTION_TAGS, 'g', "tags", "TAG[,TAG]", "which graph; default: the only one, or serve"},
    {OPTION_CHECKSUMS, 'c', "checksums", "FILE", "a manifest that the model's files must match"},
    {OPTION_MANIFEST, 'm', "manifest", "FILE", "where it goes; default: standard output"},
    {OPTION_RECURSIVE, 'r', "recursive", NULL, "directories too, with all that is in them"},
    {OPTION_THREADS, 't', "threads", "N", "default: one for each CPU that may be used"},
    {OPTION_DEVICE, 'd', "device", "NAME", "where the model runs, such as CPU:0 or PARALLEL:0"},
    {OPTION_SPLIT_BATCH, 'b', "split-batch", NULL, "divide the rows among the device's components"},
    {OPTION_RUNS, 'n', "runs", "N", "how many runs to time; default: two seconds' worth"},
    {OPTION_DOT, 'D', "dot", NULL, "print a drawing, for Graphviz"},
    {OPTION_TRACE, 'T', "trace", "FILE.json", "where the last run's trace goes, for Perfetto"},
    {OPTION_JSON, 'j', "json", NULL, "print JSON"},
    {OPTION_FILE, 'f', "file", "FILE", "the config file to edit; default: the main one"},
    {OPTION_HELP, 'h', "help", NULL, "show this text"},
};

void print_options(unsigned options) {
  for (size_t i = 0; i < COUNT_OF(option_table); i++) {
    const struct option_entry *option = &option_table[i];
    if (((options | OPTION_HELP) & option->bit) != 0) {
      int width = printf("  -%c, --%s %s", option->letter, option->name,
                         option->value != NULL ? option->value : "");
      printf("%*s%s\n", 32 - width, "", option->help);
    }
  }
}

static bool read_count(const char *name, const char *text, int most, int *count,
                       TF_Status *status) {
  char *end;
  long value = strtol(text, &end, 10);
  if (*end != '\0' || value < 1 || value > most) {
    return FAILURE(status, TF_INVALID_ARGUMENT, "--%s takes a number from 1 to %d, not '%s'", name,
                   most, text);
  }
  *count = (int)value;
  return true;
}

static bool store(const struct option_entry *option, const char *value, struct arguments *arguments,
                  TF_Status *status) {
  /* An unset variable of a script must not pass for the default. A graph may have no tags. */
  if (option->value != NULL && value[0] == '\0' && option->bit != OPTION_TAGS) {
    return FAILURE(status, TF_INVALID_ARGUMENT, "option '--%s' needs a value", option->name);
  }
  switch (option->bit) {
  case OPTION_INPUT:
    arguments->inputs.items[arguments->inputs.count++] = value;
    break;
  case OPTION_OUTPUT:
    arguments->outputs.items[arguments->outputs.count++] = value;
    break;
  case OPTION_SIGNATURE:
    arguments->signature = value;
    break;
  case OPTION_TAGS:
    arguments->tags = value;
    break;
  case OPTION_CHECKSUMS:
    arguments->checksums = value;
    break;
  case OPTION_MANIFEST:
    arguments->manifest = value;
    break;
  case OPTION_RECURSIVE:
    arguments->recursive = true;
    break;
  case OPTION_DEVICE:
    arguments->device = value;
    break;
  case OPTION_SPLIT_BATCH:
    arguments->split_batch = true;
    break;
  case OPTION_THREADS:
    return read_count(option->name, value, MAX_THREADS, &arguments->threads, status);
  case OPTION_RUNS:
    return read_count(option->name, value, MAX_RUNS, &arguments->runs, status);
  case OPTION_DOT:
    arguments->dot = true;
    break;
  case OPTION_TRACE:
    arguments->trace = value;
    break;
  case OPTION_JSON:
    arguments->json = true;
    break;
  case OPTION_FILE:
    arguments->file = value;
    break;
  case OPTION_HELP:
    arguments->help = true;
    break;
  }
  return true;
}

static const struct option_entry *option_with_letter(int letter) {
  for (size_t i = 0; i < COUNT_OF(option_table); i++) {
    if (option_table[i].letter == letter) {
      return &option_table[i];
    }
  }
  return NULL;
}

/* What getopt_long is to accept. The leading "-:" makes it return other words in their place,
 * and print nothing. */
struct syntax {
  char letters[2 * COUNT_OF(option_table) + 3];
  struct option names[COUNT_OF(option_table) + 1];
};

static struct syntax syntax_of(unsigned options) {
  struct syntax syntax = {"-:"};
  char *letter = syntax.letters + 2;
  struct option *name = syntax.names;
  for (size_t i = 0; i < COUNT_OF(option_table); i++) {
    const struct option_entry *option = &option_table[i];
    if ((options & option->bit) == 0) {
      continue;
    }
    *name++ = (struct option){option->name, option->value != NULL, NULL, option->letter};
    *letter++ = option->letter;
    if (option->value != NULL) {
      *letter++ = ':';
    }
  }
  return syntax;
}

static bool store_operand(const struct command *command, const char *word,
                          struct arguments *arguments, TF_Status *status) {
  if (command->operands != NULL) {
    arguments->operands.items[arguments->operands.count++] = word;
    return true;
  }
  if (!command->takes_model || arguments->model != NULL) {
    return FAILURE(status, TF_INVALID_ARGUMENT, "unexpected argument '%s'", word);
  }
  arguments->model = word;
  return true;
}

static bool check_operands(const char *usage, const struct words *operands, TF_Status *status) {
  int fewest = 0;
  int most = 0;
  for (const char *word = usage; *word != '\0'; word += strspn(word, " ")) {
    fewest += word[0] != '[';
    most++;
    word += strcspn(word, " ");
  }
  if (operands->count < fewest) {
    return FAILURE(status, TF_INVALID_ARGUMENT, "give %s", usage);
  }
  if (operands->count > most && strstr(usage, "...") == NULL) {
    return FAILURE(status, TF_INVALID_ARGUMENT, "unexpected argument '%s'", operands->items[most]);
  }
  return true;
}

bool arguments_parse(const struct command *command, int count, char **words,
                     struct arguments *arguments, TF_Status *status) {
  arguments->inputs.items = calloc(count, sizeof *arguments->inputs.items);
  arguments->outputs.items = calloc(count, sizeof *arguments->outputs.items);
  arguments->operands.items = calloc(count, sizeof *arguments->operands.items);
  if (arguments->operands.items == NULL || arguments->inputs.items == NULL ||
      arguments->outputs.items == NULL) {
    return NO_MEMORY(status);
  }
  const struct syntax syntax = syntax_of(command->options | OPTION_HELP);
  bool ok = true;
  while (ok) {
    const char *word = words[optind];
    int letter = getopt_long(count, words, syntax.letters, syntax.names, NULL);
    if (letter == -1) {
      break;
    }
    const struct option_entry *option = option_with_letter(letter);
    if (option != NULL) {
      ok = store(option, optarg, arguments, status);
    } else if (letter == 1) {
      ok = store_operand(command, word, arguments, status);
    } else {
      ok = FAILURE(status, TF_INVALID_ARGUMENT,
                   letter == ':' ? "option '%s' needs a value" : "unknown option '%s'", word);
    }
  }
  /* Those after "--". */
  for (int i = optind; ok && i < count; i++) {
    ok = store_operand(command, words[i], arguments, status);
  }
  if (ok && command->takes_model && arguments->model == NULL && !arguments->help) {
    return FAILURE(status, TF_INVALID_ARGUMENT,
                   "give the folder of a SavedModel, an archive or a frozen graph");
  }
  return ok && (command->operands == NULL || arguments->help ||
                check_operands(command->operands, &arguments->operands, status));
}

void arguments_free(struct arguments *arguments) {
  free(arguments->operands.items);
  free(arguments->inputs.items);
  free(arguments->outputs.items);
}
