/* The steps that a model is compiled to and the time that they take, as `tfplug explain` and
 * `tfplug profile` show them. The conventions are those of tfplug.h, and each result is for
 * tfp_list_free. Which steps a model has, and the words in their texts, change between versions. */
#ifndef TFPLUG_STEPS_H
#define TFPLUG_STEPS_H

#include <tfplug.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t tfp_step_kind;
enum {
  TFP_STEP_INPUT = 0,
  TFP_STEP_OUTPUT = 1,
  TFP_STEP_KERNEL = 2,
  TFP_STEP_COPY = 3,    /* between the host's memory and a device's */
  TFP_STEP_CONTROL = 4, /* a branch or a loop */
  TFP_STEP_FAILURE = 5  /* a run that reaches it fails */
};

/* A string that does not apply is "". */
typedef struct tfp_step {
  tfp_step_kind kind;
  const char *name; /* of the node, the input or the output */
  const char *op;
  const char *kernel; /* "MatMul<float32>" */
  const char *plugin; /* that the kernel is from; "core" for the library's own */
  const char *device; /* "CPU:0" */
  /* "float32 [?,10]" for each output, joined by commas. */
  const char *outputs;
  /* The model's ops that it stands for, if a pattern made it. */
  const char *const *fused;
  /* Why it runs on the CPU, or elsewhere than it asked to. */
  const char *fallback;
  const char *failure;

  /* The rest is only in the list of tfp_model_explain, and numbers are places in that. */

  int32_t parent;     /* the branch or loop that holds it, or -1 */
  const char *region; /* of the parent: "then", "else", "case 0", "condition" or "body" */
  /* Where its inputs come from, constants left out. What enters a region comes from the parent. */
  const int32_t *sources;
  int32_t source_count;
} tfp_step;

/* Compiles a signature for its declared shapes, and lists the inputs, the steps in their order, and
 * the outputs. The steps of a branch or loop follow it. Nothing is run, but the weights are read.
 */
TF_CAPI_EXPORT const tfp_step *const *tfp_model_explain(tfp_model *model, const char *signature,
                                                        TF_Status *status);

typedef struct tfp_step_time {
  const tfp_step *step; /* the same for each time that it ran, with the first time's shapes */
  int64_t start_ns;     /* by CLOCK_MONOTONIC */
  int64_t duration_ns;
  int64_t own_ns; /* without the steps inside a branch or loop */
  int64_t thread; /* the system's number for the one that ran it */
} tfp_step_time;

/* Does what tfp_model_run does, and lists each step as it ended. It waits for a device after each
 * of its steps, so that the time goes to the right one. RESOURCE_EXHAUSTED beyond a million. */
TF_CAPI_EXPORT const tfp_step_time *const *
tfp_model_profile(tfp_model *model, const char *signature, const char *const *input_names,
                  TF_Tensor *const *inputs, int32_t input_count, const char *const *output_names,
                  TF_Tensor **outputs, int32_t output_count, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
