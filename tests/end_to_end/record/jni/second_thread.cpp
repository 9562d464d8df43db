// A launcher whose first thread ends, while a second runs the class Waiting. It takes libjvm and a class
// path.
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>

#include <string>

static void* run_jvm(void* given) {
    auto** arguments = static_cast<char**>(given);
    const auto create = reinterpret_cast<decltype(&JNI_CreateJavaVM)>(
        dlsym(dlopen(arguments[1], RTLD_NOW), "JNI_CreateJavaVM"));
    std::string class_path = std::string{"-Djava.class.path="} + arguments[2];
    JavaVMOption option{class_path.data()};
    JavaVMInitArgs options{JNI_VERSION_1_8, 1, &option};
    JavaVM* jvm = nullptr;
    JNIEnv* jni = nullptr;
    create(&jvm, reinterpret_cast<void**>(&jni), &options);
    jclass main = jni->FindClass("Waiting");
    jni->CallStaticVoidMethod(
        main, jni->GetStaticMethodID(main, "main", "([Ljava/lang/String;)V"),
        jni->NewObjectArray(1, jni->FindClass("java/lang/String"), jni->NewStringUTF("busy")));
    return nullptr;
}

int main(int /*argc*/, char** argv) {
    pthread_t thread{};
    pthread_create(&thread, nullptr, run_jvm, static_cast<void*>(argv));
    pthread_exit(nullptr);
}
