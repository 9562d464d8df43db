#pragma once

#include <functional>

#include "agent/classes/class_hook.h"

namespace perf_java::agent {

struct LoadedClass {
    jclass type = nullptr;
    ClassKey key;
    /// Otherwise the JVM does not list its methods.
    bool is_linked = false;

    /// Whether one of the texts among its constants is such. It need not be linked.
    bool has_text(const std::function<bool(std::string_view)>& fits) const;
};

/// It has no source of its own, as a lambda's class. JDK 8 would let it be retransformed, and then break.
bool is_hidden_class(std::string_view name);

/// The classes that can be retransformed. None is unloaded while this lasts.
class LoadedClasses {
public:
    explicit LoadedClasses(JNIEnv* jni);
    LoadedClasses(const LoadedClasses&) = delete;
    LoadedClasses& operator=(const LoadedClasses&) = delete;
    ~LoadedClasses();

    const std::vector<LoadedClass>& all() const { return classes_; }

private:
    void add(jclass type);

    JNIEnv* jni_;
    std::vector<LoadedClass> classes_;
};

}  // namespace perf_java::agent
