# What .ci/run and .ci/full share. Each runs all its steps, even after one has failed.
# shellcheck shell=bash

export WERROR=true
reports=()

announce() {
    echo "== after $SECONDS s: $*"
}

# step REPORT COMMAND...
# REPORT is the JUnit file that COMMAND writes, or - if it writes none.
step() {
    local report=$1
    shift
    announce "$*"
    if [ "$report" != - ]; then
        rm -f "$report"
        reports+=("$report")
    fi
    "$@" 2>&1 && return
    announce "FAILED: $*"
    # tally.py counts a missing report as one failure.
    if [ "$report" = - ] || /usr/bin/python3 scripts/tally.py "$report" >/dev/null; then
        reports+=("no report of the failure")
    fi
}

test_plain() {
    step "build/$1.xml" make test "PART=$1"
}

test_sanitized() {
    step "build-asan/$1.xml" make test "PART=$1" SANITIZE=true
}

# Prints the total of all steps, in which one that failed with no failing test counts as one
# failure. Its status is the whole run's.
total() {
    announce total
    /usr/bin/python3 scripts/tally.py "${reports[@]}"
}
