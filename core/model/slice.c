#include "model/slice.h"

#include "graph/wire.h"

enum { SLICE_EXTENT = 1, EXTENT_START = 1, EXTENT_LENGTH = 2 };

void slice_of_all(struct slice *slice, tfp_shape whole) {
  slice->view = (tfp_slice){whole.rank, whole.dims, slice->starts, slice->sizes};
  for (int32_t i = 0; i < whole.rank; i++) {
    slice->starts[i] = 0;
    slice->sizes[i] = TFP_UNKNOWN_SIZE;
  }
}

bool slice_is_valid(const tfp_slice *slice) {
  bool valid = slice->rank >= 0 && slice->rank <= TFP_MAX_RANK;
  for (int32_t i = 0; valid && i < slice->rank; i++) {
    int64_t size = slice_size(slice, i);
    valid = slice->starts[i] >= 0 && size >= 0 && size <= slice->whole[i] &&
            slice->starts[i] <= slice->whole[i] - size;
  }
  return valid;
}

tfp_shape slice_shape(const tfp_slice *slice, int64_t *dims) {
  for (int32_t i = 0; i < slice->rank; i++) {
    dims[i] = slice_size(slice, i);
  }
  return (tfp_shape){slice->rank, dims};
}

/* What two slices share along one axis: returns its length, which may be negative. */
static int64_t shared_range(const tfp_slice *a, const tfp_slice *b, int32_t axis, int64_t *start) {
  int64_t a_end = a->starts[axis] + slice_size(a, axis);
  int64_t b_end = b->starts[axis] + slice_size(b, axis);
  *start = a->starts[axis] > b->starts[axis] ? a->starts[axis] : b->starts[axis];
  return (a_end < b_end ? a_end : b_end) - *start;
}

int64_t slice_overlap(const tfp_slice *a, const tfp_slice *b) {
  uint64_t count = 1;
  for (int32_t i = 0; i < a->rank; i++) {
    int64_t start = 0;
    int64_t length = shared_range(a, b, i, &start);
    count *= length < 0 ? 0 : (uint64_t)length;
  }
  return (int64_t)count;
}

/* Where the overlap's element number `index` is in `slice`. */
static int64_t position_in(const tfp_slice *slice, const tfp_slice *other, int64_t index) {
  int64_t position = 0;
  int64_t stride = 1;
  for (int32_t axis = slice->rank - 1; axis >= 0; axis--) {
    int64_t start = 0;
    int64_t length = shared_range(slice, other, axis, &start);
    position += (start + index % length - slice->starts[axis]) * stride;
    index /= length;
    stride *= slice_size(slice, axis);
  }
  return position;
}

tfp_code slice_copy(const struct tensor *to, const tfp_slice *to_slice, const struct tensor *from,
                    const tfp_slice *from_slice, tfp_status *status) {
  int64_t count = slice_overlap(to_slice, from_slice);
  int64_t size = (int64_t)dtype_size(to->view.dtype);
  int64_t run = 1;
  for (int32_t axis = to_slice->rank - 1; count > 0 && axis >= 0; axis--) {
    int64_t start = 0;
    int64_t length = shared_range(to_slice, from_slice, axis, &start);
    run *= length;
    if (length != slice_size(to_slice, axis) || length != slice_size(from_slice, axis)) {
      break;
    }
  }
  for (int64_t done = 0; done < count; done += run) {
    char *target = (char *)to->view.data + position_in(to_slice, from_slice, done) * size;
    const char *source = (char *)from->view.data + position_in(from_slice, to_slice, done) * size;
    TRY(elements_copy(to->view.dtype, target, source, run, status));
  }
  return TFP_OK;
}

bool slice_decode(tfp_bytes proto, tfp_shape whole, struct slice *slice) {
  slice_of_all(slice, whole);
  int32_t axis = 0;
  struct wire extents = wire_open(proto);
  for (tfp_bytes extent; wire_next_bytes(&extents, SLICE_EXTENT, &extent); axis++) {
    struct wire wire = wire_open(extent);
    for (struct wire_field field; axis < whole.rank && wire_next(&wire, &field);) {
      if (field.number == EXTENT_START || field.number == EXTENT_LENGTH) {
        (field.number == EXTENT_START ? slice->starts : slice->sizes)[axis] = (int64_t)field.value;
      }
    }
    extents.failed = extents.failed || wire.failed;
  }
  return !extents.failed && axis == whole.rank && slice_is_valid(&slice->view);
}

void slice_encode(const tfp_slice *slice, struct text *out) {
  for (int32_t i = 0; i < slice->rank; i++) {
    size_t mark = wire_begin(out, SLICE_EXTENT);
    if (slice->starts[i] != 0) {
      wire_put_int(out, EXTENT_START, slice->starts[i]);
    }
    if (slice->sizes[i] != TFP_UNKNOWN_SIZE) {
      wire_put_int(out, EXTENT_LENGTH, slice->sizes[i]);
    }
    wire_end(out, mark);
  }
}

/* A key's parts are encoded so that keys sort as the parts do. A signed number is big-endian, in as
 * many bytes as give it seven bits each, and that many of its leading bits are flipped. */
static void put_ordered(struct text *out, int64_t number) {
  uint64_t magnitude = number < 0 ? ~(uint64_t)number : (uint64_t)number;
  int size = 1;
  while (size < 10 && magnitude >> (7 * size - 1) != 0) {
    size++;
  }
  unsigned flips = 0xffffU << (16 - size);
  for (int i = 0; i < size; i++) {
    int shift = 8 * (size - 1 - i);
    uint64_t bits = shift < 64 ? (uint64_t)number >> shift : 0;
    bits ^= i < 2 ? flips >> (8 - 8 * i) : 0;
    text_append(out, &(unsigned char){(unsigned char)bits}, 1);
  }
}

void slice_key(tfp_bytes name, const tfp_slice *slice, struct text *out) {
  text_append(out, "", 1);
  for (size_t i = 0; i < name.size; i++) {
    unsigned char byte = (unsigned char)name.data[i];
    text_append(out, (unsigned char[]){byte, (unsigned char)~byte},
                byte == 0 || byte == 0xff ? 2 : 1);
  }
  text_append(out, "\0\1", 2);
  unsigned char rank[] = {slice->rank > 0, (unsigned char)slice->rank};
  text_append(out, rank, 1 + (size_t)rank[0]);
  for (int32_t i = 0; i < slice->rank; i++) {
    put_ordered(out, slice->starts[i]);
    put_ordered(out, slice->sizes[i]);
  }
}
