#include "loader/spelling.h"

#include <string.h>

/* What lies beyond is not compared. */
enum { LONGEST_NAME = 48 };

static size_t least(size_t a, size_t b) {
  return a < b ? a : b;
}

static size_t edit_distance(const char *a, const char *b) {
  size_t a_size = strnlen(a, LONGEST_NAME);
  size_t b_size = strnlen(b, LONGEST_NAME);
  size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
  for (size_t i = 0; i <= a_size; i++) {
    for (size_t j = 0; j <= b_size; j++) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      size_t best = least(cost[i - 1][j], cost[i][j - 1]) + 1;
      best = least(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        best = least(best, cost[i - 2][j - 2] + 1);
      }
      cost[i][j] = best;
    }
  }
  return cost[a_size][b_size];
}

void spelling_consider(struct spelling *search, const char *candidate) {
  size_t distance = edit_distance(search->typed, candidate);
  if (search->nearest == NULL || distance < search->distance) {
    search->nearest = candidate;
    search->distance = distance;
  }
}

bool spelling_is_slip(const struct spelling *search) {
  enum { SHORT_NAME = 4 };
  if (search->nearest == NULL || search->distance != 1) {
    return false;
  }
  /* One new letter makes another name of a short one, as with "cpu" and "gpu". */
  return strlen(search->nearest) > SHORT_NAME ||
         search->typed[strspn(search->typed, search->nearest)] == '\0';
}
