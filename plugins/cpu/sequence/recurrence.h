/* A recurrent layer as one op: a counted loop over the first axis of some sequences, whose cell is
 * any expression of matrices with one row for each sample.
 *
 * It runs as many steps as the least of `limits` says. `cell` has the fields of each term. The
 * terms that `next_states` and `records` name become the next states, and the items of the stacks.
 * A stack has `lengths` items, which start as zeros; each step writes its own item, or with
 * `records_last` the first. Each of those terms depends on every sequence and state, so any of them
 * that has one row simply broadcasts. */
#ifndef PLUGINS_CPU_SEQUENCE_RECURRENCE_H
#define PLUGINS_CPU_SEQUENCE_RECURRENCE_H

#include "cpu/math/loop.h"

#define RECURRENCE "_Recurrence"

enum { MOST_TERMS = 96 };

/* The lists of inputs, in their order. */
enum input_list { LIMITS, LENGTHS, SEQUENCES, STATES, CONSTANTS, INPUT_LISTS };
static const char *const list_length_attrs[INPUT_LISTS] = {"L", "K", "Q", "S", "C"};
/* The outputs: this one, the final states, the stacks. */
enum { STEPS_OUTPUT, FIRST_STATE_OUTPUT };

/* What `detail` is for each kind. */
enum term_kind {
  TERM_ITEM,     /* which sequence */
  TERM_STATE,    /* which state */
  TERM_CONSTANT, /* which constant: one number, or one for each column */
  TERM_PRODUCT,  /* which constant the operand is multiplied by */
  TERM_COLUMNS,  /* the first of the operand's columns that it is */
  TERM_FUNCTION  /* an enum vector_loop */
};

/* A term's operands come before it. */
struct term {
  int64_t kind;
  int64_t detail;
  int64_t width;
  int64_t operand_count;
  int64_t operands[MOST_OPERANDS];
};
enum { TERM_FIELDS = sizeof(struct term) / sizeof(int64_t) };

#endif
