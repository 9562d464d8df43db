#include "agent/core/heap_walk.h"

#include <algorithm>

namespace perf_java::agent {
namespace {

/// A tag has the number of an object that was asked about, from 1. In the bits below that, a class of weak or
/// phantom references has the index of its field `referent`, plus 1.
constexpr int referent_bits = 24;
constexpr jlong referent_mask = (jlong{1} << referent_bits) - 1;

struct Reference {
    /// Null unless it is a field of an instance.
    const jvmtiHeapReferenceInfoField* field;
    jlong holder_class_tag;
    jlong& tag;
};

/// `visit` says whether to go on from the reference. It runs on the JVM's own thread, in a pause.
template <typename Visit>
bool follow_references(jvmtiEnv* env, jint filter, const Visit& visit) {
    jvmtiHeapCallbacks callbacks{};
    callbacks.heap_reference_callback = [](jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* info,
                                           jlong, jlong holder_class_tag, jlong, jlong* tag, jlong*, jint,
                                           void* visit) -> jint {
        const Reference reference{kind == JVMTI_HEAP_REFERENCE_FIELD ? &info->field : nullptr,
                                  holder_class_tag, *tag};
        return (*static_cast<const Visit*>(visit))(reference) ? JVMTI_VISIT_OBJECTS : 0;
    };
    return env->FollowReferences(filter, nullptr, nullptr, &callbacks, &visit) == JVMTI_ERROR_NONE;
}

/// With -Xcheck:jni, the JVM would warn on its stdout of local references that were not announced.
void announce_references(JNIEnv* jni, jint count) {
    if (jni->EnsureLocalCapacity(count + 16) != JNI_OK) {
        jni->ExceptionClear();
    }
}

/// The place of the field among those that the class declares, or their number if none has the name.
jint place_of_field(jclass type, std::string_view wanted) {
    jint count = 0;
    JvmtiArray<jfieldID> fields;
    jvmti->GetClassFields(type, &count, fields.target());
    for (jint place = 0; place < count; ++place) {
        JvmtiArray<char> name;
        if (jvmti->GetFieldName(type, fields.get()[place], name.target(), nullptr, nullptr) ==
                JVMTI_ERROR_NONE &&
            name.get() == wanted) {
            return place;
        }
    }
    return count;
}

/// JVMTI numbers an instance's fields after those of all its interfaces, each of which counts once.
jint count_interface_fields(JNIEnv* jni, jclass type) {
    std::vector<jclass> supertypes{type};
    jint fields = 0;
    for (size_t next = 0; next < supertypes.size(); ++next) {
        jint count = 0;
        JvmtiArray<jclass> interfaces;
        jvmti->GetImplementedInterfaces(supertypes[next], &count, interfaces.target());
        announce_references(jni, count);
        for (jclass one : std::span{interfaces.get(), static_cast<size_t>(count)}) {
            if (std::ranges::none_of(supertypes,
                                     [&](jclass known) { return jni->IsSameObject(known, one); })) {
                supertypes.push_back(one);
                fields += place_of_field(one, {});
            }
        }
        if (jclass parent = jni->GetSuperclass(supertypes[next])) {
            supertypes.push_back(parent);
        }
    }
    return fields;
}

}  // namespace

HeapWalk::~HeapWalk() {
    if (env_ != nullptr) {
        env_->DisposeEnvironment();
    }
}

std::vector<jobject> HeapWalk::reachable_objects(JNIEnv* jni) {
    constexpr jlong reached = 1;
    const auto mark = [](const Reference& reference) {
        reference.tag = reached;
        return true;
    };
    jint count = 0;
    JvmtiArray<jobject> objects;
    if (env_ == nullptr || !follow_references(env_, JVMTI_HEAP_FILTER_TAGGED, mark) ||
        env_->GetObjectsWithTags(1, &reached, &count, objects.target(), nullptr) != JVMTI_ERROR_NONE) {
        return {};
    }
    announce_references(jni, count);
    return {objects.get(), objects.get() + count};
}

void HeapWalk::ask_about(jobject object) {
    if (env_ != nullptr) {
        env_->SetTag(object, ++asked_ << referent_bits);
    }
}

void HeapWalk::tag_weak_classes(JNIEnv* jni) {
    jint count = 0;
    JvmtiArray<jclass> loaded;
    jvmti->GetLoadedClasses(&count, loaded.target());
    announce_references(jni, count);
    const std::span classes{loaded.get(), static_cast<size_t>(count)};
    // FindClass would run the application's class loader.
    std::vector<jclass> bases;
    jint referent = 0;
    for (jclass type : classes) {
        const std::string signature = signature_of_class(type);
        if (signature == "Ljava/lang/ref/Reference;") {
            referent = place_of_field(type, "referent");
        } else if (signature == "Ljava/lang/ref/WeakReference;" ||
                   signature == "Ljava/lang/ref/PhantomReference;") {
            bases.push_back(type);
        }
    }
    for (jclass type : classes) {
        if (std::ranges::any_of(bases, [&](jclass base) { return jni->IsAssignableFrom(type, base); })) {
            jlong tag = 0;
            env_->GetTag(type, &tag);
            env_->SetTag(type, tag | ((count_interface_fields(jni, type) + referent + 1) & referent_mask));
        }
    }
}

std::optional<std::vector<bool>> HeapWalk::survivors(JNIEnv* jni) {
    if (env_ == nullptr || jni->PushLocalFrame(16) != JNI_OK) {
        jni->ExceptionClear();
        return std::nullopt;
    }
    tag_weak_classes(jni);
    // The local references would be roots.
    jni->PopLocalFrame(nullptr);
    std::vector<bool> survives(asked_);
    const bool has_walked = follow_references(env_, 0, [&](const Reference& reference) {
        if (reference.field != nullptr &&
            reference.field->index + 1 == (reference.holder_class_tag & referent_mask)) {
            return false;
        }
        if (const jlong number = reference.tag >> referent_bits; number != 0) {
            survives[number - 1] = true;
        }
        return true;
    });
    return has_walked ? std::optional{std::move(survives)} : std::nullopt;
}

}  // namespace perf_java::agent
