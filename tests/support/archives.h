/* Zip and tar files for tests. A program that uses this takes $(ARCHIVES_LIBS). */
#ifndef TESTS_SUPPORT_ARCHIVES_H
#define TESTS_SUPPORT_ARCHIVES_H

#include <stddef.h>

struct archived_file {
  const char *name;
  const char *data; /* NULL for zeros */
  size_t size;
};

/* Returns the path of a temporary file, whose `name` ends in ".zip" or ".tar.gz". It skips the test
 * in a build without libarchive. */
const char *write_archive(const char *name, const struct archived_file *files, int count);

#endif
