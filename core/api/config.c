/* tfplug_config.h */
#include "api/internal.h"
#include "api/list.h"
#include "eager/wrapper_setup.h"
#include "host/host.h"
#include "loader/audit.h"
#include "loader/edit.h"
#include "loader/registry.h"

#include <stdlib.h>
#include <tfplug_config.h>

/* Frees the findings. */
static const tfp_finding *const *hand_over(tfp_code code, struct findings *findings,
                                           tfp_status *status) {
  if (code != TFP_OK) {
    findings_free(findings);
    return NULL;
  }
  size_t count = findings->list.count;
  struct api_list *list = findings->failed ? NULL : api_list_new(count);
  if (list != NULL) {
    list->arena = findings->arena;
    findings->arena = (struct arena){0};
  }
  for (size_t i = 0; list != NULL && i < count; i++) {
    const struct finding *own = &findings->list.items[i];
    const tfp_finding finding = {own->level, own->plugin, own->message};
    list->items[i] = arena_copy(&list->arena, &finding, sizeof finding);
  }
  findings_free(findings);
  return api_list_finish(list, count, status);
}

/* If a required plugin stops the start, these calls are how one finds out why. */
static tfp_status *start(TF_Status *status) {
  host_start(api_status(status));
  return api_status(status);
}

/* If the devices do not open, as when cpu is off, their plugins have had their say. */
static void check_wrappers(struct findings *findings) {
  tfp_status status = {0};
  struct device_set devices = {0};
  const struct wrapper_definition *const *definitions = NULL;
  size_t count = 0;
  bool has_none =
      registry_wrapper_definitions(&definitions, &count, &status) == TFP_OK && count == 0;
  status_clear(&status);
  if (!has_none && device_set_open(&devices, NULL, 0, NULL, &status) == TFP_OK &&
      wrappers_check_configured(&devices, &status) != TFP_OK) {
    findings_take(findings, "", &status);
  }
  status_clear(&status);
  device_set_free(&devices);
}

const tfp_finding *const *tfp_config_check(TF_Status *status) {
  tfp_status *own = start(status);
  struct findings findings = {0};
  tfp_code code = audit_check(&findings, own);
  if (code == TFP_OK) {
    check_wrappers(&findings);
  }
  return hand_over(code, &findings, own);
}

const tfp_setting *const *tfp_config_settings(TF_Status *status) {
  tfp_status *own = start(status);
  struct settings settings = {0};
  tfp_code code = audit_settings(&settings, own);
  size_t count = settings.list.count;
  struct api_list *list = code == TFP_OK ? api_list_new(count) : NULL;
  if (list != NULL) {
    list->arena = settings.arena;
    settings.arena = (struct arena){0};
  }
  for (size_t i = 0; list != NULL && i < count; i++) {
    const struct setting *from = &settings.list.items[i];
    const tfp_setting setting = {from->plugin, from->section, from->key,      from->value,
                                 from->path,   from->line,    from->is_secret};
    list->items[i] = arena_copy(&list->arena, &setting, sizeof setting);
  }
  free(settings.list.items);
  arena_free(&settings.arena);
  return code == TFP_OK ? api_list_finish(list, count, own) : NULL;
}

static tfp_code check_names(const char *const *plugins, int32_t count, tfp_status *status) {
  bool sound = count == 0 || (count > 0 && plugins != NULL);
  for (int32_t i = 0; sound && i < count; i++) {
    sound = plugins[i] != NULL;
  }
  return sound ? TFP_OK : FAIL(status, TFP_INVALID_ARGUMENT, "`plugins` must hold `count` names");
}

const tfp_finding *const *tfp_config_verify(const char *const *plugins, int32_t count,
                                            TF_Status *status) {
  tfp_status *own = api_status(status);
  if (check_names(plugins, count, own) != TFP_OK) {
    return NULL;
  }
  struct findings findings = {0};
  const struct name_list names = {plugins, (size_t)count};
  return hand_over(verify_pins(names, &findings, own), &findings, own);
}

const tfp_finding *const *tfp_config_edit(tfp_edit edit, const char *const *plugins, int32_t count,
                                          const char *file, TF_Status *status) {
  static const enum edit_action actions[] = {
      [TFP_EDIT_ENABLE] = EDIT_ENABLE,
      [TFP_EDIT_DISABLE] = EDIT_DISABLE,
      [TFP_EDIT_PIN] = EDIT_PIN,
      [TFP_EDIT_UNPIN] = EDIT_UNPIN,
  };
  tfp_status *own = api_status(status);
  if (edit < 0 || (size_t)edit >= COUNT_OF(actions)) {
    status_format(own, TFP_INVALID_ARGUMENT, "%d is none of the TFP_EDIT_ values", edit);
    return NULL;
  }
  if (check_names(plugins, count, own) != TFP_OK) {
    return NULL;
  }
  struct findings findings = {0};
  const struct name_list names = {plugins, (size_t)count};
  return hand_over(edit_config(actions[edit], names, file, &findings, own), &findings, own);
}
