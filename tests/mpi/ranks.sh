#!/bin/sh
# Collectives, Send and Recv between two ranks, and between three.
set -eu
export TFPLUG_CONFIG="$SOURCE_ROOT/tests/mpi/ranks.conf"
for ranks in 2 3; do
  "$SOURCE_ROOT/tests/mpi/launch" $ranks "$BUILD_ROOT/tests/mpi/ranks_test" $ranks
done
