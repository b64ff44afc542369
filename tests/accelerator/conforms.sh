#!/bin/sh
# The simulated accelerator passes `tfplug conform`, with streams that lag behind the host.
set -eu
said=$("$BUILD_ROOT/tfplug" conform "$BUILD_ROOT/tests/accelerator/.libs/sim.so" --verbose --cases 18 \
  --option devices=2 --option delay_us=20) || { echo "$said" && exit 1; }
echo "$said"
echo "$said" | grep -q '^ok   device/SIM/capture'
echo "$said" | grep -q '^ok   kernel/MatMul/SIM'
[ "$(echo "$said" | grep -c '^skip .*/SIM')" -eq 0 ]
