/* The config's syntax and meaning, and where the installation's files are looked for. */
#include "loader/catalog.h"
#include "loader/ini_edit.h"
#include "loader/options.h"
#include "loader/site.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PICK(...) pick(COUNTED(const char *, __VA_ARGS__))

static const char *pick(const char *const *choices, int count) {
  return choices[random_int(0, count - 1)];
}

static void release_arena(void *arena) {
  arena_free(arena);
}

static struct arena *test_arena(void) {
  return test_defer(release_arena, test_memory(1, sizeof(struct arena)));
}

static const char *random_text(const char *alphabet, int64_t shortest, int64_t longest) {
  int64_t size = random_int(shortest, longest);
  char *text = test_memory((size_t)size + 1, 1);
  for (int64_t i = 0; i < size; i++) {
    text[i] = alphabet[random_int(0, (int64_t)strlen(alphabet) - 1)];
  }
  return text;
}

static const char *in_any_case(const char *word) {
  char *copy = test_format("%s", word);
  for (char *letter = copy; *letter != '\0'; letter++) {
    *letter = (char)(random_int(0, 1) ? toupper(*letter) : *letter);
  }
  return copy;
}

static const char *blanks(void) {
  return PICK("", "", " ", "\t", "   ", "\xc2\xa0");
}

static const char *trailer(void) {
  return PICK("", " ", " ; note", "\t# enabled = 'yes", " ;[core]");
}

enum { LINES = 12 };

struct assignment {
  const char *key;
  const char *value;
  const char *spelling;
  int number;
};

static struct assignment random_assignment(void) {
  struct assignment made = {.key = random_text("abz09_-.", 1, 8)};
  if (random_int(0, 1)) {
    made.value = test_format("x%sy", random_text("aB/=:[]'\"\xc3\xa9, ", 0, 20));
    made.value = test_format("%s%s", made.value, PICK("", "#part", ";part"));
    made.spelling = made.value;
  } else {
    made.value = random_text("aB ;#'\"\\=\t", 0, random_int(0, 20) == 0 ? 5000 : 12);
    struct text quoted = {0};
    ini_append_quoted(&quoted, made.value);
    made.spelling = test_defer(free, quoted.data);
  }
  return made;
}

static void any_spelling_reads_like_the_clean_file(void **state) {
  (void)state;
  for (int round = 0; round < 300; round++) {
    const char *end = PICK("\n", "\r\n", "\r");
    const char *text = test_format("%s%s[%s%s%s]%s", PICK("", "\xef\xbb\xbf"), blanks(), blanks(),
                                   in_any_case("plugin.cpu"), blanks(), trailer());
    struct assignment wanted[LINES];
    for (int i = 0, number = 1; i < LINES; i++) {
      for (; random_int(0, 2) == 0; number++) {
        text = test_format("%s%s%s%s", text, end, blanks(), trailer());
      }
      wanted[i] = random_assignment();
      wanted[i].number = ++number;
      text = test_format("%s%s%s%s%s=%s%s%s", text, end, blanks(), in_any_case(wanted[i].key),
                         blanks(), blanks(), wanted[i].spelling, trailer());
    }
    text = test_format("%s%s", text, PICK("", end));
    test_case("%s", text);
    struct ini_file file;
    assert_succeeds(ini_parse(test_arena(), "f", text, strlen(text), &file, &outcome));
    const struct ini_line *line = file.lines->next;
    for (int i = 0; i < LINES; i++, line = line->next) {
      assert_string_equal(line->section, "plugin.cpu");
      assert_string_equal(line->key, wanted[i].key);
      assert_string_equal(line->value, wanted[i].value);
      assert_int_equal(line->number, wanted[i].number);
      assert_int_equal(line->value_span.end - line->value_span.start, strlen(wanted[i].spelling));
      assert_memory_equal(text + line->value_span.start, wanted[i].spelling,
                          strlen(wanted[i].spelling));
    }
    assert_null(line);
    test_release();
  }
}

