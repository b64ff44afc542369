libcore_la_SOURCES += \
  %D%/compiled_op.c %D%/compiled_op.h \
  %D%/context.c %D%/context.h \
  %D%/dispatch.c %D%/dispatch.h \
  %D%/executor.c %D%/executor.h \
  %D%/form.c %D%/form.h \
  %D%/functions.c %D%/functions.h \
  %D%/handle.c %D%/handle.h \
  %D%/op.c %D%/op.h \
  %D%/placement.c %D%/placement.h \
  %D%/recipe.c %D%/recipe.h \
  %D%/run.c %D%/run.h \
  %D%/services.c %D%/services.h \
  %D%/split.c %D%/split.h \
  %D%/thread.c %D%/thread.h \
  %D%/token.c %D%/token.h \
  %D%/wrapper.c %D%/wrapper.h \
  %D%/wrapper_setup.c %D%/wrapper_setup.h
