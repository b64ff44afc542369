/* Draws a square, and asks the model in examples/shapes what it is. */
#include <stdio.h>
#include <tensorflow/c/tf_tstring.h>
#include <tfplug.h>

int main(int argc, char **argv) {
  const int64_t dims[] = {1, 24, 24, 1};
  TF_Tensor *picture = TF_AllocateTensor(TF_FLOAT, dims, 4, sizeof(float[24][24]));
  float *pixels = TF_TensorData(picture);
  for (int i = 0; i < 24 * 24; i++) {
    pixels[i] = i / 24 >= 6 && i / 24 < 18 && i % 24 >= 6 && i % 24 < 18 ? 0.8F : 0;
  }

  TF_Status *status = TF_NewStatus();
  TF_Tensor *label = NULL;
  tfp_model *model = tfp_model_open(argc > 1 ? argv[1] : "examples/shapes", NULL, status);
  if (model != NULL) {
    tfp_model_run(model, NULL, (const char *[]){"picture"}, &picture, 1, (const char *[]){"label"},
                  &label, 1, status);
  }
  if (label != NULL) {
    const TF_TString *text = TF_TensorData(label);
    printf("%.*s\n", (int)TF_StringGetSize(text), TF_StringGetDataPointer(text));
  } else {
    fprintf(stderr, "%s\n", TF_Message(status));
  }

  int failed = label == NULL;
  TF_DeleteTensor(label);
  TF_DeleteTensor(picture);
  tfp_model_close(model);
  TF_DeleteStatus(status);
  return failed;
}
