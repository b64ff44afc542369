#include "text/matcher.h"

#include "text/syntax.h"

/* Work is counted in bytes passed over, so that whether a match succeeds never depends on the
 * machine or its load. */
enum { BASE_WORK = 500000000, WORK_PER_BYTE = 1000, WORK_PER_CALLOUT = 16 };
enum { LEAST_STACK = 1 << 15, MOST_STACK = 1 << 28, MESSAGE_SIZE = 128 };

tfp_code compile_pattern(tfp_call *call, tfp_bytes pattern, bool is_whole, pcre2_code **code) {
  struct buffer source = {call};
  buffer_add_text(&source, is_whole ? "(*LF)\\A(?:" : "(*LF)");
  TRY(translate_pattern(pattern, &source));
  buffer_add_text(&source, is_whole ? ")\\z" : "");
  TRY(buffer_check(&source));
  uint32_t options =
      PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_CIRCUMFLEX;
  int error;
  PCRE2_SIZE offset;
  *code = pcre2_compile((PCRE2_SPTR)source.data, source.size, options, &error, &offset, NULL);
  if (*code == NULL && error == PCRE2_ERROR_HEAP_FAILED) {
    return no_memory(call->status);
  }
  if (*code == NULL) {
    PCRE2_UCHAR message[MESSAGE_SIZE];
    pcre2_get_error_message(error, message, sizeof message);
    return INVALID(call, "pattern '%.*s' is invalid: %s", SHOWN(pattern), (const char *)message);
  }
  /* Where the system forbids this, PCRE2 interprets the pattern. */
  pcre2_jit_compile(*code, PCRE2_JIT_COMPLETE);
  return TFP_OK;
}

static int charge(pcre2_callout_block *block, void *context) {
  struct matcher *matcher = context;
  uint64_t now = block->current_position;
  uint64_t moved = now > matcher->position ? now - matcher->position : matcher->position - now;
  matcher->position = now;
  if (moved + WORK_PER_CALLOUT > matcher->work_left) {
    return PCRE2_ERROR_MATCHLIMIT;
  }
  matcher->work_left -= moved + WORK_PER_CALLOUT;
  return 0;
}

tfp_code matcher_open(struct matcher *matcher, tfp_call *call, const pcre2_code *code) {
  *matcher = (struct matcher){call, code, pcre2_match_data_create_from_pattern(code, NULL),
                              pcre2_match_context_create(NULL)};
  if (matcher->match == NULL || matcher->context == NULL) {
    return no_memory(call->status);
  }
  pcre2_set_callout(matcher->context, charge, matcher);
  pcre2_set_match_limit(matcher->context, UINT32_MAX);
  pcre2_set_heap_limit(matcher->context, MOST_STACK / 1024);
  return TFP_OK;
}

void matcher_close(struct matcher *matcher) {
  pcre2_match_data_free(matcher->match);
  pcre2_match_context_free(matcher->context);
  pcre2_jit_stack_free(matcher->stack);
}

void matcher_start(struct matcher *matcher, tfp_bytes text) {
  matcher->text = text;
  matcher->position = 0;
  matcher->work_left = BASE_WORK + WORK_PER_BYTE * text.size;
}

static int search(struct matcher *matcher, uint64_t from) {
  return pcre2_match(matcher->code, (PCRE2_SPTR)matcher->text.data, matcher->text.size, from, 0,
                     matcher->match, matcher->context);
}

tfp_code matcher_find(struct matcher *matcher, uint64_t from, bool *found) {
  int result = search(matcher, from);
  if (result == PCRE2_ERROR_JIT_STACKLIMIT && matcher->stack == NULL) {
    matcher->stack = pcre2_jit_stack_create(LEAST_STACK, MOST_STACK, NULL);
    pcre2_jit_stack_assign(matcher->context, NULL, matcher->stack);
    result = search(matcher, from);
  }
  *found = result >= 0;
  if (*found || result == PCRE2_ERROR_NOMATCH) {
    return TFP_OK;
  }
  PCRE2_UCHAR message[MESSAGE_SIZE];
  pcre2_get_error_message(result, message, sizeof message);
  return FAIL(matcher->call->status, TFP_RESOURCE_EXHAUSTED,
              "the pattern backtracks too much on a text of %" PRIu64
              " bytes (%s); avoid repetitions that can match the same text in several ways",
              matcher->text.size, (const char *)message);
}

uint32_t matcher_group_count(const struct matcher *matcher) {
  return pcre2_get_ovector_count(matcher->match) - 1;
}

tfp_bytes matcher_group(const struct matcher *matcher, uint32_t group) {
  const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(matcher->match) + 2 * (size_t)group;
  return ends[0] == PCRE2_UNSET ? bytes_of("") : bytes_part(matcher->text, ends[0], ends[1]);
}
