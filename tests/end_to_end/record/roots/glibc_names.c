// What a JDK that was built for glibc needs to start on musl. The agent must use none of it, which
// AgentLibrary.OpensUnderMusl shows.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int __cpu_model[4];

void __cpu_indicator_init(void) {}

char* __strdup(const char* text) {
    return strdup(text);
}

char* __strtok_r(char* text, const char* separators, char** rest) {
    return strtok_r(text, separators, rest);
}

void* __rawmemchr(const void* bytes, int wanted) {
    return memchr(bytes, wanted, (size_t)-1 / 2);
}

size_t __strftime_l(char* text, size_t size, const char* format, const struct tm* date, locale_t locale) {
    return strftime_l(text, size, format, date, locale);
}

int __getpagesize(void) {
    return getpagesize();
}

cpu_set_t* __sched_cpualloc(size_t count) {
    return CPU_ALLOC(count);
}

void __sched_cpufree(cpu_set_t* set) {
    CPU_FREE(set);
}

int malloc_trim(size_t pad) {
    (void)pad;
    return 0;
}

void* dlvsym(void* library, const char* name, const char* version) {
    (void)version;
    return dlsym(library, name);
}
