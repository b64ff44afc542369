libcore_la_SOURCES += \
  %D%/bundle.c %D%/bundle.h \
  %D%/checkpoint.c %D%/checkpoint.h \
  %D%/checkpoint_save.c %D%/checkpoint_save.h \
  %D%/checksums.c %D%/checksums.h \
  %D%/crc32c.c %D%/crc32c.h \
  %D%/frozen.c %D%/frozen.h \
  %D%/memory_folder.c %D%/memory_folder.h \
  %D%/meta_graph.c %D%/meta_graph.h \
  %D%/model_file.c %D%/model_file.h \
  %D%/origin.c %D%/origin.h \
  %D%/prefetch.c %D%/prefetch.h \
  %D%/saved_model.c %D%/saved_model.h \
  %D%/shard.c %D%/shard.h \
  %D%/slice.c %D%/slice.h \
  %D%/snappy.c %D%/snappy.h \
  %D%/table.c %D%/table.h
