/* Random graphs give the same answers as their ops do one at a time, however the plan shares,
 * aliases and overwrites memory. */
#include "exec/builders.h"

enum { NODES = 40, COLUMNS = 4, GRAPHS = 60 };

/* Every value is a float matrix of the fed size. */
struct recipe {
  int kind;
  int first;
  int second;
};

enum { SCALE, SUBTRACT, MAXIMUM, RESHAPE, SWAP_HALVES, REVERSE, HIDDEN_RESHAPE, ROW_COUNT, KINDS };

static TF_Output apply(int kind, TF_Output a, TF_Output b) {
  TF_Output zero = constant(I32(SCALAR, 0));
  switch (kind) {
  case SCALE:
    return probe_scale(a, constant(F32(SCALAR, -1)));
  case SUBTRACT:
    return OP("Sub", IN(a), IN(b));
  case MAXIMUM:
    return OP("Maximum", IN(a), IN(b));
  case RESHAPE:
    return OP("Reshape", IN(OP("Reshape", IN(a), CONSTANT(VECTOR(-1)))), IN(OP("Shape", IN(b))));
  case SWAP_HALVES: {
    TF_Output halves = OP("Split", IN(zero), IN(a), ATTR_INT("num_split", 2));
    TF_Output changed = probe_scale(nth_output(halves, 1), constant(F32(SCALAR, -1)));
    return OP("ConcatV2", LIST(IN(changed), IN(halves)), IN(zero));
  }
  case REVERSE:
    return OP("ReverseV2", IN(a), CONSTANT(VECTOR(1)));
  case HIDDEN_RESHAPE:
    return OP("Reshape", IN(a), FED(VECTOR(-1, COLUMNS)));
  default:
    return OP("Fill", IN(OP("Shape", IN(a))),
              IN(OP("Cast", IN(OP("Size", IN(b))), ATTR_TYPE("DstT", TF_FLOAT))));
  }
}

static void step_by_step(const struct recipe *recipes, TF_Tensor **values) {
  for (int i = 1; i < NODES; i++) {
    new_graph();
    values[i] = fetch(
        apply(recipes[i].kind, fed(values[recipes[i].first]), fed(values[recipes[i].second])));
  }
}

static int recent_node(int before) {
  return (int)random_int(random_int(0, 3) == 0 || before < 3 ? 0 : before - 3, before - 1);
}

static void check_one_graph(void) {
  struct recipe recipes[NODES] = {0};
  for (int i = 1; i < NODES; i++) {
    recipes[i] = (struct recipe){(int)random_int(0, KINDS - 1), recent_node(i), recent_node(i)};
  }
  TF_Tensor *expected[2][NODES];
  for (int shape = 0; shape < 2; shape++) {
    expected[shape][0] = random_tensor(TF_FLOAT, SHAPE(2 * random_int(1, 20), COLUMNS), -1, 1);
    step_by_step(recipes, expected[shape]);
  }
  new_graph();
  TF_Output nodes[NODES] = {placeholder(TF_FLOAT, SHAPE(-1, COLUMNS))};
  for (int i = 1; i < NODES; i++) {
    nodes[i] = apply(recipes[i].kind, nodes[recipes[i].first], nodes[recipes[i].second]);
  }
  int picks[] = {NODES - 1, NODES - 2, recent_node(NODES), recent_node(NODES / 2)};
  for (int run = 0; run < 4; run++) {
    feed(nodes[0], expected[run % 2][0]);
    TF_Tensor **results =
        FETCH_ALL(nodes[picks[0]], nodes[picks[1]], nodes[picks[2]], nodes[picks[3]]);
    for (int i = 0; i < 4; i++) {
      assert_tensor(results[i], expected[run % 2][picks[i]]);
    }
  }
}

static void random_graphs_agree_with_single_ops(void **state) {
  (void)state;
  for (int i = 0; i < GRAPHS; i++) {
    test_case("graph %d", i);
    check_one_graph();
    test_release();
  }
}

static void a_very_long_chain_needs_no_deep_stack(void **state) {
  (void)state;
  enum { LENGTH = 30000 };
  TF_Output one = constant(I64(SCALAR, 1));
  TF_Output folded = one;
  TF_Output computed = fed(I64(SCALAR, 1));
  for (int i = 1; i < LENGTH; i++) {
    folded = OP("AddV2", IN(folded), IN(one));
    computed = OP("AddV2", IN(computed), IN(one));
  }
  TF_Tensor **results = FETCH_ALL(folded, computed);
  assert_tensor(results[0], I64(SCALAR, LENGTH));
  assert_tensor(results[1], I64(SCALAR, LENGTH));
}

static void strings_pass_through_a_plan_whole(void **state) {
  (void)state;
  TF_Tensor *texts = STRINGS(SHAPE(2), "short", "a text that is too long to be stored inline");
  TF_Output x = fed(texts);
  TF_Output twice = OP("ConcatV2", LIST(IN(x), IN(x)), CONSTANT(I32(SCALAR, 0)));
  TF_Output halves = OP("Split", CONSTANT(I32(SCALAR, 0)), IN(twice), ATTR_INT("num_split", 2));
  for (int run = 0; run < 2; run++) {
    TF_Tensor **results = FETCH_ALL(nth_output(halves, 1), x);
    assert_tensor(results[0], texts);
    assert_tensor(results[1], texts);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(random_graphs_agree_with_single_ops),
      TEST(a_very_long_chain_needs_no_deep_stack),
      TEST(strings_pass_through_a_plan_whole),
  };
  return RUN_WITH_PROBE(tests);
}
