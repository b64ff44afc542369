#include "graph/missing.h"

#include "graph/node.h"

#include <stdlib.h>

/* Ops that are unavailable for one reason. */
struct group {
  tfp_status first;   /* the failure of the first */
  struct text reason; /* its message without the op's name */
  struct text others;
};

typedef ARRAY_OF(struct group) group_array;

/* Reasons beyond these join the last group, so that the search stays short. */
enum { MOST_GROUPS = 32 };

static struct text reason_of(const char *message, const char *op) {
  struct text reason = {0};
  size_t size = strlen(op);
  const char *name = strstr(message, op);
  /* The name stands alone, or in quotes. */
  while (name != NULL && name > message &&
         (!strchr(" \"'", name[-1]) || !strchr(" \"':", name[size]))) {
    name = strstr(name + 1, op);
  }
  text_append(&reason, message, name == NULL ? 0 : (size_t)(name - message));
  text_format(&reason, "%s", name == NULL ? message : name + size);
  return reason;
}

/* Takes the failure. */
static bool add_to_group(group_array *groups, const char *op, tfp_status failure) {
  struct group fresh = {failure, reason_of(status_message(&failure), op)};
  struct group *found = NULL;
  for (size_t i = 0; found == NULL && i < groups->count; i++) {
    if (i == MOST_GROUPS ||
        strcmp(text_string(&groups->items[i].reason), text_string(&fresh.reason)) == 0) {
      found = &groups->items[i];
    }
  }
  if (found == NULL && ARRAY_PUSH(groups, fresh)) {
    return true;
  }
  status_clear(&fresh.first);
  text_free(&fresh.reason);
  if (found != NULL) {
    text_format(&found->others, "%s%s", found->others.size == 0 ? "" : ", ", op);
  }
  return found != NULL;
}

tfp_code report_missing_ops(struct op_usage *usage, tfp_status *status) {
  group_array groups = {0};
  struct text message = {0};
  size_t count = 0;
  for (size_t i = 0; i < usage->ops.count; i++) {
    tfp_status failure = {0};
    struct node_type type;
    if (node_type_find(usage->ops.items[i].op, NULL, &type, &failure) != TFP_OK) {
      message.failed |= !add_to_group(&groups, usage->ops.items[i].op, failure);
      count++;
    }
  }
  /* NOT_FOUND only if no plugin has any of them: the other reasons have a remedy. */
  tfp_code code = TFP_NOT_FOUND;
  for (size_t i = 0; i < groups.count; i++) {
    struct group *group = &groups.items[i];
    code = code == TFP_NOT_FOUND ? group->first.code : code;
    text_format(&message, "%s%s", i == 0 ? "" : ". Also, ", status_message(&group->first));
    if (group->others.size > 0) {
      text_format(&message, ". The same goes for %s", text_string(&group->others));
    }
    status_clear(&group->first);
    text_free(&group->reason);
    text_free(&group->others);
  }
  if (count > 1 && !message.failed) {
    status_format(status, code, "%zu ops are unavailable: %s", count, text_string(&message));
  }
  text_free(&message);
  free(groups.items);
  op_usage_free(usage);
  return status->code;
}
