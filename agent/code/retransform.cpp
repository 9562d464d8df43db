#include "agent/code/retransform.h"

#include <span>
#include <vector>

namespace perf_java::agent {

Outcome retransform_classes(JNIEnv* jni, const std::string& lines) {
    jvmtiCapabilities capability{};
    capability.can_retransform_classes = 1;
    if (const jvmtiError error = jvmti->AddCapabilities(&capability); error != JVMTI_ERROR_NONE) {
        return refusal("to retransform classes", error);
    }
    jint count = 0;
    JvmtiArray<jclass> loaded;
    jvmtiError error = jvmti->GetLoadedClasses(&count, loaded.target());
    const std::span<jclass> classes{loaded.get(), static_cast<size_t>(count)};
    // -Xcheck:jni warns of more references than were announced.
    if (jni->EnsureLocalCapacity(count + 16) != JNI_OK) {
        jni->ExceptionClear();
    }
    const std::string wanted = '\n' + lines + '\n';
    std::vector<jclass> chosen;
    for (jclass type : classes) {
        jboolean is_modifiable = JNI_FALSE;
        jint status = 0;
        // A class that is not linked has no code, and retransforming would link it.
        if (wanted.find('\n' + signature_of_class(type) + '\n') != std::string::npos &&
            jvmti->IsModifiableClass(type, &is_modifiable) == JVMTI_ERROR_NONE && is_modifiable == JNI_TRUE &&
            jvmti->GetClassStatus(type, &status) == JVMTI_ERROR_NONE &&
            (status & JVMTI_CLASS_STATUS_PREPARED) != 0 && (status & JVMTI_CLASS_STATUS_ERROR) == 0) {
            chosen.push_back(type);
        }
    }
    if (!chosen.empty()) {
        error = jvmti->RetransformClasses(static_cast<jint>(chosen.size()), chosen.data());
    }
    for (jclass type : classes) {
        jni->DeleteLocalRef(type);
    }
    jvmti->RelinquishCapabilities(&capability);
    return error != JVMTI_ERROR_NONE ? Outcome{refusal("to retransform the classes", error)} : std::nullopt;
}

}  // namespace perf_java::agent
