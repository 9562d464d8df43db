perf-java(1)

# NAME

perf-java, perf-java-map - profile Java on Linux

# SYNOPSIS

*perf-java* _COMMAND_ [_flags_]

*perf-java-map* _PID_|_NAME_|*--all* [_flags_]

*perf-java* *--version*

# DESCRIPTION

*perf-java* names and walks the Java code of a running HotSpot JVM, JDK 8 to 27,
with no restart and no JVM flags. It samples with BPF, *perf*(1) or timers, and
writes flame graphs, text, pprof, JFR and other formats.

Wherever a command takes a _PID_, a main class or jar that matches one JVM works
too. Root reaches every JVM, in containers too, and any other user their own.

*perf-java-map* is *perf-java map* alone. Both programs are static and have the
agent inside, so either can be copied to any host or container.

# COMMANDS

@COMMANDS@
# ENVIRONMENT

*PERF*
	The perf program to run. By default it is found on *PATH*.

*PERF_JAVA_SAMPLER*
	The default of *--sampler*.

# FILES

_/tmp/perf-PID.map_
	The names of a JVM's compiled code, which perf reads.

_/tmp/.perf-java-agent-\*.so_
	The copy of the agent that JVMs load. It may be deleted at any time.

_.perf-java-\*.dump_
	The private folder in which a JVM writes a dump for *heap*, until it is done.

# EXIT STATUS

0 on success, 1 on failure, and 2 on wrong usage. *diff --fail-above* exits 3 if
something grew, and 1 if it cannot judge.

# SEE ALSO

*perf-java-flames*(1), *perf*(1), and the manual in _share/doc/perf-java/docs_.
