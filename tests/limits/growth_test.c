/* Large graphs of every shape get through every stage on a small stack, in memory that is in
 * proportion. bench/growth.c measures their time. */
#include "limits/confine.h"
#include "limits/stages.h"

enum { LONG = IS_SANITIZED ? 20000 : 100000, LARGE = IS_SANITIZED ? 1200 : 12000 };
enum { BASE_MIB = 16, NODES_PER_MIB = 64 };

static void ignore_stage(const char *stage) {
  (void)stage;
}

static int size_of(const struct shape *shape) {
  return shape == &shapes[0] ? LONG : LARGE;
}

static void take_shape(const void *shape) {
  take_through_stages(shape, size_of(shape), ignore_stage);
}

static void graphs_of_every_shape_fit(void **state) {
  (void)state;
  for (const struct shape *shape = shapes; shape->name != NULL; shape++) {
    test_case("%s", shape->name);
    confine(take_shape, shape, BASE_MIB + size_of(shape) / NODES_PER_MIB);
  }
}

static void restore(const void *unused) {
  (void)unused;
  restore_many_variables(LARGE, ignore_stage);
}

static void many_variables_are_saved_and_restored(void **state) {
  (void)state;
  confine(restore, NULL, BASE_MIB + LARGE / NODES_PER_MIB);
}

static void record(const void *unused) {
  (void)unused;
  record_many_ops(LONG, ignore_stage);
}

static void a_long_tape_fits(void **state) {
  (void)state;
  confine(record, NULL, BASE_MIB + LONG / NODES_PER_MIB / 5);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(graphs_of_every_shape_fit),
      TEST(many_variables_are_saved_and_restored),
      TEST(a_long_tape_fits),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
