/* The ops that hash each string, or each row of a tensor. */
#include "hash/hashes.h"
#include "sdk/strings/murmur.h"

static tfp_code fill_buckets(tfp_call *call, uint64_t (*hash)(tfp_bytes bytes)) {
  uint64_t bucket_count = (uint64_t)attr_int(call->attrs, "num_buckets");
  uint64_t *buckets = call->outputs[0]->data;
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    buckets[i] = hash(string_at(call->inputs[0], i)) % bucket_count;
  }
  return TFP_OK;
}

static tfp_code run_murmur(tfp_call *call) {
  return fill_buckets(call, murmur_hash);
}

static tfp_code run_fast(tfp_call *call) {
  return fill_buckets(call, fingerprint);
}

static tfp_code fill_keyed_buckets(tfp_call *call, struct keyed_hash *hash) {
  uint64_t bucket_count = (uint64_t)attr_int(call->attrs, "num_buckets");
  uint64_t *buckets = call->outputs[0]->data;
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    TRY(keyed_hash_of(hash, string_at(call->inputs[0], i), &buckets[i], call->status));
    buckets[i] %= bucket_count;
  }
  return TFP_OK;
}

static tfp_code run_strong(tfp_call *call) {
  const tfp_attr *key = attr_of(call->attrs, "key");
  if (key->count != 2) {
    return INVALID(call, "key must have 2 elements, but has %d", key->count);
  }
  struct keyed_hash hash;
  tfp_code code = keyed_hash_open(&hash, key->ints, call->status);
  if (code == TFP_OK) {
    code = fill_keyed_buckets(call, &hash);
  }
  keyed_hash_close(&hash);
  return code;
}

static tfp_code infer_fingerprint(tfp_call *call) {
  TRY(expect_rank(call, 0, "data", 1, TFP_MAX_RANK));
  TRY(expect_rank(call, 1, "method", 0, 0));
  return host->call->set_shape(call, 0, 2,
                               (int64_t[]){dim_of(call->inputs[0], 0), sizeof(uint64_t)});
}

/* Several strings have the fingerprint of their fingerprints. */
static uint64_t row_fingerprint(const tfp_tensor *data, int64_t row, struct buffer *parts) {
  int64_t width = data->count / data->dims[0];
  if (data->dtype != TFP_STRING) {
    return fingerprint(
        (tfp_bytes){element_at(data, row * width), (uint64_t)(width * element_size(data))});
  }
  if (width == 1) {
    return fingerprint(string_at(data, row));
  }
  parts->size = 0;
  for (int64_t i = 0; i < width; i++) {
    uint64_t part = fingerprint(string_at(data, row * width + i));
    buffer_append(parts, &part, sizeof part);
  }
  return fingerprint(buffer_bytes(parts));
}

static tfp_code run_fingerprint(tfp_call *call) {
  tfp_bytes method = string_at(call->inputs[1], 0);
  if (!bytes_equal(method, bytes_of("farmhash64"))) {
    return INVALID(call, "method must be 'farmhash64', but is '%.*s'", SHOWN(method));
  }
  struct buffer parts = {call};
  for (int64_t row = 0; row < call->inputs[0]->dims[0]; row++) {
    uint64_t value = row_fingerprint(call->inputs[0], row, &parts);
    memcpy((char *)call->outputs[0]->data + (size_t)row * sizeof value, &value, sizeof value);
  }
  return buffer_check(&parts);
}

#define BUCKETS "num_buckets: int >= 1"

static const struct cpu_op rows[] = {
    {CPU_OP("StringToHashBucket", "string_tensor: string", "output: int64", BUCKETS),
     .op.infer = infer_like_input, .kernel.run = run_murmur},
    {CPU_OP("StringToHashBucketFast", "input: string", "output: int64", BUCKETS),
     .op.infer = infer_like_input, .kernel.run = run_fast},
    {CPU_OP("StringToHashBucketStrong", "input: string", "output: int64",
            BUCKETS "; key: list(int)"),
     .op.infer = infer_like_input, .kernel.run = run_strong},
    {CPU_OP("Fingerprint", "data: T; method: string", "fingerprint: uint8", "T: type"),
     .op.infer = infer_fingerprint, .kernel.types = NUMBER_TYPES | TYPE(BOOL) | TYPE(STRING),
     .kernel.run = run_fingerprint},
};

const struct op_rows bucket_rows = {rows, COUNT_OF(rows)};
