/* Functions, variables and the probe plugin, for tests of plans and sessions. */
#ifndef TESTS_EXEC_BUILDERS_H
#define TESTS_EXEC_BUILDERS_H

#include "exec/probe_counts.h"
#include "support/support.h"

/* Runs the tests with a config that enables the probe plugin and the manual's example. */
#define RUN_WITH_PROBE(tests) cmocka_run_group_tests(tests, enable_probe, NULL)
int enable_probe(void **state);

/* What the probe has counted since the last call, by enum probe_count. */
const int32_t *probe_counts(void);
TF_Output probe_scale(TF_Output x, TF_Output factor);

/* Makes a function of the whole current graph, and starts a new graph that has it and all earlier
 * ones. Write the lists as PORTS(a, b). */
#define PORTS(...) COUNTED(const TF_Output, __VA_ARGS__)
TF_Function *finish_function(const char *name, const TF_Output *args, int arg_count,
                             const TF_Output *results, int result_count);

TF_Output variable(const char *name, TF_DataType dtype, struct dims shape);
TF_Output read_variable(TF_Output handle, TF_DataType dtype);
TF_Output assign(TF_Output handle, TF_Output value);

#endif
