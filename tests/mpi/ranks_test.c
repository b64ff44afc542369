/* Every rank of a job runs these: ranks_test RANKS. All draw the same random numbers, so each knows
 * what the others have. */
#include "mpi/ranks.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_COMPONENTS = 3 };

static int launched;

static TF_Tensor *result_of(TFE_Op *op) {
  return resolve(accepted(execute(op)));
}

static void expect_next_collective_to_work(void) {
  assert_tensor(result_of(sum_of_ranks(I32(SCALAR, 1), 0)), I32(SCALAR, launched));
}

static void ranks_know_their_places(void **state) {
  (void)state;
  assert_int_equal(rank_count(), launched);
  assert_tensor(result_of(NEW_OP("CollectiveGather", IN(I32(SHAPE(1), rank())),
                                 GROUP_ATTRS(launched, 1, 1), ATTR_SHAPE("shape", ANY_SHAPE))),
                iota(TF_INT32, SHAPE(launched)));
}

/* The inputs of a whole group, and this rank's share of them. */
struct group {
  int components;
  int size;
  TF_Tensor **inputs;
  handle own;
};

/* Small whole numbers, whose sums and products are exact in any order. */
static struct group random_group(TF_DataType dtype) {
  static const char *const lists[] = {"CPU:0", "CPU:0, CPU:1", "CPU:0, CPU:1, CPU:2"};
  /* Around the longest tensor that goes with a greeting, and beyond one segment. */
  static const int64_t counts[] = {0, 1, 7, 1025, 4096, 8192, 8193, 16385, 65537, 131073, 196610};
  struct group group = {(int)random_int(1, MOST_COMPONENTS)};
  int64_t count = counts[random_int(0, sizeof counts / sizeof *counts - 1)];
  group.size = group.components * launched;
  group.inputs = test_memory((size_t)group.size, sizeof *group.inputs);
  for (int i = 0; i < group.size; i++) {
    group.inputs[i] =
        RUN_OP("Cast", IN(random_tensor(TF_INT32, SHAPE(count), -2, 2)), ATTR_TYPE("DstT", dtype));
  }
  group.own = pack_tensors(add_parallel(lists[group.components - 1]),
                           &group.inputs[(ptrdiff_t)rank() * group.components], group.components);
  test_case("%d components, %lld elements of %s", group.components, (long long)count,
            tfp_type_name(dtype));
  return group;
}

static void expect_everywhere(const struct group *group, handle actual, TF_Tensor *expected) {
  for (int i = 0; i < group->components; i++) {
    assert_tensor(resolve(component_of(actual, i)), expected);
  }
}

static TF_Tensor *combined(const struct group *group, const char *op) {
  handle total = on_host(group->inputs[0]);
  for (int i = 1; i < group->size; i++) {
    total = strcmp(op, "ConcatV2") == 0
                ? EAGER(op, LIST(USE(total), IN(group->inputs[i])), IN(I32(SCALAR, 0)))
                : EAGER(op, USE(total), IN(group->inputs[i]));
  }
  return resolve(total);
}

static const TF_DataType types[] = {TF_FLOAT, TF_DOUBLE, TF_INT32, TF_INT64, TF_HALF, TF_BFLOAT16};

static void reductions_match_plain_ops(void **state) {
  (void)state;
  static const char *const merges[][2] = {
      {"Add", "AddV2"}, {"Mul", "Mul"}, {"Min", "Minimum"}, {"Max", "Maximum"}};
  for (int i = 0; i < 24; i++) {
    TF_DataType dtype = types[i % 6];
    struct group group = random_group(dtype);
    bool divides = random_int(0, 1);
    TF_Tensor *expected = combined(&group, merges[i / 6][1]);
    if (divides) {
      expected = resolve(EAGER("Div", IN(expected), IN(VALUES(dtype, SCALAR, group.size))));
    }
    expect_everywhere(&group,
                      EAGER("CollectiveReduce", USE(group.own), GROUP_ATTRS(group.size, 1, 1),
                            MERGE(merges[i / 6][0], divides ? "Div" : "Id"),
                            ATTR_INTS("subdiv_offsets", 0)),
                      expected);
    test_release();
  }
}

