/* Built as if against a later minor version, in which each struct has grown. */
#include <stdlib.h>
#include <tf_plugin/kernel.h>
#include <tf_plugin/plugin.h>

struct later_op {
  tfp_op known;
  void (*added[40])(void);
};

struct later_plugin {
  tfp_plugin known;
  void (*added[40])(void);
};

struct later_host {
  tfp_host known;
  void (*added)(void);
};

static tfp_code init(const tfp_host *host, const tfp_options *options, tfp_status *status) {
  (void)options;
  if (host->struct_size >= TFP_SIZE_THROUGH(struct later_host, added)) {
    return host->fail(status, TFP_INTERNAL, "the host claims a field that it cannot have");
  }
  return TFP_OK;
}

static const tfp_op *op_at(uint32_t index) {
  static const struct later_op op = {{sizeof op, "New", "x: float"}, {abort, [39] = abort}};
  return index == 0 ? &op.known : NULL;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const struct later_plugin descriptor = {
      {sizeof descriptor, TFP_ABI_MAJOR, TFP_ABI_MINOR + 7, "newer", "9.0", .flags = 1U << 30,
       .init = init, .op_at = op_at},
      {abort, [39] = abort},
  };
  return &descriptor.known;
}
