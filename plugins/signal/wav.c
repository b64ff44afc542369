/* WAV files of 16-bit PCM. */
#include "sdk/strings/strings.h"

enum { PCM = 1, SAMPLE_BITS = 16, FULL_SCALE = 32768 };

struct chunk_header {
  char name[4];
  uint32_t size;
};

struct format {
  uint16_t coding;
  uint16_t channels;
  uint32_t rate;
  uint32_t bytes_per_second;
  uint16_t bytes_per_frame;
  uint16_t bits;
};

struct file_header {
  struct chunk_header riff;
  char wave[4];
  struct chunk_header format_header;
  struct format format;
  struct chunk_header data_header;
};

static tfp_code find_chunk(tfp_call *call, tfp_bytes file, const char *name, tfp_bytes *chunk) {
  struct chunk_header header;
  for (uint64_t at = offsetof(struct file_header, format_header); at + sizeof header <= file.size;
       at += header.size + (uint64_t)header.size % 2) {
    memcpy(&header, file.data + at, sizeof header);
    at += sizeof header;
    if (memcmp(header.name, name, sizeof header.name) != 0) {
      continue;
    }
    if (header.size > file.size - at) {
      return INVALID(
          call, "the WAV file is cut short: its '%s' chunk has %" PRIu64 " of %" PRIu32 " bytes",
          name, file.size - at, header.size);
    }
    *chunk = bytes_part(file, at, at + header.size);
    return TFP_OK;
  }
  return INVALID(call, "the WAV file has no '%s' chunk", name);
}

static tfp_code read_format(tfp_call *call, tfp_bytes file, struct format *format) {
  if (file.size < offsetof(struct file_header, format_header) || !bytes_start_with(file, "RIFF") ||
      !bytes_start_with(bytes_from(file, offsetof(struct file_header, wave)), "WAVE")) {
    return INVALID(call, "the contents are no WAV file: they do not start with RIFF and WAVE");
  }
  tfp_bytes chunk;
  TRY(find_chunk(call, file, "fmt ", &chunk));
  if (chunk.size < sizeof *format) {
    return INVALID(call, "the WAV file's format has only %" PRIu64 " bytes", chunk.size);
  }
  memcpy(format, chunk.data, sizeof *format);
  if (format->coding != PCM || format->bits != SAMPLE_BITS) {
    return INVALID(call, "the WAV file has %d-bit samples in format %d; convert it to 16-bit PCM",
                   format->bits, format->coding);
  }
  if (format->channels == 0 || format->bytes_per_frame != format->channels * sizeof(int16_t)) {
    return INVALID(call, "the WAV file gives %d channels %d bytes a frame", format->channels,
                   format->bytes_per_frame);
  }
  return TFP_OK;
}

static tfp_code infer_decode(tfp_call *call) {
  int64_t samples = attr_int(call->attrs, "desired_samples");
  int64_t channels = attr_int(call->attrs, "desired_channels");
  if (samples < ANY || channels < ANY) {
    return INVALID(
        call, "desired_samples %" PRId64 " and desired_channels %" PRId64 " must be at least -1",
        samples, channels);
  }
  TRY(expect_scalar(call, 0, "contents"));
  TRY(set_dims(call, 0, DIMS(samples, channels)));
  return set_dims(call, 1, 0, NULL);
}

/* Silence fills the time that the file lacks, and its last channel the channels. */
static tfp_code run_decode(tfp_call *call) {
  tfp_bytes file = string_at(call->inputs[0], 0);
  struct format format;
  tfp_bytes data;
  TRY(read_format(call, file, &format));
  TRY(find_chunk(call, file, "data", &data));
  int64_t given = (int64_t)(data.size / format.bytes_per_frame);
  int64_t frames = attr_int(call->attrs, "desired_samples");
  int64_t channels = attr_int(call->attrs, "desired_channels");
  frames = frames == ANY ? given : frames;
  channels = channels == ANY ? format.channels : channels;
  TRY(make_output(call, 0, DIMS(frames, channels)));
  float *out = call->outputs[0]->data;
  for (int64_t frame = 0; channels > 0 && frame < frames; frame++) {
    for (int64_t channel = 0; channel < channels; channel++) {
      int16_t sample = 0;
      if (frame < given) {
        memcpy(&sample,
               data.data + (frame * format.channels + min_i64(channel, format.channels - 1)) *
                               sizeof sample,
               sizeof sample);
      }
      *out++ = (float)sample / FULL_SCALE;
    }
  }
  index_set(call->outputs[1], 0, format.rate);
  return TFP_OK;
}

static tfp_code infer_encode(tfp_call *call) {
  TRY(expect_rank(call, 0, "audio", 2, 2));
  TRY(expect_scalar(call, 1, "sample_rate"));
  return infer_scalars(call);
}

static tfp_code run_encode(tfp_call *call) {
  const tfp_tensor *audio = call->inputs[0];
  int64_t rate = index_at(call->inputs[1], 0);
  int64_t channels = audio->dims[1];
  uint64_t size = (uint64_t)audio->count * sizeof(int16_t);
  struct file_header header;
  if (rate <= 0 || channels == 0 || channels > INT16_MAX || size > UINT32_MAX - sizeof header) {
    return INVALID(call, "a WAV file cannot hold audio of shape %s at sample_rate %" PRId64,
                   shape_text(audio).text, rate);
  }
  uint16_t frame = (uint16_t)(channels * sizeof(int16_t));
  header = (struct file_header){
      {"RIFF", (uint32_t)(size + sizeof header - sizeof header.riff)},
      "WAVE",
      {"fmt ", sizeof header.format},
      {PCM, (uint16_t)channels, (uint32_t)rate, (uint32_t)(rate * frame), frame, SAMPLE_BITS},
      {"data", (uint32_t)size}};
  char *file;
  TRY(string_resize(call, call->outputs[0], 0, sizeof header + size, &file));
  memcpy(file, &header, sizeof header);
  for (int64_t i = 0; i < audio->count; i++) {
    float level = roundf(((const float *)audio->data)[i] * FULL_SCALE);
    int16_t sample = (int16_t)(isnan(level) ? 0 : fminf(fmaxf(level, INT16_MIN), INT16_MAX));
    memcpy(file + sizeof header + i * sizeof sample, &sample, sizeof sample);
  }
  return TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP("DecodeWav", "contents: string", "audio: float; sample_rate: int32",
            "desired_channels: int = -1; desired_samples: int = -1"),
     .op.infer = infer_decode, .kernel.run = run_decode},
    {CPU_OP("EncodeWav", "audio: float; sample_rate: int32", "contents: string", NULL),
     .op.infer = infer_encode, .kernel.run = run_encode},
};

const struct op_rows wav_rows = {ops, COUNT_OF(ops)};
