/* A private installation in a temporary folder, and a loader started on it. */
#ifndef TESTS_LOADER_SITE_H
#define TESTS_LOADER_SITE_H

#include "base/status.h"
#include "support/files.h"

/* A process starts its loader once, so this gives each test a process of its own. */
#define RUN_EACH_ALONE(tests) run_each_alone(tests, sizeof(tests) / sizeof((tests)[0]))
int run_each_alone(const struct CMUnitTest *tests, size_t count);
/* Runs one case of a test in a child process, and fails if it does. */
void run_case_alone(CMUnitTestFunction function, const void *state);

/* A file of the site. Plugins are in "plugins", and manifests in "manifests". */
const char *site_path(const char *name);
/* Copies in a plugin of tests/loader/plugins, or a bundled one, and returns its new path. */
const char *site_add_library(const char *name);
/* The same, with its generated manifest. */
const char *site_add_plugin(const char *name);

/* Starts the loader with the site's directories and these lines, which begin at line 1. */
tfp_code site_start(const char *config);
/* What the sample plugins have noted so far. */
const char *site_diary(void);

/* For the calls under test. */
extern tfp_status outcome;
#define assert_succeeds(call) AT_THIS_LINE(expect_outcome(call, TFP_OK, ""))
/* The message must contain `fragment`, and stays in `outcome`. */
#define assert_fails(call, code, fragment) AT_THIS_LINE(expect_outcome(call, code, fragment))
void expect_outcome(tfp_code actual, tfp_code expected, const char *fragment);

#endif
