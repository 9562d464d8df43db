#pragma once

#include <functional>

#include "agent/events/calls/instrumenter.h"

namespace perf_java::agent {

jint hash_of_loader(jvmtiEnv* env, jobject loader);

struct LoadedClass {
    jclass type = nullptr;
    ClassKey key;
    /// Otherwise the JVM does not list its methods.
    bool is_linked = false;
};

/// The classes that can be retransformed. None is unloaded while this lasts.
class LoadedClasses {
public:
    LoadedClasses(JNIEnv* jni, jvmtiEnv* env);
    LoadedClasses(const LoadedClasses&) = delete;
    LoadedClasses& operator=(const LoadedClasses&) = delete;
    ~LoadedClasses();

    const std::vector<LoadedClass>& all() const { return classes_; }

    /// How many of its methods the instrumenter wants. It is told of native ones. For a class that is not
    /// linked this is 1 or 0, by the names among its constants.
    uint32_t count_matches(const LoadedClass& loaded, Instrumenter& instrumenter) const;

    /// In small groups, since each pauses the JVM. Tells of each class that the JVM refuses.
    void retransform(std::span<const LoadedClass* const> classes,
                     const std::function<void(const LoadedClass&, jvmtiError)>& refused) const;

private:
    void add(jclass type);
    bool names_a_match(const LoadedClass& loaded, const Instrumenter& instrumenter) const;

    JNIEnv* jni_;
    jvmtiEnv* env_;
    std::vector<LoadedClass> classes_;
};

}  // namespace perf_java::agent
