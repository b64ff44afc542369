/* Lets threads sleep until a condition holds, with no lock that a sleeper could be caught holding.
 *
 * A waiter calls event_prepare, checks its condition once more, and only then calls event_wait.
 * Whoever makes the condition true calls event_notify afterwards. */
#ifndef CORE_BASE_EVENT_COUNT_H
#define CORE_BASE_EVENT_COUNT_H

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Odd while someone may be asleep. Zero is a fresh one. */
typedef _Atomic uint32_t event_count;

static inline uint32_t event_prepare(event_count *event) {
  return atomic_fetch_or(event, 1) | 1;
}

/* May return early. */
static inline void event_wait(event_count *event, uint32_t prepared) {
  syscall(SYS_futex, event, FUTEX_WAIT_PRIVATE, prepared, NULL, NULL, 0);
}

static inline void event_notify(event_count *event) {
  /* A write, not a load, so that it is ordered against event_prepare. */
  uint32_t seen = atomic_fetch_add(event, 0);
  if ((seen & 1) != 0 && atomic_compare_exchange_strong(event, &seen, seen + 1)) {
    syscall(SYS_futex, event, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
  }
}

#endif
