/* tfplug plugins and tfplug config. */
#include "tool/invoke.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <tfplug_config.h>
#include <unistd.h>

#define SAMPLES BUILD_DIR "/tests/loader/plugins/.libs/"
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SOME_PIN "sha256 = 00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff"

static const char *errors_of(struct result result) {
  if (result.exit_code != 1) {
    test_fail("exit code %d: %s%s", result.exit_code, result.out, result.err);
  }
  return result.err;
}

static void release_json(void *value) {
  json_decref(value);
}

static json_t *parsed(const char *text) {
  json_t *value = test_defer(release_json, json_loads(text, 0, NULL));
  assert_non_null(value);
  return value;
}

static const char *field(const json_t *object, const char *key) {
  const char *value = json_string_value(json_object_get(object, key));
  assert_non_null(value);
  return value;
}

static json_t *info(const char *plugin) {
  return parsed(output_of(TFPLUG("plugins", "info", plugin, "--json")));
}

static void edits_change_nothing_else(void **state) {
  (void)state;
  /* The action, the file before, and the file after. */
  static const char *const cases[][3] = {
      {"disable", "", "[plugin.cpu]\nenabled = no\n"},
      {"disable", "; note", "; note\n\n[plugin.cpu]\nenabled = no\n"},
      {"disable", "\xef\xbb\xbf; a\r\n[Plugin.CPU]\r\n\tisa = auto ; b\r\n\r\n; c\r\n[core]\r\n",
       "\xef\xbb\xbf; a\r\n[Plugin.CPU]\r\n\tisa = auto ; b\r\n\tenabled = no\r\n\r\n; "
       "c\r\n[core]\r\n"},
      {"enable", "[plugin.cpu]\n  ENABLED='off'# why", "[plugin.cpu]\n  ENABLED='yes'# why"},
      {"enable", "[plugin.cpu]\nenabled=1\n[core]\n[plugin.cpu]\nenabled=0\n",
       "[plugin.cpu]\nenabled=1\n[core]\n[plugin.cpu]\nenabled=yes\n"},
      {"unpin", "[plugin.cpu]\n" SOME_PIN "\n " SOME_PIN " ; audited\nisa=auto\n",
       "[plugin.cpu]\n ; audited\nisa=auto\n"},
      {"unpin", "; nothing\n", "; nothing\n"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    test_case("%s %s", cases[i][0], cases[i][1]);
    const char *path = use_config(cases[i][1]);
    output_of(TFPLUG("plugins", cases[i][0], "CPU"));
    assert_string_equal(read_whole_file(path, NULL), cases[i][2]);
  }
}

static void edits_keep_links_modes_and_owners(void **state) {
  (void)state;
  const char *link = use_config("");
  const char *file = path_in(temp_folder(), "real.conf");
  write_whole_file(file, "", 0);
  assert_int_equal(unlink(link) | symlink(file, link) | chmod(file, 0640), 0);
  /* Only root can give a file away, and in a user namespace not even root. */
  assert_true(chown(file, 1234, 4321) == 0 || errno == EPERM || errno == EINVAL);
  struct stat before;
  struct stat after;
  assert_int_equal(stat(file, &before), 0);
  output_of(TFPLUG("plugins", "disable", "cpu"));
  assert_int_equal(stat(file, &after), 0);
  assert_contains(read_whole_file(file, NULL), "enabled = no");
  assert_int_not_equal(after.st_ino, before.st_ino);
  assert_int_equal(after.st_mode, before.st_mode);
  assert_int_equal(after.st_uid, before.st_uid);
  assert_int_equal(after.st_gid, before.st_gid);
}

static void a_refused_edit_changes_nothing(void **state) {
  (void)state;
  const char *path = use_config("; mine\n");
  expect_exit(TFPLUG("plugins", "disable", "cpu", "posx"), 1, "nearest known name is \"posix\"");
  expect_exit(TFPLUG("plugins", "enable", "a]\n[core"), 1, "is installed");
  expect_exit(TFPLUG("plugins", "pin"), 2, "give PLUGIN...");
  assert_string_equal(read_whole_file(path, NULL), "; mine\n");
  path = use_config("[plugin.cpu\n");
  expect_exit(TFPLUG("plugins", "enable", "cpu"), 1, "tfplug.conf:1:");
  assert_string_equal(read_whole_file(path, NULL), "[plugin.cpu\n");
}

static void editors_at_once_lose_nothing(void **state) {
  (void)state;
  enum { EDITORS = 8 };
  const char *text = "";
  for (int i = 0; i < EDITORS; i++) {
    text = test_format("%s[plugin.p%d]\npath = p.so\n", text, i);
  }
  const char *path = use_config(text);
  pid_t editors[EDITORS];
  for (int i = 0; i < EDITORS; i++) {
    const char *name = test_format("p%d", i);
    editors[i] = fork();
    if (editors[i] == 0) {
      _exit(tfp_config_edit(TFP_EDIT_DISABLE, &name, 1, NULL, test_status()) == NULL);
    }
  }
  for (int i = 0; i < EDITORS; i++) {
    int outcome = -1;
    assert_int_equal(waitpid(editors[i], &outcome, 0), editors[i]);
    assert_int_equal(outcome, 0);
  }
  for (int i = 0; i < EDITORS; i++) {
    assert_contains(read_whole_file(path, NULL), test_format("p%d]\npath = p.so\nenabled = no", i));
  }
}

static void check_names_each_mistake(void **state) {
  (void)state;
  use_config("[plugin.cpu]\nias = avx2\ndevice_count = many\n\n[plugin.paralel]\nenabled = yes\n");
  const char *errors = errors_of(TFPLUG("config", "check"));
  assert_contains(errors,
                  "conf:2: [plugin.cpu] has no key \"ias\"; the nearest known key is \"isa\"");
  assert_contains(errors, "conf:3: device_count is \"many\"");
  assert_contains(
      errors, "conf:5: no plugin \"paralel\" is installed; the nearest known name is \"parallel\"");
  assert_contains(errors, "3 errors");
}

static void check_follows_wrappers_without_creating_them(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"", "conf:3: devices is \"\""},
      {"CPU:0, NPU:3", "conf:3: there is no device 'NPU:3'"},
      {"CPU0", "conf:3: 'CPU0' is not a device name"},
      {"TRACE:0", "tfplug plugins enable trace"},
      {"PARALLEL:0", "cycle"},
  };
  const char *start = "[plugin.parallel]\nenabled = yes\ndevices = ";
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    use_config(test_format("%s%s\n", start, cases[i][0]));
    assert_contains(errors_of(TFPLUG("config", "check")), cases[i][1]);
  }
  const char *trace = path_in(temp_folder(), "trace.json");
  use_config(test_format(
      "%sTRACE:0,\u00a0CPU:1\n[plugin.trace]\nenabled = yes\ndevices = CPU:0\nfile = %s", start,
      trace));
  assert_contains(TFPLUG("config", "check").out, "The config is OK");
  assert_int_not_equal(access(trace, F_OK), 0);
}

