#include "agent/core/mailbox.h"

#include "agent/core/guard.h"

namespace perf_java::agent {
namespace {

constexpr size_t mailbox_bytes = 4 << 20;
constexpr size_t most_sent_methods = 50'000;

}  // namespace

void Mailbox::open() {
    const Lock lock{mutex_};
    is_open_ = true;
}

void Mailbox::close() {
    {
        const Lock lock{mutex_};
        is_open_ = false;
    }
    take(true);
}

bool Mailbox::has_room(size_t size) {
    if (!is_open_) {
        return false;
    }
    if (size_ > mailbox_bytes) {
        ++mail_.dropped;
        return false;
    }
    size_ += size;
    return true;
}

void Mailbox::post(const AgentMessage& message) {
    const std::string record = encode_message(message);
    const Lock lock{mutex_};
    if (has_room(record.size())) {
        mail_.records += record;
    }
}

void Mailbox::post_always(const AgentMessage& message) {
    const std::string record = encode_message(message);
    const Lock lock{mutex_};
    if (is_open_) {
        mail_.records += record;
    }
}

void Mailbox::post(CodeEvent event) {
    const Code& code = event.code;
    const size_t size = sizeof event + event.bytes.size() + code.methods.size() * 2 * sizeof(Method) +
                        code.frames.size() * sizeof(InlineFrame) + code.ranges.size() * sizeof(InlineRange);
    const Lock lock{mutex_};
    if (has_room(size)) {
        mail_.code.push_back(std::move(event));
    }
}

void Mailbox::count_dropped() {
    const Lock lock{mutex_};
    mail_.dropped += is_open_ ? 1 : 0;
}

bool Mailbox::post_sample(const StackSample& sample, std::string_view record,
                          const std::vector<MethodRecord>& methods, std::vector<uint64_t>& missing) {
    missing.clear();
    const Lock lock{mutex_};
    if (!has_room(0)) {
        return false;
    }
    for (const MethodRecord& method : methods) {
        if (sent_methods_.insert(method.id).second) {
            size_ += method.record.size();
            mail_.records += method.record;
        }
    }
    for (const StackSample::Call& call : sample.calls) {
        if (!sent_methods_.contains(call.method)) {
            missing.push_back(call.method);
        }
    }
    if (!missing.empty()) {
        return false;
    }
    size_ += record.size();
    mail_.records += record;
    return true;
}

Mail Mailbox::take(bool for_newcomer) {
    std::unordered_set<uint64_t> forgotten;
    const Lock lock{mutex_};
    if (sent_methods_.size() > most_sent_methods || (for_newcomer && !sent_methods_.empty())) {
        forgotten.swap(sent_methods_);
        mail_.records += encode_message(ForgetStackMethods{});
    }
    size_ = 0;
    return std::exchange(mail_, {});
}

}  // namespace perf_java::agent
