#include "cpu/sequence/families.h"

const struct cpu_family *const cpu_sequence_families[] = {
    &cells_family, &ctc_family, &projection_family, &recurrence_family, &recurrence_pattern_family,
    NULL,
};
