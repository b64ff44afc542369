/* Tensor lists. */
#include "cpu/array_reference.h"

#define FLOATS ATTR_TYPE("element_dtype", TF_FLOAT)
#define NUMBER(value) CONSTANT(I32(SCALAR, value))
#define ANY_ITEM NUMBER(-1)
#define assert_invalid(output, fragment)                                                           \
  assert_error(TRY_FETCH(output).status, TF_INVALID_ARGUMENT, fragment)

static TF_Output reserved(TF_Tensor *element_shape, int64_t count) {
  return OP("TensorListReserve", CONSTANT(element_shape), NUMBER(count), FLOATS);
}

static TF_Output rows_of(TF_Tensor *tensor) {
  return OP("TensorListFromTensor", FED(tensor), ANY_ITEM);
}

static TF_Output with_item(TF_Output list, int64_t index, TF_Tensor *item) {
  return OP("TensorListSetItem", IN(list), NUMBER(index), FED(item));
}

static TF_Output item_of(TF_Output list, int64_t index) {
  return OP("TensorListGetItem", IN(list), NUMBER(index), ANY_ITEM, FLOATS);
}

static TF_Output stacked(TF_Output list) {
  return OP("TensorListStack", IN(list), ANY_ITEM, FLOATS);
}

static void unset_items_are_zeros(void **state) {
  (void)state;
  TF_Output empty = reserved(VECTOR(-1), 2);
  TF_Output list = with_item(empty, 1, F32(SHAPE(2), 5, 6));
  assert_tensor(fetch(stacked(list)), F32(SHAPE(2, 2), 0, 0, 5, 6));
  assert_tensor(fetch(item_of(list, 0)), F32(SHAPE(2), 0));
  assert_tensor(fetch(stacked(reserved(VECTOR(3), 0))), zeros(TF_FLOAT, SHAPE(0, 3)));
  assert_tensor(fetch(stacked(OP("ZerosLike", IN(list)))), F32(SHAPE(2, 2), 0));
  assert_invalid(item_of(empty, 0), "[?]");
  assert_invalid(stacked(empty), "[?]");
}

/* Each step changes some earlier list, and at the end all of them must be as they were made. */
static void lists_are_values(void **state) {
  (void)state;
  enum { STEPS = 12, ITEMS = 4 };
  for (int round = 0; round < 40; round++) {
    test_case("round %d", round);
    TF_Tensor *expected[STEPS] = {iota(TF_FLOAT, SHAPE(ITEMS))};
    TF_Output lists[STEPS] = {round % 2
                                  ? rows_of(expected[0])
                                  : OP("TensorListFromTensor", CONSTANT(expected[0]), ANY_ITEM)};
    TF_Output fetches[STEPS];
    TF_Tensor *answers[STEPS];
    int count = 0;
    for (int i = 1; i < STEPS; i++) {
      int64_t parent = random_int(0, 1) ? i - 1 : random_int(0, i - 1);
      int64_t index = random_int(0, ITEMS - 1);
      lists[i] = with_item(lists[parent], index, F32(SCALAR, 10 * i));
      expected[i] = reshaped(expected[parent], SHAPE(ITEMS));
      set_value_at(expected[i], index, 10 * i);
    }
    for (int i = 0; i < STEPS; i++) {
      if (i == STEPS - 1 || random_int(0, 2) == 0) {
        answers[count] = expected[i];
        fetches[count++] = stacked(lists[i]);
      }
    }
    for (int run = 0; run < 2; run++) {
      TF_Tensor **out = outputs_of(try_run(fetches, count, NULL, 0));
      for (int i = 0; i < count; i++) {
        assert_tensor(out[i], answers[i]);
      }
    }
    test_release();
  }
}

