#include "pjrt/xla.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tfplug.h>

static atomic_int compilations;

static void hear(void *context, int32_t level, const char *message) {
  (void)context;
  (void)level;
  compilations += strstr(message, "PJRT: compiling") != NULL;
}

int count_compilations(void) {
  return atomic_exchange(&compilations, 0);
}

bool enable_pjrt(const char *stand_in, const char *more) {
  const char *library = getenv("PJRT_LIBRARY");
  if (library == NULL) {
    puts("skipped: set PJRT_LIBRARY to the library that `pip install xla-cpu-pjrt` brings");
    return false;
  }
  const char *path = path_in(temp_folder(), "tfplug.conf");
  const char *config =
      test_format("[plugin.parallel]\nenabled = yes\ndevices = PJRT:0, PJRT:1\n"
                  "[plugin.pjrt]\nenabled = yes\nrequired = yes\nlibrary = \"%s\"\n"
                  "create_options = cpu_device_count=2\n%s",
                  stand_in != NULL ? stand_in : library, more);
  write_whole_file(path, config, strlen(config));
  setenv("TFPLUG_CONFIG", path, 1);
  TF_Status *status = test_status();
  tfp_list_free(tfp_list_devices(status));
  assert_ok(status);
  test_release();
  tfp_set_log_hook(hear, NULL, TFP_LEVEL_INFO);
  return true;
}

const char *module_text(const char *arguments, const char *body, const char *result) {
  return test_format("module { func.func public @main(%s) -> tensor<%s> {\n%s\n"
                     "return %%r : tensor<%s> } }",
                     arguments, result, body, result);
}

const char *square_plus(const char *type) {
  return module_text(test_format("%%a: tensor<%s>, %%b: tensor<%s>", type, type),
                     test_format("%%s = stablehlo.multiply %%a, %%a : tensor<%s>\n"
                                 "%%r = stablehlo.add %%s, %%b : tensor<%s>",
                                 type, type),
                     type);
}
