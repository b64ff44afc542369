/* TF_ApiDefMap. */
#include "api/internal.h"
#include "base/forks.h"
#include "graph/api_defs.h"

#include <stdlib.h>

struct TF_ApiDefMap {
  pthread_mutex_t lock;
  struct api_defs defs;
  bool was_read;
};

TF_ApiDefMap *TF_NewApiDefMap(TF_Buffer *op_list, TF_Status *status) {
  TF_ApiDefMap *map = calloc(1, sizeof *map);
  if (map == NULL) {
    status_no_memory(api_status(status));
    return NULL;
  }
  pthread_mutex_init(&map->lock, NULL);
  if (api_defs_add_ops(&map->defs, api_bytes(op_list), api_status(status)) != TFP_OK) {
    TF_DeleteApiDefMap(map);
    return NULL;
  }
  return map;
}

void TF_DeleteApiDefMap(TF_ApiDefMap *map) {
  if (map != NULL) {
    api_defs_free(&map->defs);
    pthread_mutex_destroy(&map->lock);
    free(map);
  }
}

void TF_ApiDefMapPut(TF_ApiDefMap *map, const char *text, size_t length, TF_Status *status) {
  mutex_lock(&map->lock);
  if (map->was_read) {
    status_format(api_status(status), TFP_FAILED_PRECONDITION,
                  "put all ApiDefs into the map before getting any");
  } else {
    api_defs_override(&map->defs, (tfp_bytes){length > 0 ? text : "", length}, api_status(status));
  }
  mutex_unlock(&map->lock);
}

TF_Buffer *TF_ApiDefMapGet(TF_ApiDefMap *map, const char *name, size_t length, TF_Status *status) {
  tfp_status *own = api_status(status);
  struct text text = {0};
  mutex_lock(&map->lock);
  map->was_read = true;
  bool is_known = api_defs_encode(&map->defs, (tfp_bytes){name, length}, &text);
  mutex_unlock(&map->lock);
  return is_known ? api_new_buffer(&text, own) : NULL;
}
