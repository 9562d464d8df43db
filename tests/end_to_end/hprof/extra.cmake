add_dependencies(${program} hprof perfmap perf-java without_call)