static void noise_is_read_within_bounds_or_refused_with_its_place(void **state) {
  (void)state;
  int accepted = 0;
  for (int round = 0; round < 5000; round++) {
    const char *text =
        test_format("[s]\nk=%s", random_text("[]=\"';# \r\nak\xef\xbb\xbf\xc2\xa0", 0, 12));
    test_case("%s", text);
    struct ini_file file;
    if (ini_parse(test_arena(), "f", text, strlen(text), &file, &outcome) != TFP_OK) {
      assert_fails(outcome.code, TFP_INVALID_ARGUMENT, "f:");
    } else {
      accepted++;
      for (const struct ini_line *line = file.lines; line != NULL; line = line->next) {
        assert_true(line->value_span.start <= line->value_span.end);
        assert_true(line->value_span.end <= line->span.end && line->span.end <= strlen(text));
      }
    }
    test_release();
  }
  assert_in_range(accepted, 500, 4500);
}

static void release_catalog(void *catalog) {
  catalog_free(catalog);
}

static tfp_code read_catalog(const char *path, struct catalog **catalog) {
  setenv("TFPLUG_CONFIG", path, 1);
  *catalog = test_defer(release_catalog, test_memory(1, sizeof **catalog));
  return catalog_read(*catalog, &outcome);
}

static tfp_code read_config(const char *text, size_t size, struct catalog **catalog) {
  write_whole_file(site_path("c.conf"), text, size);
  return read_catalog(site_path("c.conf"), catalog);
}

static void every_flaw_fails_the_whole_config(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"enabled = no", ":1: this key belongs to no section"},
      {"[plugin.cpu\nenabled = no", ":1: a heading is"},
      {"[plugin.cpu] enabled = no", ":1: a heading is"},
      {"[plugin cpu]", ":1: a heading is"},
      {"[plugins.cpu]", ":1: there is no section [plugins.cpu]"},
      {"[plugin.]", ":1: there is no section"},
      {"[core]\r\nverfy = required", ":2: [core] has no key \"verfy\""},
      {"[core]\nverify = yes", "must be off, pinned or required"},
      {"[core]\nmodel_read_paths = words", "absolute paths or URIs"},
      {"[core]\nmodel_read_paths = /a:/b", "commas between them"},
      {"[core]\nmodel_read_paths = s3://a s3://b", "commas between them"},
      {"[core]\nmodel_write_paths = /a/*", "no wildcards"},
      {"[core]\nsession_memory_mb = 2G", "a whole number"},
      {"[core]\nrun_timeout = -1", "a whole number"},
      {"[plugin.cpu]\nenabled: no", ":2: expected KEY = VALUE"},
      {"[plugin.cpu]\nenabled = nope", ":2: enabled is \"nope\""},
      {"[plugin.cpu]\nenabled =", "must be yes or no"},
      {"[plugin.cpu]\nenabled = \"no", "no closing quote"},
      {"[plugin.cpu]\nenabled = 'no' yes", "follows the closing quote"},
      {"[plugin.cpu]\nsha256 =", "64 hex digits"},
      {"[plugin.cpu]\nsha256 = 9f2c", "64 hex digits"},
      {"[plugin.cpu]\npriority = 1.5", "a whole number"},
      {"[plugin.cpu]\npriority = 99999999999999999999", "a whole number"},
      {"[plugin.cpu]\npath = ; none", "the plugin's file"},
  };
  struct catalog *catalog = NULL;
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    test_case("%s", cases[i][0]);
    assert_fails(read_config(cases[i][0], strlen(cases[i][0]), &catalog), TFP_INVALID_ARGUMENT,
                 cases[i][1]);
  }
  assert_fails(read_config("\xff\xfe[\0c\0", 6, &catalog), TFP_INVALID_ARGUMENT, "as UTF-8");
  assert_fails(read_catalog("/dev/zero", &catalog), TFP_INVALID_ARGUMENT, "larger than the 4 MiB");
  assert_fails(read_catalog(site_path(""), &catalog), TFP_FAILED_PRECONDITION, "cannot read");
}

static void an_empty_or_absent_config_gives_the_defaults(void **state) {
  (void)state;
  struct catalog *catalog = NULL;
  assert_succeeds(read_config("", 0, &catalog));
  assert_int_equal(catalog->verify, VERIFY_PINNED);
  assert_succeeds(read_catalog(site_path("absent.conf"), &catalog));
  assert_int_equal(catalog->verify, VERIFY_PINNED);
}

