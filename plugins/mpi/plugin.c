/* The mpi plugin's descriptor: a transport between the processes that mpirun starts. */
#include "mpi/membership.h"
#include "mpi/post.h"

#include <tf_plugin/transport.h>

enum { LONGEST_TIMEOUT = 1000 * 1000 * 1000 };

static int64_t configured_timeout = 600;

static tfp_code open_job(int32_t *rank, int32_t *rank_count, tfp_status *status) {
  TRY(membership_begin((double)configured_timeout, status));
  post_identify(rank, rank_count);
  return TFP_OK;
}

static tfp_code receive(int32_t rank, tfp_bytes key, double timeout, tfp_tensor **message,
                        tfp_status *status) {
  return post_receive(rank, key, timeout > 0 ? timeout : (double)configured_timeout, message,
                      status);
}

static const tfp_transport *transport_at(uint32_t index) {
  static const tfp_transport transport = {
      .struct_size = TFP_TRANSPORT_SIZE,
      .name = "mpi",
      .open = open_job,
      .send = post_send,
      .receive = receive,
      .abort = post_abort,
  };
  return index == 0 ? &transport : NULL;
}

static const tfp_option *option_at(uint32_t index) {
  static const tfp_option timeout = {
      .struct_size = TFP_OPTION_SIZE,
      .key = "timeout",
      .help = "Seconds that a rank waits for another; 0 is for ever",
      .fallback = "600",
      .kind = TFP_OPTION_INT,
      .highest = LONGEST_TIMEOUT,
  };
  return index == 0 ? &timeout : NULL;
}

static tfp_code init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  host = services;
  return host->option_int(options, "timeout", 0, LONGEST_TIMEOUT, &configured_timeout, status);
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("mpi"),
      .init = init,
      .option_at = option_at,
      .transport_at = transport_at,
  };
  return &descriptor;
}
