#include "agent/core/java.h"

#include <algorithm>
#include <atomic>

namespace perf_java::agent {
namespace {

std::string cleaned(const JvmtiArray<char>& text, const char* otherwise = "") {
    return clean_name(text.get() != nullptr ? text.get() : otherwise);
}

void drop_reference(JNIEnv* jni, jobject reference) {
    if (jni != nullptr && reference != nullptr) {
        jni->DeleteLocalRef(reference);
    }
}

constexpr const char* unknown_class = "L[unknown];";

}  // namespace

Failure refusal(std::string_view what, jvmtiError error) {
    JvmtiArray<char> name;
    jvmti->GetErrorName(error, name.target());
    return {
        AgentStatus::refused, "The JVM refused " + std::string{what} + ": " + cleaned(name, "no cause"),
        error == JVMTI_ERROR_WRONG_PHASE ? "It is starting or exiting." : "See what other agents it has."};
}

jvmtiEnv* new_environment(const jvmtiCapabilities& capabilities, const jvmtiEventCallbacks& callbacks) {
    jvmtiEnv* env = nullptr;
    if (java_vm->GetEnv(reinterpret_cast<void**>(&env), JVMTI_VERSION_1_2) != JNI_OK) {
        return nullptr;
    }
    if (env->AddCapabilities(&capabilities) != JVMTI_ERROR_NONE ||
        env->SetEventCallbacks(&callbacks, sizeof callbacks) != JVMTI_ERROR_NONE) {
        env->DisposeEnvironment();
        return nullptr;
    }
    return env;
}

int jvmti_version() {
    jint version = 0;
    jvmti->GetVersionNumber(&version);
    return (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
}

uint64_t new_number() {
    static constinit std::atomic<uint64_t> last{0};
    return ++last;
}

std::string signature_of_class(jclass type) {
    JvmtiArray<char> signature;
    jvmti->GetClassSignature(type, signature.target(), nullptr);
    return cleaned(signature, unknown_class);
}

std::string signature_of_object(JNIEnv* jni, jobject object) {
    jclass type = jni->GetObjectClass(object);
    std::string signature = signature_of_class(type);
    drop_reference(jni, type);
    return signature;
}

std::string name_of_thread(JNIEnv* jni, jthread thread) {
    jvmtiThreadInfo info{};
    if (jvmti->GetThreadInfo(thread, &info) != JVMTI_ERROR_NONE) {
        return {};
    }
    drop_reference(jni, info.thread_group);
    drop_reference(jni, info.context_class_loader);
    return cleaned(JvmtiArray{info.name});
}

std::string bytes_of_string(JNIEnv* jni, jstring text) {
    if (text == nullptr) {
        return {};
    }
    // The JVM adds a zero byte, for which a string has room.
    std::string bytes(jni->GetStringUTFLength(text), '\0');
    jni->GetStringUTFRegion(text, 0, jni->GetStringLength(text), bytes.data());
    jni->ExceptionClear();
    return bytes;
}

Method describe_method(JNIEnv* jni, jmethodID id, bool with_source_file, bool with_signature) {
    JvmtiArray<char> name;
    JvmtiArray<char> signature;
    jclass holder = nullptr;
    if (jvmti->GetMethodName(id, name.target(), with_signature ? signature.target() : nullptr, nullptr) !=
            JVMTI_ERROR_NONE ||
        jvmti->GetMethodDeclaringClass(id, &holder) != JVMTI_ERROR_NONE) {
        return {unknown_class, "[unknown]"};
    }
    JvmtiArray<char> source_file;
    if (with_source_file) {
        jvmti->GetSourceFileName(holder, source_file.target());
    }
    Method method{signature_of_class(holder), cleaned(name), cleaned(signature), cleaned(source_file)};
    drop_reference(jni, holder);
    return method;
}

LineTable::LineTable(jmethodID method) {
    jint count = 0;
    JvmtiArray<jvmtiLineNumberEntry> table;
    if (jvmti->GetLineNumberTable(method, &count, table.target()) == JVMTI_ERROR_NONE) {
        entries_.assign(table.get(), table.get() + count);
        std::ranges::sort(entries_, {}, &jvmtiLineNumberEntry::start_location);
    }
}

uint32_t LineTable::line_at(jlocation bytecode_index) const {
    // A method's entry has the index -1.
    const auto next = std::ranges::upper_bound(entries_, std::max<jlocation>(bytecode_index, 0), {},
                                               &jvmtiLineNumberEntry::start_location);
    return next == entries_.begin() ? 0 : std::prev(next)->line_number;
}

}  // namespace perf_java::agent
