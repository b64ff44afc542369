EXTRA_DIST += %D%/on-tensorflow

if HAVE_CMOCKA
# Like most plugins for TensorFlow, they leave its symbols undefined.
foreign_plugin_flags = $(AM_LDFLAGS) -module -avoid-version -shared -rpath /nowhere
check_LTLIBRARIES += \
  %D%/cxx_plugin.la %D%/device_plugin.la %D%/filesystem_plugin.la %D%/ops_plugin.la \
  %D%/optimizer_plugin.la
%C%_cxx_plugin_la_LDFLAGS = $(foreign_plugin_flags)
%C%_device_plugin_la_SOURCES = %D%/device_plugin.c %D%/device_plugin_kernels.c %D%/toy_queue.h
%C%_device_plugin_la_LDFLAGS = $(foreign_plugin_flags)
%C%_filesystem_plugin_la_LDFLAGS = $(foreign_plugin_flags)
%C%_ops_plugin_la_SOURCES = \
  %D%/ops_plugin.c %D%/ops_plugin_report.c %D%/ops_plugin_state.c %D%/registration.h
%C%_ops_plugin_la_LDFLAGS = $(foreign_plugin_flags)
%C%_optimizer_plugin_la_LDFLAGS = $(foreign_plugin_flags)

foreign_tests = \
  %D%/device_test %D%/files_test %D%/filesystem_test %D%/loading_test %D%/ops_test \
  %D%/optimizer_test
check_PROGRAMS += $(foreign_tests)
TESTS += $(foreign_tests)
THREAD_TESTS += %D%/ops_test
EXTRA_DIST += %D%/plugins.h

foreign_test_flags = $(TEST_CPPFLAGS) -DFOREIGN_PLUGINS='"$(abs_builddir)/%D%/.libs"'
%C%_device_test_CPPFLAGS = $(foreign_test_flags)
%C%_device_test_LDADD = $(PROTO_LIBS)
%C%_files_test_SOURCES = %D%/files_test.c %D%/filesystem_plugin.c
%C%_files_test_CPPFLAGS = $(UNIT_CPPFLAGS)
%C%_files_test_LDADD = $(UNIT_LIBS)
%C%_filesystem_test_CPPFLAGS = $(foreign_test_flags)
%C%_filesystem_test_LDADD = $(PROTO_LIBS)
%C%_loading_test_CPPFLAGS = $(foreign_test_flags)
%C%_loading_test_LDADD = $(PROTO_LIBS)
%C%_ops_test_CPPFLAGS = $(foreign_test_flags)
%C%_ops_test_LDADD = $(PROTO_LIBS)
%C%_optimizer_test_CPPFLAGS = $(foreign_test_flags)
%C%_optimizer_test_LDADD = $(PROTO_LIBS)
endif
