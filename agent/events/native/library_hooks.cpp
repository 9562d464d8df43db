#include "agent/events/native/library_hooks.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstring>

#include "agent/core/guard.h"
#include "agent/events/native/allocator_hooks.h"
#include "agent/events/native/loaded_library.h"

USE_OLDEST_GLIBC(dlopen);
USE_OLDEST_GLIBC(dlsym);
USE_OLDEST_GLIBC(dlclose);

namespace perf_java::agent {
namespace {

/// The JVM's threads hook libraries too. So that none waits for another that waits for the loader, the mutex
/// is held only for a write, and all else is in the slots themselves.
struct HookState {
    std::mutex mutex;
    std::atomic<bool> is_wanted = false;
    /// Guarded by the mutex.
    std::string unhooked_library;
    std::atomic<uint64_t> hooked_loads = 0;

    /// The rest is written by the agent's thread, the last three before the first hook is in.
    int users = 0;
    Time next_full_look{};
    /// The program's own entries in its PLT, where those stand for the functions. They lead to its slots.
    std::vector<uintptr_t> program_entries;
    /// An address in each library that is not to be hooked.
    std::vector<uintptr_t> spared;
    uintptr_t dlsym_target = 0;
};

HookState& hook_state = immortal<HookState>();

/// Keeps a library loaded. Opening it waits for a thread that is still loading it.
class LibraryHandle {
public:
    explicit LibraryHandle(const std::string& name)
        : handle_{dlopen(name.empty() ? nullptr : name.c_str(), RTLD_LAZY | RTLD_NOLOAD)} {
        for_each_library([&](const LoadedLibrary& one) {
            library = handle_ != nullptr && one.name() == name ? std::optional{one} : std::nullopt;
            return !library;
        });
    }
    LibraryHandle(const LibraryHandle&) = delete;
    LibraryHandle& operator=(const LibraryHandle&) = delete;
    ~LibraryHandle() {
        if (handle_ != nullptr) {
            dlclose(handle_);
        }
    }

    /// In the library or in those that it needs.
    uintptr_t find(const char* symbol) const { return reinterpret_cast<uintptr_t>(dlsym(handle_, symbol)); }

