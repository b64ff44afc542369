libcore_la_SOURCES += \
  %D%/algebra.c %D%/algebra.h \
  %D%/backward.c %D%/backward.h \
  %D%/builder.c %D%/builder.h \
  %D%/draft.c %D%/draft.h \
  %D%/eager_builder.c %D%/eager_builder.h \
  %D%/flow.c %D%/flow.h \
  %D%/graph_builder.c %D%/graph_builder.h \
  %D%/identity.c %D%/identity.h \
  %D%/loop.c %D%/loop.h \
  %D%/recording.c %D%/recording.h \
  %D%/replay.c %D%/replay.h \
  %D%/saved_gradient.c %D%/saved_gradient.h \
  %D%/services.c %D%/services.h \
  %D%/symbolic.c %D%/symbolic.h \
  %D%/tape.c %D%/tape.h \
  %D%/term.c %D%/term.h \
  %D%/transfers.c %D%/transfers.h