static void secrets_are_never_shown(void **state) {
  (void)state;
  const char *folder = temp_folder();
  const char *manifest =
      "[manifest]\nversion = 1\ndeclares_options = yes\n[option.token]\nsecret = yes";
  write_whole_file(path_in(folder, "cloud.conf"), manifest, strlen(manifest));
  use_config(
      test_format("[core]\nmanifest_dir = %s\n[plugin.cloud]\ntoken = hush\ntokn = hush", folder));
  const struct result results[] = {TFPLUG("config", "show"), TFPLUG("config", "check"),
                                   TFPLUG("plugins", "info", "cloud"),
                                   TFPLUG("plugins", "list", "--json")};
  for (size_t i = 0; i < COUNT_OF(results); i++) {
    const char *said = test_format("%s%s", results[i].out, results[i].err);
    assert_contains(said, "token");
    assert_null(strstr(said, "hush"));
  }
}

static void a_misspelt_safeguard_fails_closed(void **state) {
  (void)state;
  static const char *const configs[] = {
      "[plugin.cpu]\nenabeld = no", "[plugin.cpu]\ndisabled = yes", "[plugin.cpu]\nsha265 = 00",
      "[plugin.cup]\nenabled = no", ("[plugin.cpuu]\n" SOME_PIN),
  };
  for (size_t i = 0; i < COUNT_OF(configs); i++) {
    test_case("%s", configs[i]);
    use_config(configs[i]);
    expect_exit(TFPLUG("devices"), 1, "tfplug.conf:");
    assert_contains(errors_of(TFPLUG("plugins", "verify")), "tfplug.conf:");
  }
}

static void show_gives_a_config_that_reads_back(void **state) {
  (void)state;
  const char *path = use_config("[plugin.cpu]\nisa = avx2\nISA = portable\n[plugin.alpha]\n"
                                "path = \"" SAMPLES "alpha.so\"\ngreeting = 'a \"b\" ; c'\n");
  const char *shown = output_of(TFPLUG("config", "show"));
  assert_contains(shown, test_format("isa = portable           ; %s:3\n", path));
  assert_contains(shown, "verify = pinned          ; default\n");
  assert_null(strstr(shown, "avx2"));
  use_config(shown);
  assert_contains(output_of(TFPLUG("config", "show")), "greeting = \"a \"\"b\"\" ; c\"");
}

