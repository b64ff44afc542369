if HAVE_CMOCKA
array_tests = \
  %D%/array_indices \
  %D%/array_lists \
  %D%/array_moves \
  %D%/array_saver \
  %D%/array_shapes
check_PROGRAMS += $(array_tests)
TESTS += $(array_tests)

check_LTLIBRARIES += %D%/libarray_reference.la
%C%_libarray_reference_la_SOURCES = %D%/array_reference.c %D%/array_reference.h
%C%_libarray_reference_la_CPPFLAGS = $(TEST_CPPFLAGS)

%C%_array_indices_SOURCES = %D%/array_indices.c
%C%_array_indices_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_array_indices_LDADD = %D%/libarray_reference.la $(SUPPORT_LIBS)

%C%_array_lists_SOURCES = %D%/array_lists.c
%C%_array_lists_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_array_lists_LDADD = %D%/libarray_reference.la $(SUPPORT_LIBS)

%C%_array_moves_SOURCES = %D%/array_moves.c
%C%_array_moves_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_array_moves_LDADD = %D%/libarray_reference.la $(SUPPORT_LIBS)

%C%_array_saver_SOURCES = %D%/array_saver.c
%C%_array_saver_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_array_saver_LDADD = %D%/libarray_reference.la $(SUPPORT_LIBS)

%C%_array_shapes_SOURCES = %D%/array_shapes.c
%C%_array_shapes_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_array_shapes_LDADD = %D%/libarray_reference.la $(SUPPORT_LIBS)
endif
