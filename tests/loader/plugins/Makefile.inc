# Without -rpath, libtool would make archives of these.
test_plugin_ldflags = $(PLUGIN_LDFLAGS) -rpath /nowhere

check_LTLIBRARIES += \
  %D%/alpha.la %D%/beta.la %D%/faulty.la %D%/newer.la %D%/older.la %D%/stranger.la \
  %D%/unresolved.la %D%/wrapping.la
%C%_alpha_la_SOURCES = %D%/sample.c
%C%_alpha_la_CPPFLAGS = $(AM_CPPFLAGS) -DNAME='"alpha"' -DFLAGS=TFP_PLUGIN_ON_BY_DEFAULT
%C%_alpha_la_LDFLAGS = $(test_plugin_ldflags)
%C%_beta_la_SOURCES = %D%/sample.c
%C%_beta_la_CPPFLAGS = $(AM_CPPFLAGS) -DNAME='"beta"' -DFLAGS=0
%C%_beta_la_LDFLAGS = $(test_plugin_ldflags)
%C%_faulty_la_LDFLAGS = $(test_plugin_ldflags)
%C%_newer_la_LDFLAGS = $(test_plugin_ldflags)
%C%_older_la_LDFLAGS = $(test_plugin_ldflags)
%C%_stranger_la_LDFLAGS = $(test_plugin_ldflags)
%C%_unresolved_la_LDFLAGS = -module -avoid-version -shared -Wl,-z,lazy -rpath /nowhere
%C%_wrapping_la_LDFLAGS = $(test_plugin_ldflags)

test_manifests = \
  %D%/plugins.d/alpha.conf %D%/plugins.d/beta.conf %D%/plugins.d/faulty.conf \
  %D%/plugins.d/wrapping.conf
check_DATA += $(test_manifests)
CLEANFILES += $(test_manifests)
%D%/plugins.d/%.conf: %D%/%.la core/loader/make-manifest$(EXEEXT)
	$(write_manifest)
