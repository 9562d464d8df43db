perf-java-flames(1)

# NAME

perf-java-flames, perf-java-top, jmaps - the commands of perf-map-agent and FlameGraph, on perf-java

# SYNOPSIS

*create-java-perf-map.sh* _PID_ [_OPTIONS_]
	Writes _/tmp/perf-PID.map_. _OPTIONS_ are those of *perf-java map --options*.

*jmaps* [*-u*]
	Writes the map of every JVM. *-u* unfolds inlined methods.

*perf-java-top* _PID_ [_perf top flags_]
	Writes the map, and runs *perf top*.

*perf-java-record-stack* _PID_ [_perf record flags_]
	Records call graphs, and writes the map. Ctrl-C ends the recording early.

*perf-java-report-stack* _PID_ [_perf record flags_]
	Records, and runs *perf report*.

*perf-java-flames* _PID_ [_perf record flags_]
	Records, and draws a flame graph.

*dtrace-java-record-stack* _PID_, *dtrace-java-flames* _PID_
	The same with DTrace.

*create-links-in* _DIR_
	Links the commands into _DIR_.

# ENVIRONMENT

*PERF_RECORD_SECONDS*, *PERF_RECORD_FREQ*
	How long and how often to sample: 15 seconds at 99 Hz.

*PERF_JAVA_STACKS*
	_auto_ (the default), _full_ or _fp_.

*PERF_JAVA_SAMPLER*
	_bpf_, _perf_, _timer_ or _auto_. By default perf, and another where that fails.

*PERF_JAVA_TMP*, *PERF_DATA_FILE*
	Where the recording goes: _/tmp_, and _perf-PID.data_ in it.

*PERF_MAP_OPTIONS*
	The map's options, such as _unfoldall,dottedclass_.

*PERF_COLLAPSE_OPTS*, *PERF_FLAME_OPTS*
	Flags for *perf-java stackcollapse* and *perf-java flamegraph*.

*PERF_FLAME_OUTPUT*
	The flame graph: _flamegraph-PID.svg_.

*FLAMEGRAPH_DIR*
	A FlameGraph checkout whose _flamegraph.pl_ is to draw.

*DTRACE_SECONDS*, *DTRACE_FREQ*, *DTRACE_FRAMES*
	15 seconds at 99 Hz, 100 frames deep.

*DTRACE_JAVA_TMP*, *DTRACE_DATA_FILE*, *DTRACE_COLLAPSE_OPTS*, *DTRACE_FLAME_OPTS*, *DTRACE_FLAME_OUTPUT*
	As their perf twins.

# SEE ALSO

*perf-java*(1), *perf*(1)
