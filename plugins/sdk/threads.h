/* Starting a plugin's own threads. */
#ifndef PLUGINS_SDK_THREADS_H
#define PLUGINS_SDK_THREADS_H

#include <pthread.h>

/* Like pthread_create, but the thread takes none of the signals that are meant for the program, and
 * its stack is large enough to run ops. Faults still reach the program's handlers. */
int start_thread(pthread_t *thread, void *(*work)(void *context), void *context);

#endif