    /// Nothing if it has been unloaded.
    std::optional<LoadedLibrary> library;

private:
    void* handle_;
};

bool is_libjvm(std::string_view name) {
    return name.ends_with("/libjvm.so");
}

void hook_new_libraries();

/// HotSpot looks up JNI_OnLoad as soon as it has loaded a library. A hook on dlopen would be taken for the
/// caller, whose search path then counts.
void* dlsym_hook(void* handle, const char* symbol) {
    run_guarded([] { hook_new_libraries(); });
    return reinterpret_cast<decltype(&dlsym_hook)>(hook_state.dlsym_target)(handle, symbol);
}

/// A function that has a hook.
struct Diversion {
    uintptr_t target;
    uintptr_t hook;
    /// Null for dlsym.
    const AllocatorFunction* function;
};

std::optional<Diversion> diversion_of(const LoadedLibrary& library, const ImportSlot& slot) {
    const std::span<const AllocatorFunction> functions = allocator_functions();
    for (size_t index = 0; index < functions.size(); ++index) {
        const char* symbol = functions[index].symbol;
        if (*symbol == *slot.symbol && target_of(index) != 0 && std::strcmp(symbol, slot.symbol) == 0) {
            return Diversion{target_of(index), hook_of(index), &functions[index]};
        }
    }
    if (std::strcmp(slot.symbol, "dlsym") == 0 && is_libjvm(library.name()) && hook_state.dlsym_target != 0) {
        return Diversion{hook_state.dlsym_target, reinterpret_cast<uintptr_t>(&dlsym_hook), nullptr};
    }
    return std::nullopt;
}

/// A variable that the program has changed is its own business.
bool wants_hook(const ImportSlot& slot, const Diversion& diversion) {
    const uintptr_t value = slot.value();
    return slot.kind == ImportSlot::variable
               ? value == diversion.target
               : value != diversion.hook && std::ranges::count(hook_state.program_entries, value) == 0;
}

/// The names of those for which `is_wanted` holds.
template <typename Test>
std::vector<std::string> libraries_where(const Test& is_wanted) {
    std::vector<std::string> names;
    bool is_whole = true;
    for_each_library([&](const LoadedLibrary& library) {
        return is_whole = !is_wanted(library) || run_guarded([&] { names.emplace_back(library.name()); });
    });
    if (!is_whole) {
        abandon_step();
    }
    return names;
}

/// What a call of `symbol` through the global scope reaches, or 0.
uintptr_t global_definition(const char* symbol) {
    const auto found = reinterpret_cast<uintptr_t>(dlsym(RTLD_DEFAULT, symbol));
    bool is_program_entry = false;
    for_each_library([&](const LoadedLibrary& program) {
        program.for_each_import([&](const ImportSlot& slot) {
            is_program_entry |= slot.is_undefined && found != 0 && slot.own_address == found;
        });
        return false;
    });
    if (!is_program_entry) {
        return found;
    }
    hook_state.program_entries.push_back(found);
    for (const std::string& name :
         libraries_where([](const LoadedLibrary& one) { return !one.name().empty(); })) {
        if (const LibraryHandle handle{name};
            handle.library && handle.library->contains(handle.find(symbol))) {
            return handle.find(symbol);
        }
    }
    return 0;
}

bool are_in_one_library(uintptr_t one, uintptr_t other) {
    bool result = false;
    for_each_library([&](const LoadedLibrary& library) {
        result = library.contains(one) && library.contains(other);
        return !result;
    });
    return result;
}

void find_targets() {
    const uintptr_t malloc_target = global_definition("malloc");
    const std::span<const AllocatorFunction> functions = allocator_functions();
    for (size_t index = 0; index < functions.size(); ++index) {
        const uintptr_t target = global_definition(functions[index].symbol);
        const bool counts = functions[index].origin == AllocatorFunction::c_library ||
                            are_in_one_library(target, malloc_target);
        target_of(index) = counts ? target : 0;
    }
    hook_state.dlsym_target = global_definition("dlsym");
    const bool is_glibcs = are_in_one_library(malloc_target, global_definition("gnu_get_libc_version"));
    // The loader allocates while it sets up a thread's storage, and in musl it is the C library too.
    hook_state.spared = {reinterpret_cast<uintptr_t>(&find_targets), getauxval(AT_BASE),
                         is_glibcs ? 0 : malloc_target};
}

/// Has the loader bind a lazy slot, by a call that does no harm. Gives the block that this may allocate.
uintptr_t make_first_call(const ImportSlot& slot, CallShape shape) {
    // It serves as a size, a count, an alignment and a std::nothrow, which is never read.
    constexpr uintptr_t small = 16;
    uintptr_t block = 0;
    switch (shape) {
        case CallShape::allocate:
        case CallShape::allocate_aligned:
        case CallShape::allocate_array:
            return slot.call(small, small, small);
        case CallShape::allocate_into:
            slot.call(reinterpret_cast<uintptr_t>(&block), small, small);
            return block;
        case CallShape::resize:
            return slot.call(0, small, 0);
        default:
            // Nothing is freed, and a mapping of no length is refused.
            slot.call(0, 0, 0);
            return 0;
    }
}

/// The value that the hook may replace. A slot that is not bound yet will get the target, unless the library
/// was opened with RTLD_DEEPBIND and has another such function among those that it needs. Nothing tells
/// whether it was, so where there is another the loader is made to decide.
uintptr_t replaceable_value(const LibraryHandle& handle, const ImportSlot& slot, const Diversion& diversion) {
    const uintptr_t value = slot.value();
    if (slot.kind != ImportSlot::lazy || !handle.library->contains(value) || value == slot.own_address) {
        return diversion.target;
    }
    const uintptr_t own_choice = handle.library->name().empty() ? 0 : handle.find(slot.symbol);
    if (own_choice == 0 || own_choice == diversion.target) {
        return value;
    }
    if (diversion.function != nullptr && diversion.function->origin != AllocatorFunction::extension) {
        const uintptr_t block = make_first_call(slot, diversion.function->shape);
        if (are_in_one_library(slot.value(), reinterpret_cast<uintptr_t>(&std::free))) {
            std::free(reinterpret_cast<void*>(block));
        }
    }
    return diversion.target;
}

void hook_slot(const LibraryHandle& handle, const ImportSlot& slot, const Diversion& diversion) {
    const uintptr_t expected = replaceable_value(handle, slot, diversion);
    // The loader's lock keeps another copy of the agent from changing the page's protection meanwhile.
    for_each_library([&](const LoadedLibrary& /*first*/) {
        const Lock lock{hook_state.mutex};
        for (const uintptr_t value : {expected, diversion.target}) {
            if (hook_state.is_wanted && slot.value() == value) {
                handle.library->replace(slot, value, diversion.hook);
            }
        }
        return false;
    });
    if (wants_hook(slot, diversion) && diversion.function != nullptr) {
        const Lock lock{hook_state.mutex};
        if (!is_libjvm(hook_state.unhooked_library)) {
            hook_state.unhooked_library =
                handle.library->name().empty() ? "the program" : handle.library->name();
        }
    }
}

void hook_library(const std::string& name) {
    const LibraryHandle handle{name};
    if (!handle.library) {
        return;
    }
    // A block that was sampled before its library's `free` is hooked could pass for a leak.
    constexpr CallShape order[] = {CallShape::release, CallShape::unmap, CallShape::resize};
    for (size_t pass = 0; pass <= std::size(order); ++pass) {
        handle.library->for_each_import([&](const ImportSlot& slot) {
            const std::optional<Diversion> diversion = diversion_of(*handle.library, slot);
            if (diversion && wants_hook(slot, *diversion) &&
                (pass == std::size(order) ||
                 (diversion->function != nullptr && diversion->function->shape == order[pass]))) {
                hook_slot(handle, slot, *diversion);
            }
        });
    }
}

bool lacks_hooks(const LoadedLibrary& library) {
    bool result = false;
    if (std::ranges::none_of(hook_state.spared,
                             [&](uintptr_t address) { return library.contains(address); })) {
        library.for_each_import([&](const ImportSlot& slot) {
            const std::optional<Diversion> diversion = diversion_of(library, slot);
            result |= diversion && wants_hook(slot, *diversion);
        });
    }
    return result;
}

void hook_all_libraries() {
    const uint64_t loads = count_of_loads();
    std::ranges::for_each(libraries_where(lacks_hooks), hook_library);
    hook_state.hooked_loads = loads;
}

void hook_new_libraries() {
    if (hook_state.is_wanted && count_of_loads() != hook_state.hooked_loads) {
        hook_all_libraries();
    }
}

}  // namespace

Outcome add_user_of_hooks() {
    if (hook_state.users++ == 0) {
        if (hook_state.spared.empty()) {
            find_targets();
        }
        {
            const Lock lock{hook_state.mutex};
            hook_state.unhooked_library.clear();
            hook_state.is_wanted = true;
        }
        hook_all_libraries();
    }
    if (is_libjvm(unhooked_library())) {
        return Failure{
            AgentStatus::refused, "The JVM's calls of malloc cannot be hooked",
            "Another profiler may have hooked them, and may keep its hooks until the JVM is restarted."};
    }
    return std::nullopt;
}

void remove_user_of_hooks() {
    if (--hook_state.users != 0) {
        return;
    }
    hook_state.is_wanted = false;
    // This takes no memory, so it works when the JVM has none. A library that has a hook is wholly loaded.
    for_each_library([](const LoadedLibrary& library) {
        const Lock lock{hook_state.mutex};
        library.for_each_import([&](const ImportSlot& slot) {
            if (const std::optional<Diversion> diversion = diversion_of(library, slot);
                diversion && slot.value() == diversion->hook) {
                library.replace(slot, diversion->hook, diversion->target);
            }
        });
        return true;
    });
}

void keep_hooks_up() {
    hook_new_libraries();
    // A hook is written over by a thread that was binding its slot just then, or by another profiler.
    if (now() >= hook_state.next_full_look) {
        const Time start = thread_cpu_time();
        hook_all_libraries();
        hook_state.next_full_look =
            now() + std::max<Time>(1000 * (thread_cpu_time() - start), std::chrono::seconds{1});
    }
}

std::string unhooked_library() {
    const Lock lock{hook_state.mutex};
    return hook_state.unhooked_library;
}

}  // namespace perf_java::agent