static void gathers_go_by_rank_and_then_component(void **state) {
  (void)state;
  for (int i = 0; i < 10; i++) {
    struct group group = random_group(types[i % 5]);
    expect_everywhere(&group,
                      EAGER("CollectiveGather", USE(group.own), GROUP_ATTRS(group.size, 1, 1),
                            ATTR_SHAPE("shape", ANY_SHAPE)),
                      combined(&group, "ConcatV2"));
    test_release();
  }
}

static TFE_Op *broadcast(bool sends, TF_Tensor *news, int size, int ordinal) {
  return NEW_OP(sends ? "CollectiveBcastSend" : "CollectiveBcastRecv",
                sends ? IN(news) : ATTR_TYPE("T", TF_TensorType(news)), GROUP_ATTRS(size, 1, 1),
                ATTR_SHAPE("shape", dims_of(news)), ON_DEVICE(cpu(ordinal)));
}

static void any_member_broadcasts(void **state) {
  (void)state;
  for (int sender = 0; sender < 2 * launched; sender++) {
    TF_Tensor *news = sender == 0
                          ? random_tensor(TF_BOOL, SHAPE(3), 0, 1)
                          : random_tensor(TF_DOUBLE, SHAPE(sender % 2 == 0 ? 0 : 40000, 2), -1, 1);
    struct errand *other = start_op(broadcast(sender == 2 * rank() + 1, news, 2 * launched, 1));
    assert_tensor(result_of(broadcast(sender == 2 * rank(), news, 2 * launched, 0)), news);
    assert_tensor(resolve(accepted(finish_op(other))), news);
  }
}

/* One member at a time would give 0 for two ranks: (1e8 + 1) - 1e8. */
static void local_members_merge_first_and_halves_round_once(void **state) {
  (void)state;
  const char *device = add_parallel("CPU:0, CPU:1");
  handle x = rank() == 1 ? PACK(device, F32(SCALAR, 1e8), F32(SCALAR, -1e8))
                         : PACK(device, F32(SCALAR, 1), F32(SCALAR, 0));
  assert_tensor(
      resolve(component_of(EAGER("CollectiveReduce", USE(x), SUM_OF((int64_t)2 * launched)), 0)),
      F32(SCALAR, launched - 1));
  /* A half cannot hold 2049. */
  x = PACK(device, VALUES(TF_HALF, SCALAR, rank() == 0 ? 2048 : 0),
           VALUES(TF_HALF, SCALAR, rank() < 2));
  assert_tensor(
      resolve(component_of(EAGER("CollectiveReduce", USE(x), SUM_OF((int64_t)2 * launched)), 1)),
      VALUES(TF_HALF, SCALAR, 2050));
}

static void a_graph_runs_collectives_in_any_order(void **state) {
  (void)state;
  TF_Output sums[2][2];
  for (int i = 0; i < 4; i++) {
    int instance = (i / 2 + rank()) % 2;
    sums[instance][i % 2] =
        sum_across(fed(F32(SHAPE(30000), instance + 1)), i % 2, 2 * launched, instance);
  }
  for (int run = 0; run < 3; run++) {
    TF_Tensor **results = FETCH_ALL(sums[0][0], sums[0][1], sums[1][0], sums[1][1]);
    assert_tensor(results[1], F32(SHAPE(30000), 2 * launched));
    assert_tensor(results[2], F32(SHAPE(30000), 4 * launched));
  }
}

static void a_group_can_stay_in_its_process(void **state) {
  (void)state;
  handle x = PACK(add_parallel("CPU:0, CPU:1"), I32(SCALAR, rank()), I32(SCALAR, 10));
  assert_components(
      EAGER("CollectiveReduce", USE(x), SUM_OF(2), ATTR_STRING("communication_hint", "local")),
      I32(SCALAR, rank() + 10), I32(SCALAR, rank() + 10));
  assert_tensor(result_of(NEW_OP("CollectiveReduce", IN(I32(SCALAR, rank())), SUM_OF(1))),
                I32(SCALAR, rank()));
  assert_error(FAILURE_OF("CollectiveReduce", USE(x), SUM_OF(5)), TF_INVALID_ARGUMENT,
               "cannot share equally");
}

