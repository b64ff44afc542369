/* Files by path or URI. */
#ifndef TOOLS_FILES_H
#define TOOLS_FILES_H

#include "failure.h"

#include <string.h>
#include <tfplug_files.h>

static inline bool is_uri(const char *path) {
  return strstr(path, "://") != NULL;
}

/* In any letter case. */
bool has_ending(const char *path, const char *ending);
/* To be freed. */
char *join_path(const char *folder, const char *name, TF_Status *status);
/* The last name of a path, without slashes after it. To be freed. */
char *base_name(const char *path, TF_Status *status);
/* A local path made absolute, with its links followed; its last name need not exist. A URI, or a
 * path that leads nowhere, stays as it is. To be freed. */
char *resolve_path(const char *path, TF_Status *status);
/* False if it is anything else, or cannot be found. */
bool is_directory(const char *path);

/* Hands the file to `take` piece by piece, with its size, or -1 if that is unknown. */
typedef bool (*piece_taker)(void *context, const char *data, size_t count, int64_t size,
                            TF_Status *status);
bool read_in_pieces(const char *path, piece_taker take, void *context, TF_Status *status);

/* `data` has a NUL after it, and is to be freed after a failure too. */
struct whole_file {
  char *data;
  size_t size;
};
bool read_whole(const char *path, struct whole_file *file, TF_Status *status);

/* Visits a directory and what is in it, each before its contents. `relative` is "" for the root.
 * It follows links, and fails at one that leads in a circle. */
typedef bool (*tree_visitor)(void *context, const char *path, const char *relative, bool is_folder,
                             TF_Status *status);
bool walk_tree(const char *root, tree_visitor visit, void *context, TF_Status *status);

#endif
