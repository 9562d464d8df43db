// A server that has loaded the libjvm named on its command line, has made no JVM, and shuts down on SIGQUIT.
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

int main(int argc, char** argv) {
    if (argc != 2 || dlopen(argv[1], RTLD_LAZY) == nullptr) {
        return 1;
    }
    std::signal(SIGQUIT, _exit);
    const auto idle = [](void*) -> void* {
        while (true) {
            pause();
        }
    };
    for (int i = 0; i < 10; ++i) {
        pthread_t thread{};
        pthread_create(&thread, nullptr, idle, nullptr);
    }
    std::puts("ready");
    std::fflush(stdout);
    idle(nullptr);
}
