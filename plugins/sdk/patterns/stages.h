/* When patterns run. */
#ifndef PLUGINS_SDK_PATTERNS_STAGES_H
#define PLUGINS_SDK_PATTERNS_STAGES_H

/* Patterns that recognise a function come before those that absorb it into a product, and what
 * is left is chained. */
enum { STAGE_SIMPLIFY = 100, STAGE_RECOGNISE = 200, STAGE_EPILOGUE = 300, STAGE_CHAIN = 400 };

#endif
