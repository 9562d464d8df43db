// fixed_launcher LIBJVM CLASS_PATH LIBRARY runs NativeLeaks. It is not position-independent and takes the
// addresses of malloc and free, so for every library those addresses are entries of its own PLT.

#include <dlfcn.h>
#include <jni.h>

#include <cstdlib>
#include <string>

int main(int /*count*/, char** words) {
    void* (*volatile allocate)(size_t) = malloc;
    void (*volatile release)(void*) = free;
    release(allocate(1));

    const auto create = reinterpret_cast<decltype(&JNI_CreateJavaVM)>(
        dlsym(dlopen(words[1], RTLD_NOW | RTLD_GLOBAL), "JNI_CreateJavaVM"));
    std::string class_path = std::string{"-Djava.class.path="} + words[2];
    JavaVMOption option{class_path.data(), nullptr};
    JavaVMInitArgs arguments{JNI_VERSION_1_8, 1, &option, JNI_FALSE};
    JavaVM* jvm = nullptr;
    JNIEnv* jni = nullptr;
    if (create(&jvm, reinterpret_cast<void**>(&jni), &arguments) != JNI_OK) {
        return 1;
    }
    jclass main = jni->FindClass("NativeLeaks");
    jni->CallStaticVoidMethod(
        main, jni->GetStaticMethodID(main, "main", "([Ljava/lang/String;)V"),
        jni->NewObjectArray(1, jni->FindClass("java/lang/String"), jni->NewStringUTF(words[3])));
    return jvm->DestroyJavaVM();
}
