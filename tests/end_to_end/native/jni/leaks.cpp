// The native jobs of NativeLeaks.java. Each function that allocates has its own name in a profile.

#include <dlfcn.h>
#include <jni.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <map>
#include <new>
#include <string>

namespace {

constexpr size_t mebibyte = 1 << 20;
void* volatile sink;
volatile size_t too_much = size_t{1} << 60;
std::array<void*, 8> large_blocks;

/// Keeps the compiler from leaving an allocation out.
template <typename Block>
Block* seen(Block* block) {
    sink = block;
    return block;
}

char* map_anonymous(void* address, size_t size, int protection) {
    return static_cast<char*>(mmap(address, size, protection,
                                   MAP_PRIVATE | MAP_ANONYMOUS | (address != nullptr ? MAP_FIXED : 0), -1,
                                   0));
}

/// The plugin lies beside this library.
void* open_plugin(int flags) {
    Dl_info own{};
    dladdr(&large_blocks, &own);
    const std::string path = own.dli_fname;
    return dlopen((path.substr(0, path.rfind('/')) + "/libnative_plugin.so").c_str(), flags);
}

void call_plugin(void* plugin, const char* function) {
    reinterpret_cast<void (*)()>(dlsym(plugin, function))();
}

}  // namespace

extern "C" {

void leak_small_blocks() {
    for (int count = 0; count < 100'000; ++count) {
        sink = malloc(1000);
    }
}

void churn() {
    for (size_t count = 0; count < 10'000; ++count) {
        void* volatile block = malloc(100 + count * 20);
        free(block);
    }
}

/// Sizes are powers of two, so the sum shows which are missing.
void leak_in_every_way() {
    constexpr size_t unit = 64 << 10;
    void* block = nullptr;
    sink = malloc(unit);
    sink = calloc(2, unit);
    sink = realloc(malloc(1000 * unit), 4 * unit);
    sink = posix_memalign(&block, 64, 8 * unit) == 0 ? block : nullptr;
    sink = aligned_alloc(64, 16 * unit);
    sink = memalign(64, 32 * unit);
    sink = valloc(64 * unit);
    sink = new char[128 * unit];
    sink = operator new(256 * unit, std::align_val_t{64});
    sink = reallocarray(nullptr, 512, unit);
}

void free_in_every_way() {
    delete[] seen(new char[mebibyte]);
    using Large = std::array<char, mebibyte>;
    delete seen(new Large);
    operator delete(seen(operator new(mebibyte, std::align_val_t{64})), std::align_val_t{64});
    free(realloc(calloc(1, mebibyte), 2 * mebibyte));
}

void fail_to_resize() {
    sink = realloc(malloc(mebibyte), too_much);
}

void commit_part() {
    char* reserved = map_anonymous(nullptr, 1000 * mebibyte, PROT_NONE);
    map_anonymous(reserved, 8 * mebibyte, PROT_READ | PROT_WRITE);
    map_anonymous(reserved, 3 * mebibyte, PROT_NONE);
}

void unmap_middle() {
    munmap(map_anonymous(nullptr, 10 * mebibyte, PROT_READ | PROT_WRITE) + mebibyte, 3 * mebibyte);
}

void grow_mapping() {
    sink = mremap(map_anonymous(nullptr, mebibyte, PROT_READ | PROT_WRITE), mebibyte, 6 * mebibyte,
                  MREMAP_MAYMOVE);
}

void map_file() {
    const int file = memfd_create("leaks", MFD_CLOEXEC);
    sink = mremap(mmap(nullptr, mebibyte, PROT_READ, MAP_SHARED, file, 0), mebibyte, 6 * mebibyte,
                  MREMAP_MAYMOVE);
    close(file);
}

void hold_large_blocks() {
    for (void*& block : large_blocks) {
        block = malloc(mebibyte);
    }
}

void free_large_blocks() {
    for (void* block : large_blocks) {
        free(block);
    }
}

void free_and_leak_in_a_child() {
    const pid_t child = fork();
    if (child == 0) {
        free_large_blocks();
        leak_small_blocks();
        _exit(0);
    }
    waitpid(child, nullptr, 0);
}

/// On the smallest stack there is, in a signal handler, and as the thread exits.
void* allocate_awkwardly(void* /*argument*/) {
    static const pthread_key_t key = [] {
        signal(SIGUSR1, [](int) { munmap(map_anonymous(nullptr, mebibyte, PROT_READ), mebibyte); });
        pthread_key_t made{};
        pthread_key_create(&made, [](void* block) { free(realloc(block, 100'000)); });
        return made;
    }();
    pthread_setspecific(key, malloc(50'000));
    raise(SIGUSR1);
    return nullptr;
}

/// Ends the JVM if anything is other than it would be without hooks.
void do_awkward_things() {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 32 << 10);
    pthread_t thread{};
    pthread_create(&thread, &small, allocate_awkwardly, nullptr);
    pthread_attr_destroy(&small);

    void* plugin = open_plugin(RTLD_LAZY);
    call_plugin(plugin, "plugin_churn");
    dlclose(plugin);
    pthread_join(thread, nullptr);

    errno = 0;
    if (malloc(too_much) != nullptr || errno != ENOMEM) {
        abort();
    }
    try {
        sink = new char[too_much];
    } catch (const std::bad_alloc&) {
        return;
    }
    abort();
}

void leak_on_load() {
    sink = malloc(3 * mebibyte);
}

JNIEXPORT jint JNI_OnLoad(JavaVM* /*jvm*/, void* /*reserved*/) {
    leak_on_load();
    return JNI_VERSION_1_6;
}

JNIEXPORT jstring Java_NativeLeaks_runInC(JNIEnv* jni, jclass /*type*/, jstring name) {
    static void* plugin = nullptr;
    // It is never destroyed, since other threads run jobs while the JVM exits.
    static const auto& jobs = *new std::map<std::string, void (*)()>{
        {"leak", leak_small_blocks},
        {"churn", churn},
        {"kinds", [] { leak_in_every_way(), free_in_every_way(), fail_to_resize(); }},
        {"maps", [] { commit_part(), unmap_middle(), grow_mapping(), map_file(); }},
        {"hold", hold_large_blocks},
        {"free", free_large_blocks},
        {"fork", free_and_leak_in_a_child},
        {"awkward", do_awkward_things},
        {"open", [] { plugin = open_plugin(RTLD_LAZY); }},
        {"open deeply", [] { plugin = open_plugin(RTLD_LAZY | RTLD_DEEPBIND); }},
        {"plugin allocates", [] { call_plugin(plugin, "plugin_allocate"); }},
        {"plugin frees", [] { call_plugin(plugin, "plugin_free"); }},
        {"look", [] {}},
    };
    const char* letters = jni->GetStringUTFChars(name, nullptr);
    const auto job = jobs.at(letters);
    jni->ReleaseStringUTFChars(name, letters);
    job();
    const auto is_real = [](void* function) { return function == dlsym(RTLD_DEFAULT, "malloc"); };
    const bool is_hooked =
        !is_real(plugin != nullptr ? reinterpret_cast<void* (*)()>(dlsym(plugin, "plugin_malloc"))()
                                   : reinterpret_cast<void*>(&malloc));
    return jni->NewStringUTF(is_hooked ? "hooked" : "plain");
}
}
