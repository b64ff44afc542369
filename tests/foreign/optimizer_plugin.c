/* A graph optimiser for TensorFlow. So that its work shows, it turns into a Cos each Sin that need
 * not be preserved and whose input is known to be a float32 vector. It leaves what it was told in
 * environment variables, and OPTIMIZER_FAULT makes it fail or return nonsense. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/experimental/grappler/grappler.h>

enum { LONGEST_TEXT = 2048 };

struct bytes {
  char *data;
  size_t size;
};

static size_t read_varint(struct bytes *message) {
  size_t value = 0;
  for (int shift = 0; message->size > 0; shift += 7) {
    unsigned char byte = (unsigned char)*message->data++;
    message->size--;
    value |= (size_t)(byte & 0x7f) << shift;
    if (byte < 0x80) {
      break;
    }
  }
  return value;
}

/* Moves past the next message or string with that number, and gives it. Empty if there is none. */
static struct bytes next_field(struct bytes *message, size_t number) {
  while (message->size > 0) {
    size_t tag = read_varint(message);
    size_t size = read_varint(message);
    struct bytes field = {message->data, tag % 8 == 2 ? size : 0};
    message->data += field.size;
    message->size -= field.size;
    if (tag == number * 8 + 2) {
      return field;
    }
  }
  return (struct bytes){NULL, 0};
}

static struct bytes field_of(struct bytes message, size_t number) {
  return next_field(&message, number);
}

/* Sets the variable to " a b ". */
static void publish_names(const char *variable, const TF_GrapplerItem *item,
                          void (*measure)(const TF_GrapplerItem *, int *, size_t *, TF_Status *),
                          void (*list)(const TF_GrapplerItem *, char **, size_t *, int, void *,
                                       size_t, TF_Status *),
                          TF_Status *status) {
  int count = 0;
  size_t size = 0;
  measure(item, &count, &size, status);
  char **names = calloc((size_t)count + 1, sizeof *names);
  size_t *lengths = calloc((size_t)count + 1, sizeof *lengths);
  char *storage = malloc(size + 1);
  char *text = calloc(size + (size_t)count + 2, 1);
  list(item, names, lengths, count, storage, size, status);
  char *end = stpcpy(text, " ");
  for (int i = 0; i < count; i++) {
    end = stpcpy(mempcpy(end, names[i], lengths[i]), " ");
  }
  setenv(variable, text, 1);
  free(names);
  free(lengths);
  free(storage);
  free(text);
}

static bool is_preserved(const char *name) {
  char word[LONGEST_TEXT + 2];
  snprintf(word, sizeof word, " %s ", name);
  const char *preserved = getenv("OPTIMIZER_PRESERVED");
  return preserved != NULL && strstr(preserved, word) != NULL;
}

static bool is_float_vector(const TF_Buffer *properties) {
  struct bytes message = {(char *)properties->data, properties->length};
  struct bytes shape = field_of(message, 2);
  return message.size > 1 && memcmp(message.data, "\10\1", 2) == 0 &&
         next_field(&shape, 2).size > 0 && shape.size == 0;
}

static bool maps_float_vectors(TF_GraphProperties *properties, const char *name,
                               TF_Status *status) {
  int inputs = 0;
  int outputs = 0;
  TF_GetInputPropertiesListSize(properties, name, &inputs, status);
  TF_GetOutputPropertiesListSize(properties, name, &outputs, status);
  if (inputs != 1 || outputs != 1) {
    return false;
  }
  TF_Buffer *input = TF_NewBuffer();
  TF_Buffer *output = TF_NewBuffer();
  TF_GetInputPropertiesList(properties, name, &input, 1, status);
  TF_GetOutputPropertiesList(properties, name, &output, 1, status);
  bool does = is_float_vector(input) && is_float_vector(output);
  TF_DeleteBuffer(input);
  TF_DeleteBuffer(output);
  return does;
}

/* Publishes the name of the first input of what the library calls `name`. */
static void look_up(const TF_Buffer *graph, const char *name, const char *variable,
                    TF_Status *status) {
  TF_FunctionLibraryDefinition *library = TF_NewFunctionLibraryDefinition(graph, status);
  TF_Buffer *def = TF_NewBuffer();
  TF_LookUpOpDef(library, name, def, status);
  if (TF_GetCode(status) == TF_OK) {
    struct bytes input = field_of(field_of((struct bytes){(char *)def->data, def->length}, 2), 1);
    char text[LONGEST_TEXT];
    snprintf(text, sizeof text, "%.*s", (int)input.size, input.data);
    setenv(variable, text, 1);
  }
  TF_SetStatus(status, TF_OK, "");
  TF_DeleteBuffer(def);
  TF_DeleteFunctionLibraryDefinition(library);
}

static void free_bytes(void *data, size_t size) {
  (void)size;
  free(data);
}

static void optimize(void *replacement, const TF_Buffer *graph, const TF_GrapplerItem *item,
                     TF_Buffer *result, TF_Status *status) {
  publish_names("OPTIMIZER_PRESERVED", item, TF_GetNodesToPreserveListSize,
                TF_GetNodesToPreserveList, status);
  publish_names("OPTIMIZER_FETCHES", item, TF_GetFetchNodesListSize, TF_GetFetchNodesList, status);
  look_up(graph, "Reshape", "OPTIMIZER_OP_INPUT", status);
  look_up(graph, "loop_body", "OPTIMIZER_FUNCTION_INPUT", status);
  TF_GraphProperties *properties = TF_NewGraphProperties(item);
  TF_InferStatically(properties, true, false, true, true, status);
  struct bytes rest = {memcpy(malloc(graph->length), graph->data, graph->length), graph->length};
  *result = (TF_Buffer){rest.data, rest.size, free_bytes};
  for (struct bytes node; (node = next_field(&rest, 1)).size > 0;) {
    struct bytes op = field_of(node, 2);
    char name[LONGEST_TEXT];
    snprintf(name, sizeof name, "%.*s", (int)field_of(node, 1).size, field_of(node, 1).data);
    if (op.size == 3 && memcmp(op.data, "Sin", 3) == 0 && !is_preserved(name) &&
        maps_float_vectors(properties, name, status)) {
      memcpy(op.data, replacement, op.size);
    }
  }
  TF_DeleteGraphProperties(properties);
  if (strcmp(replacement, "fail") == 0) {
    TF_SetStatus(status, TF_ABORTED, "nothing to do");
  }
}

static void *create(void) {
  const char *fault = getenv("OPTIMIZER_FAULT");
  return strdup(fault != NULL ? fault : "Cos");
}

void TF_InitGraph(TP_OptimizerRegistrationParams *params, TF_Status *status) {
  (void)status;
  params->struct_size = TP_OPTIMIZER_REGISTRATION_PARAMS_STRUCT_SIZE;
  params->device_type = "CPU";
  params->optimizer_configs->struct_size = TP_OPTIMIZER_CONFIGS_STRUCT_SIZE;
  *params->optimizer = (TP_Optimizer){TP_OPTIMIZER_STRUCT_SIZE, NULL, create, optimize, free};
}
