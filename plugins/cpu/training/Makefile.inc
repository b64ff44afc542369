cpu_la_SOURCES += \
  %D%/families.c %D%/families.h \
  %D%/optimisers.c \
  %D%/rule_formulas.h \
  %D%/rules.h \
  %D%/rules_double.c

CPU_SIMD_FILES += \
  %D%/rules_vector.c
