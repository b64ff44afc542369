/* Where the store is and who asks: from the config, else the environment, else AWS's files. They
 * are read for each request, since credentials are often renewed. No metadata service is asked. */
#ifndef PLUGINS_S3_ACCOUNT_H
#define PLUGINS_S3_ACCOUNT_H

#include "sdk/files.h"

/* Each may be NULL. The three come from one place. */
struct credentials {
  const char *key_id;
  const char *secret;
  const char *token;
};

struct account {
  struct credentials credentials; /* without any, requests go unsigned */
  const char *region;
  const char *endpoint; /* NULL for AWS's own */
  bool path_style;
  char *files[2];
};

/* For `init`. */
tfp_code account_configure(const tfp_options *options, tfp_status *status);

/* Zero it first, and free it after a failure too. */
tfp_code account_read(struct account *account, tfp_status *status);
void account_free(struct account *account);

#endif
