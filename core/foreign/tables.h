/* The tables that stand for what one library, or the program, has registered with TensorFlow's
 * calls. Like the library, they are never freed. */
#ifndef CORE_FOREIGN_TABLES_H
#define CORE_FOREIGN_TABLES_H

#include "base/array.h"
#include "loader/tables.h"

/* Zero is empty. */
struct foreign_tables {
  ARRAY_OF(const void *) of[TABLE_KIND_COUNT];
  /* The first registration that failed. A library with one does not load. */
  tfp_status failure;
};

/* Until it is called with NULL, what this thread registers goes to `tables`. */
void foreign_collect_into(struct foreign_tables *tables);

/* Hands a table to the library that this thread is loading or, if there is none, to the loader. */
tfp_code foreign_register(enum table_kind kind, const void *table, tfp_status *status);
/* Notes that a registration has failed, in case a library is being loaded. */
void foreign_note_failure(const tfp_status *status);
/* What the same library, or the program, has registered under that key. Or NULL. */
const void *foreign_find(enum table_kind kind, const char *key);

bool foreign_tables_are_empty(const struct foreign_tables *tables);
/* Valid until this thread calls it again. */
const tfp_plugin *foreign_descriptor(const struct foreign_tables *tables, const char *name);

#endif
