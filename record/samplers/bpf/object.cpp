// Holds the compiled sampler.bpf.c, so that the host needs no compiler.

asm(".section .rodata\n"
    ".balign 8\n"
    ".globl perf_java_bpf_object, perf_java_bpf_object_end\n"
    "perf_java_bpf_object:\n"
    ".incbin \"" BPF_OBJECT
    "\"\n"
    "perf_java_bpf_object_end:\n"
    ".previous");
