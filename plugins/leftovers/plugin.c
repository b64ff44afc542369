/* The leftovers plugin: definitions, without kernels, of what training leaves in a frozen graph. */
#include "sdk/sdk.h"

#define DECLARE(op_name, op_flags, op_inputs, op_outputs, op_attrs)                                \
  {                                                                                                \
    .struct_size = TFP_OP_SIZE, .name = (op_name), .inputs = (op_inputs), .outputs = (op_outputs), \
    .attrs = (op_attrs), .flags = (op_flags)                                                       \
  }
#define SUMMARY(name, inputs, attrs) DECLARE(name, 0, inputs, "summary: string", attrs)
#define STATEFUL(name, inputs, outputs, attrs)                                                     \
  DECLARE(name, TFP_OP_STATEFUL, inputs, outputs, attrs)

#define REALS                                                                                      \
  "{float, double, half, bfloat16, int8, int16, int32, int64, uint8, uint16, uint32, uint64}"
#define NAMED "container: string = ''; shared_name: string = ''"
#define COMPONENTS "component_types: list(type) >= 1; "
#define QUEUE COMPONENTS "shapes: list(shape) >= 0 = []; capacity: int = -1; "
#define SHUFFLING "min_after_dequeue: int = 0; seed: int = 0; seed2: int = 0; "
#define TIMEOUT "timeout_ms: int = -1"
#define HANDLE "handle: resource"
#define ELEMENTS "output_types: list(type) >= 1; output_shapes: list(shape) >= 1"

static const tfp_op ops[] = {
    SUMMARY("ScalarSummary", "tags: string; values: T", "T: " REALS),
    SUMMARY("HistogramSummary", "tag: string; values: T", "T: " REALS " = DT_FLOAT"),
    SUMMARY("ImageSummary", "tag: string; tensor: T",
            "max_images: int >= 1 = 3; T: {uint8, half, float, double} = DT_FLOAT"),
    SUMMARY(
        "TensorSummary", "tensor: T",
        "T: type; description: string = ''; labels: list(string) = []; display_name: string = ''"),
    SUMMARY("TensorSummaryV2", "tag: string; tensor: T; serialized_summary_metadata: string",
            "T: type"),
    SUMMARY("MergeSummary", "inputs: N * string", "N: int >= 1"),

    STATEFUL("FIFOQueue", NULL, "handle: Ref(string)", QUEUE NAMED),
    STATEFUL("FIFOQueueV2", NULL, HANDLE, QUEUE NAMED),
    STATEFUL("PaddingFIFOQueueV2", NULL, HANDLE, QUEUE NAMED),
    STATEFUL("RandomShuffleQueue", NULL, "handle: Ref(string)", QUEUE SHUFFLING NAMED),
    STATEFUL("RandomShuffleQueueV2", NULL, HANDLE, QUEUE SHUFFLING NAMED),
    STATEFUL("QueueEnqueueV2", HANDLE "; components: Tcomponents", NULL,
             "Tcomponents: list(type) >= 1; " TIMEOUT),
    STATEFUL("QueueEnqueueManyV2", HANDLE "; components: Tcomponents", NULL,
             "Tcomponents: list(type) >= 1; " TIMEOUT),
    STATEFUL("QueueDequeueV2", HANDLE, "components: component_types", COMPONENTS TIMEOUT),
    STATEFUL("QueueDequeueManyV2", HANDLE "; n: int32", "components: component_types",
             COMPONENTS TIMEOUT),
    STATEFUL("QueueDequeueUpToV2", HANDLE "; n: int32", "components: component_types",
             COMPONENTS TIMEOUT),
    STATEFUL("QueueSizeV2", HANDLE, "size: int32", NULL),
    STATEFUL("QueueCloseV2", HANDLE, NULL, "cancel_pending_enqueues: bool = false"),

    STATEFUL("Iterator", NULL, HANDLE, "shared_name: string; container: string; " ELEMENTS),
    STATEFUL("IteratorV2", NULL, HANDLE, "shared_name: string; container: string; " ELEMENTS),
    STATEFUL("OneShotIterator", NULL, HANDLE, "dataset_factory: func; " ELEMENTS "; " NAMED),
    STATEFUL("IteratorGetNext", "iterator: resource", "components: output_types", ELEMENTS),
    STATEFUL("IteratorToStringHandle", "resource_handle: resource", "string_handle: string", NULL),
    STATEFUL("IteratorFromStringHandleV2", "string_handle: string", "resource_handle: resource",
             "output_types: list(type) >= 0 = []; output_shapes: list(shape) >= 0 = []"),
};

static const tfp_op *op_at(uint32_t index) {
  return index < COUNT_OF(ops) ? &ops[index] : NULL;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("leftovers"),
      .flags = TFP_PLUGIN_ON_BY_DEFAULT,
      .op_at = op_at,
      .option_at = no_option_at,
  };
  return &descriptor;
}
