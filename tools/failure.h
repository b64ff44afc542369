/* In the command, a function that can fail returns false or NULL and has set the status. */
#ifndef TOOLS_FAILURE_H
#define TOOLS_FAILURE_H

#include <stdbool.h>
#include <tensorflow/c/c_api.h>

/* The old message may be among the arguments. */
void set_failure(TF_Status *status, TF_Code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* As macros they show analysers that the result is false. */
#define FAILURE(...) (set_failure(__VA_ARGS__), false)
#define NO_MEMORY(status) FAILURE(status, TF_RESOURCE_EXHAUSTED, "out of memory")

#endif
