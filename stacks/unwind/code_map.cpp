#include "stacks/unwind/code_map.h"

#include <algorithm>
#include <utility>

#include "jit/code_timeline.h"
#include "os/text.h"

namespace perf_java::unwind {
namespace {

using hotspot::BlobKind;
using hotspot::CodeBlob;
using hotspot::Scope;
using namespace std::chrono_literals;

/// The answers keep copies of code alive, so they are dropped now and then.
constexpr size_t most_sites = 100'000;
constexpr auto longest_memory = 60s;

bool has_record_at(const CodeBlob& blob, uint64_t address) {
    const hotspot::ScopeRecord* record = blob.scopes.record_from(address - blob.code_begin);
    return record != nullptr && blob.code_begin + record->pc_offset == address;
}

/// Drops the rival where the code itself shows which of the two it was.
void settle_rivalry(hotspot::FoundBlob& found, uint64_t address, bool is_leaf) {
    if (!found.blob || !found.rival || is_leaf) {
        return;
    }
    const bool rival_calls_here = has_record_at(*found.rival, address);
    if (rival_calls_here != has_record_at(*found.blob, address)) {
        found.blob = rival_calls_here ? found.rival : found.blob;
        found.rival = nullptr;
    }
}

Site site_in(const hotspot::FoundBlob& found, uint64_t address) {
    const CodeBlob& blob = *found.blob;
    const hotspot::BlobPart* part = blob.kind == BlobKind::interpreter ? blob.part_at(address) : nullptr;
    return {.span = found.span,
            .blob = found.blob,
            .frame_bytes = blob.frame_bytes,
            .kind = blob.kind,
            .has_record = has_record_at(blob, address),
            .is_deopt_handler = address == blob.deopt_handler || address == blob.method_handle_deopt_handler,
            .is_return_entry = part != nullptr && (contains(part->name, "return entry") ||
                                                   contains(part->name, "deoptimization entry")),
            .is_uncertain = found.rival != nullptr || found.is_in_doubt,
            .is_original = found.is_original,
            .has_inlined_methods = std::ranges::any_of(
                blob.scopes.scopes, [](const Scope& scope) { return scope.caller != Scope::none; })};
}

}  // namespace

void Sites::use_timeline(const CodeTimeline* timeline, std::chrono::nanoseconds complete_until) {
    timeline_until_ = complete_until;
    if (std::exchange(timeline_, timeline) != timeline) {
        clear();
    }
}

void Sites::begin(std::chrono::nanoseconds time) {
    time_ = time;
    if (storage_.size() + interpreted_.size() > most_sites || time - longest_memory > cleared_) {
        cleared_ = time;
        clear();
    }
}

void Sites::clear() {
    sites_.clear();
    storage_.clear();
    interpreted_.clear();
}

Site* Sites::look_up(uint64_t address, bool is_leaf) {
    if (address < 0x1000 || address >> 56 != 0) {
        return nullptr;
    }
    hotspot::FoundBlob found = code_.blob_at(time_, is_leaf ? address : address - 1);
    facts_ = code_.facts();
    settle_rivalry(found, address, is_leaf);
    const auto known = sites_.find(key_of(address, is_leaf));
    if (known != sites_.end() && found.blob && known->second->blob == found.blob && !found.rival &&
        !found.is_in_doubt && !known->second->is_uncertain) {
        known->second->span = found.span;
        return known->second;
    }

    Site site;
    if (found.blob) {
        site = site_in(found, address);
    } else if (const std::optional<NativeRule> rule = native_.rule_at(is_leaf ? address : address - 1)) {
        site.span = {std::chrono::nanoseconds::min(), std::chrono::nanoseconds::max()};
        site.rule = *rule;
    } else {
        return nullptr;
    }
    return sites_[key_of(address, is_leaf)] = &storage_.emplace_back(std::move(site));
}

void Sites::name(Site& site, uint64_t address, bool is_leaf) {
    if (site.is_native()) {
        site.frames.push_back(native_frame);
        return;
    }
    const CodeBlob& blob = *site.blob;
    if (site.is_uncertain || (blob.is_java() && !blob.method)) {
        if (!frames_from_timeline(address, site.frames)) {
            site.frames.push_back(table_.java(FrameKind::compiled, nullptr, 0));
        }
        return;
    }
    if (blob.is_java()) {
        name_compiled(site, address, is_leaf);
        return;
    }

    const hotspot::BlobPart* part = blob.part_at(is_leaf ? address : address - 1);
    const PlacedCode* announced = timeline_ != nullptr ? timeline_->find(time_, address) : nullptr;
    std::string_view name = blob.name;
    if (part != nullptr && blob.kind != BlobKind::interpreter) {
        name = part->name;
    } else if (address == facts().call_stub_return) {
        name = "call_stub";
    } else if (announced != nullptr && announced->code.is_stub()) {
        name = announced->code.stub_name;
    }
    site.frames.push_back(table_.stub(name));
}

void Sites::name_compiled(Site& site, uint64_t address, bool is_leaf) {
    const CodeBlob& blob = *site.blob;
    const uint64_t offset = address - blob.code_begin;
    const hotspot::ScopeRecord* record =
        is_leaf && offset < blob.frame_complete ? nullptr : blob.scopes.record_from(offset);
    uint32_t line = 0;
    for (uint32_t index = record != nullptr ? record->scope : Scope::none; index != Scope::none;) {
        const Scope& scope = blob.scopes.scopes[index];
        index = scope.caller;
        if (index == Scope::none) {
            line = blob.method->line_at(scope.bytecode_index);
        } else if (const hotspot::JavaMethodRef& method = blob.scope_methods[scope.method]) {
            site.frames.push_back(
                table_.java(FrameKind::inlined, &method->names, method->line_at(scope.bytecode_index)));
        } else {
            site.frames.push_back(table_.java(FrameKind::inlined, nullptr, 0));
        }
    }
    site.frames.push_back(table_.java(FrameKind::compiled, &blob.method->names, line));
}

bool Sites::frames_from_timeline(uint64_t address, std::vector<JvmFrameId>& frames) {
    const PlacedCode* placed = timeline_ != nullptr ? timeline_->find(time_, address) : nullptr;
    if (placed == nullptr) {
        return false;
    }
    if (placed->code.is_stub()) {
        frames.push_back(table_.stub(placed->code.stub_name));
    } else if (time_ > timeline_until_) {
        frames.push_back(table_.java(FrameKind::compiled, nullptr, 0));
        return true;
    }
    const std::vector<CodePosition> chain = placed->code.chain_at(address);
    for (size_t depth = chain.size(); depth-- > 0;) {
        frames.push_back(table_.java(depth == 0 ? FrameKind::compiled : FrameKind::inlined,
                                     placed->code.methods[chain[depth].method].get(), chain[depth].line));
    }
    return true;
}

JvmFrameId Sites::interpreted(uint64_t method_address, uint64_t bytecode, bool is_saved) {
    // JDK 8 turns the pointer into an index during a collection, and a native method may have none.
    const bool is_index = bytecode <= UINT16_MAX;
    Interpreted& known =
        interpreted_[key_of(is_index ? method_address + (bytecode << 47) : bytecode, !is_saved)];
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
        known.frame = table_.java(FrameKind::interpreted, is_credible ? &method->names : nullptr,
                                  is_inside ? method->line_at(int32_t(index)) : 0);
    }
    known = {method_address, found.span, found.method, known.frame};
    return known.frame;
}

}  // namespace perf_java::unwind
