#include "settings.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#define DEBIAN_DATA "/usr/lib/python3/dist-packages/sklearn/datasets/data/digits.csv.gz"

static const char usage[] =
    "usage: train [OPTION...]\n"
    "Trains a convolutional network on the UCI handwritten digits.\n\n"
    "  --data FILE          the digits; by default those of Debian's python3-sklearn\n"
    "  --device NAME        such as PARALLEL:0; by default CPU:0\n"
    "  --steps N            the step to stop after; by default 300\n"
    "  --batch N            images in a step, over all components and ranks; by default 120\n"
    "  --threads N          for each rank; by default as many as it may use\n"
    "  --report-every N     steps between progress lines; by default 10\n"
    "  --checkpoint PREFIX  where to save, and to resume from if it exists\n"
    "  --save-every N       steps between saves; by default 100\n";

static int number(const char *option, int highest) {
  char *end = NULL;
  long value = strtol(optarg, &end, 10);
  if (*end != '\0' || value < 1 || value > highest) {
    fprintf(stderr, "train: --%s takes a number from 1 to %d, not '%s'\n", option, highest, optarg);
    exit(2);
  }
  return (int)value;
}

struct settings settings_read(int count, char **words) {
  enum { MOST_STEPS = 1000 * 1000 * 1000, MOST_IMAGES = 100 * 1000, MOST_THREADS = 127 };
  static const struct option options[] = {{"data", required_argument, NULL, 'f'},
                                          {"device", required_argument, NULL, 'd'},
                                          {"checkpoint", required_argument, NULL, 'c'},
                                          {"steps", required_argument, NULL, 's'},
                                          {"batch", required_argument, NULL, 'b'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"report-every", required_argument, NULL, 'r'},
                                          {"save-every", required_argument, NULL, 'v'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
  struct settings settings = {.data = DEBIAN_DATA,
                              .device = "CPU:0",
                              .steps = 300,
                              .batch = 120,
                              .report_every = 10,
                              .save_every = 100};
  int index = 0;
  for (int letter = 0; (letter = getopt_long(count, words, "", options, &index)) != -1;) {
    const char *name = options[index].name;
    switch (letter) {
    case 'f':
      settings.data = optarg;
      break;
    case 'd':
      settings.device = optarg;
      break;
    case 'c':
      settings.checkpoint = optarg;
      break;
    case 's':
      settings.steps = number(name, MOST_STEPS);
      break;
    case 'b':
      settings.batch = number(name, MOST_IMAGES);
      break;
    case 't':
      settings.threads = number(name, MOST_THREADS);
      break;
    case 'r':
      settings.report_every = number(name, MOST_STEPS);
      break;
    case 'v':
      settings.save_every = number(name, MOST_STEPS);
      break;
    default:
      fputs(usage, letter == 'h' ? stdout : stderr);
      exit(letter == 'h' ? 0 : 2);
    }
  }
  if (optind < count) {
    fputs(usage, stderr);
    exit(2);
  }
  return settings;
}
