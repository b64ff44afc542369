/* Runs the tfplug command as a user would. What these return ends with the test. */
#ifndef TESTS_TOOL_INVOKE_H
#define TESTS_TOOL_INVOKE_H

#include "support/support.h"

struct result {
  int exit_code;
  const char *out;
  const char *err;
};

#define TFPLUG(...) AT_THIS_LINE(run_tool((const char *const[]){"tfplug", __VA_ARGS__, NULL}))
struct result run_tool(const char *const *words);

/* The config for the rest of the test's commands. Returns the path of a file with that text. */
const char *use_config(const char *text);

/* It must have succeeded without a word on standard error. */
const char *output_of(struct result result);
/* It must have said `fragment` on standard error, and nothing on standard output. */
void expect_exit(struct result result, int exit_code, const char *fragment);

#endif
