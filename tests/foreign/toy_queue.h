/* The toy device's one queue of work. Nothing in it runs until somebody waits. */
#ifndef TESTS_FOREIGN_TOY_QUEUE_H
#define TESTS_FOREIGN_TOY_QUEUE_H

#include <stddef.h>

struct toy_work {
  void (*run)(const struct toy_work *work);
  void *to;
  const void *from[2];
  size_t size; /* in bytes */
  float factor;
};

void toy_enqueue(struct toy_work work);
void toy_copy(const struct toy_work *work);
/* Turns an address on the device, which the host cannot read, into the host's; and back. */
void *toy_flip(const void *pointer);

#endif
