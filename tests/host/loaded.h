/* Turns the graph that a test has built into one that is loaded, and so is not trusted. */
#ifndef TESTS_HOST_LOADED_H
#define TESTS_HOST_LOADED_H

#include "api/protos.h"
#include "model/fixtures.h"

#define TWO_COMPONENTS                                                                             \
  "[plugin.cpu]\ndevice_count = 2\n[plugin.parallel]\nenabled = yes\ndevices = CPU:0, CPU:1\n"

/* Has the process read this config. For `main`, before any other call. */
void use_config(const char *config);

TF_Tensor *text(const char *string);
struct pb current_graph_def(void);
/* Starts a new graph, imports the old one into it, and gives what stands for `output` there. */
TF_Output reloaded(TF_Output output);

/* Writes the current graph as a SavedModel whose signature leads from the string "in" to `output`.
 * `more` has further fields of its MetaGraphDef. */
void save_model(const char *folder, TF_Output output, struct pb more);
/* The node "in". */
TF_Output model_input(void);
/* The fields for an op that loading runs, and for an asset that is fed to it. */
struct pb init_op(TF_Output op);
struct pb asset(TF_Output fed, const char *name);
/* Runs such a model. NULL if it fails. */
TF_Tensor *run_model(tfp_model *model, const char *input, TF_Status *status);

#endif
