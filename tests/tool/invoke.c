#include "tool/invoke.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct result run_tool(const char *const *words) {
  const char *folder = temp_folder();
  const char *out = path_in(folder, "out");
  const char *err = path_in(folder, "err");
  pid_t child = fork();
  if (child == 0) {
    dup2(creat(out, 0600), STDOUT_FILENO);
    dup2(creat(err, 0600), STDERR_FILENO);
    execv(BUILD_DIR "/tfplug", (char *const *)words);
    _exit(127);
  }
  int outcome = 0;
  assert_int_equal(waitpid(child, &outcome, 0), child);
  return (struct result){WIFEXITED(outcome) ? WEXITSTATUS(outcome) : -1, read_whole_file(out, NULL),
                         read_whole_file(err, NULL)};
}

const char *output_of(struct result result) {
  if (result.exit_code != 0 || result.err[0] != '\0') {
    test_fail("exit code %d: %s", result.exit_code, result.err);
  }
  return result.out;
}

void expect_exit(struct result result, int exit_code, const char *fragment) {
  if (result.exit_code != exit_code) {
    test_fail("expected exit code %d, got %d: %s", exit_code, result.exit_code, result.err);
  }
  expect_contains(result.err, fragment);
  assert_string_equal(result.out, "");
}

static void restore_config(void *path) {
  setenv("TFPLUG_CONFIG", path, 1);
}

const char *use_config(const char *text) {
  const char *before = getenv("TFPLUG_CONFIG");
  test_defer(restore_config, test_format("%s", before != NULL ? before : ""));
  const char *path = path_in(temp_folder(), "tfplug.conf");
  write_whole_file(path, text, strlen(text));
  setenv("TFPLUG_CONFIG", path, 1);
  return path;
}
