/* What the checks of a filesystem share. They go through the VFS, as the rest of the host does. */
#ifndef TOOLS_CONFORM_FILES_H
#define TOOLS_CONFORM_FILES_H

#include "check.h"
#include "vfs/vfs.h"

/* A filesystem, and the folder in which it is checked. */
struct place {
  const tfp_filesystem *filesystem;
  const char *folder;
};

/* `place->folder` holds the fixture. */
void check_reading(const char *group, const struct place *place);
/* `place->folder` exists, and each check makes a folder of its own in it. */
void check_writing(const char *group, const struct place *place);

/* It leaves check_status() as it is. */
bool place_has(const struct place *place, uint32_t flag);

/* Lasts as long as the check. */
const char *child_uri(const char *folder, const char *name);

/* A file that holds `size` bytes of a pattern. These two may be called from any thread. */
void write_pattern(const char *uri, uint64_t seed, uint64_t size);
void expect_pattern(const char *uri, uint64_t seed, uint64_t size);
void append_pattern(tfp_writer *writer, uint64_t seed, uint64_t offset, uint64_t size);
/* One read of a file of `file_size` bytes. */
void expect_read(tfp_reader *reader, uint64_t seed, uint64_t file_size, uint64_t offset,
                 uint64_t size);

/* The failure's message must name the file. `or_else` is as good a code as `expected`. */
void expect_refusal(tfp_code code, tfp_code expected, tfp_code or_else, const char *action,
                    const char *uri);
void expect_absent(const char *uri, const char *when);

/* Sorted, with a slash after each folder and a bar after each name. NULL, with the check skipped,
 * if the filesystem or its server cannot list. */
const char *listing_of(const char *uri);

#endif
