/* The s3 plugin's descriptor. */
#include "s3/account.h"
#include "s3/s3.h"

static const tfp_filesystem *filesystem_at(uint32_t index) {
  static const tfp_filesystem filesystem = {
      .struct_size = TFP_FILESYSTEM_SIZE,
      .scheme = "s3",
      .flags = TFP_FILESYSTEM_ATOMIC_WRITE,
      .stat = s3_stat,
      .reader_open = s3_reader_open,
      .reader_read = download_read,
      .reader_close = download_close,
      .writer_open = s3_writer_open,
      .writer_append = s3_writer_append,
      .writer_close = s3_writer_close,
      .writer_discard = s3_writer_discard,
      .list = s3_list,
      .remove_directory = s3_remove_directory,
      .remove_file = s3_remove_file,
      .copy = s3_copy,
  };
  return index == 0 ? &filesystem : NULL;
}

static const tfp_option *option_at(uint32_t index) {
  static const tfp_option options[] = {
      {TFP_OPTION_SIZE, "endpoint", "The URL of the store", "AWS_ENDPOINT_URL, or else AWS"},
      {TFP_OPTION_SIZE, "region", "The bucket's region", "AWS_REGION, or else us-east-1"},
      {TFP_OPTION_SIZE, "path_style", "Whether the bucket goes in the path, and not in the host",
       "yes with an endpoint", TFP_OPTION_BOOL},
      {TFP_OPTION_SIZE, "access_key_id", "Who asks", "AWS_ACCESS_KEY_ID, or else the profile's"},
      {TFP_OPTION_SIZE, "secret_access_key", "The secret of that key", .flags = TFP_OPTION_SECRET},
      {TFP_OPTION_SIZE, "session_token", "The token of a temporary key",
       .flags = TFP_OPTION_SECRET},
      {TFP_OPTION_SIZE, "profile", "Which profile of AWS's files", "AWS_PROFILE, or else default"},
      {TFP_OPTION_SIZE, "credentials_file", "Where that is", "~/.aws/credentials"},
      NET_OPTIONS,
  };
  return index < COUNT_OF(options) ? &options[index] : NULL;
}

static tfp_code init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  TRY(net_start(services, options, status));
  return account_configure(options, status);
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("s3"),
      .init = init,
      .filesystem_at = filesystem_at,
      .option_at = option_at,
  };
  return &descriptor;
}
