/* Changes to a parsed file that leave every other byte as it is. */
#ifndef CORE_LOADER_INI_EDIT_H
#define CORE_LOADER_INI_EDIT_H

#include "loader/ini.h"

/* Appends to `text` the file with the key set to `word`, which needs no quotes. It replaces the
 * value that counts, or else adds a line, and a section if need be. A NULL `word` removes the key's
 * lines, all but their comments. `section` and `key` are in lower case. */
void ini_edit(const struct ini_file *file, const char *section, const char *key, const char *word,
              struct text *text);

#endif
