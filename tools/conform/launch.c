/* tfplug conform: hands over to the program that does the work, which is installed beside the
 * plugins' folder. */
#include "../command.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Relative to the library's folder: once installed, and in the build tree. */
static const char *const places[] = {"tfplug/tfplug-conform", "../tools/conform/tfplug-conform"};

static int launch(int count, char **words) {
  static char folder[PATH_MAX];
  Dl_info library;
  if (dladdr(tfp_version(), &library) == 0 || realpath(library.dli_fname, folder) == NULL) {
    fprintf(stderr, "tfplug: cannot tell where its library is\n");
    return EXIT_FAILURE;
  }
  char *name = strrchr(folder, '/');
  *name = '\0';
  bool is_built = name - folder >= 6 && strcmp(name - 6, "/.libs") == 0;
  char program[PATH_MAX + 64];
  snprintf(program, sizeof program, "%s/%s", folder, places[is_built]);
  char **arguments = calloc((size_t)count + 2, sizeof *arguments);
  if (arguments != NULL) {
    arguments[0] = program;
    arguments[1] = folder;
    memcpy(arguments + 2, words + 1, (size_t)(count - 1) * sizeof *words);
    execv(program, arguments);
  }
  fprintf(stderr, "tfplug: cannot run %s: %s; reinstall tfplug\n", program, strerror(errno));
  free(arguments);
  return EXIT_FAILURE;
}

const struct command conform_command = {
    .name = "conform",
    .operands = "FILE.so",
    .summary = "Check a plugin against the whole contract",
    .main = launch,
};
