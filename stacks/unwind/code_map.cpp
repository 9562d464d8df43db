#include "stacks/unwind/code_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "os/text.h"
#include "profile/spelling.h"
#include "stacks/unwind/arch.h"

namespace perf_java::unwind {
namespace {

using hotspot::BlobKind;
using hotspot::CodeBlob;
using hotspot::Scope;
using namespace std::chrono_literals;

/// The answers keep copies of code alive, so they are dropped now and then.
constexpr size_t most_cached_addresses = 100'000;
constexpr auto longest_cache_age = 60s;

/// Two methods lay at a return address at about that time. If only one has a call there, that one ran.
void settle_rivalry(hotspot::FoundBlob& found, uint64_t address) {
    if (!found.blob || !found.rival) {
        return;
    }
    const bool rival_calls_here = has_record_at(*found.rival, address);
    if (rival_calls_here != has_record_at(*found.blob, address)) {
        found.blob = rival_calls_here ? found.rival : found.blob;
        found.rival = nullptr;
    }
}

/// The codelets' names are from TemplateInterpreterGenerator::generate_all.
AddressInfo info_in(const hotspot::FoundBlob& found, uint64_t address) {
    const CodeBlob& blob = *found.blob;
    const hotspot::BlobPart* part = blob.kind == BlobKind::interpreter ? blob.part_at(address) : nullptr;
    const bool is_deopt_entry = part != nullptr && contains(part->name, "deoptimization entry");
    return {.span = found.span,
            .blob = found.blob,
            .frame_bytes = blob.frame_bytes,
            .kind = blob.kind,
            .has_record = has_record_at(blob, address),
            .is_deopt_handler = address == blob.deopt_handler || address == blob.method_handle_deopt_handler,
            .is_return_entry = is_deopt_entry || (part != nullptr && contains(part->name, "return entry")),
            .is_deopt_entry = is_deopt_entry,
            .is_uncertain = found.rival != nullptr || found.is_in_doubt};
}

JvmFrame inlined_code_frame(const std::vector<Method>& candidates) {
    std::vector<std::string> names;
    names.reserve(candidates.size());
    for (const Method& method : candidates) {
        names.push_back(names.size() < Placement::most_candidates ? readable_name(method) : "others");
    }
    return {.kind = FrameKind::inlined,
            .method = {.signature = names.empty() ? "" : "(" + join(names, ", ") + ")"},
            .stub_name = std::string{inlined_code_frame_name}};
}

template <typename Read>
const CodeBlob& kept_code(std::unordered_map<uint64_t, CodeBlob>& kept, uint64_t key, Read read) {
    constexpr size_t most_kept = 256;
    if (const auto found = kept.find(key); found != kept.end()) {
        return found->second;
    }
    if (kept.size() == most_kept) {
        kept.clear();
    }
    return kept[key] = read();
}

}  // namespace

bool has_record_at(const CodeBlob& blob, uint64_t address) {
    const hotspot::ScopeRecord* record = blob.scopes.record_from(address - blob.code_begin);
    return record != nullptr && blob.code_begin + record->pc_offset == address;
}

void CodeMap::begin(std::chrono::nanoseconds time) {
    time_ = time;
    if (const uint64_t freed = code_.freed_count(time); std::exchange(freed_count_, freed) != freed) {
        for (AddressInfo* info : std::exchange(presumed_, {})) {
            info->span = {};
        }
        if (const auto doubt = code_.last_doubt(); std::exchange(last_doubt_, doubt) != doubt) {
            calls_.forget();
        }
    }
    if (storage_.size() + interpreted_.size() > most_cached_addresses ||
        presumed_.size() > 10 * most_cached_addresses || time - longest_cache_age > cleared_) {
        cleared_ = time;
        forget_addresses();
    }
}

void CodeMap::forget_addresses() {
    placers_.clear();
    calls_.forget();
    infos_.clear();
    storage_.clear();
    presumed_.clear();
    interpreted_.clear();
    native_functions_.clear();
    native_stretches_.clear();
}

CodeBlob CodeMap::native_function_at(uint64_t address) {
    return kept_code(native_functions_, address, [&] { return native_.function_at(address); });
}

CodeBlob CodeMap::native_code_near(uint64_t address) {
    // Neighbours share one copy, which reaches at least 2 KiB to each side.
    constexpr uint64_t step = 256;
    const uint64_t start = address / step * step;
    return kept_code(native_stretches_, start, [&] { return native_.code_around(address, 2048 + step); });
}

void CodeMap::forget_frames() {
    forget_addresses();
    frames_.clear();
    frame_ids_.clear();
    intern({FrameKind::native});
}

size_t CodeMap::FrameHash::operator()(const JvmFrame& frame) const {
    const std::hash<std::string> hash;
    return (hash(frame.method.class_signature) * 31 + hash(frame.method.name)) * 31 + hash(frame.stub_name) +
           hash(frame.method.signature) + frame.bytecode_index;
}

JvmFrameId CodeMap::intern(JvmFrame frame) {
    const auto [entry, is_new] = frame_ids_.try_emplace(std::move(frame), frames_.size());
    if (is_new) {
        frames_.push_back(&entry->first);
    }
    return entry->second;
}

AddressInfo* CodeMap::look_up(CodeAddress address) {
    if (address.value < 0x1000 || address.value >> 56 != 0) {
        return nullptr;
    }
    hotspot::FoundBlob found = code_.blob_at(time_, address.for_lookup());
    facts_ = code_.facts();
    if (!address.is_pc()) {
        settle_rivalry(found, address.value);
    }
    const auto known = infos_.find(address.key());
    if (known != infos_.end() && found.blob && known->second->blob == found.blob && !found.rival &&
        !found.is_in_doubt && !known->second->is_uncertain) {
        known->second->span = found.span;
        return found.is_presumed ? presumed_.emplace_back(known->second) : known->second;
    }
    AddressInfo info;
    if (found.blob) {
        info = info_in(found, address.value);
    } else if (const std::optional<NativeRule> rule = native_.rule_at(address.for_lookup())) {
        info.span = {std::chrono::nanoseconds::min(), std::chrono::nanoseconds::max()};
        info.rule = *rule;
        info.frames = {native_frame};
    } else {
        return nullptr;
    }
    AddressInfo* kept = infos_[address.key()] = &storage_.emplace_back(std::move(info));
    return found.is_presumed ? presumed_.emplace_back(kept) : kept;
}

JvmFrameId CodeMap::java_frame(FrameKind kind, const hotspot::JavaMethod* method,
                               std::optional<int32_t> bytecode_index) {
    return intern(method == nullptr
                      ? JvmFrame{kind}
                      : JvmFrame{kind, method->names, bytecode_index ? method->line_at(*bytecode_index) : 0,
                                 bytecode_index.value_or(-1)});
}

void CodeMap::find_frames(AddressInfo& info, CodeAddress address) {
    const CodeBlob& blob = *info.blob;
    if (info.is_uncertain || (blob.is_java() && !blob.method)) {
        info.frames = {intern({FrameKind::compiled})};
        return;
    }
    if (!blob.is_java()) {
        const hotspot::BlobPart* part =
            blob.kind != BlobKind::interpreter ? blob.part_at(address.for_lookup()) : nullptr;
        const bool is_call_stub = address.value == facts().call_stub_return;
        info.frames = {intern({.stub_name = part != nullptr ? part->name
                                            : is_call_stub  ? "call_stub"
                                                            : blob.name,
                               .is_whole_blob = part == nullptr && !is_call_stub})};
        return;
    }
    const Placement placed = place(info, address);
    if (placed.candidates) {
        info.frames.push_back(intern(inlined_code_frame(*placed.candidates)));
    }
    const Scope* scope = placed.scope != Scope::none ? &blob.scopes.scopes[placed.scope] : nullptr;
    const auto bytecode_index = [&, innermost = scope] {
        return scope != nullptr && (scope != innermost || placed.knows_bytecode)
                   ? std::optional{scope->bytecode_index}
                   : std::nullopt;
    };
    for (; scope != nullptr && scope->caller != Scope::none; scope = &blob.scopes.scopes[scope->caller]) {
        const auto& [method_address, method] = blob.scope_methods[scope->method];
        info.frames.push_back(java_frame(
            FrameKind::inlined, (method ? method : method_at(method_address)).get(), bytecode_index()));
    }
    info.frames.push_back(java_frame(FrameKind::compiled, blob.method.get(), bytecode_index()));
}

Placement CodeMap::place(const AddressInfo& info, CodeAddress address) {
    const CodeBlob& blob = *info.blob;
    const uint64_t offset = address.value - blob.code_begin;
    if (blob.kind != BlobKind::method || (address.is_pc() && offset < blob.frame_complete)) {
        return {};
    }
    // A record marks the end of its code, so a return address is looked up as it is.
    if (const hotspot::ScopeRecord* record = blob.scopes.record_from(offset);
        record != nullptr && info.has_record) {
        return {record->scope};
    }
    return placers_
        .try_emplace(&blob, info.blob, calls_, native_arch() != nullptr ? native_arch()->loops_in : nullptr)
        .first->second.place(address);
}

JvmFrameId CodeMap::interpreted(uint64_t method_address, uint64_t bytecode, bool is_saved) {
    // JDK 8 turns the pointer into an index during a collection (frame::gc_prologue in runtime/frame.cpp),
    // and a native method may have none.
    const bool is_index = bytecode <= UINT16_MAX;
    // An index needs its method to be a key. Keys that collide only replace each other.
    Interpreted& known =
        interpreted_[(is_index ? method_address + (bytecode << 47) : bytecode) ^ uint64_t{is_saved} << 63];
    if (known.method_address == method_address && known.span.contains(time_)) {
        return known.frame;
    }
    const hotspot::FoundMethod found = code_.method_at(time_, method_address);
    if (!found.method || found.method != known.method) {
        const hotspot::JavaMethod* method = found.method.get();
        const uint64_t index = is_index || method == nullptr ? bytecode : bytecode - method->bytecodes;
        const bool is_inside = method != nullptr && index < method->bytecode_count;
        const bool is_credible =
            is_inside || (method != nullptr && (!is_saved || method->bytecode_count == 0));
        known.frame = java_frame(FrameKind::interpreted, is_credible ? method : nullptr,
                                 is_inside ? std::optional{int32_t(index)} : std::nullopt);
    }
    known = {method_address, found.span, found.method, known.frame};
    return known.frame;
}

}  // namespace perf_java::unwind
