#include "support/archives.h"

#include "support/files.h"

#ifdef WITH_ARCHIVE

#include <archive.h>
#include <archive_entry.h>

static void add_file(struct archive *archive, const struct archived_file *file) {
  static const char zeros[1 << 16];
  struct archive_entry *header = archive_entry_new();
  archive_entry_set_pathname(header, file->name);
  archive_entry_set_mode(header, AE_IFREG | 0644);
  archive_entry_set_size(header, (la_int64_t)file->size);
  assert_int_equal(archive_write_header(archive, header), ARCHIVE_OK);
  archive_entry_free(header);
  for (size_t done = 0; done < file->size; done += sizeof zeros) {
    size_t size = file->size - done < sizeof zeros ? file->size - done : sizeof zeros;
    const char *piece = file->data != NULL ? file->data + done : zeros;
    assert_int_equal(archive_write_data(archive, piece, size), size);
  }
}

const char *write_archive(const char *name, const struct archived_file *files, int count) {
  const char *path = path_in(temp_folder(), name);
  struct archive *archive = archive_write_new();
  assert_int_equal(archive_write_set_format_filter_by_ext(archive, name), ARCHIVE_OK);
  assert_int_equal(archive_write_open_filename(archive, path), ARCHIVE_OK);
  for (int i = 0; i < count; i++) {
    add_file(archive, &files[i]);
  }
  assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
  return path;
}

#else

const char *write_archive(const char *name, const struct archived_file *files, int count) {
  (void)files;
  (void)count;
  print_message("%s needs libarchive\n", name);
  skip();
  return NULL;
}

#endif
