libcore_la_SOURCES += \
  %D%/checkpoint.c %D%/checkpoint.h \
  %D%/crc32c.c %D%/crc32c.h \
  %D%/meta_graph.c %D%/meta_graph.h \
  %D%/model_file.c %D%/model_file.h \
  %D%/saved_model.c %D%/saved_model.h \
  %D%/shard.c %D%/shard.h \
  %D%/table.c %D%/table.h
