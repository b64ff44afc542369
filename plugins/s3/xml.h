/* The texts in S3's answers. */
#ifndef PLUGINS_S3_XML_H
#define PLUGINS_S3_XML_H

#include "sdk/files.h"

/* Is told of each element as it ends, by a path such as "/Error/Code". It may change the text. */
typedef tfp_code (*xml_visitor)(void *context, const char *path, char *text, tfp_status *status);

/* UNAVAILABLE if it is not well formed, since it may have been cut short. */
tfp_code xml_walk(const struct bytes *document, xml_visitor visit, void *context,
                  tfp_status *status);
/* Copies the text of one element. Empty if there is none, or it does not fit. */
void xml_find(const struct bytes *document, const char *path, char *text, size_t capacity);

#endif