static void expect_refusal(TFE_Op *op, const char *fragment) {
  assert_error(settled(execute(op)), TF_INVALID_ARGUMENT, fragment);
  expect_next_collective_to_work();
}

static void disagreement_fails_all_ranks_and_the_job_goes_on(void **state) {
  (void)state;
  bool is_odd = rank() == 1;
  expect_refusal(sum_of_ranks(zeros(TF_FLOAT, is_odd ? SHAPE(2, 3) : SHAPE(3, 2)), 0), "[2,3]");
  expect_refusal(sum_of_ranks(zeros(TF_FLOAT, SHAPE(is_odd ? 1 : 100000)), 0), "must agree");
  expect_refusal(sum_of_ranks(zeros(is_odd ? TF_INT32 : TF_FLOAT, SCALAR), 0), "int32");
  expect_refusal(broadcast(false, I32(SCALAR, 1), launched, 0), "has 0 senders");
  expect_refusal(broadcast(rank() < 2, I32(SCALAR, 1), launched, 0), "has 2 senders");
  expect_refusal(NEW_OP("CollectiveGather", IN(zeros(TF_FLOAT, is_odd ? SCALAR : SHAPE(1))),
                        GROUP_ATTRS(launched, 1, 1), ATTR_SHAPE("shape", ANY_SHAPE)),
                 is_odd ? "rank" : "a member on rank 1 failed");
}

static void tensors_go_round_the_ranks(void **state) {
  (void)state;
  int next = (rank() + 1) % launched;
  int previous = (rank() + launched - 1) % launched;
  accepted(execute(send_to(next, "a", on_host(F32(SHAPE(500, 300), rank())))));
  accepted(execute(send_to(next, "a", on_host(zeros(TF_FLOAT, SHAPE(0, 2))))));
  accepted(
      execute(send_to(next, "b", on_host(STRINGS(SHAPE(2), "", test_format("%99d", rank()))))));
  accepted(execute(send_to(rank(), "b", on_host(I64(SCALAR, 7)))));
  assert_tensor(result_of(receive_from(rank(), "b", TF_INT64)), I64(SCALAR, 7));
  assert_tensor(result_of(receive_from(previous, "b", TF_STRING)),
                STRINGS(SHAPE(2), "", test_format("%99d", previous)));
  assert_tensor(result_of(receive_from(previous, "a", TF_FLOAT)), F32(SHAPE(500, 300), previous));
  assert_shape(result_of(receive_from(previous, "a", TF_FLOAT)), SHAPE(0, 2));
}

static void bad_sends_are_refused(void **state) {
  (void)state;
  int next = (rank() + 1) % launched;
  handle one = on_host(F32(SCALAR, 1));
  expect_refusal(send_to(launched, "x", one), "the job's last rank");
  expect_refusal(send_to(next, test_format("%2000d", 0), one), "1024 bytes");
  assert_error(settled(execute(send_to(next, "x", new_variable("v", one)))), TF_UNIMPLEMENTED,
               "resource");
  accepted(execute(send_to(next, "x", one)));
  assert_int_not_equal(
      TF_GetCode(settled(execute(receive_from((rank() + launched - 1) % launched, "x", TF_INT32)))),
      TF_OK);
}

int main(int count, char **words) {
  launched = count == 2 ? (int)strtol(words[1], NULL, 10) : 0;
  const struct CMUnitTest tests[] = {
      TEST(ranks_know_their_places),
      TEST(reductions_match_plain_ops),
      TEST(gathers_go_by_rank_and_then_component),
      TEST(any_member_broadcasts),
      TEST(local_members_merge_first_and_halves_round_once),
      TEST(a_graph_runs_collectives_in_any_order),
      TEST(a_group_can_stay_in_its_process),
      TEST(disagreement_fails_all_ranks_and_the_job_goes_on),
      TEST(tensors_go_round_the_ranks),
      TEST(bad_sends_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
