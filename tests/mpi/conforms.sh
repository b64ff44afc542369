#!/bin/sh
# The mpi plugin passes `tfplug conform` on every rank of a job.
set -eu
for checks in transport transport/mpi/abort; do
  "$SOURCE_ROOT/tests/mpi/launch" 3 "$BUILD_ROOT/tfplug" conform "$BUILD_ROOT/.libs/mpi.so" \
    --only $checks --verbose
done
