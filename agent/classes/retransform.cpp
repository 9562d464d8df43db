#include "agent/classes/retransform.h"

#include <algorithm>

#include "agent/classes/reflected_parameters.h"

namespace perf_java::agent {
namespace {

std::string reason_for(jvmtiError error) {
    if (error == JVMTI_ERROR_INVALID_CLASS) {
        return "it has failed to link or to initialise";
    }
    JvmtiArray<char> name;
    const bool is_named = jvmti->GetErrorName(error, name.target()) == JVMTI_ERROR_NONE;
    return std::string{"the JVM refused to retransform it ("} + (is_named ? name.get() : "no cause") + ')';
}

void retransform_in_groups(JNIEnv* jni, std::span<const LoadedClass* const> classes, const Refused& refused) {
    constexpr size_t largest_group = 100;
    jvmtiError error = JVMTI_ERROR_NONE;
    if (!classes.empty() && classes.size() <= largest_group) {
        std::vector<jclass> types(classes.size());
        std::ranges::transform(classes, types.begin(), &LoadedClass::type);
        std::map<ClassKey, bytecode::ParameterNames> names;
        for (const LoadedClass* loaded : classes) {
            if (drops_parameter_names() && loaded->has_text([](std::string_view text) {
                    return text == bytecode::parameters_attribute;
                })) {
                names[loaded->key] = reflected_parameters(jni, *loaded);
            }
        }
        error = retransform_together(jni, types, names);
    }
    if (error != JVMTI_ERROR_NONE && classes.size() == 1) {
        refused(*classes.front(), reason_for(error));
    } else if (error != JVMTI_ERROR_NONE || classes.size() > largest_group) {
        retransform_in_groups(jni, classes.first(classes.size() / 2), refused);
        retransform_in_groups(jni, classes.subspan(classes.size() / 2), refused);
    }
}

}  // namespace

void retransform(JNIEnv* jni, std::span<const LoadedClass* const> classes, const Refused& refused) {
    std::vector<const LoadedClass*> safe;
    for (const LoadedClass* loaded : classes) {
        is_swapped(loaded->key) ? refused(*loaded, std::string{swapped_reason}) : safe.push_back(loaded);
    }
    retransform_in_groups(jni, safe, refused);
}

Outcome retransform_classes(JNIEnv* jni, const std::string& lines) {
    Outcome failure = open_class_hook();
    if (failure) {
        return failure;
    }
    const LoadedClasses loaded{jni};
    const std::string wanted = '\n' + lines + '\n';
    std::vector<const LoadedClass*> chosen;
    for (const LoadedClass& one : loaded.all()) {
        // A class that is not linked has no code, and retransforming would link it.
        if (one.is_linked && wanted.find("\nL" + clean_name(one.key.name) + ";\n") != std::string::npos) {
            chosen.push_back(&one);
        }
    }
    size_t left = chosen.size();
    retransform(jni, chosen, [&](const LoadedClass& one, const std::string& reason) {
        if (--left == 0) {
            failure =
                Failure{AgentStatus::refused, clean_name(one.key.name) + " is left alone, since " + reason,
                        "See what other agents the JVM has."};
        }
    });
    return failure;
}

}  // namespace perf_java::agent
