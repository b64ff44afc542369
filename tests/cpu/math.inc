if HAVE_CMOCKA
math_tests = \
  %D%/math_accuracy \
  %D%/math_axes \
  %D%/math_elementwise \
  %D%/math_fusion
check_PROGRAMS += $(math_tests)
ISA_TESTS += $(math_tests)

%C%_math_accuracy_SOURCES = %D%/math_accuracy.c %D%/math_shapes.h
%C%_math_accuracy_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_math_accuracy_LDADD = $(SUPPORT_LIBS)

%C%_math_axes_SOURCES = %D%/math_axes.c %D%/math_shapes.h
%C%_math_axes_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_math_axes_LDADD = $(SUPPORT_LIBS)

%C%_math_elementwise_SOURCES = %D%/math_elementwise.c %D%/math_shapes.h
%C%_math_elementwise_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_math_elementwise_LDADD = $(SUPPORT_LIBS)

%C%_math_fusion_SOURCES = %D%/math_fusion.c %D%/math_shapes.h
%C%_math_fusion_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_math_fusion_LDADD = $(SUPPORT_LIBS)
endif
