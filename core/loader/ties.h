/* Two plugins that claim one thing with the same priority. */
#ifndef CORE_LOADER_TIES_H
#define CORE_LOADER_TIES_H

#include "loader/loader.h"

/* FAILED_PRECONDITION, naming both, if the offers are from two plugins of one priority. */
tfp_code ties_check_pair(enum table_kind kind, const struct offer *one, const struct offer *other,
                         tfp_status *status);
/* The same for a topic's best offer, if only one plugin may have its key. */
tfp_code ties_check_best(enum table_kind kind, const struct offer *best, tfp_status *status);

/* Fails with the first tie among the loaded plugins that involves this one. */
tfp_code ties_check_plugin(const struct loader *loader, const struct plugin *plugin,
                           tfp_status *status);

#endif
