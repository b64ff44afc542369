#include "progress.h"

#include "measuring.h"

#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, PAUSE_MS = 100 };

void progress_show(void *bar, uint64_t done, uint64_t total) {
  struct progress_bar *own = bar;
  if ((own->is_drawn && now_ms() < own->drawn_ms + PAUSE_MS) || !isatty(STDERR_FILENO)) {
    return;
  }
  *own = (struct progress_bar){now_ms(), true};
  double done_mb = (double)done / (1 << 20);
  if (total == UINT64_MAX) {
    fprintf(stderr, "\r%.1f MiB\033[K", done_mb);
    return;
  }
  double share = done < total ? (double)done / (double)total : 1;
  int filled = (int)(share * BAR_WIDTH);
  fprintf(stderr, "\r[%.*s%*s] %3.0f%%  %.1f of %.1f MiB\033[K", filled,
          "##############################", BAR_WIDTH - filled, "", 100 * share, done_mb,
          (double)total / (1 << 20));
}

void progress_clear(struct progress_bar *bar) {
  if (bar->is_drawn) {
    fputs("\r\033[K", stderr);
  }
  bar->is_drawn = false;
}
