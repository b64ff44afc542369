# The man pages are made from docs/, one for each file of docs/plugins too. The tarball holds them,
# so that only a checkout needs lowdown.
EXTRA_DIST += %D%/make-page %D%/prepare.awk

plugin_pages = \
  $(patsubst $(srcdir)/docs/plugins/%.md,%D%/tfplug-%.7,$(wildcard $(srcdir)/docs/plugins/*.md))
if HAVE_MAN_PAGES
dist_man1_MANS = %D%/tfplug.1
dist_man5_MANS = %D%/tfplug.conf.5
dist_man7_MANS = $(plugin_pages)
endif
MAINTAINERCLEANFILES = %D%/tfplug.1 %D%/tfplug.conf.5 $(plugin_pages)

page_tools = %D%/make-page %D%/prepare.awk configure.ac
write_page = $(AM_V_GEN)$(MKDIR_P) $(@D) && LOWDOWN='$(LOWDOWN)' $(srcdir)/%D%/make-page $< \
  $(basename $(@F)) $(subst .,,$(suffix $@)) $(VERSION) >$@.tmp && mv $@.tmp $@
%D%/tfplug.1: docs/command.md $(page_tools)
	$(write_page)
%D%/tfplug.conf.5: docs/configuration.md $(page_tools)
	$(write_page)
%D%/tfplug-%.7: docs/plugins/%.md $(page_tools)
	$(write_page)