static void knows_and_enforces_element_shapes(void **state) {
  (void)state;
  TF_Output list = reserved(VECTOR(-1, 2), 1);
  TF_Output rows = rows_of(iota(TF_FLOAT, SHAPE(2, 3)));
  assert_static_shape(item_of(list, 0), SHAPE(-1, 2));
  assert_static_shape(item_of(rows, 0), SHAPE(3));
  assert_tensor(fetch(item_of(rows, 1)), F32(SHAPE(3), 3, 4, 5));
  struct node_part as_int32 = ATTR_TYPE("shape_type", TF_INT32);
  assert_tensor(fetch(OP("TensorListElementShape", IN(list), as_int32)), VECTOR(-1, 2));
  assert_tensor(fetch(OP("TensorListElementShape", IN(rows), as_int32)), I32(SCALAR, -1));
  assert_invalid(stacked(with_item(list, 0, F32(SHAPE(1, 3), 0))), "[?,2]");

  TF_Output ragged = with_item(rows, 0, F32(SHAPE(1), 9));
  assert_tensor(fetch(item_of(ragged, 0)), F32(SHAPE(1), 9));
  assert_invalid(stacked(ragged), "both");
}

static void checks_indices_and_types(void **state) {
  (void)state;
  TF_Output list = rows_of(iota(TF_FLOAT, SHAPE(2)));
  assert_invalid(item_of(list, 2), "index 2");
  assert_invalid(item_of(list, -1), "index -1");
  assert_invalid(stacked(with_item(list, 2, F32(SCALAR, 0))), "index 2");
  assert_invalid(stacked(with_item(list, 0, I32(SCALAR, 0))), "int32");
  assert_invalid(stacked(reserved(VECTOR(1), -1)), "-1 items");
  assert_invalid(OP("TensorListStack", IN(list), ANY_ITEM, FLOATS, ATTR_INT("num_elements", 3)),
                 "num_elements");
}

static void grows_and_shrinks(void **state) {
  (void)state;
  TF_Output list = OP("EmptyTensorList", ANY_ITEM, NUMBER(2), FLOATS);
  assert_invalid(nth_output(OP("TensorListPopBack", IN(list), ANY_ITEM, FLOATS), 1), "empty");
  list = OP("TensorListPushBack", IN(list), FED(F32(SCALAR, 1)));
  list = OP("TensorListPushBack", IN(list), FED(F32(SCALAR, 2)));
  assert_invalid(stacked(OP("TensorListPushBack", IN(list), FED(F32(SCALAR, 3)))), "full");
  TF_Output popped = OP("TensorListPopBack", IN(list), ANY_ITEM, FLOATS);
  TF_Tensor **out = FETCH_ALL(OP("TensorListLength", IN(popped)), nth_output(popped, 1));
  assert_tensor(out[0], I32(SCALAR, 1));
  assert_tensor(out[1], F32(SCALAR, 2));
  assert_tensor(fetch(stacked(OP("TensorListResize", IN(list), NUMBER(3)))),
                F32(SHAPE(3), 1, 2, 0));
  assert_tensor(fetch(stacked(OP("TensorListSetItem", IN(list), NUMBER(3), FED(F32(SCALAR, 7)),
                                 ATTR_BOOL("resize_if_index_out_of_bounds", true)))),
                F32(SHAPE(4), 1, 2, 0, 7));
  assert_tensor(fetch(stacked(OP("TensorListConcatLists", IN(list), IN(popped), FLOATS))),
                F32(SHAPE(3), 1, 2, 1));
  TF_Output both = OP("Pack", LIST(IN(popped), IN(popped)));
  both = OP("TensorListPushBackBatch", IN(both), FED(F32(SHAPE(2), 8, 9)));
  assert_tensor(fetch(stacked(nth_output(OP("Unpack", IN(both), ATTR_INT("num", 2)), 1))),
                F32(SHAPE(2), 1, 9));
}

static void scatters_and_gathers(void **state) {
  (void)state;
  TF_Tensor *values = F32(SHAPE(2), 5, 6);
  TF_Output list = OP("TensorListScatter", FED(values), FED(VECTOR(2, 0)), ANY_ITEM);
  assert_tensor(fetch(stacked(list)), F32(SHAPE(3), 6, 0, 5));
  list = OP("TensorListScatterIntoExistingList", IN(list), FED(values), FED(VECTOR(1, 3)));
  assert_tensor(fetch(OP("TensorListGather", IN(list), FED(VECTOR(3, 1, 1)), ANY_ITEM, FLOATS)),
                F32(SHAPE(3), 6, 5, 5));
  assert_invalid(OP("TensorListGather", IN(list), FED(VECTOR(4)), ANY_ITEM, FLOATS), "index 4");
  assert_invalid(
      stacked(OP("TensorListScatterV2", FED(values), FED(VECTOR(2, 0)), ANY_ITEM, NUMBER(2))),
      "index 2");
}

