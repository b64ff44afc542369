/* The command line. */
#ifndef TRAIN_SETTINGS_H
#define TRAIN_SETTINGS_H

struct settings {
  const char *data;
  const char *device;
  const char *checkpoint; /* or NULL */
  int steps;
  int batch;
  int threads;
  int report_every;
  int save_every;
};

/* Exits after --help, or if the command line is malformed. */
struct settings settings_read(int count, char **words);

#endif
