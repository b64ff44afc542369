tfplug_SOURCES += %D%/launch.c

# The one tool that has the core linked in, and may include its headers.
conformdir = $(libdir)/tfplug
conform_PROGRAMS = %D%/tfplug-conform
%C%_tfplug_conform_CPPFLAGS = $(CORE_CPPFLAGS)
%C%_tfplug_conform_LDADD = tools/libnpy.la libcore.la -lm
%C%_tfplug_conform_SOURCES = \
  %D%/arithmetic.c \
  %D%/arrays.c \
  %D%/check.c %D%/check.h \
  %D%/descriptor.c \
  %D%/devices.c \
  %D%/driver_calls.c %D%/driver_calls.h \
  %D%/files.c %D%/files.h %D%/files_reading.c %D%/files_writing.c %D%/filesystems.c \
  %D%/fixture.c %D%/fixture.h \
  %D%/gradients.c \
  %D%/kernels.c \
  %D%/main.c \
  %D%/pattern.c %D%/pattern.h \
  %D%/random.h %D%/record.h \
  %D%/report.c %D%/report.h \
  %D%/sample.c %D%/sample.h %D%/sample_attrs.c %D%/sample_inputs.c \
  %D%/settings.c %D%/settings.h \
  %D%/startup.c %D%/suites.h \
  %D%/supervisor.c %D%/supervisor.h \
  %D%/transports.c \
  %D%/trial.c %D%/trial.h \
  %D%/values.c %D%/values.h \
  %D%/wrappers.c \
  tools/output_file.c
