#include "base/cpus.h"

#include "base/pool.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CPUS = 8192, MOST_DEFAULT_THREADS = 1024 };

/* Reads up to two numbers. Those that are missing, or spelt "max", come out as 0. */
static void read_numbers(const char *directory, const char *name, long long numbers[2]) {
  char text[PATH_MAX];
  ssize_t size = 0;
  if (snprintf(text, sizeof text, "%s/%s", directory, name) < (int)sizeof text) {
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
      size = read(file, text, sizeof text - 1);
      close(file);
    }
  }
  text[size < 0 ? 0 : size] = '\0';
  char *rest = NULL;
  numbers[0] = strtoll(text, &rest, 10);
  numbers[1] = strtoll(rest, NULL, 10);
}

static int32_t own_quota(const char *directory, bool unified) {
  long long numbers[2];
  read_numbers(directory, unified ? "cpu.max" : "cpu.cfs_quota_us", numbers);
  long long quota = numbers[0];
  long long period = numbers[1];
  if (!unified && quota > 0) {
    read_numbers(directory, "cpu.cfs_period_us", numbers);
    period = numbers[0];
  }
  if (quota <= 0 || period <= 0 || quota / period >= INT32_MAX) {
    return INT32_MAX;
  }
  return (int32_t)(quota / period + (quota % period != 0));
}

/* In a container the group's path may not exist under the mount, whose root is the group itself.
 * Walking up finds that too. */
static int32_t inherited_quota(const char *mount, const char *group, bool unified) {
  char directory[PATH_MAX];
  int size = snprintf(directory, sizeof directory, "%s%s%s", mount, unified ? "" : "/cpu",
                      strcmp(group, "/") == 0 ? "" : group);
  if (size >= (int)sizeof directory) {
    return INT32_MAX;
  }
  char *below_root = directory + strlen(mount) + (unified ? 0 : strlen("/cpu"));
  int32_t tightest = INT32_MAX;
  for (char *end = directory + size; end != NULL; end = strrchr(below_root, '/')) {
    *end = '\0';
    int32_t quota = own_quota(directory, unified);
    tightest = quota < tightest ? quota : tightest;
  }
  return tightest;
}

static bool lists_cpu(char *controllers) {
  while (controllers != NULL) {
    if (strcmp(strsep(&controllers, ","), "cpu") == 0) {
      return true;
    }
  }
  return false;
}

int32_t cpus_in_quota(const char *membership, const char *mount) {
  FILE *file = fopen(membership, "re");
  if (file == NULL) {
    return INT32_MAX;
  }
  int32_t tightest = INT32_MAX;
  char line[PATH_MAX];
  while (fgets(line, sizeof line, file) != NULL) {
    /* ID:CONTROLLERS:GROUP, with no controllers in version 2. */
    char *rest = line;
    strsep(&rest, ":");
    char *controllers = strsep(&rest, ":");
    const char *group = strsep(&rest, "\n");
    bool unified = group != NULL && controllers[0] == '\0';
    if (unified || (group != NULL && lists_cpu(controllers))) {
      int32_t quota = inherited_quota(mount, group, unified);
      tightest = quota < tightest ? quota : tightest;
    }
  }
  fclose(file);
  return tightest;
}

int32_t pool_default_threads(void) {
  cpu_set_t mask[MOST_CPUS / CPU_SETSIZE];
  long count = sched_getaffinity(0, sizeof mask, mask) == 0 ? CPU_COUNT_S(sizeof mask, mask)
                                                            : sysconf(_SC_NPROCESSORS_ONLN);
  if (count <= 1) {
    return 1;
  }
  count = count > MOST_DEFAULT_THREADS ? MOST_DEFAULT_THREADS : count;
  int32_t quota = cpus_in_quota("/proc/self/cgroup", "/sys/fs/cgroup");
  return quota < count ? quota : (int32_t)count;
}
