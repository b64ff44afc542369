libcore_la_SOURCES += \
  %D%/attrs.c %D%/attrs.h \
  %D%/call.c %D%/call.h \
  %D%/call_services.c \
  %D%/cancellation.c %D%/cancellation.h \
  %D%/catalog.c \
  %D%/definition.c %D%/definition.h \
  %D%/evaluate.c %D%/evaluate.h \
  %D%/fact.c %D%/fact.h \
  %D%/invocation.c %D%/invocation.h \
  %D%/kernel.c %D%/kernel.h \
  %D%/paths.c %D%/paths.h \
  %D%/request.c %D%/request.h \
  %D%/scanner.c %D%/scanner.h \
  %D%/scratch.c %D%/scratch.h \
  %D%/spec.c %D%/spec.h
