if HAVE_CMOCKA
training_tests = \
  %D%/training_backward \
  %D%/training_optimisers \
  %D%/training_updates
check_PROGRAMS += $(training_tests)
ISA_TESTS += $(training_tests)

%C%_training_backward_SOURCES = %D%/training_backward.c
%C%_training_backward_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_training_backward_LDADD = $(SUPPORT_LIBS)

%C%_training_optimisers_SOURCES = %D%/training_optimisers.c
%C%_training_optimisers_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_training_optimisers_LDADD = $(SUPPORT_LIBS)

%C%_training_updates_SOURCES = %D%/training_updates.c
%C%_training_updates_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_training_updates_LDADD = $(SUPPORT_LIBS)
endif
