#include "sdk/batch_norm.h"

#include <string.h>

struct batch_norm batch_norm_of(const tfp_attrs *attrs) {
  const char *format = attr_string(attrs, "data_format");
  return (struct batch_norm){
      .rank = (int32_t)strlen(format),
      .channel_axis = (int32_t)strcspn(format, "C"),
      .training = attr_int(attrs, "is_training"),
      .epsilon = attr_float(attrs, "epsilon"),
      .share = attr_float(attrs, "exponential_avg_factor"),
  };
}
