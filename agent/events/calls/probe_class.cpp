// Newer JVMs print a warning when a native method of the JDK's is bound, unless the second Java frame on the
// stack is the JDK's too (jni_RegisterNatives in prims/jni.cpp). So the class is initialised through
// `Class.forName`, and its methods are bound from the ClassPrepare event within that.

#include "agent/events/calls/probe_class.h"

#include <algorithm>

#include "agent/events/calls/probe_functions.h"

namespace perf_java::agent {
namespace {

struct ProbeClass {
    std::string name;
    /// Global references.
    jclass type = nullptr;
    jclass class_of_classes = nullptr;
    jstring dotted_name = nullptr;
    jmethodID for_name = nullptr;
    bool is_bound = false;
};

ProbeClass& probe_class = immortal<ProbeClass>();

template <typename Reference>
Reference kept(JNIEnv* jni, Reference local) {
    jni->ExceptionClear();
    return local != nullptr ? static_cast<Reference>(jni->NewGlobalRef(local)) : nullptr;
}

/// Another copy of the agent may have taken the plain name.
void define_under_free_name(JNIEnv* jni) {
    constexpr int most_copies = 9;
    for (int copy = 1; copy <= most_copies && probe_class.type == nullptr; ++copy) {
        probe_class.name = std::string{probe_class_prefix} + (copy == 1 ? "" : std::to_string(copy));
        const std::string bytes = bytecode::make_probe_class(probe_class.name, has_virtual_threads());
        probe_class.type = kept(jni, jni->DefineClass(probe_class.name.c_str(), nullptr,
                                                      reinterpret_cast<const jbyte*>(bytes.data()),
                                                      static_cast<jsize>(bytes.size())));
    }
}

bool look_up_for_name(JNIEnv* jni) {
    std::string dotted = probe_class.name;
    std::ranges::replace(dotted, '/', '.');
    probe_class.dotted_name = kept(jni, jni->NewStringUTF(dotted.c_str()));
    probe_class.class_of_classes = kept(jni, jni->GetObjectClass(probe_class.type));
    if (probe_class.dotted_name != nullptr && probe_class.class_of_classes != nullptr) {
        probe_class.for_name =
            jni->GetStaticMethodID(probe_class.class_of_classes, "forName",
                                   "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
    }
    jni->ExceptionClear();
    return probe_class.for_name != nullptr;
}

/// Each probe runs once, so that all it names is resolved before any method of the JDK calls it.
bool try_probes(JNIEnv* jni) {
    return std::ranges::all_of(bytecode::probe_names, [&](const bytecode::ProbeNames& probe) {
        if (jmethodID method = jni->GetStaticMethodID(probe_class.type, probe.name, probe.descriptor)) {
            std::string_view{probe.descriptor}.ends_with('V')
                ? jni->CallStaticVoidMethod(probe_class.type, method, 0, 0)
                : void(jni->CallStaticIntMethod(probe_class.type, method, 0, 0));
        }
        const bool has_run = jni->ExceptionCheck() == JNI_FALSE;
        jni->ExceptionClear();
        return has_run;
    });
}

void JNICALL bind_probes(jvmtiEnv* /*env*/, JNIEnv* jni, jthread /*thread*/, jclass type) {
    if (jni->IsSameObject(type, probe_class.type) == JNI_FALSE) {
        return;
    }
    std::array<JNINativeMethod, bytecode::probe_names.size()> methods{};
    std::ranges::transform(bytecode::probe_names, probe_functions(), methods.begin(),
                           [](const bytecode::ProbeNames& probe, void* function) {
                               return JNINativeMethod{const_cast<char*>(probe.native_name),
                                                      const_cast<char*>(probe.native_descriptor), function};
                           });
    probe_class.is_bound = jni->RegisterNatives(type, methods.data(), methods.size()) == JNI_OK;
    jni->ExceptionClear();
}

}  // namespace

bool has_virtual_threads() {
    return jvmti_version() >= 19;
}

const std::string& probe_class_name() {
    return probe_class.name;
}

Outcome define_probe_class(JNIEnv* jni) {
    define_under_free_name(jni);
    const bool can_bind = probe_class.type != nullptr && !probe_class.is_bound && look_up_for_name(jni);
    if (jvmtiEnv* env = can_bind ? new_environment({}, {.ClassPrepare = bind_probes}) : nullptr) {
        if (env->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, nullptr) ==
            JVMTI_ERROR_NONE) {
            can_see_probes(jni, nullptr);
        }
        env->DisposeEnvironment();
    }
    if (probe_class.is_bound && try_probes(jni)) {
        return std::nullopt;
    }
    return Failure{AgentStatus::refused, "The JVM refused the class that instrumented methods call",
                   "It may be out of memory for classes. Raise -XX:MaxMetaspaceSize."};
}

bool can_see_probes(JNIEnv* jni, jobject loader) {
    const MutedCalls muted;
    jobject found = jni->CallStaticObjectMethod(probe_class.class_of_classes, probe_class.for_name,
                                                probe_class.dotted_name, JNI_TRUE, loader);
    const bool has_thrown = jni->ExceptionCheck() == JNI_TRUE;
    jni->ExceptionClear();
    const bool is_ours = !has_thrown && jni->IsSameObject(found, probe_class.type) == JNI_TRUE;
    jni->DeleteLocalRef(found);
    return is_ours;
}

}  // namespace perf_java::agent
