#pragma once

#include "agent/classes/loaded_classes.h"

namespace perf_java::agent {

/// What reflection says of the parameters of the class's methods, which JVMTI does not. As reflection does,
/// it links the class and loads the types that the methods name, and initialises none.
bytecode::ParameterNames reflected_parameters(JNIEnv* jni, const LoadedClass& loaded);

}  // namespace perf_java::agent
