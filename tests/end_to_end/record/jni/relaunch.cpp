#include <jni.h>
#include <unistd.h>

extern "C" JNIEXPORT void JNICALL Java_Relaunch_exec(JNIEnv* jni, jclass /*type*/, jstring java,
                                                     jstring class_path) {
    const char* program = jni->GetStringUTFChars(java, nullptr);
    execl(program, program, "-cp", jni->GetStringUTFChars(class_path, nullptr), "Split", "2", nullptr);
}
