#include <stdio.h>
#include <tfplug.h>

int main(int argc, char **argv) {
  TF_Status *status = TF_NewStatus();
  TF_Tensor *picture = TF_AllocateTensor(TF_FLOAT, (int64_t[]){1, 24, 24, 1}, 4, 4UL * 576);
  for (int i = 0; i < 576; i++) { /* a square */
    ((float *)TF_TensorData(picture))[i] = (float)(i / 24 % 18 >= 6 && i % 24 % 18 >= 6);
  }
  TF_Tensor *label = NULL;
  tfp_model *model = tfp_model_open(argc > 1 ? argv[1] : "examples/shapes", NULL, status);
  tfp_model_run(model, NULL, NULL, &picture, 1, (const char *[]){"label"}, &label, 1, status);
  int failed = label == NULL;
  puts(failed ? TF_Message(status) : TF_StringGetDataPointer(TF_TensorData(label)));
  TF_DeleteTensor(label);
  TF_DeleteTensor(picture);
  tfp_model_close(model);
  TF_DeleteStatus(status);
  return failed;
}
