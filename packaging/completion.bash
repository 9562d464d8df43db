#!/bin/bash
# Bash completion for perf-java and its scripts. Commands and flags come from the program's own help.

_perf_java_pids() {
    perf-java list 2>/dev/null | sed -n 's/^\([0-9][0-9]*\) .*/\1/p'
}

_perf_java() {
    local word=$2 previous=$3 command=${COMP_WORDS[1]} words=
    # Bash splits --flag=value at the sign.
    [[ $word != = ]] || word=
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    case ${1##*/} in
        perf-java) ((COMP_CWORD > 1)) || command= ;;
        perf-java-map) command=map ;;
        *) command=script ;;
    esac

    case $command:$previous:$word in
        :*) words="$(perf-java --help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p') --help --version" ;;
        script:*) ((COMP_CWORD > 1)) || words=$(_perf_java_pids) ;;
        *:--via:*) words='auto agent memory jcmd' ;;
        *:--sampler:*) words='auto bpf perf timer' ;;
        *:-e:* | *:--event:*) words='all cpu wall offcpu alloc lock nativemem exception calls' ;;
        heap:--view:*) words='summary classes dominators paths reachability loaders threads inspections' ;;
        *:--view:*) words='summary hot tree callers threads lines sites waits calls' ;;
        record:--format:* | report:--format:* | dump:--format:* | stop:--format:*)
            words='html svg text json folded pprof jfr speedscope'
            ;;
        diff:--format:*) words='text json svg html folded' ;;
        diff:--per:*) words='run second' ;;
        *:--stacks:*) words='auto full fp' ;;
        *:-o:* | *:--output:* | heap:--dump-dir:*) ;;
        *:*:-*) words=$(perf-java "$command" --help 2>/dev/null | sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p')' --help' ;;
        heap:*:[0-9]*) words=$(_perf_java_pids) ;;
        map:* | doctor:* | record:* | start:* | dump:* | status:* | stop:* | top:* | trace:*) words=$(_perf_java_pids) ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _perf_java perf-java perf-java-map perf-java-flames perf-java-record-stack \
    perf-java-report-stack perf-java-top create-java-perf-map.sh
