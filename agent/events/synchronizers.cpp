#include "agent/events/synchronizers.h"

#include <algorithm>

namespace perf_java::agent {
namespace {

jclass class_or_null(JNIEnv* jni, const std::string& name) {
    jclass type = jni->FindClass(name.c_str());
    jni->ExceptionClear();
    return type;
}

jfieldID field_or_null(JNIEnv* jni, jclass holder, const std::string& name, const std::string& type) {
    jfieldID field =
        holder != nullptr ? jni->GetFieldID(holder, name.c_str(), ('L' + type + ';').c_str()) : nullptr;
    jni->ExceptionClear();
    return field;
}

}  // namespace

Synchronizers::Queue Synchronizers::look_up_queue(JNIEnv* jni, const std::string& name,
                                                  const std::string& prefix, const std::string& node,
                                                  const char* waiter) {
    jclass type = class_or_null(jni, name);
    jclass node_type = class_or_null(jni, node);
    Queue queue{.type = static_cast<jclass>(jni->NewGlobalRef(type)),
                .head = field_or_null(jni, type, prefix + "head", node),
                .tail = field_or_null(jni, type, prefix + "tail", node),
                .next = field_or_null(jni, node_type, "next", node)};
    if (queue.head != nullptr && queue.tail != nullptr && queue.next != nullptr) {
        queue.waiter = field_or_null(jni, node_type, waiter, "java/lang/Thread");
    }
    jni->DeleteLocalRef(node_type);
    jni->DeleteLocalRef(type);
    return queue;
}

bool Synchronizers::look_up(JNIEnv* jni) {
    if (is_complete_) {
        return true;
    }
    jclass thread = class_or_null(jni, "java/lang/Thread");
    park_blocker_ = field_or_null(jni, thread, "parkBlocker", "java/lang/Object");
    jni->DeleteLocalRef(thread);

    const std::string plain = "java/util/concurrent/locks/AbstractQueuedSynchronizer";
    const std::string wide = "java/util/concurrent/locks/AbstractQueuedLongSynchronizer";
    const std::string stamped = "java/util/concurrent/locks/StampedLock";
    // JDK 14 rewrote all three. From 9 to 13 the first two had one class of nodes.
    const int jdk = jvmti_version();
    const bool is_old = jdk < 14;
    const char* waiter = is_old ? "thread" : "waiter";
    queues_ = {
        look_up_queue(jni, plain, "", plain + "$Node", waiter),
        look_up_queue(jni, wide, "", (is_old && jdk >= 9 ? plain : wide) + "$Node", waiter),
        look_up_queue(jni, stamped, is_old ? "w" : "", stamped + (is_old ? "$WNode" : "$Node"), waiter)};
    is_complete_ = park_blocker_ != nullptr &&
                   std::ranges::all_of(queues_, [](const Queue& queue) { return queue.type != nullptr; });
    for (const Queue& queue : queues_) {
        if (!is_complete_ && queue.type != nullptr) {
            jni->DeleteGlobalRef(queue.type);
        }
    }
    return is_complete_;
}

const Synchronizers::Queue* Synchronizers::queue_of(JNIEnv* jni, jobject object) const {
    const auto found = std::ranges::find_if(
        queues_, [&](const Queue& queue) { return jni->IsInstanceOf(object, queue.type) == JNI_TRUE; });
    return found != queues_.end() ? &*found : nullptr;
}

jobject Synchronizers::blocker_of(JNIEnv* jni, jthread thread) const {
    jobject blocker =
        thread != nullptr && is_complete_ ? jni->GetObjectField(thread, park_blocker_) : nullptr;
    if (blocker != nullptr && queue_of(jni, blocker) == nullptr) {
        jni->DeleteLocalRef(std::exchange(blocker, nullptr));
    }
    return blocker;
}

uint32_t Synchronizers::ticket_of(JNIEnv* jni, jobject synchronizer, jthread thread) const {
    const Queue* queue = queue_of(jni, synchronizer);
    if (queue == nullptr || queue->waiter == nullptr) {
        return 0;
    }
    jobject head = jni->GetObjectField(synchronizer, queue->head);
    const auto is_own = [&](jobject node) {
        return node != nullptr &&
               jni->IsSameObject(jni->GetObjectField(node, queue->waiter), thread) == JNI_TRUE;
    };
    jint hash = 0;
    if (jobject first = head != nullptr ? jni->GetObjectField(head, queue->next) : nullptr; is_own(first)) {
        jvmti->GetObjectHashCode(first, &hash);
    } else if (jobject last = jni->GetObjectField(synchronizer, queue->tail); is_own(last)) {
        jvmti->GetObjectHashCode(last, &hash);
    }
    return hash;
}

}  // namespace perf_java::agent
