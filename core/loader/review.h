/* Finds the mistakes in a config that only the plugins' names and options reveal. */
#ifndef CORE_LOADER_REVIEW_H
#define CORE_LOADER_REVIEW_H

#include "loader/catalog.h"

/* INVALID_ARGUMENT, with the place and the nearest known key, if the plugin does not take one of
 * its option lines. */
tfp_code review_line(const struct plugin *plugin, const struct ini_line *line, tfp_status *status);
/* The first such mistake in any of its sections. */
tfp_code review_options(const struct plugin *plugin, tfp_status *status);

/* False for a secret, and for an unknown key, which may be a secret's misspelt. */
bool review_may_show(const struct plugin *plugin, const struct ini_line *line);

/* NOT_FOUND, with the installed plugin whose name is nearest. */
tfp_code review_reject_name(const struct catalog *catalog, const char *name, tfp_status *status);

/* Fails each enabled plugin whose options are wrong, or for which a switch or a pin under a
 * misspelt heading seems meant. Either mistake could otherwise leave it on, or unpinned. */
void review_catalog(struct catalog *catalog);

#endif
