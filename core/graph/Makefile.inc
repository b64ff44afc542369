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
  %D%/fields.h \
  %D%/function.h \
  %D%/graph.h \
  %D%/import.h \
  %D%/shape_proto.c %D%/shape_proto.h \
  %D%/usage.h \
  %D%/wire.c %D%/wire.h
