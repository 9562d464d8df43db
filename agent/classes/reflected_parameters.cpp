#include "agent/classes/reflected_parameters.h"

namespace perf_java::agent {
namespace {

/// Clears what the last call has thrown.
template <typename Result>
Result unless_thrown(JNIEnv* jni, Result result) {
    const bool has_thrown = jni->ExceptionCheck() == JNI_TRUE;
    jni->ExceptionClear();
    return has_thrown ? Result{} : result;
}

/// The private native methods ask no security manager, and fill no cache.
template <typename... Arguments>
jobject call_by_name(JNIEnv* jni, jobject object, const char* name, const char* descriptor,
                     Arguments... arguments) {
    jclass type = jni->GetObjectClass(object);
    jmethodID method = unless_thrown(jni, jni->GetMethodID(type, name, descriptor));
    jni->DeleteLocalRef(type);
    return method != nullptr ? unless_thrown(jni, jni->CallObjectMethod(object, method, arguments...))
                             : nullptr;
}

std::optional<bytecode::Parameter> parameter_of(JNIEnv* jni, jobject parameter) {
    jclass type = jni->GetObjectClass(parameter);
    jfieldID name_field = unless_thrown(jni, jni->GetFieldID(type, "name", "Ljava/lang/String;"));
    jfieldID flags_field = unless_thrown(jni, jni->GetFieldID(type, "modifiers", "I"));
    jni->DeleteLocalRef(type);
    if (name_field == nullptr || flags_field == nullptr) {
        return std::nullopt;
    }
    auto* name = static_cast<jstring>(jni->GetObjectField(parameter, name_field));
    bytecode::Parameter result{bytes_of_string(jni, name),
                               static_cast<uint16_t>(jni->GetIntField(parameter, flags_field))};
    jni->DeleteLocalRef(name);
    return result;
}

std::vector<bytecode::Parameter> parameters_of(JNIEnv* jni, jclass type, jmethodID method) {
    jint flags = 0;
    jvmti->GetMethodModifiers(method, &flags);
    jobject reflected =
        unless_thrown(jni, jni->ToReflectedMethod(type, method, (flags & bytecode::static_flag) != 0));
    auto* array =
        static_cast<jobjectArray>(reflected != nullptr ? call_by_name(jni, reflected, "getParameters0",
                                                                      "()[Ljava/lang/reflect/Parameter;")
                                                       : nullptr);
    std::vector<bytecode::Parameter> parameters(array != nullptr ? jni->GetArrayLength(array) : 0);
    for (size_t index = 0; index < parameters.size(); ++index) {
        jobject element = unless_thrown(jni, jni->GetObjectArrayElement(array, static_cast<jsize>(index)));
        std::optional<bytecode::Parameter> parameter =
            element != nullptr ? parameter_of(jni, element) : std::nullopt;
        parameter ? void(parameters[index] = std::move(*parameter)) : parameters.clear();
        jni->DeleteLocalRef(element);
    }
    jni->DeleteLocalRef(array);
    jni->DeleteLocalRef(reflected);
    return parameters;
}

}  // namespace

bytecode::ParameterNames reflected_parameters(JNIEnv* jni, const LoadedClass& loaded) {
    if (!loaded.is_linked) {
        jni->DeleteLocalRef(call_by_name(jni, loaded.type, "getDeclaredConstructors0",
                                         "(Z)[Ljava/lang/reflect/Constructor;", JNI_TRUE));
    }
    bytecode::ParameterNames names;
    jint count = 0;
    JvmtiArray<jmethodID> methods;
    if (jvmti->GetClassMethods(loaded.type, &count, methods.target()) != JVMTI_ERROR_NONE) {
        return names;
    }
    for (jmethodID method : std::span{methods.get(), static_cast<size_t>(count)}) {
        JvmtiArray<char> name;
        JvmtiArray<char> descriptor;
        if (jvmti->GetMethodName(method, name.target(), descriptor.target(), nullptr) != JVMTI_ERROR_NONE ||
            descriptor.get()[1] == ')') {
            continue;
        }
        if (std::vector<bytecode::Parameter> parameters = parameters_of(jni, loaded.type, method);
            !parameters.empty()) {
            names[std::string{name.get()} + descriptor.get()] = std::move(parameters);
        }
    }
    return names;
}

}  // namespace perf_java::agent