static void splits_and_concatenates(void **state) {
  (void)state;
  TF_Tensor *x = iota(TF_FLOAT, SHAPE(3, 2));
  TF_Tensor *lengths = I64(SHAPE(3), 1, 0, 2);
  TF_Output list = OP("TensorListSplit", FED(x), CONSTANT(VECTOR(-1, 2)), FED(lengths));
  assert_tensor(fetch(item_of(list, 2)), F32(SHAPE(2, 2), 2, 3, 4, 5));
  TF_Output joined = OP("TensorListConcat", IN(list), FLOATS);
  assert_tensor(fetch(joined), x);
  assert_tensor(fetch(nth_output(joined, 1)), lengths);
  TF_Output unset = reserved(VECTOR(-1, 2), 3);
  assert_tensor(fetch(OP("TensorListConcatV2", IN(unset), ANY_ITEM, FED(lengths), FLOATS)),
                zeros(TF_FLOAT, SHAPE(3, 2)));
  assert_shape(
      fetch(OP("TensorListConcat", IN(unset), FLOATS, ATTR_SHAPE("element_shape", SHAPE(4, 2)))),
      SHAPE(12, 2));
  assert_invalid(OP("TensorListConcat", IN(unset), FLOATS), "unset");
  assert_invalid(stacked(OP("TensorListSplit", FED(x), ANY_ITEM, FED(I64(SHAPE(2), 4, -1)))),
                 "add up");
}

/* A sum may take over a term that nothing else reads, whichever place that has and however often.
 */
static void sums_leave_their_terms_alone(void **state) {
  (void)state;
  enum { SEEDS = 3, LISTS = 9, ITEMS = 5 };
  for (int round = 0; round < 60; round++) {
    test_case("round %d", round);
    new_graph();
    TF_Tensor *expected[LISTS];
    TF_Output lists[LISTS];
    for (int i = 0; i < SEEDS; i++) {
      int64_t index = random_int(0, ITEMS - 1);
      expected[i] = zeros(TF_FLOAT, SHAPE(ITEMS));
      set_value_at(expected[i], index, i + 1);
      lists[i] = with_item(reserved(zeros(TF_INT32, SHAPE(0)), ITEMS), index, F32(SCALAR, i + 1));
    }
    for (int i = SEEDS; i < LISTS; i++) {
      struct node_part terms[3];
      int count = (int)random_int(2, 3);
      expected[i] = zeros(TF_FLOAT, SHAPE(ITEMS));
      for (int j = 0; j < count; j++) {
        int64_t term = random_int(0, i - 1);
        terms[j] = IN(lists[term]);
        for (int k = 0; k < ITEMS; k++) {
          set_value_at(expected[i], k, value_at(expected[i], k) + value_at(expected[term], k));
        }
      }
      lists[i] = OP("AddN", LIST_OF(terms, count));
    }
    int64_t earlier = random_int(0, LISTS - 2);
    TF_Tensor **values = FETCH_ALL(stacked(lists[LISTS - 1]), stacked(lists[earlier]));
    assert_tensor(values[0], expected[LISTS - 1]);
    assert_tensor(values[1], expected[earlier]);
    test_release();
  }
}

static void holds_strings(void **state) {
  (void)state;
  TF_Tensor *words = random_elements(TF_STRING, SHAPE(3, 2));
  assert_tensor(fetch(OP("TensorListStack", IN(rows_of(words)), ANY_ITEM,
                         ATTR_TYPE("element_dtype", TF_STRING))),
                words);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(unset_items_are_zeros),
      TEST(lists_are_values),
      TEST(knows_and_enforces_element_shapes),
      TEST(checks_indices_and_types),
      TEST(grows_and_shrinks),
      TEST(scatters_and_gathers),
      TEST(splits_and_concatenates),
      TEST(sums_leave_their_terms_alone),
      TEST(holds_strings),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
