/* The ops that match and replace by a regular expression. */
#include "text/matcher.h"

static bool is_full_match(const tfp_call *call) {
  return call->outputs[0]->dtype == TFP_BOOL;
}

static tfp_code match_all(tfp_call *call, struct matcher *matcher) {
  bool *matches = call->outputs[0]->data;
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    matcher_start(matcher, string_at(call->inputs[0], i));
    TRY(matcher_find(matcher, 0, &matches[i]));
    /* PCRE2 can take a byte that is not UTF-8 for an end of the text. */
    matches[i] = matches[i] && matcher_group(matcher, 0).size == matcher->text.size;
  }
  return TFP_OK;
}

struct replacement {
  struct matcher *matcher;
  tfp_bytes rewrite;
  bool is_global;
};

static tfp_code check_rewrite(tfp_call *call, tfp_bytes rewrite, bool *has_all_groups,
                              uint32_t group_count) {
  *has_all_groups = true;
  for (uint64_t i = 0; i < rewrite.size; i++) {
    if (rewrite.data[i] != '\\') {
      continue;
    }
    if (++i == rewrite.size || !(is_digit(rewrite.data[i]) || rewrite.data[i] == '\\')) {
      return INVALID(call, "in rewrite '%.*s', a digit or a backslash must follow each backslash",
                     SHOWN(rewrite));
    }
    if (is_digit(rewrite.data[i]) && (uint32_t)(rewrite.data[i] - '0') > group_count) {
      *has_all_groups = false;
    }
  }
  return TFP_OK;
}

static void add_rewrite(const struct replacement *replacement, struct buffer *out) {
  const char *rewrite = replacement->rewrite.data;
  for (uint64_t i = 0; i < replacement->rewrite.size; i++) {
    if (rewrite[i] == '\\' && is_digit(rewrite[++i])) {
      buffer_add(out, matcher_group(replacement->matcher, (uint32_t)(rewrite[i] - '0')));
    } else {
      buffer_add_byte(out, rewrite[i]);
    }
  }
}

static uint64_t next_character(tfp_bytes text, uint64_t at) {
  do {
    at++;
  } while (at < text.size && is_continuation(text.data[at]));
  return at;
}

static tfp_code replace(void *context, tfp_bytes text, struct buffer *out) {
  const struct replacement *replacement = context;
  matcher_start(replacement->matcher, text);
  uint64_t copied = 0;
  bool has_matched = false;
  for (uint64_t from = 0; from <= text.size && (replacement->is_global || !has_matched);) {
    bool found;
    TRY(matcher_find(replacement->matcher, from, &found));
    if (!found) {
      break;
    }
    tfp_bytes match = matcher_group(replacement->matcher, 0);
    uint64_t start = (uint64_t)(match.data - text.data);
    /* An empty match does not count where the last one ended. */
    if (match.size > 0 || !has_matched || start != copied) {
      buffer_add(out, bytes_part(text, copied, start));
      add_rewrite(replacement, out);
      copied = start + match.size;
      has_matched = true;
    }
    from = match.size > 0 ? copied : next_character(text, start);
  }
  buffer_add(out, bytes_from(text, copied));
  return TFP_OK;
}

static tfp_code replace_all(tfp_call *call, struct matcher *matcher) {
  const tfp_tensor *input = call->inputs[0];
  struct replacement replacement = {matcher,
                                    call->input_count > 1 ? string_at(call->inputs[2], 0)
                                                          : attr_bytes(call->attrs, "rewrite"),
                                    attr_int(call->attrs, "replace_global") != 0};
  bool has_all_groups;
  TRY(check_rewrite(call, replacement.rewrite, &has_all_groups, matcher_group_count(matcher)));
  if (has_all_groups) {
    return map_strings(call, replace, &replacement);
  }
  host->log(TFP_LOG_WARNING,
            "rewrite '%.*s' names a group that its pattern lacks, so nothing is replaced, as in "
            "TensorFlow",
            SHOWN(replacement.rewrite));
  return host->tensor->copy_elements(TFP_STRING, call->outputs[0]->data, input->data, input->count,
                                     call->status);
}

static tfp_code run_with(tfp_call *call, const pcre2_code *code) {
  struct matcher matcher;
  tfp_code result = matcher_open(&matcher, call, code);
  if (result == TFP_OK) {
    result = is_full_match(call) ? match_all(call, &matcher) : replace_all(call, &matcher);
  }
  matcher_close(&matcher);
  return result;
}

/* A pattern that is an attribute or a constant is compiled once. */
static tfp_code create_regex(tfp_call *call) {
  const tfp_tensor *input = call->input_count > 1 ? host->call->input_value(call, 1) : NULL;
  if (call->input_count > 1 && (input == NULL || input->count != 1)) {
    return TFP_OK;
  }
  tfp_bytes pattern = input == NULL ? attr_bytes(call->attrs, "pattern") : string_at(input, 0);
  pcre2_code *code;
  TRY(compile_pattern(call, pattern, is_full_match(call), &code));
  call->state = code;
  return TFP_OK;
}

static void destroy_regex(void *state) {
  pcre2_code_free(state);
}

static tfp_code run_regex(tfp_call *call) {
  if (call->state != NULL) {
    return run_with(call, call->state);
  }
  pcre2_code *code;
  TRY(compile_pattern(call, string_at(call->inputs[1], 0), is_full_match(call), &code));
  tfp_code result = run_with(call, code);
  pcre2_code_free(code);
  return result;
}

static tfp_code infer_regex(tfp_call *call) {
  for (int32_t i = 1; i < call->input_count; i++) {
    TRY(expect_rank(call, i, i == 1 ? "pattern" : "rewrite", 0, 0));
  }
  return infer_like_input(call);
}

#define REGEX                                                                                      \
  .op.infer = infer_regex, .kernel.create = create_regex, .kernel.run = run_regex,                 \
  .kernel.destroy = destroy_regex

static const struct cpu_op rows[] = {
    {CPU_OP("RegexFullMatch", "input: string; pattern: string", "output: bool", NULL), REGEX},
    {CPU_OP("StaticRegexFullMatch", "input: string", "output: bool", "pattern: string"), REGEX},
    {CPU_OP("RegexReplace", "input: string; pattern: string; rewrite: string", "output: string",
            "replace_global: bool = true"),
     REGEX},
    {CPU_OP("StaticRegexReplace", "input: string", "output: string",
            "pattern: string; rewrite: string; replace_global: bool = true"),
     REGEX},
};

const struct op_rows regex_rows = {rows, COUNT_OF(rows)};
