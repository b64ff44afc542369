/* Send and Recv. A Send never waits: its tensor is queued under its key until a Recv takes it. */
#include "collective/ops.h"
#include "collective/parcel.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define THIS_TASK "/job:localhost/replica:0/task:0"
#define RANK_PREFIX "/job:worker/replica:0/task:"

struct state {
  struct venue venue;
  /* "CPU:0;1f;CPU:1;name": the sender, its incarnation, the receiver and the tensor's name. */
  char *key;
  /* NULL if the other end is in this process. */
  const tfp_transport *transport;
  int32_t peer;
};

/* A tensor that waits for a receiver, or the other way round. */
struct item {
  tfp_tensor *tensor;
  struct waiter *receiver;
  struct item *next;
};

/* All of its items are of one sort. It exists only while it has some. */
struct channel {
  const char *key;
  struct item *first;
  struct item **end;
  char key_storage[];
};

static int by_key(const void *a, const void *b) {
  return strcmp(((const struct channel *)a)->key, ((const struct channel *)b)->key);
}

static struct channel *find_channel(struct hub *hub, const char *key) {
  struct channel **found = tfind(&(struct channel){key}, &hub->channels, by_key);
  return found == NULL ? NULL : *found;
}

static struct channel *add_channel(struct hub *hub, const char *key) {
  size_t size = strlen(key) + 1;
  struct channel *channel = malloc(sizeof *channel + size);
  if (channel == NULL) {
    return NULL;
  }
  *channel = (struct channel){.end = &channel->first};
  channel->key = memcpy(channel->key_storage, key, size);
  if (tsearch(channel, &hub->channels, by_key) == NULL) {
    free(channel);
    return NULL;
  }
  return channel;
}

static bool enqueue(struct hub *hub, const char *key, struct item *item) {
  struct channel *channel = find_channel(hub, key);
  channel = channel != NULL ? channel : add_channel(hub, key);
  if (channel == NULL) {
    return false;
  }
  *channel->end = item;
  channel->end = &item->next;
  return true;
}

static void remove_item(struct hub *hub, struct channel *channel, const struct item *item) {
  struct item **link = &channel->first;
  while (*link != item) {
    link = &(*link)->next;
  }
  *link = item->next;
  if (*link == NULL) {
    channel->end = link;
  }
  if (channel->first == NULL) {
    tdelete(channel, &hub->channels, by_key);
    free(channel);
  }
}

/* The oldest receiver, or the oldest tensor, under the key. NULL if there is none. */
static struct item *dequeue(struct hub *hub, const char *key, bool receiver) {
  struct channel *channel = find_channel(hub, key);
  if (channel == NULL || (channel->first->receiver != NULL) != receiver) {
    return NULL;
  }
  struct item *item = channel->first;
  remove_item(hub, channel, item);
  return item;
}

static void free_channel(void *node) {
  struct channel *channel = node;
  while (channel->first != NULL) {
    struct item *item = channel->first;
    channel->first = item->next;
    host->tensor->release(item->tensor);
    free(item);
  }
  free(channel);
}

void channels_free(void *channels) {
  tdestroy(channels, free_channel);
}

