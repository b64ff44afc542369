EXTRA_DIST += %D%/shapes %D%/train_shapes.py %D%/triangle.npy

noinst_PROGRAMS += %D%/classify
%C%_classify_LDADD = libtfplug.la

noinst_PROGRAMS += %D%/parallel
%C%_parallel_LDADD = libtfplug.la

include examples/train/Makefile.inc
