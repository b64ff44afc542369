/* A program may open the library, use it, close it and open it again. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <tensorflow/c/eager/c_api.h>
#include <tfplug.h>
#include <unistd.h>

static void *library;

#define CALL(function) (__extension__(__typeof__(function) *) dlsym(library, #function))

static void run_the_model(TF_Status *status) {
  const tfp_model_options options = {sizeof options, 3};
  tfp_model *model = CALL(tfp_model_open)(MODEL, &options, status);
  assert_non_null(model);
  const int64_t *declared = CALL(tfp_model_signature)(model, NULL, status)->inputs[0]->dims;
  int64_t dims[4];
  size_t size = sizeof(float);
  for (int i = 0; i < 4; i++) {
    dims[i] = declared[i] < 0 ? 16 : declared[i];
    size *= (size_t)dims[i];
  }
  TF_Tensor *input = CALL(TF_AllocateTensor)(TF_FLOAT, dims, 4, size);
  memset(CALL(TF_TensorData)(input), 0, size);
  TF_Tensor *output = NULL;
  CALL(tfp_model_run)(model, NULL, NULL, &input, 1, (const char *[]){"scores"}, &output, 1, status);
  assert_non_null(output);
  CALL(TF_DeleteTensor)(output);
  CALL(TF_DeleteTensor)(input);
  CALL(tfp_model_close)(model);
}

/* Eager ops leave something for the end of the thread to free, which here comes after dlclose. */
static void *use_and_close(void *succeeded) {
  TF_Status *status = CALL(TF_NewStatus)();
  TFE_ContextOptions *options = CALL(TFE_NewContextOptions)();
  TFE_Context *context = CALL(TFE_NewContext)(options, status);
  TFE_Op *op = CALL(TFE_NewOp)(context, "NoOp", status);
  CALL(TFE_Execute)(op, NULL, &(int){0}, status);
  *(int *)succeeded = CALL(TF_GetCode)(status) == TF_OK;
  CALL(TFE_DeleteOp)(op);
  CALL(TFE_DeleteContext)(context);
  CALL(TFE_DeleteContextOptions)(options);
  CALL(TF_DeleteStatus)(status);
  *(int *)succeeded &= dlclose(library) == 0;
  return NULL;
}

static void it_can_be_closed_and_opened_again(void **state) {
  (void)state;
  for (int round = 0; round < 4; round++) {
    library = dlopen(LIBRARY, round % 2 == 0 ? RTLD_NOW | RTLD_LOCAL : RTLD_LAZY | RTLD_GLOBAL);
    assert_non_null(library);
    TF_Status *status = CALL(TF_NewStatus)();
    run_the_model(status);
    CALL(TF_DeleteStatus)(status);
    pthread_t thread;
    int succeeded = 0;
    assert_int_equal(pthread_create(&thread, NULL, use_and_close, &succeeded), 0);
    pthread_join(thread, NULL);
    assert_true(succeeded);
    /* This calls the library's fork handlers. */
    pid_t child = fork();
    if (child == 0) {
      _exit(0);
    }
    int outcome = -1;
    waitpid(child, &outcome, 0);
    assert_int_equal(outcome, 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(it_can_be_closed_and_opened_again)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
