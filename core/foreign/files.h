/* The files and directories of one scheme of a TensorFlow filesystem plugin. */
#ifndef CORE_FOREIGN_FILES_H
#define CORE_FOREIGN_FILES_H

#include <tensorflow/c/experimental/filesystem/filesystem_interface.h>
#include <tf_plugin/filesystem.h>

struct filesystem {
  tfp_filesystem table;
  TF_Filesystem theirs;
  TF_FilesystemOps ops;
  TF_RandomAccessFileOps reader_ops;
  TF_WritableFileOps writer_ops;
  void (*free)(void *memory);
  char scheme[];
};

/* Fills `table` with the slots that the plugin's own allow. */
void filesystem_fill_table(struct filesystem *filesystem);

#endif
