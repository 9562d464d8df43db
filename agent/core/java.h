#pragma once

#include <jvmti.h>

#include <span>
#include <string>
#include <vector>

#include "agent/core/system.h"
#include "jit/method.h"

/// The agent's JVMTI environment, and the questions that several parts ask of it.
namespace perf_java::agent {

/// Both are set once. `jvmti` stays null until a job needs it, which is before any event is turned on.
inline JavaVM* java_vm = nullptr;
inline jvmtiEnv* jvmti = nullptr;

/// "The JVM refused WHAT: JVMTI_ERROR_..."
Failure refusal(std::string_view what, jvmtiError error);

/// One more environment, for events that the first has other callbacks for. Null if the JVM refuses.
jvmtiEnv* new_environment(const jvmtiCapabilities& capabilities, const jvmtiEventCallbacks& callbacks);

/// JVMTI's major version, which from 9 on is the JDK's.
int jvmti_version();

/// Never 0, and never the same twice.
uint64_t new_number();

/// Owns an array that JVMTI allocated.
template <typename Element>
class JvmtiArray {
public:
    JvmtiArray() = default;
    explicit JvmtiArray(Element* elements) : elements_{elements} {}
    JvmtiArray(const JvmtiArray&) = delete;
    JvmtiArray& operator=(const JvmtiArray&) = delete;
    ~JvmtiArray() {
        if (elements_ != nullptr) {
            jvmti->Deallocate(reinterpret_cast<unsigned char*>(elements_));
        }
    }

    Element** target() { return &elements_; }
    Element* get() const { return elements_; }

private:
    Element* elements_ = nullptr;
};

/// The functions below give clean names. Call them while the JVM keeps the method or class alive, which is
/// inside the callback that named it. `jni` frees their local references early, and may be null.
std::string signature_of_class(jclass type);
std::string signature_of_object(JNIEnv* jni, jobject object);
std::string name_of_thread(JNIEnv* jni, jthread thread);

/// In modified UTF-8, and not clean. Empty for null.
std::string bytes_of_string(JNIEnv* jni, jstring text);

/// Leaves `first_line` at 0. A method that the JVM cannot name is `[unknown]`.
Method describe_method(JNIEnv* jni, jmethodID id, bool with_source_file, bool with_signature = true);

class LineTable {
public:
    LineTable() = default;
    explicit LineTable(jmethodID method);

    /// 0 if it is not known.
    uint32_t line_at(jlocation bytecode_index) const;
    std::span<const jvmtiLineNumberEntry> entries() const { return entries_; }

private:
    std::vector<jvmtiLineNumberEntry> entries_;
};

}  // namespace perf_java::agent
