#include "agent/events/thread_start_hook.h"

#include <pthread.h>

#include <atomic>

#include "agent/core/guard.h"
#include "agent/core/java.h"
#include "agent/events/native/loaded_library.h"

namespace perf_java::agent {
namespace {

constinit std::atomic<void (*)()> on_thread_start_hook{nullptr};
/// The C library's function, or the hook of another tool or of another copy of the agent.
constinit std::atomic<uintptr_t> next_stack_query{0};
/// The hook stays while another one leads to it, and must then not be put in again.
constinit bool is_stack_query_hooked = false;

int stack_query_hook(pthread_t thread, pthread_attr_t* attributes) {
    run_guarded([] { on_thread_start_hook.load()(); });
    return reinterpret_cast<decltype(&stack_query_hook)>(next_stack_query.load())(thread, attributes);
}

/// The loader's lock keeps another copy of the agent from changing the page's protection meanwhile.
template <typename Visit>
void visit_stack_query(const Visit& visit) {
    for_each_library([&](const LoadedLibrary& library) {
        const bool is_jvm = library.contains(reinterpret_cast<uintptr_t>(java_vm));
        if (is_jvm) {
            library.for_each_import([&](const ImportSlot& slot) {
                if (std::string_view{slot.symbol} == "pthread_getattr_np") {
                    visit(library, slot);
                }
            });
        }
        return !is_jvm;
    });
}

}  // namespace

void hook_thread_starts(void (*on_start)()) {
    if (is_stack_query_hooked) {
        return;
    }
    on_thread_start_hook = on_start;
    visit_stack_query([](const LoadedLibrary& jvm, const ImportSlot& slot) {
        // A slot that is not bound yet leads to the loader, which would write over the hook.
        if (const uintptr_t next = slot.value(); !is_stack_query_hooked && !jvm.contains(next)) {
            next_stack_query = next;
            is_stack_query_hooked = jvm.replace(slot, next, reinterpret_cast<uintptr_t>(&stack_query_hook));
        }
    });
}

void unhook_thread_starts() {
    if (!is_stack_query_hooked) {
        return;
    }
    visit_stack_query([](const LoadedLibrary& jvm, const ImportSlot& slot) {
        jvm.replace(slot, reinterpret_cast<uintptr_t>(&stack_query_hook), next_stack_query);
        is_stack_query_hooked = slot.value() != next_stack_query;
    });
}

}  // namespace perf_java::agent
