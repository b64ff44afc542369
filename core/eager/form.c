#include "eager/form.h"

#include "base/forks.h"
#include "eager/compiled_op.h"
#include "eager/recipe.h"
#include "exec/builtin.h"

#include <stdlib.h>

enum { USUAL_FORM_LIMIT = 4096, LARGEST_KEPT_RECIPE = 16 * 1024 };

struct device_kernel {
  struct kernel kernel;
  struct device_kernel *next;
};

struct form *form_ref(struct form *form) {
  atomic_fetch_add_explicit(&form->references, 1, memory_order_relaxed);
  return form;
}

void form_unref(struct form *form) {
  if (form == NULL || atomic_fetch_sub_explicit(&form->references, 1, memory_order_acq_rel) != 1) {
    return;
  }
  while (form->kernels != NULL) {
    struct device_kernel *next = form->kernels->next;
    kernel_destroy(&form->kernels->kernel);
    free(form->kernels);
    form->kernels = next;
  }
  compiled_op_destroy(form->compiled);
  attrs_free(&form->attrs);
  edition_unref(form->edition);
  arena_free(&form->arena);
  pthread_mutex_destroy(&form->lock);
  free(form);
}

bool form_is_worth_keeping(const struct form *form) {
  return form->compiled != NULL || form->recipe.size <= LARGEST_KEPT_RECIPE;
}

static tfp_code check_inputs(struct port_types expected, struct port_types given,
                             tfp_status *status) {
  if (given.count != expected.count) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "it takes %d inputs, but was given %d",
                expected.count, given.count);
  }
  for (int32_t i = 0; i < given.count; i++) {
    if (given.types[i] != expected.types[i]) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "input %d should be %s, but is %s; cast it", i,
                  dtype_name(expected.types[i]), dtype_name(given.types[i]));
    }
  }
  return TFP_OK;
}

static tfp_code settle_types(struct form *form, tfp_status *status) {
  const struct op_def *def = form->use.def;
  struct port_types given;
  struct port_types inputs;
  struct port_types outputs;
  TRY(recipe_read(form->recipe, def, true, &form->attrs, &given, status));
  TRY(attrs_settle(&form->attrs, def, status));
  TRY(port_types_of(def->inputs, def->input_count, &form->attrs, &form->arena, &inputs, status));
  TRY(check_inputs(inputs, given, status));
  TRY(port_types_of(def->outputs, def->output_count, &form->attrs, &form->arena, &outputs, status));
  form->use.input_count = inputs.count;
  form->use.output_count = outputs.count;
  form->input_types = inputs.types;
  form->output_types = outputs.types;
  for (int32_t i = inputs.count; i > 0; i--) {
    form->first_resource = inputs.types[i - 1] == TFP_RESOURCE ? i - 1 : form->first_resource;
  }
  return TFP_OK;
}

static tfp_code prepare(struct form *form, struct functions *functions, tfp_status *status) {
  tfp_bytes name = {0};
  struct function *callee = NULL;
  form->use.def = recipe_subject(form->recipe, &name);
  if (form->use.def == NULL || op_needs_compiling(form->use.def)) {
    TRY(functions_edition(functions, &form->edition, status));
  }
  if (form->use.def == NULL) {
    TRY(edition_find(form->edition, name, &callee, status));
    TRY(function_signature(callee, &form->use.def, status));
  }
  if (settle_types(form, status) != TFP_OK) {
    status_name_op(status, &form->use);
    return status->code;
  }
  return form->edition == NULL ? TFP_OK : compiled_op_create(form, callee, &form->compiled, status);
}

static tfp_code form_create(struct functions *functions, tfp_bytes recipe, struct form **created,
                            tfp_status *status) {
  struct form *form = malloc(sizeof *form);
  if (form == NULL) {
    return status_no_memory(status);
  }
  *form = (struct form){.references = 1,
                        .attrs.arena = &form->arena,
                        .use.attrs = &form->attrs,
                        .use.is_trusted = true,
                        .first_resource = -1};
  pthread_mutex_init(&form->lock, NULL);
  form->recipe = (tfp_bytes){arena_copy(&form->arena, recipe.data, recipe.size), recipe.size};
  tfp_code code =
      form->recipe.data == NULL ? status_no_memory(status) : prepare(form, functions, status);
  if (code != TFP_OK) {
    form_unref(form);
    return code;
  }
  *created = form;
  return TFP_OK;
}

