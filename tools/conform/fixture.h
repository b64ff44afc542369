/* The tree of files that the reading checks expect. File i holds the pattern of seed i. */
#ifndef TOOLS_CONFORM_FIXTURE_H
#define TOOLS_CONFORM_FIXTURE_H

#include <stdbool.h>
#include <stdint.h>

/* A folder comes before what it holds. */
enum {
  FIXTURE_EMPTY,
  FIXTURE_SMALL,
  FIXTURE_LARGE,
  FIXTURE_ODD_NAME,
  FIXTURE_FOLDER,
  FIXTURE_INNER,
  FIXTURE_DEEPER,
  FIXTURE_LEAF,
  FIXTURE_COUNT
};

struct fixture_entry {
  const char *path;
  uint64_t size;
  bool is_folder;
};
extern const struct fixture_entry fixture[FIXTURE_COUNT];

/* Writes it in a local folder, which need not exist. False, with errno set, if it cannot. */
bool fixture_make(const char *folder);

#endif
