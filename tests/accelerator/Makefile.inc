EXTRA_DIST += %D%/conforms.sh %D%/sim_session.h

if HAVE_CMOCKA
check_LTLIBRARIES += %D%/sim.la
%C%_sim_la_SOURCES = \
  %D%/sim.h \
  %D%/sim_counts.h \
  %D%/sim_device.c \
  %D%/sim_plugin.c \
  %D%/sim_stream.c
%C%_sim_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) -I$(srcdir)/tests
%C%_sim_la_LDFLAGS = $(PLUGIN_LDFLAGS) -rpath /nowhere
%C%_sim_la_LIBADD = libsdk.la -lm
SIM_CPPFLAGS = -DSIM_PLUGIN='"$(abs_builddir)/%D%/.libs/sim.so"'

check_PROGRAMS += %D%/placement_test
TESTS += %D%/placement_test %D%/conforms.sh
THREAD_TESTS += %D%/placement_test
%C%_placement_test_CPPFLAGS = $(FIXTURE_CPPFLAGS) $(SIM_CPPFLAGS)
%C%_placement_test_LDADD = tests/exec/libbuilders.la $(FIXTURE_LIBS)

check_PROGRAMS += %D%/replay_test
TESTS += %D%/replay_test
THREAD_TESTS += %D%/replay_test
%C%_replay_test_CPPFLAGS = $(FIXTURE_CPPFLAGS) $(SIM_CPPFLAGS)
%C%_replay_test_LDADD = tests/exec/libbuilders.la $(FIXTURE_LIBS)

check_PROGRAMS += %D%/gpu_options_test
TESTS += %D%/gpu_options_test
%C%_gpu_options_test_CPPFLAGS = $(FIXTURE_CPPFLAGS) $(SIM_CPPFLAGS)
%C%_gpu_options_test_LDADD = $(FIXTURE_LIBS)

check_PROGRAMS += %D%/eager_test
TESTS += %D%/eager_test
THREAD_TESTS += %D%/eager_test
%C%_eager_test_CPPFLAGS = $(TEST_CPPFLAGS) $(SIM_CPPFLAGS)
%C%_eager_test_LDADD = $(parallel_test_libs)
endif
