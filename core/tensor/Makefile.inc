libcore_la_SOURCES += \
  %D%/arrays.c %D%/arrays.h \
  %D%/buffer.c %D%/buffer.h \
  %D%/capture.c %D%/capture.h \
  %D%/device.c %D%/device.h \
  %D%/device_name.c %D%/device_name.h \
  %D%/dtype.c %D%/dtype.h \
  %D%/gpu_options.c %D%/gpu_options.h \
  %D%/object.c %D%/object.h \
  %D%/resources.c %D%/resources.h \
  %D%/services.c %D%/services.h \
  %D%/shape.c %D%/shape.h \
  %D%/stream.c %D%/stream.h \
  %D%/string.c %D%/string.h \
  %D%/tensor.c %D%/tensor.h \
  %D%/truth.c %D%/truth.h \
  %D%/variable.c %D%/variable.h
