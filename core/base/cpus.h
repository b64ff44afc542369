/* How many CPUs this process may use. pool_default_threads is the answer. */
#ifndef CORE_BASE_CPUS_H
#define CORE_BASE_CPUS_H

#include <stdint.h>

/* The tightest quota, in CPUs rounded up, on the cgroups that the file `membership` lists and on
 * their ancestors under `mount`. INT32_MAX if there is none. */
int32_t cpus_in_quota(const char *membership, const char *mount);

#endif
