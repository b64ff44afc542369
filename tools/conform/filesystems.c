/* Decides where each filesystem is checked, prepares that place and clears it. */
#include "files.h"
#include "fixture.h"
#include "settings.h"
#include "suites.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static bool has_scheme(const char *uri, const char *scheme) {
  if (uri == NULL || scheme[0] == '\0') {
    return uri != NULL && strstr(uri, "://") == NULL;
  }
  size_t size = strlen(scheme);
  return strncasecmp(uri, scheme, size) == 0 && strncmp(uri + size, "://", 3) == 0;
}

/* NULL if there is nowhere to write. A made-up URI could name any server, so only a filesystem
 * that stays on this machine gets one. */
static const char *base_uri(const tfp_filesystem *filesystem) {
  const char *scheme = filesystem->scheme;
  if (has_scheme(settings.uri, scheme)) {
    return settings.uri;
  }
  if ((filesystem->flags & TFP_FILESYSTEM_LOCAL_PATHS) == 0 &&
      (candidate.descriptor.flags & TFP_PLUGIN_ON_BY_DEFAULT) == 0) {
    return NULL;
  }
  return check_format("%s%s%s", scheme, scheme[0] != '\0' ? "://" : "", settings.scratch);
}

/* A filesystem in memory starts without the folders of the made-up URI. */
static void make_levels(const char *uri, const char *path) {
  for (const char *end = path; *end != '\0';) {
    end = strchrnul(end + 1, '/');
    const char *level = check_format("%.*s", (int)(end - uri), uri);
    tfp_file_info info;
    if (vfs_stat(level, &info, check_status()) == TFP_NOT_FOUND) {
      MUST(vfs_make_directory(level, check_status()), "make_directory");
    }
  }
  status_clear(check_status());
}

static tfp_code remove_entry(void *folder, const char *name, uint32_t flags, tfp_status *status);

/* Where a directory is only a prefix, it goes with its last file. */
static tfp_code remove_tree(const char *uri, tfp_status *status) {
  tfp_code code = vfs_list(uri, remove_entry, (void *)uri, status);
  if (code == TFP_OK) {
    code = vfs_remove_directory(uri, status);
  }
  return code == TFP_NOT_FOUND ? TFP_OK : code;
}

static tfp_code remove_entry(void *folder, const char *name, uint32_t flags, tfp_status *status) {
  const char *uri = child_uri(folder, name);
  return (flags & TFP_FILE_IS_DIRECTORY) != 0 ? remove_tree(uri, status)
                                              : vfs_remove_file(uri, status);
}

struct site {
  struct place work; /* a folder that only this run uses */
  struct place copy; /* of the fixture, in it */
};

static const char *lasting(const char *text) {
  const char *copy = arena_string(&candidate.arena, text, strlen(text));
  EXPECT(copy != NULL, "out of memory");
  return copy;
}

/* Each worker repeats this, since a filesystem in memory has lost it all. */
static void write_fixture(const void *data) {
  const struct site *site = data;
  const char *base = base_uri(site->work.filesystem);
  if (base != settings.uri) {
    make_levels(base, base + strlen(base) - strlen(settings.scratch));
  }
  check_doing("writing the fixture in %s", site->copy.folder);
  make_levels(site->work.folder, strrchr(site->work.folder, '/'));
  make_levels(site->copy.folder, strrchr(site->copy.folder, '/'));
  for (int i = 0; i < FIXTURE_COUNT; i++) {
    const char *uri = child_uri(site->copy.folder, fixture[i].path);
    if (fixture[i].is_folder) {
      make_levels(uri, strrchr(uri, '/'));
    } else {
      write_pattern(uri, (uint64_t)i, fixture[i].size);
    }
  }
}

static void clean_up(const void *data) {
  const struct site *site = data;
  tfp_code code = remove_tree(site->work.folder, check_status());
  if (code == TFP_UNIMPLEMENTED) {
    check_skip("%s stays: %s", site->work.folder, status_message(check_status()));
    return;
  }
  MUST(code, "removing entries while they are listed");
  expect_absent(site->work.folder, "of a directory that was emptied and removed");
}

static void explain_absence(const void *data) {
  const tfp_filesystem *filesystem = data;
  check_skip(filesystem->writer_open != NULL
                 ? "it has nowhere to work; give --uri with a writable folder"
                 : "it has nothing to read; serve what --make-fixture writes, and give --fixture");
}

static void check_writable(const char *group, const tfp_filesystem *filesystem, const char *base,
                           uint32_t index) {
  const char *name = check_format("%s-%u", strrchr(settings.scratch, '/') + 1, index);
  const char *work = lasting(child_uri(base, name));
  struct site site = {{filesystem, work}, {filesystem, lasting(child_uri(work, "fixture"))}};
  check_prepare_with(write_fixture, &site);
  check_reading(group, &site.copy);
  check_writing(group, &site.work);
  check_clean_up(group, clean_up, &site);
}

static void uris_fit(const void *unused) {
  (void)unused;
  bool uri_fits = settings.uri == NULL;
  bool fixture_fits = settings.fixture == NULL;
  const tfp_filesystem *filesystem = NULL;
  for (uint32_t i = 0; (filesystem = registered_table(TABLE_FILESYSTEM, i)) != NULL; i++) {
    uri_fits |= filesystem->writer_open != NULL && has_scheme(settings.uri, filesystem->scheme);
    fixture_fits |= has_scheme(settings.fixture, filesystem->scheme);
  }
  EXPECT(uri_fits, "it has no writable filesystem for the scheme of --uri");
  EXPECT(fixture_fits, "it has no filesystem for the scheme of --fixture");
}

void check_filesystems(void) {
  if (settings.uri != NULL || settings.fixture != NULL) {
    check_require("plugin/schemes", uris_fit);
  }
  const tfp_filesystem *filesystem = NULL;
  for (uint32_t i = 0; (filesystem = registered_table(TABLE_FILESYSTEM, i)) != NULL; i++) {
    const char *scheme = filesystem->scheme[0] != '\0' ? filesystem->scheme : "(paths)";
    const char *group = lasting(check_format("filesystem/%s", scheme));
    const char *base = filesystem->writer_open == NULL ? NULL : base_uri(filesystem);
    bool has_fixture = has_scheme(settings.fixture, filesystem->scheme);
    if (base != NULL) {
      check_writable(group, filesystem, base, i);
    } else if (!has_fixture || filesystem->writer_open != NULL) {
      check_run("filesystem", scheme, explain_absence, filesystem);
    }
    if (has_fixture) {
      check_reading(lasting(check_format("%s/fixture", group)),
                    &(struct place){filesystem, settings.fixture});
    }
  }
}
