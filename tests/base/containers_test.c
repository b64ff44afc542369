/* Arenas, arrays, maps, texts and statuses. */
#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"
#include "base/status.h"
#include "base/text.h"
#include "support/scope.h"

#include <stdlib.h>
#include <string.h>

static void arena_pieces_are_aligned_and_apart(void **state) {
  (void)state;
  enum { PIECES = 300 };
  struct arena arena = {0};
  for (int round = 0; round < 10; round++) {
    unsigned char *pieces[PIECES];
    size_t sizes[PIECES];
    for (int i = 0; i < PIECES; i++) {
      size_t alignment = (size_t)1 << random_int(0, 8);
      sizes[i] = (size_t)random_int(0, random_int(0, 20) == 0 ? 40000 : 200);
      pieces[i] = arena_aligned(&arena, sizes[i], alignment);
      assert_non_null(pieces[i]);
      assert_int_equal((uintptr_t)pieces[i] % alignment, 0);
      memset(pieces[i], i % 251, sizes[i]);
    }
    for (int i = 0; i < PIECES; i++) {
      size_t intact = 0;
      while (intact < sizes[i] && pieces[i][intact] == i % 251) {
        intact++;
      }
      assert_int_equal(intact, sizes[i]);
    }
    arena_reset(&arena);
    const int64_t *zeros = arena_zeroed(&arena, 4, sizeof *zeros);
    assert_int_equal(zeros[0] | zeros[3], 0);
  }
  assert_string_equal(arena_string(&arena, "abcdef", 3), "abc");
  assert_non_null(arena_copy(&arena, NULL, 0));
  assert_null(arena_zeroed(&arena, SIZE_MAX / 2, 4));
  assert_null(arena_aligned(&arena, SIZE_MAX - 8, 64));
  arena_free(&arena);
}

static void an_array_keeps_its_items_as_it_grows(void **state) {
  (void)state;
  ARRAY_OF(size_t) squares = {0};
  for (size_t i = 0; i < 1000; i++) {
    assert_true(ARRAY_PUSH(&squares, i * i));
  }
  assert_int_equal(squares.count, 1000);
  for (size_t i = 0; i < squares.count; i++) {
    assert_int_equal(squares.items[i], i * i);
  }
  free(squares.items);
}

static void a_map_agrees_with_an_array(void **state) {
  (void)state;
  enum { KEYS = 200 };
  const char *keys[KEYS] = {""};
  void *expected[KEYS] = {0};
  for (int i = 1; i < KEYS; i++) {
    keys[i] = test_format("%*d", i % 23, i);
  }
  struct map map = {0};
  size_t count = 0;
  for (int step = 0; step < 20000; step++) {
    int64_t i = random_int(0, KEYS - 1);
    assert_ptr_equal(map_find(&map, keys[i], strlen(keys[i])), expected[i]);
    count -= expected[i] != NULL;
    expected[i] = random_int(0, 2) == 0 ? NULL : &expected[step % KEYS];
    count += expected[i] != NULL;
    if (expected[i] == NULL) {
      map_remove(&map, keys[i], strlen(keys[i]));
    } else {
      assert_true(map_put(&map, keys[i], strlen(keys[i]), expected[i]));
    }
    assert_int_equal(map.count, count);
  }
  assert_false(map_reserve(&map, SIZE_MAX));
  map_free(&map);
}

static void a_text_grows_until_it_fails(void **state) {
  (void)state;
  struct text text = {0};
  assert_string_equal(text_string(&text), "");
  for (int i = 0; i < 500; i++) {
    text_format(&text, "%03d", i);
    text_append(&text, ",;", 1);
  }
  assert_int_equal(text.size, 2000);
  assert_string_equal(text_string(&text) + 1992, "498,499,");
  text_append(&text, "x", SIZE_MAX);
  text_append(&text, "x", 1);
  assert_true(text.failed);
  assert_int_equal(text.size, 2000);
  text_free(&text);
}

static void a_status_can_quote_itself(void **state) {
  (void)state;
  tfp_status status = {0};
  status_format(&status, TFP_NOT_FOUND, "no %s", "file");
  status_add_context(&status, "step %d", 2);
  assert_int_equal(status_copy(&status, &status), TFP_NOT_FOUND);
  assert_string_equal(status_message(&status), "step 2: no file");
  status_clear(&status);
  assert_string_equal(status_message(&status), "");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(arena_pieces_are_aligned_and_apart), TEST(an_array_keeps_its_items_as_it_grows),
      TEST(a_map_agrees_with_an_array),         TEST(a_text_grows_until_it_fails),
      TEST(a_status_can_quote_itself),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
