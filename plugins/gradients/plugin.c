/* The gradients plugin's descriptor. */
#include "gradients/rule.h"

extern const struct rules activation_rules, all_reduce_rules, binary_rules, channel_rules,
    conversion_rules, fourier_rules, gather_rules, host_arithmetic_rules, image_rules, layout_rules,
    list_rules, matrix_rules, product_rules, quantization_rules, reduction_rules, segment_rules,
    slice_rules, softmax_rules, unary_rules, window_rules;

static const struct rules *const families[] = {
    &activation_rules, &all_reduce_rules,   &binary_rules,    &channel_rules,
    &conversion_rules, &fourier_rules,      &gather_rules,    &host_arithmetic_rules,
    &image_rules,      &layout_rules,       &list_rules,      &matrix_rules,
    &product_rules,    &quantization_rules, &reduction_rules, &segment_rules,
    &slice_rules,      &softmax_rules,      &unary_rules,     &window_rules};

static const tfp_gradient *gradient_at(uint32_t index) {
  for (size_t i = 0; i < COUNT_OF(families); i++) {
    if (index < families[i]->count) {
      return &families[i]->rows[index];
    }
    index -= families[i]->count;
  }
  return NULL;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("gradients"), .flags = TFP_PLUGIN_ON_BY_DEFAULT, .init = keep_host,
      .option_at = no_option_at,   .gradient_at = gradient_at,
  };
  return &descriptor;
}