/* The kernel serves inputs of every shape, so it learns only their types. */
static tfp_code create_kernel(const struct form *form, const tfp_kernel *table, tfp_device *device,
                              const struct environment *environment, struct kernel *kernel,
                              tfp_status *status) {
  int32_t input_count = form->use.input_count;
  size_t count = (size_t)input_count + (size_t)form->use.output_count;
  struct arena arena = {0};
  struct fact *facts = arena_zeroed(&arena, count, sizeof *facts);
  struct fact **ports = arena_zeroed(&arena, count, sizeof *ports);
  tfp_code code = facts == NULL || ports == NULL ? status_no_memory(status) : TFP_OK;
  for (int32_t i = 0; code == TFP_OK && (size_t)i < count; i++) {
    tfp_dtype dtype = i < input_count ? form->input_types[i] : form->output_types[i - input_count];
    ports[i] = &facts[i];
    code = fact_describe(ports[i], dtype, (tfp_shape){TFP_UNKNOWN_SIZE}, status);
  }
  if (code == TFP_OK) {
    code = kernel_create(kernel, &form->use, table, device, ports, ports + input_count, environment,
                         status);
  }
  for (size_t i = 0; facts != NULL && i < count; i++) {
    fact_clear(&facts[i]);
  }
  arena_free(&arena);
  return code;
}

tfp_code form_find_table(const struct form *form, const tfp_device *device,
                         const tfp_kernel **table, tfp_status *status) {
  bool passes_on = role_of(form->use.def) == ROLE_IDENTITY;
  return kernel_find(&form->use, passes_on ? HOST_DEVICE_TYPE : device->driver->type, table,
                     status);
}

static tfp_code kernel_locked(struct form *form, tfp_device *device,
                              const struct environment *environment, const struct kernel **kernel,
                              tfp_status *status) {
  for (const struct device_kernel *entry = form->kernels; entry != NULL; entry = entry->next) {
    if (entry->kernel.device == device) {
      *kernel = &entry->kernel;
      return TFP_OK;
    }
  }
  const tfp_kernel *table = NULL;
  TRY(form_find_table(form, device, &table, status));
  if (table == NULL) {
    kernel_explain_absence(&form->use, device->driver->type, status);
    return TFP_NOT_FOUND;
  }
  struct device_kernel *entry = calloc(1, sizeof *entry);
  if (entry == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = create_kernel(form, table, device, environment, &entry->kernel, status);
  if (code != TFP_OK) {
    kernel_destroy(&entry->kernel);
    free(entry);
    return code;
  }
  entry->next = form->kernels;
  form->kernels = entry;
  *kernel = &entry->kernel;
  return TFP_OK;
}

tfp_code form_kernel(struct form *form, tfp_device *device, const struct environment *environment,
                     const struct kernel **kernel, tfp_status *status) {
  mutex_lock(&form->lock);
  tfp_code code = kernel_locked(form, device, environment, kernel, status);
  mutex_unlock(&form->lock);
  return code;
}

void form_cache_init(struct form_cache *cache) {
  *cache = (struct form_cache){.limit = USUAL_FORM_LIMIT};
  pthread_mutex_init(&cache->lock, NULL);
}

static bool any_form(const struct form *form) {
  (void)form;
  return true;
}

static bool is_compiled(const struct form *form) {
  return form->compiled != NULL;
}

static bool is_idle(const struct form *form) {
  return atomic_load(&form->references) == 1;
}

static void drop_forms(struct form_cache *cache, bool (*is_unwanted)(const struct form *form)) {
  struct map old = cache->by_recipe;
  cache->by_recipe = (struct map){0};
  for (size_t i = 0; i < old.capacity; i++) {
    struct form *form = old.entries[i].value;
    if (form != NULL && (is_unwanted(form) ||
                         !map_put(&cache->by_recipe, form->recipe.data, form->recipe.size, form))) {
      form_unref(form);
    }
  }
  map_free(&old);
  cache->limit = USUAL_FORM_LIMIT + cache->by_recipe.count;
}

void form_cache_clear(struct form_cache *cache, bool only_compiled) {
  mutex_lock(&cache->lock);
  drop_forms(cache, only_compiled ? is_compiled : any_form);
  atomic_fetch_add(&cache->generation, 1);
  mutex_unlock(&cache->lock);
}

void form_cache_free(struct form_cache *cache) {
  drop_forms(cache, any_form);
  pthread_mutex_destroy(&cache->lock);
}

static tfp_code get_locked(struct form_cache *cache, struct functions *functions, tfp_bytes recipe,
                           struct form **form, tfp_status *status) {
  *form = map_find(&cache->by_recipe, recipe.data, recipe.size);
  if (*form != NULL) {
    form_ref(*form);
    return TFP_OK;
  }
  if (cache->by_recipe.count >= cache->limit) {
    drop_forms(cache, is_idle);
  }
  TRY(form_create(functions, recipe, form, status));
  if (form_is_worth_keeping(*form) &&
      map_put(&cache->by_recipe, (*form)->recipe.data, recipe.size, *form)) {
    form_ref(*form);
  }
  return TFP_OK;
}

tfp_code form_cache_get(struct form_cache *cache, struct functions *functions, tfp_bytes recipe,
                        struct form **form, tfp_status *status) {
  mutex_lock(&cache->lock);
  tfp_code code = get_locked(cache, functions, recipe, form, status);
  mutex_unlock(&cache->lock);
  return code;
}
