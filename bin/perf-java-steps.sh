#!/bin/sh
# The steps that the scripts in this folder share. They read this file with `.`, after setting `here`.
: "${here:?Only the other scripts use this file}"
# Variables such as PERF_FLAME_OPTS are split into words, but are no file patterns.
set -f

# fail CAUSE FIX [STATUS]
fail() {
    printf 'error: %s\n  fix: %s\n' "$1" "$2" | tr -d '\000-\011\013-\037\177' >&2
    exit "${3:-1}"
}

# need_pid USAGE [PID]
need_pid() {
    case ${2-} in
        -h | --help) echo "Usage: $1" && exit ;;
        '') fail 'No pid was given' "Usage: $1" 2 ;;
        *[!0-9]*) fail "'$2' is not a pid" "Usage: $1. 'perf-java list' shows the JVMs." 2 ;;
    esac
}

# need_number VARIABLE VALUE PATTERN: PATTERN is an extended regular expression.
need_number() {
    if ! printf '%s\n' "$2" | grep -Eqx "$3" || [ -z "$(printf %s "$2" | tr -d 0.)" ]; then
        fail "$1 is '$2', which is not a number above 0" "Set it to one, or unset it." 2
    fi
}

need_perf() {
    command -v "${PERF:-perf}" >/dev/null ||
        fail "Cannot run ${PERF:-perf}" 'Install perf (Debian: apt install linux-perf), or set PERF to its path.'
}

# need_writable VARIABLE PATH
need_writable() {
    case $2 in /dev/shm/*) ;; /dev/*) return ;; esac
    folder=$(dirname -- "$2")
    if [ ! -d "$folder" ] || [ ! -w "$folder" ] || [ -d "$2" ] || { [ -e "$2" ] && [ ! -w "$2" ]; }; then
        fail "Cannot write $2" "Set $1 to a place that exists and that you may write."
    fi
}

# write_to PATH COMMAND...: the output appears whole or not at all, and a link at PATH is not followed.
write_to() (
    path=$1
    shift
    case $path in /dev/shm/*) ;; /dev/*) "$@" >>"$path"; exit ;; esac
    part=$(mktemp -- "$path.XXXXXX") || exit
    trap 'rm -f -- "$part"' EXIT
    "$@" >"$part" && chmod '=rw' -- "$part" && mv -fT -- "$part" "$path"
)

# draw [flags] [FILE]: from folded text to an SVG on stdout.
draw() {
    if [ -n "${FLAMEGRAPH_DIR-}" ]; then
        "$FLAMEGRAPH_DIR/flamegraph.pl" "$@"
    else
        "$here/perf-java" flamegraph "$@"
    fi
}

# need_drawable VARIABLE [flags]: tries them out, since a recording is too long to wait for a typing error.
need_drawable() {
    [ -z "${FLAMEGRAPH_DIR-}" ] || [ -x "$FLAMEGRAPH_DIR/flamegraph.pl" ] ||
        fail "There is no flamegraph.pl in FLAMEGRAPH_DIR ($FLAMEGRAPH_DIR)" 'Unset it, and perf-java draws.' 2
    variable=$1
    shift
    echo 'java 1000' | draw "$@" >/dev/null || fail "$variable is '$*', which cannot be drawn with" 'Correct it, or unset it.' 2
}

# plan_flames PREFIX PID TMP FLAME_OUTPUT FLAME_OPTS COLLAPSE_OPTS: the values of the variables that start PREFIX_.
# shellcheck disable=SC2086 # the _OPTS variables are lists of words
plan_flames() {
    prefix=$1
    collapsed=${3:-/tmp}/out-$2.collapsed
    svg=${4:-flamegraph-$2.svg}
    flame_options=${5:---color=java}
    collapse_options=${6:---all}
    need_writable "${prefix}_JAVA_TMP" "$collapsed"
    need_writable "${prefix}_FLAME_OUTPUT" "$svg"
    need_drawable "${prefix}_FLAME_OPTS" $flame_options
    "$here/perf-java" stackcollapse $collapse_options --help >/dev/null ||
        fail "${prefix}_COLLAPSE_OPTS is '$collapse_options', which cannot be folded with" 'Correct it, or unset it.' 2
}

# make_flames RECORDING [stackcollapse flags]: as plan_flames has planned.
# shellcheck disable=SC2086 # the same lists
make_flames() {
    recording=$1
    shift
    write_to "$collapsed" "$here/perf-java" stackcollapse "$@" $collapse_options -- "$recording" ||
        fail "The recording was not folded. It is kept in $recording" "Check ${prefix}_COLLAPSE_OPTS, and the error above."
    write_to "$svg" draw $flame_options -- "$collapsed" ||
        fail "The flame graph was not drawn. The stacks are kept in $collapsed" 'See the error above.'
    case $svg in /dev/std*) ;; *) printf 'Flame graph: %s\n' "$(readlink -f -- "$svg")" ;; esac
}
