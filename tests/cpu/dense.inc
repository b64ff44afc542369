if HAVE_CMOCKA
dense_tests = \
  %D%/dense_attention \
  %D%/dense_blocks \
  %D%/dense_fusion \
  %D%/dense_products \
  %D%/dense_windows
check_PROGRAMS += $(dense_tests)
ISA_TESTS += $(dense_tests)

%C%_dense_attention_SOURCES = %D%/dense_attention.c %D%/dense_chain.h
%C%_dense_attention_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_dense_attention_LDADD = $(SUPPORT_LIBS)

%C%_dense_blocks_SOURCES = %D%/dense_blocks.c %D%/dense_chain.h
%C%_dense_blocks_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_dense_blocks_LDADD = $(SUPPORT_LIBS)

%C%_dense_fusion_SOURCES = %D%/dense_fusion.c %D%/dense_chain.h
%C%_dense_fusion_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_dense_fusion_LDADD = $(SUPPORT_LIBS)

%C%_dense_products_SOURCES = %D%/dense_products.c
%C%_dense_products_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_dense_products_LDADD = $(SUPPORT_LIBS)

%C%_dense_windows_SOURCES = %D%/dense_windows.c
%C%_dense_windows_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_dense_windows_LDADD = $(SUPPORT_LIBS)

check_PROGRAMS += %D%/dense_bfloat16
TESTS += %D%/dense_bfloat16
%C%_dense_bfloat16_SOURCES = %D%/dense_bfloat16.c
%C%_dense_bfloat16_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_dense_bfloat16_LDADD = $(SUPPORT_LIBS)
endif
