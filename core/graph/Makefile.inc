# core/LAYER/NAME.proto gives "LAYER/NAME.pb-c.h", and likewise in plugins/. A folder lists its own
# like those below.
proto_root = $(firstword $(subst /, ,$*))
%.pb-c.c %.pb-c.h: %.proto
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	  $(PROTOC_C) --proto_path=$(srcdir)/$(proto_root) --c_out=$(proto_root) $(srcdir)/$*.proto

graph_generated = \
  %D%/leaves.pb-c.c %D%/leaves.pb-c.h %D%/text_schema.pb-c.c %D%/text_schema.pb-c.h
EXTRA_DIST += %D%/leaves.proto %D%/text_schema.proto
BUILT_SOURCES += $(graph_generated)
CLEANFILES += $(graph_generated)
nodist_libcore_la_SOURCES += $(graph_generated)

libcore_la_SOURCES += \
  %D%/api_defs.c %D%/api_defs.h \
  %D%/attr_decode.c \
  %D%/attr_encode.c \
  %D%/attr_proto.h \
  %D%/builder.c %D%/builder.h \
  %D%/capture.c %D%/capture.h \
  %D%/cone.c %D%/cone.h \
  %D%/edit.c %D%/edit.h \
  %D%/export.c %D%/export.h \
  %D%/fields.h \
  %D%/function.c %D%/function.h \
  %D%/graph.c %D%/graph.h \
  %D%/import.c %D%/import.h \
  %D%/library.c %D%/library.h \
  %D%/missing.c %D%/missing.h \
  %D%/node.c %D%/node.h \
  %D%/reader.c %D%/reader.h \
  %D%/rename.c %D%/rename.h \
  %D%/shape_proto.c %D%/shape_proto.h \
  %D%/signature.c %D%/signature.h \
  %D%/source.c %D%/source.h \
  %D%/stand_in.c %D%/stand_in.h \
  %D%/tensor_proto.c %D%/tensor_proto.h \
  %D%/text_format.h \
  %D%/text_parse.c \
  %D%/text_print.c \
  %D%/text_scanner.c %D%/text_scanner.h \
  %D%/usage.c %D%/usage.h \
  %D%/verify.c %D%/verify.h \
  %D%/wire.c %D%/wire.h
