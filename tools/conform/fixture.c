#include "fixture.h"

#include "pattern.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

const struct fixture_entry fixture[FIXTURE_COUNT] = {
    [FIXTURE_EMPTY] = {"empty", 0},
    [FIXTURE_SMALL] = {"small.bin", 1000},
    [FIXTURE_LARGE] = {"large.bin", (1 << 20) + 4099},
    [FIXTURE_ODD_NAME] = {"100% a+b #1 \xc3\xa9.bin", 77},
    [FIXTURE_FOLDER] = {"folder", .is_folder = true},
    [FIXTURE_INNER] = {"folder/inner.bin", 1},
    [FIXTURE_DEEPER] = {"folder/deeper", .is_folder = true},
    [FIXTURE_LEAF] = {"folder/deeper/leaf.bin", 4096},
};

static bool make_folder(const char *path) {
  return mkdir(path, 0777) == 0 || errno == EEXIST;
}

static bool make_file(const char *path, int index) {
  size_t size = fixture[index].size;
  char *bytes = malloc(size + 1);
  FILE *file = bytes == NULL ? NULL : fopen(path, "we");
  bool done = file != NULL;
  if (done) {
    pattern_fill(bytes, (uint64_t)index, 0, size);
    done = fwrite(bytes, 1, size, file) == size;
    done = fclose(file) == 0 && done;
  }
  free(bytes);
  return done;
}

bool fixture_make(const char *folder) {
  bool done = make_folder(folder);
  for (int i = 0; done && i < FIXTURE_COUNT; i++) {
    char *path = NULL;
    if (asprintf(&path, "%s/%s", folder, fixture[i].path) < 0) {
      return false;
    }
    done = fixture[i].is_folder ? make_folder(path) : make_file(path, i);
    free(path);
  }
  return done;
}
