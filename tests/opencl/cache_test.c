/* The files of compiled programs, without a driver: PoCL's own writes would meet a limit first. */
#include "opencl/cache.h"
#include "support/support.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <tf_plugin/host.h>
#include <unistd.h>

static char warning[1000];

static void keep_warning(tfp_log_level level, const char *format, ...) TFP_PRINTF(2, 3);
static void keep_warning(tfp_log_level level, const char *format, ...) {
  (void)level;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(warning, sizeof warning, format, arguments);
  va_end(arguments);
}

const tfp_host *host = &(const tfp_host){.log = keep_warning};

static unsigned char program[100] = "a program";

static void a_binary_is_read_by_its_own_key(void **state) {
  (void)state;
  const char *folder = path_in(temp_folder(), "a/b");
  cache_write(folder, "key", (struct binary){program, sizeof program});
  struct binary binary = cache_read(folder, "key");
  test_defer(free, binary.bytes);
  assert_int_equal(binary.size, sizeof program);
  assert_memory_equal(binary.bytes, program, sizeof program);
  assert_null(test_defer(free, cache_read(folder, "other").bytes));
}

static void a_limit_on_file_sizes_is_only_a_warning(void **state) {
  (void)state;
  struct rlimit usual;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
  for (rlim_t limit = 0; limit <= sizeof program; limit += sizeof program / 2) {
    test_case("a limit of %d bytes", (int)limit);
    const char *folder = path_in(temp_folder(), "cache");
    warning[0] = '\0';
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, usual.rlim_max}), 0);
    cache_write(folder, "key", (struct binary){program, sizeof program});
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_contains(warning, strerror(EFBIG));
    assert_int_equal(rmdir(folder), 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_binary_is_read_by_its_own_key),
      TEST(a_limit_on_file_sizes_is_only_a_warning),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
