#include "s3/account.h"

#include "net/handles.h"
#include "s3/profiles.h"

#include <stdio.h>
#include <stdlib.h>

static const tfp_options *config;
static int32_t path_style = -1;

static const char *either(const char *first, const char *second) {
  return first != NULL && first[0] != '\0' ? first : second;
}

static const char *variable(const char *name) {
  return either(secure_getenv(name), NULL);
}

static const char *option(const char *key) {
  return either(host->option(config, key), NULL);
}

tfp_code account_configure(const tfp_options *options, tfp_status *status) {
  config = options;
  if (net_settings.ca_file == NULL && variable("AWS_CA_BUNDLE") != NULL) {
    net_settings.ca_file = strdup(variable("AWS_CA_BUNDLE"));
    TRY(net_settings.ca_file == NULL ? no_memory(status) : TFP_OK);
  }
  return host->option_bool(options, "path_style", &path_style, status);
}

struct profile {
  struct credentials credentials;
  const char *region;
  const char *endpoint;
  const char *other_source; /* of credentials, which is not supported */
};

static void take_key(void *context, const char *key, const char *value) {
  struct profile *profile = context;
  const struct {
    const char *key;
    const char **place;
  } keys[] = {
      {"aws_access_key_id", &profile->credentials.key_id},
      {"aws_secret_access_key", &profile->credentials.secret},
      {"aws_session_token", &profile->credentials.token},
      {"region", &profile->region},
      {"endpoint_url", &profile->endpoint},
  };
  for (size_t i = 0; i < COUNT_OF(keys); i++) {
    *keys[i].place = strcmp(key, keys[i].key) == 0 ? either(value, NULL) : *keys[i].place;
  }
  if (strcmp(key, "role_arn") == 0 || strcmp(key, "credential_process") == 0 ||
      starts_with_lower(key, "sso_")) {
    profile->other_source = key;
  }
}

/* The credentials file comes second, and so wins. */
static tfp_code read_profile(struct account *account, struct profile *profile, tfp_status *status) {
  static const char *const usual_names[] = {"config", "credentials"};
  const char *const chosen[] = {
      variable("AWS_CONFIG_FILE"),
      either(option("credentials_file"), variable("AWS_SHARED_CREDENTIALS_FILE"))};
  const char *name = either(option("profile"), variable("AWS_PROFILE"));
  bool found = false;
  for (size_t i = 0; i < COUNT_OF(chosen); i++) {
    char usual[4096];
    snprintf(usual, sizeof usual, "%s/.aws/%s", either(variable("HOME"), ""), usual_names[i]);
    TRY(profile_read(either(chosen[i], usual), either(name, "default"), take_key, profile,
                     &account->files[i], &found, status));
  }
  return found || name == NULL
             ? TFP_OK
             : FAIL(status, TFP_UNAUTHENTICATED,
                    "neither AWS's credentials file nor its config file has the profile \"%s\"",
                    name);
}

static tfp_code choose_credentials(struct account *account, const struct profile *profile,
                                   tfp_status *status) {
  const struct credentials from_environment = {variable("AWS_ACCESS_KEY_ID"),
                                               variable("AWS_SECRET_ACCESS_KEY"),
                                               variable("AWS_SESSION_TOKEN")};
  const struct credentials places[] = {
      {option("access_key_id"), option("secret_access_key"), option("session_token")},
      option("profile") == NULL ? from_environment : (struct credentials){0},
      profile->credentials,
  };
  static const char *const place_names[] = {"the config", "the environment", "the AWS profile"};
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    if ((places[i].key_id == NULL) != (places[i].secret == NULL)) {
      return FAIL(status, TFP_UNAUTHENTICATED,
                  "%s has only one of the access key's ID and its secret; give both",
                  place_names[i]);
    }
    if (places[i].key_id != NULL) {
      account->credentials = places[i];
      return TFP_OK;
    }
  }
  return profile->other_source == NULL
             ? TFP_OK
             : FAIL(status, TFP_UNIMPLEMENTED,
                    "the AWS profile gets its credentials by %s, which is not supported; put them "
                    "in the environment with `aws configure export-credentials`",
                    profile->other_source);
}

tfp_code account_read(struct account *account, tfp_status *status) {
  struct profile profile = {0};
  TRY(read_profile(account, &profile, status));
  TRY(choose_credentials(account, &profile, status));
  const char *region = either(variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"));
  const char *endpoint = either(variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL"));
  account->region = either(option("region"), either(region, either(profile.region, "us-east-1")));
  account->endpoint = either(option("endpoint"), either(endpoint, profile.endpoint));
  account->path_style = path_style < 0 ? account->endpoint != NULL : path_style != 0;
  return TFP_OK;
}

void account_free(struct account *account) {
  for (size_t i = 0; i < COUNT_OF(account->files); i++) {
    free(account->files[i]);
  }
}
