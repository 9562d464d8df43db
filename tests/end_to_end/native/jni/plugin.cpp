// A library that a JNI library opens itself. Its calls of calloc and free are bound when they are first made.

#include <cstdlib>

namespace {

void* volatile block;

}  // namespace

extern "C" {

void plugin_allocate() {
    block = calloc(1, 2 << 20);
}

void plugin_free() {
    free(block);
}

void plugin_churn() {
    free(calloc(1, 50'000));
}

void* plugin_malloc() {
    return reinterpret_cast<void*>(&malloc);
}
}
