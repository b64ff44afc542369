libcore_la_SOURCES += \
  %D%/call.c %D%/call.h \
  %D%/call_services.c \
  %D%/cancellation.c %D%/cancellation.h \
  %D%/evaluate.c %D%/evaluate.h \
  %D%/fact.c %D%/fact.h \
  %D%/invocation.c %D%/invocation.h \
  %D%/kernel.c %D%/kernel.h
