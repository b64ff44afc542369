/* What the command line asks for. */
#ifndef TOOLS_CONFORM_SETTINGS_H
#define TOOLS_CONFORM_SETTINGS_H

#include "base/array.h"

#include <stdint.h>

struct settings {
  const char *path;            /* the plugin's file, absolute */
  const char *manifest;        /* or NULL */
  const char *uri;             /* a writable folder, or NULL */
  const char *fixture;         /* the URI of the prepared fixture, or NULL */
  const char *junit;           /* or NULL */
  const char *scratch;         /* a local folder that is removed at the end */
  const char *fixture_to_make; /* or NULL */
  ARRAY_OF(const char *) options;
  ARRAY_OF(const char *) only;
  int64_t timeout; /* seconds for each check */
  int64_t cases;
  int64_t seed;
  int64_t tolerance; /* times the usual allowance for rounding */
  bool verbose;
  bool print_manifest;
  bool help;
};

/* Set before any check runs. */
extern struct settings settings;

/* False, after saying why, for a malformed command line. */
bool settings_parse(int count, char **words);
void settings_print_help(void);
/* Whether --only, if there is any, matches the check's name. */
bool settings_choose(const char *name);

#endif
