/* "Optical Recognition of Handwritten Digits", by E. Alpaydin and C. Kaynak (1998), from the UCI
 * Machine Learning Repository. Each line has 64 pixels from 0 to 16 and the digit, between commas.
 * The file may be gzipped, as scikit-learn's copy is. */
#ifndef TRAIN_DIGITS_H
#define TRAIN_DIGITS_H

#include <stdint.h>

enum { SIDE = 8, PIXELS = SIDE * SIDE, CLASSES = 10 };

struct digit {
  float pixels[PIXELS]; /* from 0 to 1 */
  int32_t label;
};

struct digits {
  struct digit *items; /* for free */
  int count;
};

/* Every fifth image is held out. */
void digits_read(const char *path, struct digits *training, struct digits *held_out);

/* An endless sequence that shuffles the images for each pass. It depends on nothing else, so all
 * ranks agree on it, and so does a run that resumes. */
const struct digit *digits_at(const struct digits *digits, int64_t position);

#endif
