/* libcurl's handles, kept with their connections between requests. Safe from any thread. */
#ifndef PLUGINS_NET_HANDLES_H
#define PLUGINS_NET_HANDLES_H

#include "sdk/files.h"

#include <curl/curl.h>

struct net_settings {
  int64_t retries;
  int64_t timeout;
  const char *ca_file; /* or NULL */
};
extern struct net_settings net_settings;

#define NET_OPTIONS                                                                                \
  {TFP_OPTION_SIZE, "retries",     "How often a request that gets nowhere is repeated", "6",       \
   TFP_OPTION_INT,  .highest = 100},                                                               \
      {TFP_OPTION_SIZE,                                                                            \
       "timeout",                                                                                  \
       "How many seconds a server may stay silent",                                                \
       "30",                                                                                       \
       TFP_OPTION_INT,                                                                             \
       .lowest = 1,                                                                                \
       .highest = 86400},                                                                          \
  {                                                                                                \
    TFP_OPTION_SIZE, "ca_file", "The certificates to trust, in PEM", "the system's"                \
  }

/* For the plugin's `init`: reads those options. */
tfp_code net_start(const tfp_host *services, const tfp_options *options, tfp_status *status);

/* It has the settings, and nothing of an earlier request. NULL if memory ran out. */
CURL *handle_take(void);
void handle_give_back(CURL *handle);

#endif
