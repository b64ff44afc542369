/* A tree of names, for a filesystem that keeps its directories in memory. It has no lock. */
#ifndef PLUGINS_SDK_TREE_H
#define PLUGINS_SDK_TREE_H

#include "sdk/files.h"

/* Zero is an empty root. */
struct tree_node {
  tfp_bytes name;
  void *file; /* the filesystem's own; NULL for a directory */
  struct tree_node *parent;
  struct tree_node *first_child;
  struct tree_node *previous;
  struct tree_node *next;
  void *children_by_name;
};

/* Takes the next name from a path, passing over slashes and ".". False at its end. */
bool path_next(const char **path, tfp_bytes *name);
bool is_parent_name(tfp_bytes name);

/* NULL if there is none. */
struct tree_node *tree_child(const struct tree_node *parent, tfp_bytes name);
/* A new directory. NULL if memory ran out. */
struct tree_node *tree_add(struct tree_node *parent, tfp_bytes name);
/* Frees a node that has no children. Its file is the caller's. */
void tree_remove(struct tree_node *node);
/* Frees all below the root. */
void tree_clear(struct tree_node *root, void (*free_file)(void *file));

#endif
