/* The virtual filesystem as plugins see it. */
#ifndef CORE_VFS_SERVICES_H
#define CORE_VFS_SERVICES_H

#include <tf_plugin/filesystem.h>

/* tfp_host.file. */
extern const tfp_file_services vfs_services;

#endif
