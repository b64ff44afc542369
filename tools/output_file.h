/* A file that is written beside its place, and takes that place only when it is complete. A pipe or
 * a device is written directly. */
#ifndef TOOLS_OUTPUT_FILE_H
#define TOOLS_OUTPUT_FILE_H

#include "files.h"

#include <stdio.h>

/* Zero is a file that has not been begun. */
struct output_file {
  FILE *stream;
  char *target;    /* with links followed */
  char *temporary; /* NULL if it is written directly, or has taken its place */
  /* For a URI, the stream writes to memory. */
  TF_WritableFileHandle *remote;
  struct whole_file contents;
};

/* In this order. Messages give only the cause. */
bool output_file_begin(struct output_file *file, const char *path, TF_Status *status);
bool output_file_finish(struct output_file *file, TF_Status *status);
bool output_file_commit(struct output_file *file, TF_Status *status);
/* Adds the path to such a message. Returns false. */
bool cannot_write(const char *path, TF_Status *status);
/* At any stage. Removes what was not committed. */
void output_file_free(struct output_file *file);

#endif
