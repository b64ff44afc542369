/* Regular expressions whose matching takes time in proportion to the text, or fails. */
#ifndef PLUGINS_TEXT_MATCHER_H
#define PLUGINS_TEXT_MATCHER_H

#include "sdk/strings/strings.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* For pcre2_code_free. With `is_whole`, it matches only from one end of a text to the other. */
tfp_code compile_pattern(tfp_call *call, tfp_bytes pattern, bool is_whole, pcre2_code **code);

/* One thread's use of a pattern. It does not move. */
struct matcher {
  tfp_call *call;
  const pcre2_code *code;
  pcre2_match_data *match;
  pcre2_match_context *context;
  pcre2_jit_stack *stack;
  tfp_bytes text;
  uint64_t position;
  uint64_t work_left;
};

/* Close it whatever the outcome. */
tfp_code matcher_open(struct matcher *matcher, tfp_call *call, const pcre2_code *code);
void matcher_close(struct matcher *matcher);

/* All searches of one text share an allowance of work. */
void matcher_start(struct matcher *matcher, tfp_bytes text);
/* RESOURCE_EXHAUSTED once that is spent. */
tfp_code matcher_find(struct matcher *matcher, uint64_t from, bool *found);

/* Groups count from 1, and 0 is the whole match. One that took no part is empty. */
uint32_t matcher_group_count(const struct matcher *matcher);
tfp_bytes matcher_group(const struct matcher *matcher, uint32_t group);

#endif
