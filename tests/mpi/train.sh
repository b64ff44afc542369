#!/bin/sh
# The training example learns, resumes, and gives one loss curve however the batch is shared.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export TFPLUG_CONFIG="$SOURCE_ROOT/examples/train/train.conf"
train=$BUILD_ROOT/examples/train/train
launch=$SOURCE_ROOT/tests/mpi/launch
data=${DIGITS:-/usr/lib/python3/dist-packages/sklearn/datasets/data/digits.csv.gz}
if [ ! -f "$data" ] || [ -z "$MPIRUN" ]; then
  echo 'skipped: it needs mpirun, and the digits of python3-sklearn or DIGITS=FILE'
  exit 77
fi
cd "$work"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# short NAME COMMAND...: a few steps, whose output goes to the file NAME.
short() {
  name=$1
  shift
  "$@" --data "$data" --batch 24 --threads 1 --report-every 1 >"$name" || fail "$*"
}

# follows NAME STEPS: it has the loss of the single device at that many steps.
follows() {
  awk -v wanted="$2" '
    /^step/ { split($2, step, "/") }
    /^step/ && FILENAME == "single" { loss[step[1]] = $4 }
    /^step/ && FILENAME != "single" { near += $4 ~ /^[0-9]/ && ($4 - loss[step[1]]) ^ 2 < 1e-8 }
    END { exit near != wanted }' single "$1" || fail "$1 differs: $(paste single "$1")"
}

# refuses TEXT COMMAND...
refuses() {
  text=$1
  shift
  ASAN_OPTIONS=detect_leaks=0 "$@" >said 2>&1 && fail "it ran, instead of saying: $text"
  grep -qF -- "$text" said || fail "expected \"$text\" in: $(cat said)"
}

short single "$train" --steps 12
short components "$train" --steps 12 --device PARALLEL:0
short ranks "$launch" 2 "$train" --steps 12
short both "$launch" 2 "$train" --steps 12 --device PARALLEL:0
for name in components ranks both; do
  follows $name 12
done
grep -q 'components: 2, ranks: 2' both

# What one form saves, another resumes.
short first "$train" --steps 4 --checkpoint saved/digits --device PARALLEL:0
short second "$launch" 3 "$train" --steps 9 --checkpoint saved/digits
short third "$train" --steps 12 --checkpoint saved/digits --device PARALLEL:0
follows second 5
follows third 3

# A rank is killed while it saves at every step. The job ends, and its checkpoint is whole.
# shellcheck disable=SC2016 # for the inner shell
"$launch" 2 sh -c 'echo $$ >"pid.${PMIX_RANK:-$PMI_RANK}" && exec "$@"' - "$train" --data "$data" \
  --batch 24 --steps 1000000 --report-every 1 --save-every 1 --checkpoint cut >killed 2>&1 &
job=$!
until grep -q '^step 3/' killed; do
  kill -0 $job || fail "$(cat killed)"
  sleep 0.01
done
kill -KILL "$(cat pid.0)"
wait $job && fail 'the job went on without a rank'
[ $? -ne 124 ] || fail 'the job hung'
short resumed "$train" --steps 1 --checkpoint cut
step=$(sed -n 's/.*resuming after step //p' resumed)
[ "$step" -ge 2 ]
short resumed "$train" --steps $((step + 2)) --checkpoint cut
short single "$train" --steps $((step + 2))
follows resumed 2

# A spreadsheet's copy of the data is the same data.
{ printf '\357\273\277' && gzip -dcf "$data" | sed 's/,/, /g; s/$/\r\n/'; } >digits.csv
data=$work/digits.csv
short spreadsheet "$train" --steps 2
follows spreadsheet 2

echo 1,2,3 >bad.csv
refuses 'bad.csv:1: expected 64 pixels' "$train" --data bad.csv
refuses 'install python3-sklearn' "$train" --data absent.csv
refuses 'cannot share a batch of 7' "$train" --data "$data" --device PARALLEL:0 --batch 7
refuses 'enable the mpi plugin' env TFPLUG_CONFIG="$BUILD_ROOT/tests/tfplug.conf" "$launch" 2 \
  "$train" --data "$data"

"$train" --data "$data" --batch 24 >whole
awk '/^held out/ { good = $3 / $5 >= 0.97 } END { exit !good }' whole || fail "$(tail -n 1 whole)"
