libcore_la_SOURCES += \
  %D%/checkpoint.c %D%/checkpoint.h \
  %D%/crc32c.c %D%/crc32c.h \
  %D%/meta_graph.c %D%/meta_graph.h \
  %D%/model_file.c %D%/model_file.h \
  %D%/saved_model.c %D%/saved_model.h \
  %D%/shard.c %D%/shard.h \
  %D%/table.c %D%/table.h

libcore_la_SOURCES += \
  core/api/inventory.c \
  core/api/model.c core/api/model.h core/api/model_ops.c core/api/model_run.c \
  core/api/saved_model.c
