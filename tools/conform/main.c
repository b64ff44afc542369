/* The program behind `tfplug conform`. It has a copy of the core of its own, since it drives a
 * plugin's tables in ways that no client can. Its first argument is the folder of the library whose
 * installation it belongs to. */
#include "fixture.h"
#include "loader/layout.h"
#include "settings.h"
#include "suites.h"
#include "supervisor.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The last is Automake's code for a test that was skipped. */
enum { EXIT_USAGE = 2, EXIT_CANNOT_RUN_HERE = 77 };

static void whole_suite(void) {
  check_descriptor();
  check_startup();
  check_filesystems();
  check_devices();
  /* What a made-up file name or a device's defaults would write must not land among the user's. */
  EXPECT(chdir(settings.scratch) == 0, "cannot enter %s", settings.scratch);
  check_kernels();
  check_gradients();
  check_wrappers();
  check_transports();
}

static int complain(const char *action, const char *path) {
  fprintf(stderr, "tfplug: cannot %s %s: %s\n", action, path, strerror(errno));
  return EXIT_FAILURE;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place) {
  (void)info;
  (void)type;
  (void)place;
  remove(path);
  return 0;
}

static int conclude(const struct report *report) {
  bool has_failed = report->counts[RECORD_FAILED] > 0;
  if (settings.print_manifest) {
    return has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
  }
  if (!has_failed && !report->cannot_run_here && report->chosen_count == 0) {
    fprintf(stderr, "tfplug: --only matches no check; --verbose without it lists their names\n");
    return EXIT_USAGE;
  }
  report_print_summary(report);
  if ((settings.junit != NULL && !report_write_junit(report, settings.junit)) || has_failed) {
    return EXIT_FAILURE;
  }
  return report->cannot_run_here ? EXIT_CANNOT_RUN_HERE : EXIT_SUCCESS;
}

static int check_plugin(void) {
  static char path[PATH_MAX];
  static char scratch[PATH_MAX];
  static struct report report;
  if (realpath(settings.path, path) == NULL) {
    return complain("open", settings.path);
  }
  settings.path = path;
  const char *temporary = secure_getenv("TMPDIR");
  snprintf(scratch, sizeof scratch, "%s/tfplug-conform-XXXXXX",
           temporary != NULL && temporary[0] == '/' ? temporary : "/tmp");
  settings.scratch = mkdtemp(scratch);
  if (settings.scratch == NULL) {
    return complain("make the folder", scratch);
  }
  int exit_code = supervise(settings.print_manifest ? print_manifest : whole_suite, &report)
                      ? conclude(&report)
                      : complain("run the checks of", path);
  nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  report_free(&report);
  return exit_code;
}

int main(int argc, char **argv) {
  if (argc < 2 || argv[1][0] != '/') {
    fprintf(stderr, "Run this program as 'tfplug conform'.\n");
    return EXIT_USAGE;
  }
  layout_assume_library_dir(argv[1]);
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (!settings_parse(argc - 1, argv + 1)) {
    return EXIT_USAGE;
  }
  int exit_code = EXIT_SUCCESS;
  if (settings.help) {
    settings_print_help();
  } else if (settings.fixture_to_make == NULL) {
    exit_code = check_plugin();
  } else if (!fixture_make(settings.fixture_to_make)) {
    exit_code = complain("write the fixture in", settings.fixture_to_make);
  }
  return fflush(stdout) == 0 && !ferror(stdout) ? exit_code : complain("write", "the results");
}
