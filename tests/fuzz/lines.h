/* A small graph on one line. Words are separated by spaces.
 *
 *   Softmax float[2,3] ; Sum $1 int32[]=0 keep_dims=1
 *
 *   float[2,3]        A constant of ones.
 *   int64[3]=5,6      Given elements, repeated. In a string, %20 is a byte in hex.
 *   float[2,3]?[-1,3] It is fed, and declared with that shape. `??` leaves the rank unknown too.
 *   $1  $1.2  ^1      The first op's first output, its third, and a control edge from it.
 *   @CPU:1            The device.
 *   name=1,2          An attribute. A shape is [2,-1] or ?, and a list of them has slashes between.
 *
 * The types and counts that follow from the inputs may be left out. */
#ifndef TESTS_FUZZ_LINES_H
#define TESTS_FUZZ_LINES_H

#include "fuzz/fuzz.h"

/* Each appends the other form. */
void line_read(const char *line, struct text *graph_def);
void line_write(tfp_bytes graph_def, struct text *line);

/* The next line of a file that is neither blank nor a comment, or NULL. */
char *next_line(char **rest);
/* The graphs of a file of the source tree. */
void seeds_add_lines(struct seeds *seeds, const char *path);

#endif
