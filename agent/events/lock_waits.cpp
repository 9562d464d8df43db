#include "agent/events/lock_waits.h"

#include <algorithm>

#include "agent/events/java_thread.h"
#include "agent/events/stack_samples.h"

namespace perf_java::agent {
namespace {

constexpr size_t most_waits_of_a_shard = 4096;
constexpr size_t wakings_of_a_shard = 64;
constexpr Time shortest_lasting_wait = std::chrono::milliseconds{100};
constexpr size_t most_stacks_of_a_look = 1024;
/// The JVM stops all threads while it reads several stacks, so this bounds the pause.
constexpr size_t stacks_of_a_pause = 128;

}  // namespace

StackSample LockWaits::sample_of(const Wait& wait, uint32_t weight) {
    return {.time = wait.start,
            .id = wait.id,
            .tid = wait.tid,
            .class_signature = wait.lock_signature,
            .weight = weight,
            .resumes_wait = wait.is_resumed};
}

void LockWaits::post_own(JNIEnv* jni, jthread thread, Wait& wait, uint32_t weight) {
    {
        const Time time = now();
        const Lock lock{thinning_mutex_};
        thinning_.note_stack(time, weight);
    }
    wait.id = new_number();
    const bool is_posted = post_stack_sample(mailbox_, jni, thread, sample_of(wait, weight));
    wait.stage = is_posted ? Wait::Stage::posted : Wait::Stage::passed_over;
}

void LockWaits::let_go(JNIEnv* jni, const Wait& wait, Time time) {
    if (wait.thread != nullptr) {
        jni->DeleteWeakGlobalRef(wait.thread);
    }
    if (wait.stage == Wait::Stage::posted) {
        mailbox_.post_always(Release{time, wait.id});
    }
}

void LockWaits::begin(JNIEnv* jni, const WaitEvent& event, std::string lock_signature) {
    const int64_t java_id = java_id_of(jni, event.thread);
    Shard& shard = shard_of(java_id);
    Wait wait{.kind = event.kind, .start = event.time, .lock_signature = std::move(lock_signature)};
    if (event.ticket != 0) {
        const Lock lock{shard.mutex};
        if (!shard.wakings.empty() && shard.waking_of(java_id).ticket == event.ticket) {
            wait.is_resumed = true;
            wait.start = shard.waking_of(java_id).time;
        }
    }
    if (!thinning_.is_flood()) {
        post_own(jni, event.thread, wait, 1);
    } else if (!is_virtual_thread(jni, event.thread)) {
        wait.tid = current_tid();
    } else if (wait.thread = jni->NewWeakGlobalRef(event.thread); wait.thread == nullptr) {
        jni->ExceptionClear();
    }
    bool has_room = false;
    {
        const Lock lock{shard.mutex};
        has_room = !shard.wakings.empty() && shard.waits.size() < most_waits_of_a_shard;
        if (has_room) {
            // This leaves in `wait` nothing, or an earlier wait whose end the JVM has not told.
            std::swap(wait, shard.waits[java_id]);
        }
    }
    let_go(jni, wait, has_room ? wait.last_seen.value_or(event.time) : wait.start);
    if (!has_room) {
        mailbox_.count_dropped();
    }
}

void LockWaits::end(JNIEnv* jni, const WaitEvent& event) {
    const int64_t java_id = java_id_of(jni, event.thread);
    Wait wait;
    uint64_t turn = 0;
    {
        Shard& shard = shard_of(java_id);
        const Lock lock{shard.mutex};
        const auto found = shard.waits.find(java_id);
        if (found == shard.waits.end() || found->second.kind != event.kind) {
            return;
        }
        wait = std::move(found->second);
        shard.waits.erase(found);
        turn = ++shard.turns;
        if (event.ticket != 0) {
            shard.waking_of(java_id) = {event.ticket, event.time};
        }
    }
    const Time length = event.time - wait.start;
    uint32_t weight = 1;
    if (wait.stage == Wait::Stage::undecided) {
        weight = thinning_.weight_of(length);
        if (WaitThinning::is_kept(weight, turn)) {
            post_own(jni, event.thread, wait, weight);
        }
    }
    if (wait.stage == Wait::Stage::posted) {
        const Lock lock{thinning_mutex_};
        thinning_.note_length(length, weight);
    }
    let_go(jni, wait, event.time);
}

void LockWaits::adopt(int64_t java_id, int32_t tid, WaitEvent::Kind kind, std::string lock_signature) {
    std::optional<Release> cut;
    {
        Shard& shard = shard_of(java_id);
        const Lock lock{shard.mutex};
        const Time time = now();
        if (const auto found = shard.waits.find(java_id); found == shard.waits.end()) {
            if (shard.waits.size() < most_waits_of_a_shard) {
                shard.waits[java_id] = {.kind = kind,
                                        .is_resumed = true,
                                        .start = time,
                                        .last_seen = time,
                                        .tid = tid,
                                        .lock_signature = std::move(lock_signature)};
            }
        } else if (Wait& wait = found->second; wait.stage != Wait::Stage::undecided && wait.kind == kind) {
            // Those that were passed over are decided again too, since the others stood for them.
            cut = wait.stage == Wait::Stage::posted ? std::optional{Release{time, wait.id}} : std::nullopt;
            wait = {.kind = kind,
                    .is_resumed = true,
                    .start = time,
                    .last_seen = wait.last_seen ? std::optional{time} : std::nullopt,
                    .tid = tid,
                    .lock_signature = std::move(wait.lock_signature)};
        }
    }
    if (cut) {
        mailbox_.post_always(*cut);
    }
}

bool LockWaits::note_look(JNIEnv* jni, int64_t java_id, std::optional<Time> seen_waiting) {
    Wait ended;
    {
        Shard& shard = shard_of(java_id);
        const Lock lock{shard.mutex};
        const auto found = shard.waits.find(java_id);
        if (found == shard.waits.end() || !found->second.last_seen) {
            return false;
        }
        if (seen_waiting) {
            found->second.last_seen = seen_waiting;
            return true;
        }
        ended = std::move(found->second);
        shard.waits.erase(found);
    }
    let_go(jni, ended, ended.last_seen.value_or(ended.start));
    return false;
}

void LockWaits::open() {
    for (Shard& shard : shards_) {
        const Time time = now();
        const Lock lock{shard.mutex};
        shard.wakings.resize(wakings_of_a_shard);
        // Or all shards would keep their waits at the same turns.
        shard.turns = time.count();
    }
    const Time time = now();
    const Lock lock{thinning_mutex_};
    thinning_.restart(time);
}

void LockWaits::close(JNIEnv* jni) {
    for (Shard& shard : shards_) {
        std::unordered_map<int64_t, Wait> waits;
        {
            const Lock lock{shard.mutex};
            shard.wakings = std::vector<Waking>{};
            waits.swap(shard.waits);
        }
        for (const auto& [java_id, wait] : waits) {
            if (wait.thread != nullptr) {
                jni->DeleteWeakGlobalRef(wait.thread);
            }
        }
    }
}

std::vector<LockWaits::Lasting> LockWaits::take_lasting_waits(Time begun_before) {
    std::vector<Lasting> lasting;
    for (Shard& shard : shards_) {
        const Lock lock{shard.mutex};
        for (auto& [java_id, wait] : shard.waits) {
            if (wait.stage == Wait::Stage::undecided && !wait.was_looked_at && wait.start < begun_before) {
                lasting.push_back({java_id, wait});
                wait.was_looked_at = true;
                wait.thread = nullptr;
            }
        }
    }
    return lasting;
}

bool LockWaits::decide(const Lasting& lasting, Wait::Stage stage, uint64_t id) {
    Shard& shard = shard_of(lasting.java_id);
    const Lock lock{shard.mutex};
    const auto found = shard.waits.find(lasting.java_id);
    if (found == shard.waits.end() || found->second.start != lasting.wait.start) {
        return false;
    }
    found->second.stage = stage;
    found->second.id = id;
    return true;
}

void LockWaits::find_threads(JNIEnv* jni, std::span<Lasting> waits) {
    jint count = 0;
    JvmtiArray<jthread> threads;
    if (jvmti->GetAllThreads(&count, threads.target()) != JVMTI_ERROR_NONE) {
        count = 0;
    }
    // -Xcheck:jni warns of more references than were announced.
    if (jni->EnsureLocalCapacity(count + static_cast<jint>(waits.size()) + 16) != JNI_OK) {
        jni->ExceptionClear();
    }
    std::unordered_map<int64_t, jthread> by_java_id;
    for (jthread thread : std::span{threads.get(), static_cast<size_t>(count)}) {
        by_java_id[java_id_of(jni, thread)] = thread;
    }
    for (Lasting& lasting : waits) {
        jweak weak = lasting.wait.thread;
        lasting.thread = weak != nullptr ? jni->NewLocalRef(weak) : by_java_id[lasting.java_id];
    }
}

void LockWaits::post_stacks(JNIEnv* jni, std::span<const Lasting> waits, uint32_t weight) {
    std::vector<jthread> threads(waits.size());
    std::ranges::transform(waits, threads.begin(), &Lasting::thread);
    JvmtiArray<jvmtiStackInfo> stacks;
    if (jvmti->GetThreadListStackTraces(static_cast<jint>(threads.size()), threads.data(), frames_to_ask_for,
                                        stacks.target()) != JVMTI_ERROR_NONE) {
        return;
    }
    for (const jvmtiStackInfo* stack = stacks.get(); const Lasting& lasting : waits) {
        StackSample sample = sample_of(lasting.wait, weight);
        const uint64_t id = sample.id = new_number();
        set_stack(sample, {stack->frame_buffer, static_cast<size_t>(stack->frame_count)});
        ++stack;
        // The sample must precede its release. If the wait has ended, its thread has dealt with it, and the
        // stack may be a later one. A wait without a length counts for nothing.
        if (post_sample_of(mailbox_, jni, lasting.thread, std::move(sample)) &&
            !decide(lasting, Wait::Stage::posted, id)) {
            mailbox_.post_always(Release{lasting.wait.start, id});
        }
    }
}

void LockWaits::post_lasting_waits(JNIEnv* jni) {
    const Time time = now();
    {
        const Lock lock{thinning_mutex_};
        thinning_.note_time(time);
    }
    post_waits_from_before(jni, time - shortest_lasting_wait);
}

void LockWaits::post_waits_from_before(JNIEnv* jni, Time time) {
    std::vector<Lasting> all = take_lasting_waits(time);
    const auto weight = static_cast<uint32_t>(1 + all.size() / most_stacks_of_a_look);
    std::vector<Lasting> chosen;
    for (uint64_t turn = time.count(); const Lasting& lasting : all) {
        if (WaitThinning::is_kept(weight, ++turn)) {
            chosen.push_back(lasting);
        } else {
            decide(lasting, Wait::Stage::passed_over, 0);
        }
    }
    if (!chosen.empty() && jni->PushLocalFrame(16) == JNI_OK) {
        find_threads(jni, chosen);
        std::erase_if(chosen, [](const Lasting& lasting) { return lasting.thread == nullptr; });
        for (size_t first = 0; first < chosen.size(); first += stacks_of_a_pause) {
            post_stacks(jni,
                        std::span{chosen}.subspan(first, std::min(stacks_of_a_pause, chosen.size() - first)),
                        weight);
        }
        jni->PopLocalFrame(nullptr);
    }
    jni->ExceptionClear();
    for (const Lasting& lasting : all) {
        let_go(jni, lasting.wait, time);
    }
}

}  // namespace perf_java::agent
