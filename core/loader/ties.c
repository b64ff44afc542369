#include "loader/ties.h"

#include <string.h>
#include <tf_plugin/kernel.h>

static bool are_level(enum table_kind kind, const struct offer *one, const struct offer *other) {
  return one->plugin->priority == other->plugin->priority &&
         offer_priority(kind, one) == offer_priority(kind, other);
}

tfp_code ties_check_pair(enum table_kind kind, const struct offer *one, const struct offer *other,
                         tfp_status *status) {
  if (one->plugin == other->plugin || !are_level(kind, one, other)) {
    return TFP_OK;
  }
  const char *device = kind == TABLE_KERNEL ? ((const tfp_kernel *)one->table)->device_type : NULL;
  return FAIL(status, TFP_FAILED_PRECONDITION,
              "plugins \"%s\" and \"%s\" both provide %s \"%s\"%s%s; in the config, disable one or "
              "give it a higher priority",
              one->plugin->name, other->plugin->name, table_types[kind].noun,
              table_key(kind, one->table), device != NULL ? " for " : "",
              device != NULL ? device : "");
}

static const struct offer *first_rival(const struct offer *best) {
  const struct offer *rival = best->next;
  while (rival != NULL && rival->plugin == best->plugin) {
    rival = rival->next;
  }
  return rival;
}

tfp_code ties_check_best(enum table_kind kind, const struct offer *best, tfp_status *status) {
  const struct offer *rival = first_rival(best);
  return table_types[kind].exclusive && rival != NULL ? ties_check_pair(kind, best, rival, status)
                                                      : TFP_OK;
}

static uint64_t types_of(const struct offer *offer) {
  const tfp_kernel *kernel = offer->table;
  return kernel->types == 0 ? UINT64_MAX : kernel->types;
}

static bool share_device(const struct offer *one, const struct offer *other) {
  return strcmp(((const tfp_kernel *)one->table)->device_type,
                ((const tfp_kernel *)other->table)->device_type) == 0;
}

/* The types for which no kernel of a higher priority is sure to come first. */
static uint64_t open_types(const struct offer *offer) {
  uint64_t types = types_of(offer);
  for (const struct offer *better = offer->topic->offers; !are_level(TABLE_KERNEL, better, offer);
       better = better->next) {
    if (share_device(better, offer) && ((const tfp_kernel *)better->table)->fits == NULL) {
      types &= ~types_of(better);
    }
  }
  return types;
}

static tfp_code check_kernels(const struct topic *topic, const struct plugin *plugin,
                              tfp_status *status) {
  for (const struct offer *one = topic->offers; one != NULL; one = one->next) {
    for (const struct offer *other = one->next; other != NULL; other = other->next) {
      if ((one->plugin == plugin || other->plugin == plugin) && share_device(one, other) &&
          (open_types(one) & types_of(other)) != 0) {
        TRY(ties_check_pair(TABLE_KERNEL, one, other, status));
      }
    }
  }
  return TFP_OK;
}

static tfp_code check_topic(enum table_kind kind, const struct topic *topic,
                            const struct plugin *plugin, tfp_status *status) {
  if (kind == TABLE_KERNEL) {
    return check_kernels(topic, plugin, status);
  }
  const struct offer *best = topic->offers;
  for (const struct offer *own = best; own != NULL && table_types[kind].exclusive;
       own = own->next) {
    if (own->plugin == plugin) {
      return own == best ? ties_check_best(kind, best, status)
                         : ties_check_pair(kind, best, own, status);
    }
  }
  return TFP_OK;
}

tfp_code ties_check_plugin(const struct loader *loader, const struct plugin *plugin,
                           tfp_status *status) {
  for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
    const struct map *topics = &loader->topics[kind];
    for (size_t i = 0; i < topics->capacity; i++) {
      if (topics->entries[i].key != NULL) {
        TRY(check_topic(kind, topics->entries[i].value, plugin, status));
      }
    }
  }
  return TFP_OK;
}
