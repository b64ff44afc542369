cpu_la_SOURCES += \
  %D%/coordinates.c \
  %D%/counting.c \
  %D%/empty_rows.c \
  %D%/families.c \
  %D%/families.h \
  %D%/fold.c \
  %D%/fold.h \
  %D%/keys.c \
  %D%/keys.h \
  %D%/partition.c \
  %D%/picks.c \
  %D%/picks.h \
  %D%/ragged.c \
  %D%/ragged.h \
  %D%/ragged_convert.c \
  %D%/ragged_rows.c \
  %D%/ragged_variant.c \
  %D%/search.c \
  %D%/segment.c \
  %D%/sets.c \
  %D%/sparse.c \
  %D%/sparse.h \
  %D%/sparse_arithmetic.c \
  %D%/sparse_layout.c \
  %D%/sparse_product.c \
  %D%/sparse_reduce.c \
  %D%/unique.c
