/* tfplug new: writes a plugin's project from the templates in new/. */
#include "command.h"
#include "failure.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME = 40, LONGEST_PATH = 100 };

/* `path` is "KIND/FILE", or the Makefile that all kinds share. */
static const struct template_file {
  const char *path;
  const char *text;
} templates[] = {
#include "tools/new/templates.inc"
};

/* A word of the templates, and the form of the name that takes its place. */
struct spelling {
  const char *word;
  char name[LONGEST_NAME + 1];
};
enum { AS_PLUGIN, AS_SCHEME, AS_DEVICE_TYPE, AS_OP, SPELLING_COUNT };

static void spell(const char *name, struct spelling *spellings) {
  size_t op_size = 0;
  for (size_t i = 0; name[i] != '\0'; i++) {
    bool is_gap = !isalnum((unsigned char)name[i]);
    bool starts_word = i == 0 || !isalnum((unsigned char)name[i - 1]);
    int capital = toupper((unsigned char)name[i]);
    spellings[AS_PLUGIN].name[i] = name[i];
    spellings[AS_SCHEME].name[i] = (char)(is_gap ? '-' : name[i]);
    spellings[AS_DEVICE_TYPE].name[i] = (char)(is_gap ? '_' : capital);
    if (!is_gap) {
      spellings[AS_OP].name[op_size++] = (char)(starts_word ? capital : name[i]);
    }
  }
}

static void write_text(FILE *out, const char *text, const char *name) {
  struct spelling spellings[SPELLING_COUNT] = {
      {"skeleton"}, {"skele-ton"}, {"SKELETON"}, {"Skeleton"}};
  spell(name, spellings);
  while (*text != '\0') {
    size_t i = 0;
    while (i < SPELLING_COUNT && strncmp(text, spellings[i].word, strlen(spellings[i].word)) != 0) {
      i++;
    }
    if (i < SPELLING_COUNT) {
      fputs(spellings[i].name, out);
      text += strlen(spellings[i].word);
    } else {
      fputc(*text++, out);
    }
  }
}

static bool is_of_kind(const struct template_file *file, const char *kind) {
  size_t size = strlen(kind);
  return strncmp(file->path, kind, size) == 0 && file->path[size] == '/';
}

/* False if the project has no such file. */
static bool place_of(const struct template_file *file, const char *kind, const char *name,
                     char *path) {
  const char *slash = strchr(file->path, '/');
  snprintf(path, LONGEST_PATH, "%s%s", name, slash != NULL ? slash : "/Makefile");
  return slash == NULL || is_of_kind(file, kind);
}

static bool write_file(const char *path, const char *text, const char *name) {
  FILE *out = fopen(path, "wxe");
  if (out == NULL) {
    return false;
  }
  write_text(out, text, name);
  bool is_whole = !ferror(out);
  return fclose(out) == 0 && is_whole;
}

static void remove_project(const char *kind, const char *name) {
  char path[LONGEST_PATH];
  for (size_t i = 0; i < COUNT_OF(templates); i++) {
    if (place_of(&templates[i], kind, name, path)) {
      unlink(path);
    }
  }
  rmdir(name);
}

static bool write_project(const char *kind, const char *name, TF_Status *status) {
  if (mkdir(name, 0777) != 0) {
    return FAILURE(status, TF_FAILED_PRECONDITION, "cannot make the folder %s: %s", name,
                   strerror(errno));
  }
  char path[LONGEST_PATH];
  for (size_t i = 0; i < COUNT_OF(templates); i++) {
    if (place_of(&templates[i], kind, name, path) && !write_file(path, templates[i].text, name)) {
      set_failure(status, TF_FAILED_PRECONDITION, "cannot write %s: %s", path, strerror(errno));
      remove_project(kind, name);
      return false;
    }
  }
  printf("Wrote %s/. Build it and check it with: make -C %s check\n", name, name);
  return true;
}

/* Installing the project would replace the other plugin. */
static bool is_free(const char *name, TF_Status *status) {
  const tfp_plugin_summary *const *plugins = tfp_list_plugins(status);
  bool is_unused = plugins != NULL;
  for (size_t i = 0; is_unused && plugins[i] != NULL; i++) {
    if (strcmp(plugins[i]->name, name) == 0) {
      is_unused = FAILURE(status, TF_ALREADY_EXISTS,
                          "there is a plugin named %s already (%s); choose another name", name,
                          plugins[i]->path);
    }
  }
  tfp_list_free(plugins);
  return is_unused;
}

/* What is wrong with them, or NULL. */
static const char *check_words(int count, char **words) {
  bool is_kind = false;
  for (size_t i = 0; count == 3 && i < COUNT_OF(templates); i++) {
    is_kind |= is_of_kind(&templates[i], words[1]);
  }
  if (!is_kind) {
    return "give a kind (device, filesystem or kernel) and a name";
  }
  const char *name = words[2];
  size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");
  if (name[0] < 'a' || name[size] != '\0' || size > LONGEST_NAME) {
    return "a name is a lower-case letter and up to 39 more of those, digits, '-' and '_'";
  }
  return NULL;
}

static bool asks_for_help(int count, char **words) {
  for (int i = 1; i < count; i++) {
    if (strcmp(words[i], "--help") == 0 || strcmp(words[i], "-h") == 0) {
      return true;
    }
  }
  return false;
}

static int create_project(int count, char **words) {
  if (asks_for_help(count, words)) {
    printf("Usage: tfplug new device|filesystem|kernel NAME\n"
           "Write a small plugin, with its Makefile, in the new folder NAME.\n\n");
    print_options(0);
    return EXIT_SUCCESS;
  }
  const char *problem = check_words(count, words);
  if (problem != NULL) {
    fprintf(stderr, "tfplug: %s; see 'tfplug new --help'\n", problem);
    return EXIT_USAGE;
  }
  TF_Status *status = TF_NewStatus();
  bool done =
      status != NULL && is_free(words[2], status) && write_project(words[1], words[2], status);
  if (!done) {
    fprintf(stderr, "tfplug: %s\n", status == NULL ? "out of memory" : TF_Message(status));
  }
  TF_DeleteStatus(status);
  return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command new_command = {
    .name = "new",
    .operands = "device|filesystem|kernel NAME",
    .summary = "Start a plugin: a device, a filesystem or a kernel",
    .main = create_project,
};
