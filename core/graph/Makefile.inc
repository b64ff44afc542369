# core/LAYER/NAME.proto gives "LAYER/NAME.pb-c.h". A layer lists its own like those below.
%.pb-c.c %.pb-c.h: %.proto
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	  $(PROTOC_C) --proto_path=$(srcdir)/core --c_out=core $(srcdir)/$*.proto

graph_generated = %D%/leaves.pb-c.c %D%/leaves.pb-c.h
EXTRA_DIST += %D%/leaves.proto
BUILT_SOURCES += $(graph_generated)
CLEANFILES += $(graph_generated)
nodist_libcore_la_SOURCES += $(graph_generated)

libcore_la_SOURCES += \
  %D%/attr_decode.c \
  %D%/attr_encode.c \
  %D%/attr_proto.h \
  %D%/builder.c %D%/builder.h \
  %D%/capture.c %D%/capture.h \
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
  %D%/stand_in.c %D%/stand_in.h \
  %D%/source.c %D%/source.h \
  %D%/tensor_proto.c %D%/tensor_proto.h \
  %D%/usage.c %D%/usage.h \
  %D%/wire.c %D%/wire.h
