/* The client's functions that take what a model prints. Safe from any thread. */
#ifndef CORE_BASE_LISTENERS_H
#define CORE_BASE_LISTENERS_H

#include <stdbool.h>
#include <stdint.h>

/* For the life of the process. False if memory ran out. */
bool listeners_add(void (*listener)(const char *text));
/* As in tfp_host. */
int32_t listeners_tell(const char *text);

#endif
