#include "settings.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct settings settings = {.timeout = 60, .cases = 100, .seed = 1, .tolerance = 1};

/* An option sets one of `text`, `number` and `flag`, or else adds to a list. */
static const struct entry {
  const char *name;
  const char *value;
  const char *help;
  const char **text;
  int64_t *number;
  bool *flag;
} entries[] = {
    {"option", "[PLUGIN:]KEY=VALUE", "a line of the plugin's config, or of another's"},
    {"only", "PATTERN", "run the checks whose names match, such as 'kernel/Conv*'"},
    {"uri", "URI", "a folder in which a filesystem may write", &settings.uri},
    {"fixture", "URI", "where a filesystem can read the fixture", &settings.fixture},
    {"make-fixture", "FOLDER", "write the fixture there, and check nothing",
     &settings.fixture_to_make},
    {"manifest", "FILE", "default: NAME.conf beside the plugin, or the installed one",
     &settings.manifest},
    {"print-manifest", NULL, "print the plugin's manifest, and check nothing else",
     .flag = &settings.print_manifest},
    {"junit", "FILE", "write the results as JUnit XML too", &settings.junit},
    {"cases", "N", "for each kernel, beyond two for each type; default: 100",
     .number = &settings.cases},
    {"seed", "N", "of the generated inputs; default: 1", .number = &settings.seed},
    {"tolerance", "N", "allow N times the usual rounding error", .number = &settings.tolerance},
    {"timeout", "SECONDS", "after which a check counts as hung; default: 60",
     .number = &settings.timeout},
    {"verbose", NULL, "list the checks that pass too", .flag = &settings.verbose},
    {"help", NULL, "show this text", .flag = &settings.help},
};

void settings_print_help(void) {
  printf("Usage: tfplug conform FILE.so [OPTION]...\n"
         "Check a plugin against the plugin ABI's contract, in a child process.\n\n");
  for (size_t i = 0; i < COUNT_OF(entries); i++) {
    const struct entry *entry = &entries[i];
    int width = printf("  --%s %s", entry->name, entry->value != NULL ? entry->value : "");
    printf("%*s%s\n", 31 - width, "", entry->help);
  }
}

static bool refuse(const char *problem, const char *word) {
  fprintf(stderr, "tfplug: %s '%s'; see 'tfplug conform --help'\n", problem, word);
  return false;
}

static bool store_number(int64_t *number, const char *value) {
  enum { LARGEST = 1000000 };
  char *end = NULL;
  *number = strtoll(value, &end, 10);
  return (*end == '\0' && *number >= 1 && *number <= LARGEST) ||
         refuse("expected a number from 1 to 1000000, not", value);
}

static bool store_config_line(const char *value) {
  size_t key_size = strspn(value, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                  "0123456789-_.:");
  if (key_size == 0 || value[key_size] != '=' || strpbrk(value, "\r\n") != NULL) {
    return refuse("--option takes [PLUGIN:]KEY=VALUE on one line, not", value);
  }
  return ARRAY_PUSH(&settings.options, value);
}

static bool store(const struct entry *entry, const char *value) {
  if (entry->text != NULL) {
    *entry->text = value;
    return value[0] != '\0' || refuse("an empty value for the option", entry->name);
  }
  if (entry->flag != NULL) {
    *entry->flag = true;
    return true;
  }
  if (entry->number != NULL) {
    return store_number(entry->number, value);
  }
  return strcmp(entry->name, "only") == 0 ? ARRAY_PUSH(&settings.only, value)
                                          : store_config_line(value);
}

bool settings_parse(int count, char **words) {
  struct option names[COUNT_OF(entries) + 1] = {0};
  for (size_t i = 0; i < COUNT_OF(entries); i++) {
    names[i] = (struct option){entries[i].name, entries[i].value != NULL, NULL, (int)i + 'A'};
  }
  for (int found = 0; (found = getopt_long(count, words, ":hv", names, NULL)) != -1;) {
    if (found == '?' || found == ':') {
      return refuse(found == ':' ? "no value for the option" : "unknown option", words[optind - 1]);
    }
    if (found == 'h' || found == 'v') {
      *(found == 'h' ? &settings.help : &settings.verbose) = true;
    } else if (!store(&entries[found - 'A'], optarg)) {
      return false;
    }
  }
  if (optind < count && settings.fixture_to_make == NULL) {
    settings.path = words[optind++];
  }
  if (optind < count) {
    return refuse("unexpected argument", words[optind]);
  }
  return settings.path != NULL || settings.help || settings.fixture_to_make != NULL ||
         refuse("give the plugin's file, such as", "./mine.so");
}
