#include "sdk/tree.h"

#include <search.h>
#include <stdlib.h>

bool path_next(const char **path, tfp_bytes *name) {
  do {
    *path += strspn(*path, "/");
    *name = (tfp_bytes){*path, strcspn(*path, "/")};
    *path += name->size;
  } while (name->size == 1 && name->data[0] == '.');
  return name->size > 0;
}

bool is_parent_name(tfp_bytes name) {
  return name.size == 2 && memcmp(name.data, "..", 2) == 0;
}

/* A node starts with its name. */
static int compare(const void *a, const void *b) {
  const tfp_bytes *one = a;
  const tfp_bytes *other = b;
  if (one->size != other->size) {
    return one->size < other->size ? -1 : 1;
  }
  return memcmp(one->data, other->data, one->size);
}

struct tree_node *tree_child(const struct tree_node *parent, tfp_bytes name) {
  struct tree_node *const *found = tfind(&name, &parent->children_by_name, compare);
  return found == NULL ? NULL : *found;
}

struct tree_node *tree_add(struct tree_node *parent, tfp_bytes name) {
  struct tree_node *node = calloc(1, sizeof *node + name.size + 1);
  if (node == NULL) {
    return NULL;
  }
  node->name = (tfp_bytes){memcpy(node + 1, name.data, name.size), name.size};
  if (tsearch(node, &parent->children_by_name, compare) == NULL) {
    free(node);
    return NULL;
  }
  node->parent = parent;
  node->next = parent->first_child;
  if (node->next != NULL) {
    node->next->previous = node;
  }
  parent->first_child = node;
  return node;
}

void tree_remove(struct tree_node *node) {
  tdelete(node, &node->parent->children_by_name, compare);
  *(node->previous != NULL ? &node->previous->next : &node->parent->first_child) = node->next;
  if (node->next != NULL) {
    node->next->previous = node->previous;
  }
  free(node);
}

static void leave_node(void *node) {
  (void)node;
}

void tree_clear(struct tree_node *root, void (*free_file)(void *file)) {
  for (struct tree_node *node = root; node != NULL;) {
    struct tree_node *child = node->first_child;
    if (child != NULL) {
      node->first_child = child->next;
      node = child;
      continue;
    }
    struct tree_node *parent = node->parent;
    tdestroy(node->children_by_name, leave_node);
    node->children_by_name = NULL;
    if (node->file != NULL) {
      free_file(node->file);
    }
    if (node != root) {
      free(node);
    }
    node = parent;
  }
}
