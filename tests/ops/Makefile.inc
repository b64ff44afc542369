EXTRA_DIST += %D%/answers %D%/record_answers.py

if HAVE_CMOCKA
op_tests = %D%/io_test %D%/lookup_test %D%/samplers_test
if WITH_IMAGE
op_tests += %D%/image_test
endif
if WITH_LINALG
op_tests += %D%/linalg_test
endif
if WITH_RECORDS
op_tests += %D%/records_test
endif
if WITH_SIGNAL
op_tests += %D%/signal_test
endif
if WITH_TEXT
op_tests += %D%/text_test
endif
check_PROGRAMS += $(op_tests) %D%/recorded_test %D%/relatives_test
TESTS += $(op_tests)
ISA_TESTS += %D%/recorded_test %D%/relatives_test
THREAD_TESTS += %D%/relatives_test.portable

%C%_image_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_image_test_LDADD = $(SUPPORT_LIBS)
%C%_io_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_io_test_LDADD = $(SUPPORT_LIBS)
%C%_linalg_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_linalg_test_LDADD = $(SUPPORT_LIBS)
%C%_lookup_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_lookup_test_LDADD = $(SUPPORT_LIBS)
%C%_recorded_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_recorded_test_LDADD = $(SUPPORT_LIBS)
%C%_records_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_records_test_LDADD = $(SUPPORT_LIBS)
%C%_relatives_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_relatives_test_LDADD = $(SUPPORT_LIBS)
%C%_samplers_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_samplers_test_LDADD = $(SUPPORT_LIBS)
%C%_signal_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_signal_test_LDADD = $(SUPPORT_LIBS)
%C%_text_test_CPPFLAGS = $(TEST_CPPFLAGS)
%C%_text_test_LDADD = $(SUPPORT_LIBS)
endif
