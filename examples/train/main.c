/* Trains a small convolutional network on handwritten digits: on one device, on the components of a
 * parallel device, on the ranks of a job, or on both. Each worker takes its share of every batch,
 * and they average their gradients. README.md says how to run it. */
#include "checkpoint.h"
#include "digits.h"
#include "settings.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static struct settings settings;
static struct digits training;
static struct digits held_out;
static int rank;
static int rank_count;

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static TF_Tensor *new_images(int count) {
  return new_tensor(TF_FLOAT, 4, (int64_t[]){count, SIDE, SIDE, 1});
}

static void put_image(TF_Tensor *images, int index, const struct digit *digit) {
  memcpy((float *)TF_TensorData(images) + (size_t)index * PIXELS, digit->pixels,
         sizeof digit->pixels);
}

static handle take_step(struct network *network) {
  int workers = rank_count * component_count;
  int share = settings.batch / workers;
  int64_t position =
      (int64_t)network->step * settings.batch + (int64_t)rank * component_count * share;
  TF_Tensor *images[MOST_COMPONENTS];
  TF_Tensor *labels[MOST_COMPONENTS];
  for (int component = 0; component < component_count; component++) {
    images[component] = new_images(share);
    labels[component] = new_tensor(TF_INT32, 1, (int64_t[]){share});
    for (int i = 0; i < share; i++) {
      const struct digit *digit = digits_at(&training, position++);
      put_image(images[component], i, digit);
      ((int32_t *)TF_TensorData(labels[component]))[i] = digit->label;
    }
  }
  return network_train(network, scatter(images), scatter(labels));
}

struct progress {
  double time;
  int step;
};

/* On a terminal, each line replaces the one before; but mpirun may fake one. Every rank reads the
 * loss, since that is where a failure in the background shows. */
static void report(struct progress *last, int step, handle loss) {
  float value = 0;
  read_value(loss, &value, sizeof value);
  struct progress now = {seconds_now(), step};
  double rate = (double)(step - last->step) * settings.batch / (now.time - last->time);
  bool is_replaced = rank_count == 1 && isatty(STDOUT_FILENO) && step < settings.steps;
  if (rank == 0) {
    printf("step %d/%d  loss %.6f  %7.0f images/s%c", step, settings.steps, value, rate,
           is_replaced ? '\r' : '\n');
    fflush(stdout);
  }
  *last = now;
}

static void train(struct network *network) {
  struct progress last = {seconds_now(), network->step};
  while (network->step < settings.steps) {
    int earlier = mark();
    handle loss = take_step(network);
    bool is_last = network->step == settings.steps;
    if (is_last || network->step % settings.report_every == 0) {
      report(&last, network->step, loss);
    }
    if (settings.checkpoint != NULL && (is_last || network->step % settings.save_every == 0)) {
      checkpoint_save(network, settings.checkpoint);
    }
    release_since(earlier);
  }
}

static void evaluate(const struct network *network) {
  enum { AT_ONCE = 64 };
  int right = 0;
  for (int first = 0; first < held_out.count; first += AT_ONCE) {
    int earlier = mark();
    int count = held_out.count - first < AT_ONCE ? held_out.count - first : AT_ONCE;
    TF_Tensor *images = new_images(count);
    for (int i = 0; i < count; i++) {
      put_image(images, i, &held_out.items[first + i]);
    }
    int32_t guesses[AT_ONCE];
    read_value(network_classify(network, replicate(on_host(images))), guesses,
               (size_t)count * sizeof *guesses);
    for (int i = 0; i < count; i++) {
      right += guesses[i] == held_out.items[first + i].label;
    }
    release_since(earlier);
  }
  printf("held out: %d of %d right, %.1f%%\n", right, held_out.count,
         100.0 * right / held_out.count);
}

static void join_job(void) {
  rank = tfp_rank(status);
  check();
  rank_count = tfp_rank_count(status);
  const char *launched = getenv("OMPI_COMM_WORLD_SIZE");
  launched = launched != NULL ? launched : getenv("PMI_SIZE");
  if (rank_count == 1 && launched != NULL && strcmp(launched, "1") != 0) {
    fail("mpirun started %s copies that cannot reach each other; enable the mpi plugin", launched);
  }
  if (settings.batch % (rank_count * component_count) != 0) {
    fail("%d workers cannot share a batch of %d equally; give another --batch",
         rank_count * component_count, settings.batch);
  }
}

int main(int count, char **words) {
  settings = settings_read(count, words);
  digits_read(settings.data, &training, &held_out);
  eager_open(settings.device, settings.threads);
  join_job();
  struct network network;
  network_create(&network);
  if (settings.checkpoint != NULL) {
    checkpoint_resume(&network, settings.checkpoint);
  }
  if (rank == 0) {
    printf("%d images on %s; components: %d, ranks: %d; %s step %d\n", training.count,
           settings.device, component_count, rank_count,
           network.step > 0 ? "resuming after" : "starting at", network.step);
  }
  train(&network);
  if (rank == 0) {
    evaluate(&network);
  }
  eager_close();
  free(training.items);
  free(held_out.items);
  return fflush(stdout) == 0 ? 0 : 1;
}
