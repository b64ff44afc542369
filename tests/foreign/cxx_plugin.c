/* Stands for an op library that was written in C++, with REGISTER_OP. */
extern void *op_registry(void) __asm__("_ZN10tensorflow10OpRegistry6GlobalEv");

__attribute__((constructor)) static void register_ops(void) {
  op_registry();
}
