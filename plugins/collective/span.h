/* One rank's part in a collective whose members are spread over all ranks. */
#ifndef PLUGINS_COLLECTIVE_SPAN_H
#define PLUGINS_COLLECTIVE_SPAN_H

#include "collective/group.h"

/* Fills the outputs of this rank's `members`, one of which is `self`. With a `culprit` among them,
 * it gives that one's failure to the other ranks instead. Any other failure is in the status of
 * `self`; unless all ranks have found it alike, it has failed the job. */
tfp_code span_ranks(const struct member *members, const struct member *self,
                    const struct member *culprit);

#endif