static void the_last_word_wins_and_paths_follow_the_file(void **state) {
  (void)state;
  const char *text = "[plugin.a]\nenabled = YES\nsize = 3\n[Core]\nVerify = Off\nplugin_dir = lib\n"
                     "[plugin.A]\nenabled = 0\nsize = -4\npriority = +7\n[plugin.b]\npath = /x.so";
  write_whole_file(site_path("etc/c.conf"), text, strlen(text));
  assert_int_equal(chdir(site_path("")), 0);
  const char *here = test_defer(free, getcwd(NULL, 0));
  struct catalog *catalog = NULL;
  assert_succeeds(read_catalog("etc/c.conf", &catalog));
  assert_int_equal(chdir("/"), 0);
  assert_int_equal(catalog->verify, VERIFY_OFF);
  assert_string_equal(catalog_find(catalog, "b")->path, "/x.so");
  const struct plugin *plugin = catalog_find(catalog, "a");
  assert_string_equal(plugin->path, path_in(here, "etc/lib/a.so"));
  assert_string_equal(plugin->decided_by, path_in(here, "etc/c.conf:8"));
  assert_int_equal(plugin->state, PLUGIN_DISABLED);
  assert_int_equal(plugin->priority, 7);
  assert_null(options_string(&plugin->options, "enabled"));
  int64_t size = 0;
  assert_succeeds(options_int(&plugin->options, "size", -9, 9, &size, &outcome));
  assert_succeeds(options_int(&plugin->options, "absent", -9, 9, &size, &outcome));
  assert_int_equal(size, -4);
}

static void directories_move_with_the_library(void **state) {
  (void)state;
  /* The configured libdir, where it was found, a configured directory, and where that is. */
  static const char *const cases[][4] = {
      {"/usr/lib", "/stage/usr/lib", "/etc/tfplug", "/stage/etc/tfplug"},
      {"/usr/lib", "/stage/usr/lib", "/usr/lib/tfplug", "/stage/usr/lib/tfplug"},
      {"/usr/lib/x86", "/opt/t/lib/x86", "/usr/share/tfplug", "/opt/t/share/tfplug"},
      {"/usr/lib", "/opt/t/lib", "/usr/libdata/tfplug", "/opt/t/libdata/tfplug"},
      {"/usr/lib", "/opt/t/lib", "/etc/tfplug", "/etc/tfplug"},
      {"/usr/lib", "/tmp/app", "/usr/etc/tfplug", "/usr/etc/tfplug"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    assert_string_equal(layout_relocate(test_arena(), cases[i][0], cases[i][1], cases[i][2]),
                        cases[i][3]);
  }
}

static void a_comment_starts_only_after_a_blank(void **state) {
  (void)state;
  /* A file, its value, and the file once that is replaced. */
  static const char *const cases[][3] = {
      {"[a]\nkey = ; why\n", "", "[a]\nkey = new ; why\n"},
      {"[a]\nkey=#1 #why\n", "#1", "[a]\nkey=new #why\n"},
      {"[a]\nkey=", "", "[a]\nkey=new"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    struct ini_file file;
    tfp_status status = {0};
    assert_int_equal(
        ini_parse(test_arena(), "/file", cases[i][0], strlen(cases[i][0]), &file, &status), TFP_OK);
    assert_string_equal(file.lines->next->value, cases[i][1]);
    struct text edited = {0};
    ini_edit(&file, "a", "key", "new", &edited);
    assert_string_equal(test_defer(free, edited.data), cases[i][2]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(any_spelling_reads_like_the_clean_file),
      TEST(noise_is_read_within_bounds_or_refused_with_its_place),
      TEST(a_comment_starts_only_after_a_blank),
      TEST(every_flaw_fails_the_whole_config),
      TEST(an_empty_or_absent_config_gives_the_defaults),
      TEST(the_last_word_wins_and_paths_follow_the_file),
      TEST(directories_move_with_the_library),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
