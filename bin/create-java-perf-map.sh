#!/bin/sh
# Writes /tmp/perf-PID.map.
set -eu
here=$(dirname "$(readlink -f "$0")")
. "$here/perf-java-steps.sh"

need_pid "${0##*/} PID [OPTIONS]" "$@"
pid=$1
shift
exec "$here/perf-java-map" "$pid" --options "$*"
