#include "agent/events/calls/loaded_classes.h"

#include <algorithm>

#include "agent/events/calls/method_rules.h"

namespace perf_java::agent {

jint hash_of_loader(jvmtiEnv* env, jobject loader) {
    jint hash = 0;
    return loader != nullptr && env->GetObjectHashCode(loader, &hash) == JVMTI_ERROR_NONE ? hash | 1 << 31
                                                                                          : 0;
}

LoadedClasses::LoadedClasses(JNIEnv* jni, jvmtiEnv* env) : jni_{jni}, env_{env} {
    jint count = 0;
    JvmtiArray<jclass> loaded;
    if (env->GetLoadedClasses(&count, loaded.target()) != JVMTI_ERROR_NONE) {
        return;
    }
    // -Xcheck:jni warns of more references than were announced, and would in each hook that follows.
    if (jni->EnsureLocalCapacity(count + 16) != JNI_OK) {
        jni->ExceptionClear();
    }
    for (jclass type : std::span{loaded.get(), static_cast<size_t>(count)}) {
        add(type);
        jni->DeleteLocalRef(type);
    }
}

void LoadedClasses::add(jclass type) {
    JvmtiArray<char> signature;
    jboolean is_modifiable = JNI_FALSE;
    jint status = 0;
    jobject loader = nullptr;
    if (env_->IsModifiableClass(type, &is_modifiable) != JVMTI_ERROR_NONE || is_modifiable == JNI_FALSE ||
        env_->GetClassSignature(type, signature.target(), nullptr) != JVMTI_ERROR_NONE ||
        signature.get()[0] != 'L' || env_->GetClassStatus(type, &status) != JVMTI_ERROR_NONE ||
        (status & JVMTI_CLASS_STATUS_ERROR) != 0 || env_->GetClassLoader(type, &loader) != JVMTI_ERROR_NONE) {
        return;
    }
    const std::string_view text = signature.get();
    if (const std::string_view name = text.substr(1, text.size() - 2); !is_glue_class(name)) {
        classes_.push_back({nullptr,
                            {std::string{name}, hash_of_loader(env_, loader)},
                            (status & JVMTI_CLASS_STATUS_PREPARED) != 0});
        classes_.back().type = static_cast<jclass>(jni_->NewGlobalRef(type));
    }
    jni_->DeleteLocalRef(loader);
}

LoadedClasses::~LoadedClasses() {
    for (const LoadedClass& loaded : classes_) {
        jni_->DeleteGlobalRef(loaded.type);
    }
}

bool LoadedClasses::names_a_match(const LoadedClass& loaded, const Instrumenter& instrumenter) const {
    jint count = 0;
    jint size = 0;
    JvmtiArray<unsigned char> bytes;
    if (env_->GetConstantPool(loaded.type, &count, &size, bytes.target()) != JVMTI_ERROR_NONE) {
        return false;
    }
    bytecode::Reader reader{{reinterpret_cast<const char*>(bytes.get()), static_cast<size_t>(size)}};
    bytecode::ConstantPool pool;
    pool.read(reader, count);
    for (uint32_t number = 1; number < pool.size(); ++number) {
        const std::string_view text = pool.text(number);
        if (!text.empty() && text.find_first_of("./;[( ") == std::string_view::npos &&
            instrumenter.wants(loaded.key.name, text, 0)) {
            return true;
        }
    }
    return false;
}

uint32_t LoadedClasses::count_matches(const LoadedClass& loaded, Instrumenter& instrumenter) const {
    if (instrumenter.takes_all() || !loaded.is_linked) {
        return instrumenter.takes_all() || names_a_match(loaded, instrumenter) ? 1 : 0;
    }
    jint count = 0;
    JvmtiArray<jmethodID> methods;
    if (env_->GetClassMethods(loaded.type, &count, methods.target()) != JVMTI_ERROR_NONE) {
        return 0;
    }
    uint32_t matches = 0;
    for (jmethodID method : std::span{methods.get(), static_cast<size_t>(count)}) {
        JvmtiArray<char> name;
        jint flags = 0;
        if (env_->GetMethodName(method, name.target(), nullptr, nullptr) != JVMTI_ERROR_NONE ||
            env_->GetMethodModifiers(method, &flags) != JVMTI_ERROR_NONE ||
            !instrumenter.wants(loaded.key.name, name.get(), flags)) {
            continue;
        }
        if ((flags & bytecode::native_flag) != 0) {
            instrumenter.note_left_alone(describe_method(jni_, method, false), native_reason);
        } else {
            ++matches;
        }
    }
    return matches;
}

void LoadedClasses::retransform(std::span<const LoadedClass* const> classes,
                                const std::function<void(const LoadedClass&, jvmtiError)>& refused) const {
    constexpr size_t largest_group = 100;
    jvmtiError error = JVMTI_ERROR_NONE;
    if (!classes.empty() && classes.size() <= largest_group) {
        std::vector<jclass> types(classes.size());
        std::ranges::transform(classes, types.begin(), &LoadedClass::type);
        error = env_->RetransformClasses(static_cast<jint>(types.size()), types.data());
    }
    // The JVM takes all of a group or none.
    if (error != JVMTI_ERROR_NONE && classes.size() == 1) {
        refused(*classes.front(), error);
    } else if (error != JVMTI_ERROR_NONE || classes.size() > largest_group) {
        retransform(classes.first(classes.size() / 2), refused);
        retransform(classes.subspan(classes.size() / 2), refused);
    }
}

}  // namespace perf_java::agent
