#include "settings.h"

#include "base/secrets.h"

#include <fnmatch.h>
#include <getopt.h>
#include <limits.h>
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
  char letter; /* of its short form, if it has one */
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
    {"verbose", NULL, "list the checks that pass too", .flag = &settings.verbose, .letter = 'v'},
    {"help", NULL, "show this text", .flag = &settings.help, .letter = 'h'},
};

void settings_print_help(void) {
  printf("Usage: tfplug conform FILE.so [OPTION]...\n"
         "Check a plugin against the plugin ABI's contract, in a child process.\n\n");
  for (size_t i = 0; i < COUNT_OF(entries); i++) {
    const struct entry *entry = &entries[i];
    int width = entry->letter != 0 ? printf("  -%c, ", entry->letter) : printf("      ");
    width += printf("--%s %s", entry->name, entry->value != NULL ? entry->value : "");
    printf("%*s%s\n", 35 - width, "", entry->help);
  }
}

static bool refuse(const char *problem, const char *word) {
  char shown[PATH_MAX];
  snprintf(shown, sizeof shown, "%s", word);
  secrets_hide(shown);
  fprintf(stderr, "tfplug: %s '%s'; see 'tfplug conform --help'\n", problem, shown);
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

static bool store_path(const char *word) {
  if (settings.path != NULL) {
    return refuse("unexpected argument", word);
  }
  settings.path = word;
  return true;
}

/* What getopt_long returns for the option. */
static int code_of(size_t index) {
  return entries[index].letter != 0 ? entries[index].letter : UCHAR_MAX + 1 + (int)index;
}

static bool store_found(int code, const char *word) {
  for (size_t i = 0; i < COUNT_OF(entries); i++) {
    if (code_of(i) == code) {
      return store(&entries[i], optarg);
    }
  }
  return code == 1 ? store_path(word)
                   : refuse(code == ':' ? "no value for the option" : "unknown option", word);
}

bool settings_parse(int count, char **words) {
  struct option names[COUNT_OF(entries) + 1] = {0};
  for (size_t i = 0; i < COUNT_OF(entries); i++) {
    names[i] = (struct option){entries[i].name, entries[i].value != NULL, NULL, code_of(i)};
  }
  bool ok = true;
  while (ok) {
    const char *word = words[optind];
    /* The leading "-:" makes it return 1 for a word that is no option, and print nothing. */
    int code = getopt_long(count, words, "-:hv", names, NULL);
    if (code == -1) {
      break;
    }
    ok = store_found(code, word);
  }
  /* Those after "--". */
  for (int i = optind; ok && i < count; i++) {
    ok = store_path(words[i]);
  }
  if (ok && settings.junit != NULL &&
      (settings.print_manifest || settings.fixture_to_make != NULL)) {
    return refuse("--junit has no results to write with",
                  settings.print_manifest ? "--print-manifest" : "--make-fixture");
  }
  if (ok && settings.fixture_to_make != NULL) {
    return settings.path == NULL || refuse("unexpected argument", settings.path);
  }
  return ok && (settings.path != NULL || settings.help ||
                refuse("give the plugin's file, such as", "./mine.so"));
}

bool settings_choose(const char *name) {
  for (size_t i = 0; i < settings.only.count; i++) {
    if (fnmatch(settings.only.items[i], name, FNM_LEADING_DIR) == 0) {
      return true;
    }
  }
  return settings.only.count == 0;
}
