/* TF_CheckpointReader. */
#include "api/internal.h"
#include "host/host.h"
#include "model/bundle.h"
#include "model/checkpoint.h"

#include <stdlib.h>
#include <tensorflow/c/c_api_experimental.h>

struct TF_CheckpointReader {
  tfp_checkpoint *checkpoint;
  ARRAY_OF(const char *) names; /* sorted */
};

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static tfp_code open_reader(TF_CheckpointReader *reader, const char *prefix, tfp_status *status) {
  TRY(host_start(status));
  TRY(checkpoint_open(prefix, &reader->checkpoint, status));
  const struct map *entries = &reader->checkpoint->entries;
  for (size_t i = 0; i < entries->capacity; i++) {
    /* The key of the header is empty, and those of slices start with a NUL. */
    const char *name = entries->entries[i].key;
    if (name != NULL && name[0] != '\0' && !ARRAY_PUSH(&reader->names, name)) {
      return status_no_memory(status);
    }
  }
  if (reader->names.count > 1) {
    qsort(reader->names.items, reader->names.count, sizeof *reader->names.items, compare_names);
  }
  return TFP_OK;
}

TF_CheckpointReader *TF_NewCheckpointReader(const char *prefix, TF_Status *status) {
  tfp_status *own = api_status(status);
  TF_CheckpointReader *reader = calloc(1, sizeof *reader);
  if ((reader == NULL ? status_no_memory(own) : open_reader(reader, prefix, own)) != TFP_OK) {
    TF_DeleteCheckpointReader(reader);
    return NULL;
  }
  return reader;
}

void TF_DeleteCheckpointReader(TF_CheckpointReader *reader) {
  if (reader != NULL) {
    checkpoint_close(reader->checkpoint);
    free(reader->names.items);
    free(reader);
  }
}

int TF_CheckpointReaderSize(TF_CheckpointReader *reader) {
  return (int)reader->names.count;
}

const char *TF_CheckpointReaderGetVariable(TF_CheckpointReader *reader, int index) {
  return index >= 0 && (size_t)index < reader->names.count ? reader->names.items[index] : NULL;
}

int TF_CheckpointReaderHasTensor(TF_CheckpointReader *reader, const char *name) {
  return name[0] != '\0' && map_find(&reader->checkpoint->entries, name, strlen(name)) != NULL;
}

static tfp_code describe(TF_CheckpointReader *reader, const char *name, struct tensor *tensor,
                         tfp_status *status) {
  const struct entry *entry;
  TRY(bundle_find(reader->checkpoint, bytes_of(name), &entry, status));
  return bundle_describe(reader->checkpoint, entry, name, tensor, status);
}

/* Without its dimensions. */
static tfp_tensor outline(TF_CheckpointReader *reader, const char *name) {
  struct tensor tensor = {0};
  tfp_status status = {0};
  tfp_tensor result = {.rank = TFP_UNKNOWN_SIZE};
  if (describe(reader, name, &tensor, &status) == TFP_OK) {
    result = (tfp_tensor){.dtype = tensor.view.dtype, .rank = tensor.view.rank};
  }
  tensor_clear(&tensor);
  status_clear(&status);
  return result;
}

TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader *reader, const char *name) {
  return (TF_DataType)outline(reader, name).dtype;
}

int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader *reader, const char *name) {
  return outline(reader, name).rank;
}

void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader *reader, const char *name,
                                         int64_t *dims, int num_dims, TF_Status *status) {
  struct tensor tensor = {0};
  if (describe(reader, name, &tensor, api_status(status)) != TFP_OK) {
    return;
  }
  if (tensor.view.rank != num_dims) {
    status_format(own_status(status), TFP_INVALID_ARGUMENT, "'%s' has rank %d, not %d", name,
                  tensor.view.rank, num_dims);
  } else if (num_dims > 0) {
    memcpy(dims, tensor.view.dims, (size_t)num_dims * sizeof *dims);
  }
  tensor_clear(&tensor);
}

TF_Tensor *TF_CheckpointReaderGetTensor(TF_CheckpointReader *reader, const char *name,
                                        TF_Status *status) {
  tfp_tensor *tensor = NULL;
  checkpoint_services.read(reader->checkpoint, bytes_of(name), &tensor, api_status(status));
  return tensor == NULL ? NULL : client_tensor((struct tensor *)tensor);
}
