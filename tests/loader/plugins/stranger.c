/* A library that is no plugin. */
__attribute__((visibility("default"))) int stranger_answer(void);

int stranger_answer(void) {
  return 42;
}
