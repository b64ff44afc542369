/* The calls that have no effect. docs/unsupported.md is generated from the comments above them. */
#include "api/eager.h"

#include <stdlib.h>

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static atomic_bool compiles_lazily = true;
static atomic_bool compiles_on_cpu;
static atomic_bool compiles_by_itself;
static atomic_bool leaves_constants;

/* No graph goes through XLA, and a session always folds and fuses. The switches can be read back */

void TF_EnableXLACompilation(TF_SessionOptions *options, unsigned char enable) {
  if (enable) {
    compiles_on_cpu = true;
  }
}

unsigned char TF_SetXlaEnableLazyCompilation(unsigned char enable) {
  return atomic_exchange(&compiles_lazily, enable != 0);
}

unsigned char TF_SetTfXlaCpuGlobalJit(unsigned char enable) {
  return atomic_exchange(&compiles_on_cpu, enable != 0);
}

void TF_SetXlaAutoJitMode(const char *mode) {
  const char *level = strchr(mode, '(') != NULL ? strchr(mode, '(') + 1 : mode;
  compiles_by_itself = strcmp(mode, "fusible") == 0 || strtol(level, NULL, 10) > 0;
}

unsigned char TF_GetXlaAutoJitEnabled(void) {
  return compiles_by_itself;
}

void TF_SetXlaMinClusterSize(int size) {
}

void TF_SetXlaConstantFoldingDisabled(unsigned char disable) {
  leaves_constants = disable != 0;
}

unsigned char TF_GetXlaConstantFoldingDisabled(void) {
  return leaves_constants;
}

/* An op without a shape function is always accepted, and its shapes are unknown */

void TF_SetRequireShapeInferenceFns(TF_Graph *graph, bool require) {
}

/* The library needs no setting up, and reads no flags */

void TF_InitMain(const char *usage, int *argc, char ***argv) {
}

/* No server can be made, and no context is part of a cluster */

const char *TF_ServerTarget(TF_Server *server) {
  return "";
}

void TF_DeleteServer(TF_Server *server) {
}

uint64_t TFE_GetContextId(TFE_Context *context) {
  return 0;
}
/* NOLINTEND(misc-unused-parameters) */
