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

*perf-java-map* is *perf-java map* alone, as a static program.

# COMMANDS

@COMMANDS@
# EXAMPLES

Record for 30 seconds, and write a flame graph:

	perf-java record 1234 -d 30 -o profile.html

Record CPU time, waits, allocations and locks at once, and list the longest waits:

	perf-java record 1234 -e all -d 30 -o incident.pb.gz -o - ++
perf-java report incident.pb.gz --view waits

Record for Mission Control or the JDK's *jfr*:

	perf-java record 1234 -e all -d 30 -o incident.jfr

Give the hottest methods to a program:

	perf-java report incident.pb.gz -e cpu --view hot --json

Count and time the calls of a class's methods, and keep the slow ones:

	perf-java record 1234 -e calls --instrument 'Cart\\.' --slower-than 50ms -d 30 -o -

Pause a JVM for a heap dump, tell who holds its memory, and keep the dump:

	perf-java heap 1234 -o heap.html -o heap.hprof.gz

Let plain perf name Java code:

	perf-java map 1234 && perf top -p 1234

Find out why something does not work:

	perf-java doctor 1234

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
