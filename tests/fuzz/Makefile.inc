EXTRA_DIST += %D%/faults.txt %D%/run %D%/seeds

if HAVE_CMOCKA
FUZZ_CPPFLAGS = $(UNIT_CPPFLAGS) -I$(srcdir)/tools $(JANSSON_CFLAGS) \
  -DSOURCE_ROOT='"$(abs_top_srcdir)"' -DBUILD_ROOT='"$(abs_top_builddir)"'
fuzz_link_flags = $(AM_LDFLAGS) -Wl,--wrap=malloc,--wrap=calloc
FUZZ_LIBS = %D%/libtargets.la tools/libnpy.la libcore.la $(JANSSON_LIBS) -lm

check_LTLIBRARIES += %D%/libtargets.la
%C%_libtargets_la_CPPFLAGS = $(FUZZ_CPPFLAGS)
%C%_libtargets_la_SOURCES = \
  %D%/fuzz.c %D%/fuzz.h %D%/allocations.c %D%/libfuzzer.c %D%/seeds.c \
  %D%/graph_edits.c \
  %D%/line_reader.c %D%/line_writer.c %D%/lines.h \
  %D%/mutate.c %D%/mutate.h \
  %D%/running.c %D%/running.h \
  %D%/sketch.c %D%/sketch.h \
  %D%/tensor_edits.c %D%/tensor_edits.h \
  %D%/checkpoint_target.c \
  %D%/config_target.c \
  %D%/definitions_target.c \
  %D%/graph_target.c \
  %D%/kernel_target.c %D%/kernel_target.h \
  %D%/model_target.c \
  %D%/npy_target.c \
  %D%/payload_targets.c \
  %D%/uri_target.c \
  tools/conform/sample.c tools/conform/sample_attrs.c tools/conform/sample_inputs.c \
  tools/conform/values.c \
  tools/files.c tools/input_file.c tools/json_tensor.c

check_PROGRAMS += %D%/fuzz_test
TESTS += %D%/fuzz_test
%C%_fuzz_test_CPPFLAGS = $(FUZZ_CPPFLAGS)
%C%_fuzz_test_LDFLAGS = $(fuzz_link_flags)
%C%_fuzz_test_LDADD = $(FUZZ_LIBS) $(CMOCKA_LIBS)

# Only clang can link it: see `run`.
CLEANFILES += %D%/fuzzer
%D%/fuzzer: $(filter %.la,$(FUZZ_LIBS)) | $(plugin_manifests)
	$(AM_V_CCLD)$(LINK) -fsanitize=fuzzer $(fuzz_link_flags) $(FUZZ_LIBS)
endif
