#include "agent/classes/loaded_classes.h"

namespace perf_java::agent {

bool LoadedClass::has_text(const std::function<bool(std::string_view)>& fits) const {
    jint count = 0;
    jint size = 0;
    JvmtiArray<unsigned char> bytes;
    if (class_env->GetConstantPool(type, &count, &size, bytes.target()) != JVMTI_ERROR_NONE) {
        return false;
    }
    bytecode::Reader reader{{reinterpret_cast<const char*>(bytes.get()), static_cast<size_t>(size)}};
    bytecode::ConstantPool pool;
    pool.read(reader, count);
    for (uint32_t number = 1; number < pool.size(); ++number) {
        if (const std::string_view text = pool.text(number); !text.empty() && fits(text)) {
            return true;
        }
    }
    return false;
}

bool is_hidden_class(std::string_view name) {
    // Its name ends with ".0x" and an address or, in older JVMs, with "/" and a number.
    const char last_part = name.empty() ? '0' : name[std::min(name.rfind('/') + 1, name.size() - 1)];
    return name.find('.') != std::string_view::npos || (last_part >= '0' && last_part <= '9');
}

LoadedClasses::LoadedClasses(JNIEnv* jni) : jni_{jni} {
    jint count = 0;
    JvmtiArray<jclass> loaded;
    if (jvmti->GetLoadedClasses(&count, loaded.target()) != JVMTI_ERROR_NONE) {
        return;
    }
    // -Xcheck:jni warns of more references than were announced, and would in each hook that follows.
    if (jni->EnsureLocalCapacity(count + 16) != JNI_OK) {
        jni->ExceptionClear();
    }
    for (jclass type : std::span{loaded.get(), static_cast<size_t>(count)}) {
        add(type);
        jni->DeleteLocalRef(type);
    }
}

void LoadedClasses::add(jclass type) {
    JvmtiArray<char> signature;
    jboolean is_modifiable = JNI_FALSE;
    jint status = 0;
    jobject loader = nullptr;
    if (jvmti->IsModifiableClass(type, &is_modifiable) != JVMTI_ERROR_NONE || is_modifiable == JNI_FALSE ||
        jvmti->GetClassSignature(type, signature.target(), nullptr) != JVMTI_ERROR_NONE ||
        signature.get()[0] != 'L' || jvmti->GetClassStatus(type, &status) != JVMTI_ERROR_NONE ||
        jvmti->GetClassLoader(type, &loader) != JVMTI_ERROR_NONE) {
        return;
    }
    const std::string_view text = signature.get();
    if (const std::string_view name = text.substr(1, text.size() - 2); !is_hidden_class(name)) {
        classes_.push_back({nullptr,
                            {std::string{name}, number_of_loader(loader)},
                            (status & JVMTI_CLASS_STATUS_PREPARED) != 0});
        classes_.back().type = static_cast<jclass>(jni_->NewGlobalRef(type));
    }
    jni_->DeleteLocalRef(loader);
}

LoadedClasses::~LoadedClasses() {
    for (const LoadedClass& loaded : classes_) {
        jni_->DeleteGlobalRef(loaded.type);
    }
}

}  // namespace perf_java::agent