static const char *skip(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

enum { THIS_PROCESS = -1 };

struct endpoint {
  int32_t rank;
  char text[64]; /* "CPU:1", however the attribute spells it */
};

/* Reads "/job:worker/replica:0/task:N", in which the replica is optional. Returns what follows. */
static const char *read_rank(const char *name, int32_t *rank) {
  char digits[10] = "";
  int length = 0;
  const char *rest = skip(name, "/job:worker");
  if (rest != name) {
    rest = skip(rest, "/replica:0");
    sscanf(rest, "/task:%9[0-9]%n", digits, &length);
  }
  *rank = length == 0 ? THIS_PROCESS : (int32_t)strtol(digits, NULL, 10);
  return length == 0 ? skip(name, THIS_TASK) : rest + length;
}

static tfp_code read_endpoint(tfp_call *call, const char *attr, struct endpoint *end,
                              const tfp_job **job) {
  const char *given = attr_string(call->attrs, attr);
  const char *rest = skip(skip(read_rank(given, &end->rank), "/"), "device:");
  int length = 0;
  sscanf(rest, "%*[A-Za-z0-9_]:%*[0-9]%n", &length);
  if (length == 0 || rest[length] != '\0' || (size_t)length >= sizeof end->text) {
    return INVALID(call,
                   "%s is '%s', but must name one device of this process, such as " THIS_TASK
                   "/device:CPU:0, or of rank N, such as " RANK_PREFIX "N/device:CPU:0",
                   attr, given);
  }
  for (int i = 0; i <= length; i++) {
    end->text[i] = (char)(rest[i] >= 'a' && rest[i] <= 'z' ? rest[i] - 'a' + 'A' : rest[i]);
  }
  if (end->rank == THIS_PROCESS) {
    return TFP_OK;
  }
  TRY(host->join_job(job, call->status));
  if (end->rank >= (*job)->rank_count) {
    return INVALID(call, "%s is '%s', but the job's last rank is %d%s", attr, given,
                   (*job)->rank_count - 1,
                   (*job)->transport != NULL ? "" : "; enable a transport plugin, such as mpi");
  }
  end->rank = end->rank == (*job)->rank ? THIS_PROCESS : end->rank;
  return TFP_OK;
}

static tfp_code create(tfp_call *call) {
  struct endpoint from;
  struct endpoint to;
  const tfp_job *job = NULL;
  TRY(read_endpoint(call, "send_device", &from, &job));
  TRY(read_endpoint(call, "recv_device", &to, &job));
  bool sends = call->input_count > 0;
  if ((sends ? from : to).rank != THIS_PROCESS) {
    return INVALID(call, "%s is on rank %d, so only that rank can run this op",
                   sends ? "send_device" : "recv_device", (sends ? from : to).rank);
  }
  tfp_bytes name = attr_of(call->attrs, "tensor_name")->strings[0];
  if (strlen(name.data) != name.size) {
    return INVALID(call, "tensor_name must not contain a NUL byte");
  }
  size_t size = 3 * sizeof from + name.size;
  struct state *state = call->state = call_zeroed(call, sizeof *state + size);
  if (state == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  state->key = (char *)(state + 1);
  snprintf(state->key, size, "%s;%" PRIx64 ";%s;%s", from.text,
           (uint64_t)attr_int(call->attrs, "send_device_incarnation"), to.text, name.data);
  state->peer = (sends ? to : from).rank;
  if (job == NULL || state->peer == THIS_PROCESS) {
    return venue_open(call, &state->venue, state->key, sends ? "send" : "receive", 2);
  }
  if (strlen(state->key) > TFP_MAX_MESSAGE_KEY_SIZE) {
    return INVALID(call, "between ranks, tensor_name and the devices may have %d bytes in all",
                   TFP_MAX_MESSAGE_KEY_SIZE);
  }
  state->transport = job->transport;
  return venue_open(call, &state->venue, NULL, "", 2);
}

/* Takes over the tensor, unless memory ran out. */
static bool deliver(struct hub *hub, const char *key, tfp_tensor *tensor) {
  struct item *item = dequeue(hub, key, true);
  if (item != NULL) {
    item->tensor = tensor;
    pthread_cond_signal(&item->receiver->woken);
    return true;
  }
  item = calloc(1, sizeof *item);
  if (item == NULL || !enqueue(hub, key, item)) {
    free(item);
    return false;
  }
  item->tensor = tensor;
  return true;
}

/* It may be read long after this run, when the client has changed what it fed. */
static tfp_code copy_of(const tfp_tensor *tensor, tfp_tensor **copy, tfp_status *status) {
  TRY(host->tensor->create(tensor->dtype, tensor->rank, tensor->dims, copy, status));
  tfp_code code = host->tensor->copy_elements(tensor->dtype, (*copy)->data, tensor->data,
                                              tensor->count, status);
  if (code != TFP_OK) {
    host->tensor->release(*copy);
  }
  return code;
}

static tfp_bytes key_of(const struct state *state) {
  return (tfp_bytes){state->key, strlen(state->key)};
}

static tfp_code send_to_rank(tfp_call *call, const struct state *state) {
  tfp_tensor *parcel = NULL;
  TRY(parcel_pack(call->inputs[0], &parcel, call->status));
  tfp_code code = state->transport->send(state->peer, key_of(state), parcel, call->status);
  host->tensor->release(parcel);
  return code;
}

static tfp_code run_send(tfp_call *call) {
  const struct state *state = call->state;
  if (state->transport != NULL) {
    return send_to_rank(call, state);
  }
  struct hub *hub = NULL;
  TRY(venue_hub(call, &state->venue, 2, &hub));
  tfp_tensor *tensor = NULL;
  TRY(copy_of(call->inputs[0], &tensor, call->status));
  pthread_mutex_lock(&hub->lock);
  bool delivered = deliver(hub, state->key, tensor);
  pthread_mutex_unlock(&hub->lock);
  if (!delivered) {
    host->tensor->release(tensor);
    return no_memory(call->status);
  }
  return TFP_OK;
}

static tfp_code receive(struct waiter *waiter, const char *key, tfp_tensor **tensor,
                        tfp_status *status) {
  struct hub *hub = waiter->hub;
  struct item *sent = dequeue(hub, key, false);
  if (sent != NULL) {
    *tensor = sent->tensor;
    free(sent);
    return TFP_OK;
  }
  struct item self = {.receiver = waiter};
  if (!enqueue(hub, key, &self)) {
    return no_memory(status);
  }
  tfp_code code = TFP_OK;
  while (self.tensor == NULL && code == TFP_OK) {
    code = waiter_sleep(waiter);
  }
  *tensor = self.tensor;
  if (self.tensor != NULL) {
    return TFP_OK;
  }
  remove_item(hub, find_channel(hub, key), &self);
  if (code == TFP_CANCELLED) {
    return FAIL(status, TFP_CANCELLED, "the wait for '%s' was cancelled", key);
  }
  return FAIL(status, TFP_DEADLINE_EXCEEDED,
              "nothing was sent under '%s' within %g s; a Send needs the same devices, incarnation "
              "and name, or raise timeout under [plugin.collective]",
              key, waiter->timeout);
}

static tfp_code receive_from_rank(struct waiter *waiter, const struct state *state,
                                  tfp_tensor **tensor, tfp_status *status) {
  waiter_depend_on(waiter, state->transport);
  pthread_mutex_unlock(&waiter->hub->lock);
  tfp_tensor *parcel = NULL;
  tfp_code code = state->transport->receive(state->peer, key_of(state), 0, &parcel, status);
  if (code == TFP_OK) {
    code = parcel_unpack(parcel, tensor, status);
    host->tensor->release(parcel);
  }
  pthread_mutex_lock(&waiter->hub->lock);
  waiter_depend_on(waiter, NULL);
  if (code != TFP_OK && waiter->cancelled) {
    return FAIL(status, TFP_CANCELLED, "the wait for '%s' was cancelled, which ends the job",
                state->key);
  }
  return code;
}

static tfp_code run_receive(tfp_call *call) {
  const struct state *state = call->state;
  struct hub *hub = NULL;
  TRY(venue_hub(call, &state->venue, 2, &hub));
  struct waiter waiter;
  TRY(waiter_enter(&waiter, call, hub, 0));
  tfp_tensor *tensor = NULL;
  tfp_code code = state->transport != NULL
                      ? receive_from_rank(&waiter, state, &tensor, call->status)
                      : receive(&waiter, state->key, &tensor, call->status);
  waiter_leave(&waiter);
  if (code == TFP_OK) {
    code = host->call->set_output(call, 0, tensor);
  }
  host->tensor->release(tensor);
  return complete(call, code);
}

#define KEY_ATTRS                                                                                  \
  "tensor_name: string; send_device: string; send_device_incarnation: int; recv_device: string; "  \
  "client_terminated: bool = false"
#define SEND(name)                                                                                 \
  {                                                                                                \
    CPU_OP(name, "tensor: T", NULL, "T: type; " KEY_ATTRS), .kernel.create = create,               \
                                                            .kernel.run = run_send                 \
  }
#define RECEIVE(name)                                                                              \
  {                                                                                                \
    CPU_OP(name, NULL, "tensor: tensor_type", "tensor_type: type; " KEY_ATTRS),                    \
        .kernel.flags = TFP_KERNEL_WAITS | TFP_KERNEL_SETS_OUTPUTS, .kernel.create = create,       \
        .kernel.run = run_receive                                                                  \
  }

const struct cpu_op rendezvous_ops[RENDEZVOUS_OP_COUNT] = {
    SEND("Send"),    SEND("_Send"),    SEND("_HostSend"),
    RECEIVE("Recv"), RECEIVE("_Recv"), RECEIVE("_HostRecv"),
};
