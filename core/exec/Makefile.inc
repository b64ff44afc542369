libcore_la_SOURCES += \
  %D%/analysis.c %D%/analysis.h \
  %D%/builtin.c %D%/builtin.h \
  %D%/builtin_dataflow.c \
  %D%/builtin_flow.c \
  %D%/builtin_values.c \
  %D%/builtin_variables.c \
  %D%/conditions.c %D%/conditions.h \
  %D%/constants.c %D%/constants.h \
  %D%/control.c %D%/control.h \
  %D%/cycle_loops.c %D%/cycle_loops.h \
  %D%/cycles.c %D%/cycles.h \
  %D%/enclose.c %D%/enclose.h \
  %D%/frame.c %D%/frame.h \
  %D%/frame_cache.c %D%/frame_cache.h \
  %D%/frame_run.c \
  %D%/free_space.c %D%/free_space.h \
  %D%/freeze.c %D%/freeze.h \
  %D%/fusion.c %D%/fusion.h \
  %D%/fusion_services.c \
  %D%/inline.c %D%/inline.h \
  %D%/inlined_size.c \
  %D%/inlined_size.h \
  %D%/ir.c %D%/ir.h \
  %D%/ir_export.c %D%/ir_export.h \
  %D%/layout.c %D%/layout.h \
  %D%/lineage.c %D%/lineage.h \
  %D%/locality.c %D%/locality.h \
  %D%/lower.c %D%/lower.h \
  %D%/overlap.c %D%/overlap.h \
  %D%/partial.c %D%/partial.h \
  %D%/partial_stage.c %D%/partial_stage.h \
  %D%/placement.c %D%/placement.h \
  %D%/plan.c %D%/plan.h \
  %D%/plan_cache.c %D%/plan_cache.h \
  %D%/precedence.c %D%/precedence.h \
  %D%/program.c %D%/program.h \
  %D%/references.c %D%/references.h \
  %D%/rewrite.c %D%/rewrite.h \
  %D%/scope.c %D%/scope.h \
  %D%/session.c %D%/session.h \
  %D%/slices.c %D%/slices.h \
  %D%/stretches.c %D%/stretches.h \
  %D%/switches.c %D%/switches.h \
  %D%/timing.c %D%/timing.h \
  %D%/transfers.c %D%/transfers.h \
  %D%/watchdog.c %D%/watchdog.h
