/* The small languages of the client API. The first byte says which. */
#include "fuzz/mutate.h"
#include "graph/export.h"
#include "loader/registry.h"
#include "op/spec.h"
#include "tensor/device_name.h"
#include "tensor/gpu_options.h"

#include <stdlib.h>
#include <tensorflow/c/c_api_experimental.h>

/* Inputs, outputs and attributes, with a bar between them. */
static void read_op(char *text, tfp_bytes bytes) {
  (void)bytes;
  tfp_op op = {TFP_OP_SIZE, "Fuzzed"};
  op.inputs = strsep(&text, "|");
  op.outputs = strsep(&text, "|");
  op.attrs = text;
  struct arena arena = {0};
  struct op_def def;
  if (spec_parse(&op, &arena, &def, (tfp_status *)fuzz_status()) == TFP_OK) {
    struct text encoded = {0};
    op_def_encode(&def, &encoded);
    text_free(&encoded);
  }
  arena_free(&arena);
}

static void use_api_defs(tfp_bytes op_list, tfp_bytes text) {
  TF_ApiDefMap *map = TF_NewApiDefMap(&(TF_Buffer){op_list.data, op_list.size}, fuzz_status());
  if (succeeded()) {
    TF_ApiDefMapPut(map, text.data, text.size, fuzz_status());
    TF_Status *ignored = TF_NewStatus();
    TF_DeleteBuffer(TF_ApiDefMapGet(map, "Sum", strlen("Sum"), ignored));
    TF_DeleteStatus(ignored);
  }
  TF_DeleteApiDefMap(map);
}

static struct text sample_op_list(void) {
  const struct op_def *def = NULL;
  MUST(op_def_find("Sum", &def, check_status()), "finding an op");
  struct text list = {0};
  size_t mark = wire_begin(&list, 1);
  op_def_encode(def, &list);
  wire_end(&list, mark);
  return list;
}

static void read_api_defs(char *text, tfp_bytes bytes) {
  (void)text;
  struct text list = sample_op_list();
  use_api_defs(text_bytes(&list), bytes);
  text_free(&list);
}

static void read_op_list(char *text, tfp_bytes bytes) {
  (void)text;
  use_api_defs(bytes, bytes_of("op { graph_op_name: 'Sum' attr { name: 'T' rename_to: 'U' } }"));
}

static void read_device_name(char *text, tfp_bytes bytes) {
  (void)bytes;
  device_name_parse(text, &(struct device_name){0}, (tfp_status *)fuzz_status());
}

static void read_visible_devices(char *text, tfp_bytes bytes) {
  (void)bytes;
  gpu_options_read(&(struct gpu_options){text}, "GPU", 100, &(struct visible_devices){0},
                   (tfp_status *)fuzz_status());
}

static void read_config_proto(char *text, tfp_bytes bytes) {
  (void)text;
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_SetConfig(options, bytes.data, bytes.size, fuzz_status());
  TF_DeleteSessionOptions(options);
}

static void (*const readers[])(char *text, tfp_bytes bytes) = {
    read_op,          read_api_defs,        read_op_list,
    read_device_name, read_visible_devices, read_config_proto};

static void add_seed(struct seeds *seeds, char reader, tfp_bytes bytes) {
  struct text seed = {0};
  text_append(&seed, &reader, 1);
  text_append(&seed, bytes.data, bytes.size);
  seeds_take(seeds, &seed);
}

static const char *or_empty(const char *text) {
  return text != NULL ? text : "";
}

static void add_seeds(struct seeds *seeds) {
  const tfp_op *const *ops = NULL;
  size_t count = 0;
  MUST(registry_ops(&ops, &count, check_status()), "listing the ops");
  for (size_t i = 0; i < count; i += 8) {
    struct text seed = {0};
    text_format(&seed, "%c%s|%s|%s", 0, or_empty(ops[i]->inputs), or_empty(ops[i]->outputs),
                or_empty(ops[i]->attrs));
    seeds_take(seeds, &seed);
  }
  add_seed(seeds, 1, read_source("tests/fuzz/seeds/api_defs.pbtxt", &seeds->arena));
  struct text list = sample_op_list();
  add_seed(seeds, 2, text_bytes(&list));
  text_free(&list);
  add_seed(seeds, 3, bytes_of("/job:localhost/replica:0/task:*/device:GPU:1"));
  add_seed(seeds, 3, bytes_of("/cpu:0"));
  add_seed(seeds, 4, bytes_of("2, 0,1"));
  TF_Buffer *config = TF_CreateConfig(0, 1, 2);
  add_seed(seeds, 5, (tfp_bytes){config->data, config->length});
  TF_DeleteBuffer(config);
}

static bool run(tfp_bytes input) {
  if (input.size == 0) {
    return false;
  }
  tfp_bytes rest = {input.data + 1, input.size - 1};
  char *text = string_of(rest);
  readers[(unsigned char)input.data[0] % COUNT_OF(readers)](text, rest);
  free(text);
  return succeeded();
}

const struct fuzz_target definitions_target = {"definitions", NULL, add_seeds,
                                               mutate_bytes,  run,  5000};
