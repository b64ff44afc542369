EXTRA_DIST += %D%/functions.cu

if WITH_CUDA
plugin_LTLIBRARIES += cuda.la
cuda_la_CPPFLAGS = $(PLUGIN_CPPFLAGS) $(CUDA_CFLAGS) -DDEVICE_CODE_FILE='"%D%/functions.fatbin"'
cuda_la_LDFLAGS = $(PLUGIN_LDFLAGS)
cuda_la_LIBADD = libsdk_accelerator.la $(CUDA_LIBS)
cuda_la_SOURCES = \
  %D%/convolutions.c \
  %D%/description.c %D%/description.h \
  %D%/driver.c \
  %D%/functions.c \
  %D%/gpu.h \
  %D%/memory.c %D%/memory.h \
  %D%/plugin.c \
  %D%/products.c \
  %D%/status.c \
  %D%/streams.c %D%/streams.h

CLEANFILES += %D%/functions.fatbin
# Through a variable, or Automake would drop its own rule for the object.
cuda_embedder = %D%/cuda_la-functions.lo
$(cuda_embedder): %D%/functions.fatbin
%D%/functions.fatbin: %D%/functions.cu \
  $(addprefix plugins/sdk/accelerator/,formulas.h functions.cl parameters.h)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(NVCC) $(NVCCFLAGS) -I$(srcdir)/plugins -fatbin -o $@ $<
endif
