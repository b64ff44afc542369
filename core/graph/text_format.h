/* Protobuf's text format, to and from the wire format. protobuf-c has neither direction, and the
 * library that does would bring the C++ runtime. */
#ifndef CORE_GRAPH_TEXT_FORMAT_H
#define CORE_GRAPH_TEXT_FORMAT_H

#include "graph/text_schema.pb-c.h"
#include "graph/wire.h"

enum { MAX_TEXT_NESTING = 100 };

/* Appends the message's fields. A string may also be the lines between "<<WORD" and "WORD", as in
 * TensorFlow's descriptions of ops. INVALID_ARGUMENT names the line. */
tfp_code text_format_parse(const ProtobufCMessageDescriptor *type, tfp_bytes text, struct text *out,
                           tfp_status *status);
/* A field that the type lacks goes by its number. */
void text_format_print(const ProtobufCMessageDescriptor *type, tfp_bytes message, struct text *out);

#endif
