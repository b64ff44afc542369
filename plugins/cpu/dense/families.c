#include "cpu/dense/attention.h"
#include "cpu/dense/conv_block.h"
#include "cpu/dense/fuse.h"
#include "cpu/dense/pool.h"
#include "cpu/dense/product.h"

const struct cpu_family *const cpu_dense_families[] = {
    &cpu_product_family,
    &cpu_conv_family,
    &cpu_block_family,
    &cpu_attention_family,
    &cpu_pool_family,
    &cpu_dilation_family,
    &cpu_transpose_fusion_family,
    &cpu_attention_fusion_family,
    &cpu_product_fusion_family,
    &cpu_block_fusion_family,
    NULL,
};
