#include "agent/classes/class_hook.h"

#include <atomic>
#include <cstring>
#include <mutex>

#include "agent/core/guard.h"

namespace perf_java::agent {
namespace {

struct ClassHook {
    std::mutex mutex;
    std::shared_ptr<ClassRewriter> rewriter;
    /// It cannot retransform, so of a loaded class it sees only redefinitions. Null where the JVM needs none.
    jvmtiEnv* swap_env = nullptr;
    /// Each class whose bytes the JVM keeps because of us, and whether it has been redefined since.
    std::map<ClassKey, bool> changed;
    /// The thread in `retransform_together`, which alone uses `names`.
    std::atomic<JNIEnv*> retransforming{nullptr};
    const std::map<ClassKey, bytecode::ParameterNames>* names = nullptr;

    std::shared_ptr<ClassRewriter> current() {
        const std::lock_guard lock{mutex};
        return rewriter;
    }

    jvmtiError match_event() {
        const bool is_wanted = current() || retransforming != nullptr;
        return class_env->SetEventNotificationMode(is_wanted ? JVMTI_ENABLE : JVMTI_DISABLE,
                                                   JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, nullptr);
    }
};

ClassHook& class_hook = immortal<ClassHook>();

std::string changed_class(JNIEnv* jni, ClassRewriter* rewriter, const std::optional<ClassKey>& loaded,
                          jobject loader, std::string_view bytes) {
    std::string named;
    if (loaded && jni == class_hook.retransforming) {
        const auto names = class_hook.names->find(*loaded);
        named = names != class_hook.names->end() ? bytecode::with_parameter_names(bytes, names->second) : "";
        if (!named.empty()) {
            note_changed(*loaded);
        }
    }
    std::string rewritten;
    if (rewriter != nullptr && loaded && is_swapped(*loaded)) {
        rewriter->note_swapped(*loaded);
    } else if (rewriter != nullptr) {
        rewritten = rewriter->rewrite(jni, loader, named.empty() ? bytes : named);
    }
    return std::move(rewritten.empty() ? named : rewritten);
}

void JNICALL on_class_file(jvmtiEnv* env, JNIEnv* jni, jclass replaced, jobject loader, const char* name,
                           jobject /*domain*/, jint size, const unsigned char* bytes, jint* new_size,
                           unsigned char** new_bytes) {
    const std::shared_ptr<ClassRewriter> rewriter = class_hook.current();
    const bool has_finished = run_guarded([&] {
        const auto loaded = replaced != nullptr && name != nullptr
                                ? std::optional{ClassKey{name, number_of_loader(loader)}}
                                : std::nullopt;
        const std::string changed =
            changed_class(jni, rewriter.get(), loaded, loader,
                          {reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)});
        if (changed.empty()) {
            return;
        }
        if (env->Allocate(static_cast<jlong>(changed.size()), new_bytes) != JVMTI_ERROR_NONE) {
            *new_bytes = nullptr;
            return abandon_step();
        }
        std::memcpy(*new_bytes, changed.data(), changed.size());
        *new_size = static_cast<jint>(changed.size());
    });
    if (!has_finished && rewriter) {
        rewriter->note_failure();
    }
}

/// The JVM calls it before the other.
void JNICALL on_redefinition(jvmtiEnv* /*env*/, JNIEnv* /*jni*/, jclass replaced, jobject loader,
                             const char* name, jobject /*domain*/, jint /*size*/,
                             const unsigned char* /*bytes*/, jint* /*new_size*/,
                             unsigned char** /*new_bytes*/) {
    if (replaced == nullptr || name == nullptr) {
        return;
    }
    run_guarded([&] {
        const ClassKey key{name, number_of_loader(loader)};
        const Lock lock{class_hook.mutex};
        if (const auto found = class_hook.changed.find(key); found != class_hook.changed.end()) {
            found->second = true;
        }
    });
}

}  // namespace

Outcome open_class_hook() {
    constexpr jvmtiCapabilities capabilities{
        .can_get_bytecodes = 1, .can_get_constant_pool = 1, .can_retransform_classes = 1};
    const bool needs_swap_env = jvmti_version() < 20;
    if (needs_swap_env && class_hook.swap_env == nullptr) {
        class_hook.swap_env = new_environment({}, {.ClassFileLoadHook = on_redefinition});
    }
    if (class_env == nullptr && (!needs_swap_env || class_hook.swap_env != nullptr)) {
        class_env = new_environment(capabilities, {.ClassFileLoadHook = on_class_file});
    }
    return class_env != nullptr ? Outcome{} : refusal("to retransform classes", JVMTI_ERROR_NOT_AVAILABLE);
}

jvmtiError set_class_rewriter(std::shared_ptr<ClassRewriter> rewriter) {
    {
        const std::lock_guard lock{class_hook.mutex};
        class_hook.rewriter.swap(rewriter);
    }
    return class_hook.match_event();
}

bool has_class_rewriter() {
    return class_hook.current() != nullptr;
}

jint number_of_loader(jobject loader) {
    jint hash = 0;
    return loader != nullptr && jvmti->GetObjectHashCode(loader, &hash) == JVMTI_ERROR_NONE ? hash | INT32_MIN
                                                                                            : 0;
}

void note_changed(const ClassKey& key) {
    if (class_hook.swap_env == nullptr) {
        return;
    }
    bool is_first = false;
    {
        const Lock lock{class_hook.mutex};
        is_first = class_hook.changed.empty();
        class_hook.changed.emplace(key, false);
    }
    if (is_first) {
        class_hook.swap_env->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK,
                                                      nullptr);
    }
}

bool is_swapped(const ClassKey& key) {
    const Lock lock{class_hook.mutex};
    const auto found = class_hook.changed.find(key);
    return found != class_hook.changed.end() && found->second;
}

bool drops_parameter_names() {
    return jvmti_version() < 19;
}

jvmtiError retransform_together(JNIEnv* jni, std::span<const jclass> classes,
                                const std::map<ClassKey, bytecode::ParameterNames>& names) {
    class_hook.names = &names;
    class_hook.retransforming = names.empty() ? nullptr : jni;
    jvmtiError error = class_hook.match_event();
    if (error == JVMTI_ERROR_NONE) {
        error = class_env->RetransformClasses(static_cast<jint>(classes.size()), classes.data());
    }
    class_hook.retransforming = nullptr;
    class_hook.match_event();
    return error;
}

}  // namespace perf_java::agent
