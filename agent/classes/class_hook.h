#pragma once

#include <memory>

#include "agent/bytecode/parameter_names.h"
#include "agent/core/java.h"

/// The JVMTI environment in which the agent retransforms classes and sees their files.
///
/// The JVM keeps the bytes that such an environment was given. So without a rewriter, retransforming gives a
/// class as it was, with what other agents make of it. Older JVMs fall short of that in two ways, which are
/// made up for here:
///
/// - Before 19 they drop the names of parameters, which frameworks read (JDK-8240908).
/// - Before 20 they keep those bytes even when another agent redefines the class, so retransforming it again
///   would undo that agent's change (JDK-7124710).
namespace perf_java::agent {

/// Tells a class from others before it has a jclass. Two loaders may share a number, and then a class of that
/// name is retransformed for nothing.
struct ClassKey {
    std::string name;
    /// From the loader's identity hash, or 0 for the boot loader.
    jint loader = 0;

    auto operator<=>(const ClassKey&) const = default;
};

/// It is called on whatever thread loads, redefines or retransforms a class.
class ClassRewriter {
public:
    virtual ~ClassRewriter() = default;

    /// Empty if the class is to stay as it is. Otherwise it has called `note_changed`.
    virtual std::string rewrite(JNIEnv* jni, jobject loader, std::string_view bytes) = 0;
    /// In place of `rewrite`, for a class that `is_swapped`.
    virtual void note_swapped(const ClassKey& key) = 0;
    /// `rewrite` was abandoned.
    virtual void note_failure() = 0;
};

/// For the agent's thread, before the rest. The environment can also get constants and bytecodes.
Outcome open_class_hook();
inline jvmtiEnv* class_env = nullptr;

/// Null takes it away.
jvmtiError set_class_rewriter(std::shared_ptr<ClassRewriter> rewriter);
bool has_class_rewriter();

jint number_of_loader(jobject loader);
void note_changed(const ClassKey& key);
/// Another agent has redefined it, and this JVM would undo that if it were retransformed.
bool is_swapped(const ClassKey& key);

bool drops_parameter_names();
/// The JVM takes all or none. They get back the parameters' names that `names` has for them.
jvmtiError retransform_together(JNIEnv* jni, std::span<const jclass> classes,
                                const std::map<ClassKey, bytecode::ParameterNames>& names);

}  // namespace perf_java::agent
