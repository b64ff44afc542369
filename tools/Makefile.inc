# Apart from the rest, so that tests can use it.
noinst_LTLIBRARIES += %D%/libnpy.la
%C%_libnpy_la_SOURCES = \
  %D%/elements.c %D%/elements.h \
  %D%/failure.c %D%/failure.h \
  %D%/npy.h %D%/npy_read.c %D%/npy_write.c \
  %D%/npy_header.c %D%/npy_header.h
%C%_libnpy_la_LIBADD = -lm

bin_PROGRAMS += tfplug
tfplug_SOURCES = \
  %D%/main.c %D%/arguments.c %D%/command.h \
  %D%/bench.c %D%/devices.c %D%/inspect.c %D%/plugins.c %D%/run.c \
  %D%/call.c %D%/call.h \
  %D%/config.c \
  %D%/files.c %D%/files.h %D%/fs.c %D%/fs.h %D%/sum.c \
  %D%/input_file.c %D%/input_file.h %D%/json_tensor.c %D%/json_tensor.h \
  %D%/progress.c %D%/progress.h \
  %D%/explain.c %D%/drawing.c %D%/drawing.h \
  %D%/profile.c %D%/trace_file.c %D%/trace_file.h \
  %D%/measuring.c %D%/measuring.h \
  %D%/json_output.c %D%/json_output.h \
  %D%/display.c %D%/display.h \
  %D%/output_file.c %D%/output_file.h
tfplug_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS) $(CRYPTO_CFLAGS)
tfplug_LDADD = %D%/libnpy.la libtfplug.la $(JANSSON_LIBS) $(CRYPTO_LIBS)

completiondir = $(datadir)/bash-completion/completions
completion_DATA = %D%/completions/tfplug
EXTRA_DIST += $(completion_DATA)
