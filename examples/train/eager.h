/* Short ways to run ops on one device, which may have components. Any failure ends the program. */
#ifndef TRAIN_EAGER_H
#define TRAIN_EAGER_H

#include <tfplug.h>

enum { MOST_COMPONENTS = 128 };

typedef TFE_TensorHandle *handle;

extern TF_Status *status;
extern TFE_Context *context;
extern int component_count; /* 1 for a plain device */

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void check(void);

/* 0 threads is the default. At most 127. */
void eager_open(const char *device_name, int threads);
void eager_close(void);

/* Every handle below is temporary: it lasts until `release_since` an earlier `mark`. */
int mark(void);
void release_since(int earlier);
handle temporary(handle value);

/* On the device, or on CPU:0. */
TFE_Op *op(const char *name);
TFE_Op *host_op(const char *name);
/* Deletes the op. Returns its first output, if it has any. */
#define RUN(operation, ...) run(operation, (handle[]){__VA_ARGS__, NULL})
handle run(TFE_Op *operation, const handle *inputs);

/* Zeroed. */
TF_Tensor *new_tensor(TF_DataType type, int rank, const int64_t *dims);
/* These take over the tensors. `scatter` has one for each component. */
handle on_host(TF_Tensor *tensor);
handle scatter(TF_Tensor *const *parts);
/* The same value on every component, and the first component's value. */
handle replicate(handle value);
handle first_component(handle value);
handle scalar(float value);
handle int_vector(int count, const int32_t *values);
/* Waits for the first component's value, and copies its `size` bytes. */
void read_value(handle value, void *elements, size_t size);

#endif
