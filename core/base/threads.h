/* Starting the library's own threads. */
#ifndef CORE_BASE_THREADS_H
#define CORE_BASE_THREADS_H

#include <pthread.h>

/* Like pthread_create, but the thread takes none of the signals that are meant for the program, and
 * its stack is large enough to run ops. Faults still reach the program's handlers. It starts in the
 * standard floating-point mode. */
int thread_start(pthread_t *thread, void *(*work)(void *context), void *context);

#endif
