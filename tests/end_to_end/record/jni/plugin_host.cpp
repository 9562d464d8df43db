// The native method of tests/workloads/Plugins.java.
#include <dlfcn.h>
#include <jni.h>

extern "C" [[gnu::noinline]] void run_plugin(const char* path, const char* function) {
    void* library = dlopen(path, RTLD_NOW);
    reinterpret_cast<void (*)()>(dlsym(library, function))();
    dlclose(library);
}

// NOLINTNEXTLINE(readability-identifier-naming): JNI chooses the name
extern "C" JNIEXPORT void JNICALL Java_Plugins_use(JNIEnv* jni, jclass /*type*/, jstring path,
                                                   jstring function) {
    const char* path_text = jni->GetStringUTFChars(path, nullptr);
    const char* function_text = jni->GetStringUTFChars(function, nullptr);
    run_plugin(path_text, function_text);
    jni->ReleaseStringUTFChars(path, path_text);
    jni->ReleaseStringUTFChars(function, function_text);
}
