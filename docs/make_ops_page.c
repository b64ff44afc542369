/* Prints docs/ops.md from the descriptors of the core and of the plugin files that it is given. */
#include "base/array.h"
#include "exec/builtin.h"
#include "loader/library.h"
#include "op/spec.h"
#include "tensor/dtype.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BIT(name) TFP_TYPE_BIT(TFP_##name)
#define FLOATS (BIT(HALF) | BIT(BFLOAT16) | BIT(FLOAT) | BIT(DOUBLE))
#define SIGNED (BIT(INT8) | BIT(INT16) | BIT(INT32) | BIT(INT64))
#define UNSIGNED (BIT(UINT8) | BIT(UINT16) | BIT(UINT32) | BIT(UINT64))
#define COMPLEX (BIT(COMPLEX64) | BIT(COMPLEX128))
#define QUANTIZED (BIT(QINT8) | BIT(QUINT8) | BIT(QINT16) | BIT(QUINT16) | BIT(QINT32))

/* The larger come first. */
static const struct {
  const char *name;
  uint64_t types;
} groups[] = {
    {"floats", FLOATS},   {"integers", SIGNED | UNSIGNED},
    {"signed", SIGNED},   {"unsigned", UNSIGNED},
    {"complex", COMPLEX}, {"quantized", QUANTIZED},
};

enum { TYPE_LIMIT = 64 };

static void print_types(uint64_t types, bool grouped) {
  if (types == UINT64_MAX) {
    printf("any");
    return;
  }
  const char *comma = "";
  for (size_t i = 0; grouped && i < COUNT_OF(groups); i++) {
    if ((types & groups[i].types) == groups[i].types) {
      printf("%s%s", comma, groups[i].name);
      types &= ~groups[i].types;
      comma = ", ";
    }
  }
  for (tfp_dtype dtype = 0; dtype < TYPE_LIMIT; dtype++) {
    if ((types & TFP_TYPE_BIT(dtype)) != 0 && dtype_size(dtype) != 0) {
      printf("%s%s", comma, dtype_name(dtype));
      comma = ", ";
    }
  }
}

/* The values of a type attribute that the definition allows and some kernel takes. */
static uint64_t usable_types(const tfp_plugin *plugin, const char *op,
                             const struct attr_def *attr) {
  uint64_t allowed = attr->allowed == NULL ? UINT64_MAX : 0;
  for (int32_t i = 0; attr->allowed != NULL && i < attr->allowed->view.count; i++) {
    allowed |= TFP_TYPE_BIT(attr->allowed->view.ints[i]);
  }
  uint64_t taken = 0;
  const tfp_kernel *kernel;
  for (uint32_t i = 0; plugin->kernel_at != NULL && (kernel = plugin->kernel_at(i)) != NULL; i++) {
    if (strcmp(kernel->op, op) == 0) {
      bool limits = strcmp(kernel->type_attr == NULL ? "T" : kernel->type_attr, attr->name) == 0;
      taken |= limits && kernel->types != 0 ? kernel->types : UINT64_MAX;
    }
  }
  return taken == 0 ? allowed : allowed & taken;
}

struct row {
  const tfp_plugin *plugin;
  struct op_def def;
};

static void print_row(const struct row *row) {
  printf("| %s | %s | ", row->def.name,
         row->plugin == &builtin_plugin ? "(core)" : row->plugin->name);
  const char *semicolon = "";
  for (int32_t i = 0; i < row->def.attr_count; i++) {
    const struct attr_def *attr = &row->def.attrs[i];
    if (attr->kind == TFP_ATTR_TYPE) {
      printf("%s`%s`: ", semicolon, attr->name);
      print_types(usable_types(row->plugin, row->def.name, attr), true);
      semicolon = "; ";
    }
  }
  printf("%s |\n", *semicolon == '\0' ? "fixed" : "");
}

static int compare_rows(const void *a, const void *b) {
  return strcmp(((const struct row *)a)->def.name, ((const struct row *)b)->def.name);
}

static void print_page(struct row *rows, size_t count) {
  printf(
      "# Ops\n\n"
      "tfplug runs these %zu TensorFlow ops. `tfplug inspect MODEL` lists any that a model needs "
      "beyond\nthem. The last column gives the element types that each type attribute may have."
      "\n\nThis page is generated from the plugins' descriptors: `make ops-page` rewrites it."
      "\n\n| Group | Types |\n|---|---|\n",
      count);
  for (size_t i = 0; i < COUNT_OF(groups); i++) {
    printf("| %s | ", groups[i].name);
    print_types(groups[i].types, false);
    printf(" |\n");
  }
  printf("\n| Op | Plugin | Types |\n|---|---|---|\n");
  qsort(rows, count, sizeof *rows, compare_rows);
  for (size_t i = 0; i < count; i++) {
    print_row(&rows[i]);
  }
}

enum { MOST_OPS = 4096 };

struct page {
  struct arena arena;
  size_t count;
  struct row rows[MOST_OPS];
};

/* Ops that only fusion patterns create are left out, and so are plugins that run none. */
static tfp_code add_ops(struct page *page, const tfp_plugin *plugin, tfp_status *status) {
  const tfp_op *op;
  for (uint32_t i = 0; plugin->op_at != NULL && (op = plugin->op_at(i)) != NULL; i++) {
    if (page->count == MOST_OPS) {
      return FAIL(status, TFP_OUT_OF_RANGE, "there are more than %d ops", MOST_OPS);
    }
    struct row *row = &page->rows[page->count];
    row->plugin = plugin;
    if (spec_parse(op, &page->arena, &row->def, status) != TFP_OK) {
      status_add_context(status, "the definition of op %s", op->name);
      return TFP_INVALID_ARGUMENT;
    }
    page->count += op->name[0] != '_';
  }
  return TFP_OK;
}

static tfp_code add_all_ops(struct page *page, char **files, tfp_status *status) {
  TRY(add_ops(page, &builtin_plugin, status));
  for (; *files != NULL; files++) {
    char path[PATH_MAX];
    if (realpath(*files, path) == NULL) {
      return FAIL(status, TFP_NOT_FOUND, "cannot find %s", *files);
    }
    const tfp_plugin *plugin;
    TRY(library_open(&(struct library_request){.path = path, .trust_any_writer = true}, &plugin,
                     status));
    bool runs_ops = plugin->kernel_at != NULL || plugin->wrapper_at != NULL;
    TRY(runs_ops ? add_ops(page, plugin, status) : TFP_OK);
  }
  return TFP_OK;
}

int main(int argc, char **argv) {
  static struct page page;
  tfp_status status = {0};
  if (argc < 2) {
    fprintf(stderr, "usage: %s PLUGIN.so...\n", argv[0]);
    return 2;
  }
  if (add_all_ops(&page, argv + 1, &status) != TFP_OK) {
    fprintf(stderr, "%s\n", status_message(&status));
    status_clear(&status);
    return 1;
  }
  print_page(page.rows, page.count);
  return fflush(stdout) != 0;
}
