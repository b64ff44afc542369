/* The gradient of a While node is two loops. The first repeats the forward one, and pushes onto
 * stacks what the body's gradient needs of each iteration. The second pops them. */
#ifndef CORE_AUTODIFF_LOOP_H
#define CORE_AUTODIFF_LOOP_H

#include <tf_plugin/gradient.h>

/* For a graph's backward pass. */
tfp_code loop_differentiate(tfp_backward *call);

#endif
