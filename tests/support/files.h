/* Files for tests. */
#ifndef TESTS_SUPPORT_FILES_H
#define TESTS_SUPPORT_FILES_H

#include "support/scope.h"

/* A new empty folder, removed with all that it holds when the test ends. */
const char *temp_folder(void);
/* The path of a file of the source tree, such as "tests/model/data/convnet". */
const char *source_path(const char *relative);
const char *path_in(const char *folder, const char *name);
/* False for one whose library was missing. It loads nothing. */
bool plugin_is_built(const char *name);
void skip_without_plugin(const char *name);

/* With a NUL after it. `size` may be NULL. */
char *read_whole_file(const char *path, size_t *size);
/* Makes the folders above it. Keeps the identity of a file that exists. */
void write_whole_file(const char *path, const void *data, size_t size);
/* Copies a folder into a temporary one, and returns the copy's path. */
const char *temp_copy(const char *folder);

#endif
