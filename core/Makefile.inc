CORE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/core -Icore $(CRYPTO_CFLAGS) $(PROTOBUF_CFLAGS)

# All layers in one archive, which the shared library and the unit tests both link.
noinst_LTLIBRARIES += libcore.la
libcore_la_SOURCES =
nodist_libcore_la_SOURCES =
libcore_la_CPPFLAGS = $(CORE_CPPFLAGS)
# Clients' arrays of TF_Output and of TF_Tensor pointers are read in place as the core's own types.
libcore_la_CFLAGS = $(AM_CFLAGS) $(COMPACT_CFLAGS) -fno-strict-aliasing
libcore_la_LIBADD = $(LTDL_LIBS) $(CRYPTO_LIBS) $(PROTOBUF_LIBS)

# In layer order: each includes only those above it.
include core/base/Makefile.inc
include core/loader/Makefile.inc
include core/vfs/Makefile.inc
include core/tensor/Makefile.inc
include core/op/Makefile.inc
include core/graph/Makefile.inc
include core/exec/Makefile.inc
include core/eager/Makefile.inc
include core/autodiff/Makefile.inc
include core/model/Makefile.inc
include core/foreign/Makefile.inc
include core/host/Makefile.inc
include core/api/Makefile.inc
