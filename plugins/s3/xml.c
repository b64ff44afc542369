#include "s3/xml.h"

#include <expat.h>
#include <stdlib.h>

struct walk {
  XML_Parser parser;
  struct bytes path;
  struct bytes text;
  xml_visitor visit;
  void *context;
  tfp_code failure;
  tfp_status *status;
};

static void stop_if_failed(struct walk *walk, tfp_code code) {
  if (code != TFP_OK && walk->failure == TFP_OK) {
    walk->failure = code;
    XML_StopParser(walk->parser, XML_FALSE);
  }
}

static void add(struct walk *walk, struct bytes *to, const char *text, size_t size) {
  stop_if_failed(walk, bytes_append(to, text, size) ? TFP_OK : no_memory(walk->status));
}

static void start_element(void *context, const char *name, const char **attributes) {
  (void)attributes;
  struct walk *walk = context;
  add(walk, &walk->path, "/", 1);
  add(walk, &walk->path, name, strlen(name));
  walk->text.size = 0;
  add(walk, &walk->text, "", 0);
}

static void take_text(void *context, const char *text, int size) {
  struct walk *walk = context;
  add(walk, &walk->text, text, (size_t)size);
}

static void end_element(void *context, const char *name) {
  struct walk *walk = context;
  if (walk->failure == TFP_OK) {
    stop_if_failed(walk,
                   walk->visit(walk->context, walk->path.data, walk->text.data, walk->status));
    walk->path.size -= strlen(name) + 1;
    walk->path.data[walk->path.size] = '\0';
  }
}

tfp_code xml_walk(const struct bytes *document, xml_visitor visit, void *context,
                  tfp_status *status) {
  struct walk walk = {XML_ParserCreate(NULL), .visit = visit, .context = context, .status = status};
  if (walk.parser == NULL) {
    return no_memory(status);
  }
  XML_SetUserData(walk.parser, &walk);
  XML_SetElementHandler(walk.parser, start_element, end_element);
  XML_SetCharacterDataHandler(walk.parser, take_text);
  /* S3 sends spaces to keep a slow answer's connection alive. */
  const char *text = document->size == 0 ? "" : document->data;
  text += strspn(text, " \t\r\n");
  if (XML_Parse(walk.parser, text, (int)strlen(text), XML_TRUE) != XML_STATUS_OK &&
      walk.failure == TFP_OK) {
    walk.failure = FAIL(status, TFP_UNAVAILABLE, "the server's answer is not S3's XML (%s)",
                        XML_ErrorString(XML_GetErrorCode(walk.parser)));
  }
  XML_ParserFree(walk.parser);
  free(walk.path.data);
  free(walk.text.data);
  return walk.failure;
}

struct search {
  const char *path;
  char *text;
  size_t capacity;
};

static tfp_code keep_if_wanted(void *context, const char *path, char *text, tfp_status *status) {
  (void)status;
  struct search *search = context;
  if (strcmp(path, search->path) == 0 && strlen(text) < search->capacity) {
    memcpy(search->text, text, strlen(text) + 1);
  }
  return TFP_OK;
}

void xml_find(const struct bytes *document, const char *path, char *text, size_t capacity) {
  text[0] = '\0';
  tfp_status *ignored = host->status_create();
  if (ignored != NULL) {
    xml_walk(document, keep_if_wanted, &(struct search){path, text, capacity}, ignored);
    host->status_destroy(ignored);
  }
}