static void list_and_info_say_what_decided(void **state) {
  (void)state;
  const char *path = use_config("[plugin.cpu]\nisa = portable\n[plugin.posix]\nenabled = no\n");
  json_t *list = parsed(output_of(TFPLUG("plugins", "list", "--json")));
  size_t index = 0;
  while (strcmp(field(json_array_get(list, index), "name"), "posix") != 0) {
    index++;
  }
  json_t *posix = json_array_get(list, index);
  assert_true(json_equal(posix, info("posix")));
  assert_string_equal(field(posix, "state"), "disabled");
  assert_string_equal(field(posix, "decided_by"), test_format("%s:4", path));
  assert_contains(field(posix, "reason"), "tfplug plugins enable posix");
  assert_contains(output_of(TFPLUG("plugins", "info", "cpu")),
                  test_format("isa = portable (%s:2)", path));
  expect_exit(TFPLUG("plugins", "info", "cpi"), 1, "nearest known name is \"cpu\"");

  use_config("[plugin.unresolved]\npath = \"" SAMPLES "unresolved.so\"\n");
  assert_contains(field(info("unresolved"), "reason"), "vendor_runtime_descriptor");
}

static void a_device_names_its_disabled_plugin(void **state) {
  (void)state;
  use_config("");
  expect_exit(TFPLUG("explain", source_path("examples/shapes"), "--device", "PARALLEL:0"), 1,
              "tfplug plugins enable parallel");
  use_config("[plugin.posix]\nenabled = no\n");
  expect_exit(TFPLUG("inspect", source_path("examples/shapes")), 1, "tfplug plugins enable posix");
}

#define RIVALS                                                                                     \
  "[plugin.alpha]\npath = \"" SAMPLES "alpha.so\"\n[plugin.beta]\npath = \"" SAMPLES "beta.so\"\n"

static void a_tie_is_reported_until_a_priority_settles_it(void **state) {
  (void)state;
  use_config(RIVALS);
  assert_contains(errors_of(TFPLUG("config", "check")), "\"alpha\" and \"beta\" both provide");
  assert_contains(field(info("beta"), "tie"), "\"alpha\" and \"beta\" both provide");
  use_config(RIVALS "priority = 1\n");
  assert_contains(output_of(TFPLUG("config", "check")), "The config is OK");
  assert_contains(output_of(TFPLUG("devices")), "SAMPLE:3");
}

static void a_directory_that_anyone_can_write_to_is_refused(void **state) {
  (void)state;
  const char *folder = temp_folder();
  const char *plugin = path_in(folder, "alpha.so");
  size_t size = 0;
  const char *bytes = read_whole_file(SAMPLES "alpha.so", &size);
  write_whole_file(plugin, bytes, size);
  use_config(test_format("[plugin.alpha]\npath = \"%s\"\n", plugin));
  assert_int_equal(chmod(plugin, 0644) | chmod(folder, 0777), 0);
  assert_contains(field(info("alpha"), "reason"), "can be replaced by any user");
  expect_exit(TFPLUG("plugins", "pin", "alpha"), 1, "chmod o-w");
  assert_int_equal(chmod(folder, 01777), 0);
  assert_string_equal(field(info("alpha"), "state"), "loaded");
}

static void the_log_is_silent_unless_asked(void **state) {
  (void)state;
  use_config("[plugin.ghost]\npath = ghost.so\n");
  output_of(TFPLUG("devices"));
  setenv("TFPLUG_LOG", "Warning", 1);
  struct result result = TFPLUG("devices");
  unsetenv("TFPLUG_LOG");
  assert_contains(result.err, "tfplug warning: plugin \"ghost\" did not load");
  assert_null(strstr(result.err, "tfplug info"));
}

static void keep_message(void *context, int32_t level, const char *message) {
  const char **heard = context;
  *heard = test_format("%s%d %s\n", *heard, level, message);
}

static void a_hook_hears_up_to_its_level(void **state) {
  (void)state;
  const char *path = use_config("");
  const char *heard = "";
  tfp_set_log_hook(keep_message, &heard, TFP_LEVEL_WARNING);
  tfp_list_free(tfp_config_verify(NULL, 0, test_status()));
  assert_string_equal(heard, "");
  tfp_set_log_hook(keep_message, &heard, TFP_LEVEL_INFO);
  tfp_list_free(tfp_config_verify(NULL, 0, test_status()));
  tfp_set_log_hook(NULL, NULL, TFP_LEVEL_DEBUG);
  tfp_list_free(tfp_config_verify(NULL, 0, test_status()));
  assert_string_equal(heard, test_format("3 read the config %s\n", path));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(edits_change_nothing_else),
      TEST(edits_keep_links_modes_and_owners),
      TEST(a_refused_edit_changes_nothing),
      TEST(editors_at_once_lose_nothing),
      TEST(check_names_each_mistake),
      TEST(check_follows_wrappers_without_creating_them),
      TEST(secrets_are_never_shown),
      TEST(a_misspelt_safeguard_fails_closed),
      TEST(show_gives_a_config_that_reads_back),
      TEST(list_and_info_say_what_decided),
      TEST(a_device_names_its_disabled_plugin),
      TEST(a_tie_is_reported_until_a_priority_settles_it),
      TEST(a_directory_that_anyone_can_write_to_is_refused),
      TEST(the_log_is_silent_unless_asked),
      TEST(a_hook_hears_up_to_its_level),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
