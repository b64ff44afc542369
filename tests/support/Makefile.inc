# A test program that uses it takes $(TEST_CPPFLAGS) and $(SUPPORT_LIBS).
if HAVE_CMOCKA
SUPPORT_LIBS = %D%/libsupport.la libtfplug.la $(CMOCKA_LIBS) -lm
check_LTLIBRARIES += %D%/libsupport.la
%C%_libsupport_la_SOURCES = \
  %D%/support.h \
  %D%/callers.h %D%/forking.h %D%/heap.h %D%/models.h \
  %D%/files.c %D%/files.h \
  %D%/folders.c %D%/folders.h \
  %D%/graphs.c %D%/graphs.h \
  %D%/scope.c %D%/scope.h \
  %D%/tensors.c %D%/tensors.h
%C%_libsupport_la_CPPFLAGS = $(TEST_CPPFLAGS) -DSOURCE_ROOT='"$(abs_top_srcdir)"' \
  -DBUILD_ROOT='"$(abs_top_builddir)"'

ARCHIVES_LIBS = %D%/libarchives.la
check_LTLIBRARIES += %D%/libarchives.la
%C%_libarchives_la_SOURCES = %D%/archives.c %D%/archives.h
%C%_libarchives_la_CPPFLAGS = $(TEST_CPPFLAGS)
if WITH_ARCHIVE
%C%_libarchives_la_CPPFLAGS += -DWITH_ARCHIVE $(ARCHIVE_CFLAGS)
%C%_libarchives_la_LIBADD = $(ARCHIVE_LIBS)
endif
endif
