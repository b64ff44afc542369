EXTRA_DIST += %D%/README.md %D%/train.conf

# It reads its data with the zlib that the gzip plugin has found.
if WITH_GZIP
noinst_PROGRAMS += %D%/train
%C%_train_CPPFLAGS = $(AM_CPPFLAGS) $(GZIP_CFLAGS)
%C%_train_LDADD = libtfplug.la $(GZIP_LIBS) -lm
%C%_train_SOURCES = \
  %D%/checkpoint.c %D%/checkpoint.h \
  %D%/digits.c %D%/digits.h \
  %D%/eager.c %D%/eager.h \
  %D%/main.c \
  %D%/network.c %D%/network.h \
  %D%/settings.c %D%/settings.h
endif
