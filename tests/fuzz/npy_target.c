/* The command's input files: .npy and, if it starts with none of that format's mark, text. */
#include "fuzz/mutate.h"
#include "input_file.h"
#include "npy.h"

#include <stdlib.h>

static void add_seeds(struct seeds *seeds) {
  seeds_add_files(seeds, "tests/model/data/npy/*.npy");
  seeds_add(seeds, bytes_of("0{\"x\": [[1, 2.5], [\"NaN\", -3e9]]}"));
  seeds_add(seeds, bytes_of("3[[true], [7]]"));
  seeds_add(seeds, bytes_of("a1, 2\r\n\"3\";4e1\n\n"));
  seeds_add(seeds, bytes_of("g\xEF\xBB\xBFone line\nanother"));
}

/* What was read can be written, and read again. */
static void write_back(const TF_Tensor *tensor) {
  char *data = NULL;
  size_t size = 0;
  FILE *file = open_memstream(&data, &size);
  bool is_written = file != NULL && npy_write(file, tensor, fuzz_status());
  EXPECT(file != NULL && fclose(file) == 0, "out of memory");
  file = fmemopen(data, size, "rb");
  TF_Tensor *again = is_written ? npy_read(file, fuzz_status()) : NULL;
  EXPECT(again != NULL ? TF_TensorElementCount(again) == TF_TensorElementCount(tensor)
                       : TF_GetCode(fuzz_status()) == TF_RESOURCE_EXHAUSTED,
         "a tensor does not survive being written: %s", TF_Message(fuzz_status()));
  TF_DeleteTensor(again);
  fclose(file);
  free(data);
}

/* The first byte chooses the format, and the type and rank that the model wants. */
static TF_Tensor *read_text(tfp_bytes input) {
  static const TF_DataType types[] = {TF_FLOAT, TF_HALF,      TF_INT8,   TF_INT64,
                                      TF_BOOL,  TF_COMPLEX64, TF_UINT64, TF_STRING};
  unsigned choice = (unsigned char)input.data[0];
  const tfp_signature_tensor wanted = {"x", "x:0", types[choice % 8], (int32_t)(choice / 8 % 4) - 1,
                                       (const int64_t[]){-1, 2}};
  const char *uri = choice < 'A' ? "ram://x.json" : "ram://x.csv";
  put_ram_file(uri, (tfp_bytes){input.data + 1, input.size - 1});
  return input_load(uri, &wanted, fuzz_status());
}

static bool run(tfp_bytes input) {
  if (input.size == 0) {
    return false;
  }
  FILE *file = fmemopen((void *)input.data, input.size, "rb");
  bool is_npy = input.data[0] == '\x93';
  TF_Tensor *tensor = is_npy ? npy_read(file, fuzz_status()) : read_text(input);
  fclose(file);
  EXPECT(tensor != NULL || !succeeded(), "there is neither a tensor nor a failure");
  if (tensor != NULL) {
    write_back(tensor);
  }
  TF_DeleteTensor(tensor);
  return tensor != NULL;
}

const struct fuzz_target npy_target = {"npy", NULL, add_seeds, mutate_bytes, run, 5000};
