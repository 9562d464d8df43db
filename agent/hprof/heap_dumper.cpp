#include "agent/hprof/heap_dumper.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "agent/core/java.h"
#include "protocol/hprof_heap.h"

USE_OLDEST_GLIBC(dlopen);
USE_OLDEST_GLIBC(dlsym);

namespace perf_java::agent {
namespace {

using DumpFunction = void(JNICALL*)(JNIEnv* jni, jobject unused, jstring path, jboolean collects_first);

Descriptor open_folder(const char* path) {
    return Descriptor{open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
}

/// The library's JNI_OnLoad only fetches the JVM's table of management functions, so it may run twice.
DumpFunction find_dump_function() {
    JvmtiArray<char> home;
    if (jvmti->GetSystemProperty("java.home", home.target()) != JVMTI_ERROR_NONE) {
        return nullptr;
    }
    void* library = dlopen((std::string{home.get()} + "/lib/libmanagement_ext.so").c_str(), RTLD_LAZY);
    if (library == nullptr) {
        return nullptr;
    }
    const auto on_load = reinterpret_cast<jint(JNICALL*)(JavaVM*, void*)>(dlsym(library, "JNI_OnLoad"));
    if (on_load == nullptr || on_load(java_vm, nullptr) == JNI_ERR) {
        return nullptr;
    }
    return reinterpret_cast<DumpFunction>(
        dlsym(library, "Java_com_sun_management_internal_HotSpotDiagnostic_dumpHeap0"));
}

std::string message_of(JNIEnv* jni, jthrowable error) {
    jfieldID field = jni->GetFieldID(jni->GetObjectClass(error), "detailMessage", "Ljava/lang/String;");
    auto* text = static_cast<jstring>(field != nullptr ? jni->GetObjectField(error, field) : nullptr);
    jni->ExceptionClear();
    return text != nullptr ? clean_name(bytes_of_string(jni, text)) : signature_of_object(jni, error);
}

}  // namespace

void HeapDumper::start(JNIEnv* jni) {
    folder_ = open_folder("/");
    if (folder_) {
        jobject path = jni->NewStringUTF(
            ("/proc/self/fd/" + std::to_string(folder_.get()) + "/" + hprof::heap_file_name).c_str());
        jni->ExceptionClear();
        path_ = jni->NewGlobalRef(path);
        jni->DeleteLocalRef(path);
    }
}

std::string HeapDumper::dump(JNIEnv* jni, const std::string& folder, bool collects_first) const {
    if (path_ == nullptr) {
        return "the JVM had no descriptor or no memory to spare at its start";
    }
    const DumpFunction write_dump = find_dump_function();
    if (write_dump == nullptr) {
        jni->ExceptionClear();
        return "this Java runtime lacks the module jdk.management";
    }
    if (const Descriptor opened = open_folder(folder.c_str());
        !opened || dup3(opened.get(), folder_.get(), O_CLOEXEC) < 0) {
        return "the JVM cannot open " + folder + ": " + std::strerror(errno);
    }
    write_dump(jni, nullptr, static_cast<jstring>(path_), collects_first ? JNI_TRUE : JNI_FALSE);
    jthrowable error = jni->ExceptionOccurred();
    jni->ExceptionClear();
    // The folder's file system could not be unmounted otherwise.
    dup3(open_folder("/").get(), folder_.get(), O_CLOEXEC);
    return error == nullptr ? "" : "the JVM could not write in " + folder + ": " + message_of(jni, error);
}

}  // namespace perf_java::agent
