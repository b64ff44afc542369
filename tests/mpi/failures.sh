#!/bin/sh
# A job fails for good, so each case of failure_test has one of its own.
set -u
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export TFPLUG_CONFIG="$work/tfplug.conf"
program=$BUILD_ROOT/tests/mpi/failure_test
result=0

configure() {
  { cat "$SOURCE_ROOT/tests/mpi/ranks.conf" && printf '%s\n' "$@"; } >"$TFPLUG_CONFIG"
}

# expect RANKS-THAT-PASS HOW-IT-ENDS COMMAND...
expect() {
  passes=$1
  ending=$2
  shift 2
  "$@" >"$work/said" 2>&1
  case $?:$ending in
    77:*) exit 77 ;;
    124:* | 137:*) ended=no ;;
    0:well | *:anyhow) ended=yes ;;
    *) ended=no ;;
  esac
  if [ $ended = no ] || [ "$(grep -c 'this rank passed' "$work/said")" -ne "$passes" ]; then
    echo "FAILED: $*: wanted $passes ranks to pass and the job to end $ending, but:"
    cat "$work/said"
    result=1
  fi
}

# job RANKS RANKS-THAT-PASS HOW-IT-ENDS CASE
job() {
  expect "$2" "$3" "$SOURCE_ROOT/tests/mpi/launch" "$1" "$program" "$4"
}

configure
job 3 3 well a_rank_exits_early
job 3 3 well a_rank_is_late
job 2 2 well a_local_member_is_missing
job 2 2 well a_wait_is_cancelled
job 2 2 well a_session_and_a_context_use_one_key
job 2 2 well the_program_owns_mpi
job 2 2 well the_programs_mpi_lacks_threads
job 2 2 well a_child_of_fork_exits_without_leaving
job 2 1 anyhow a_rank_freezes
export SURVIVE=1
job 2 1 anyhow a_rank_dies
unset SURVIVE
expect 1 well "$program" it_is_alone

configure 'timeout = 3'
job 2 1 anyhow an_exit_gives_up_on_a_frozen_rank
job 2 2 anyhow an_exit_waits_for_a_rank_that_still_runs

configure 'timeout = 1'
job 2 1 anyhow a_rank_never_arrives

configure "path = $work/absent.so"
expect 1 well "$program" a_broken_transport_is_an_error

configure '[plugin.faulty]' 'enabled = yes' "path = $BUILD_ROOT/tests/vendor/.libs/faulty.so"
expect 1 well "$program" two_transports_tie
echo 'priority = 1' >>"$TFPLUG_CONFIG"
job 2 2 well it_is_alone
exit $result
