#include "hotspot/scopes.h"

#include <algorithm>

#include "hotspot/number_stream.h"

namespace perf_java::hotspot {
namespace {

constexpr uint32_t most_metadata = 1 << 16;
/// HotSpot inlines 15 calls deep by default (MaxInlineLevel), and 100 where it is forced to
/// (MaxForceInlineLevel).
constexpr uint32_t deepest_inlining = 512;

class ScopeDecoder {
public:
    ScopeDecoder(std::string_view bytes, bool numbers_skip_zero, Scopes& result)
        : bytes_{bytes},
          numbers_skip_zero_{numbers_skip_zero},
          result_{result},
          index_at_(bytes.size(), unseen) {}

    /// The index of the scope at `offset`, or `Scope::none` if its chain is bad.
    uint32_t decode(uint32_t offset, uint32_t depth = 0) {
        if (offset >= bytes_.size() || depth > deepest_inlining) {
            return Scope::none;
        }
        if (index_at_[offset] != unseen) {
            return index_at_[offset];
        }
        index_at_[offset] = Scope::none;  // A cycle ends here.
        NumberStream stream{bytes_, offset, numbers_skip_zero_};
        const uint32_t caller_offset = stream.number();
        const uint32_t method = stream.number() - 1;
        const auto bytecode_index = int32_t(stream.number() - 1);
        if (!stream.is_good() || method >= most_metadata) {
            return Scope::none;
        }
        const uint32_t caller = caller_offset == 0 ? Scope::none : decode(caller_offset, depth + 1);
        if (caller_offset != 0 && (caller == Scope::none || depths_[caller] == deepest_inlining)) {
            return Scope::none;
        }
        depths_.push_back(caller == Scope::none ? 0 : depths_[caller] + 1);
        result_.scopes.push_back({caller, method, bytecode_index});
        if (stream.number() == 0 && stream.is_good()) {
            result_.methods_without_locals.push_back(method);
        }
        return index_at_[offset] = result_.scopes.size() - 1;
    }

private:
    static constexpr uint32_t unseen = Scope::none - 1;

    std::string_view bytes_;
    bool numbers_skip_zero_;
    Scopes& result_;
    std::vector<uint32_t> index_at_;
    std::vector<uint32_t> depths_;
};

}  // namespace

const ScopeRecord* Scopes::record_from(uint64_t pc_offset) const {
    const auto found = std::ranges::lower_bound(records, pc_offset, {}, &ScopeRecord::pc_offset);
    return found == records.end() ? nullptr : &*found;
}

Scopes decode_scopes(std::span<const ScopeRecord> raw_records, std::string_view bytes,
                     bool numbers_skip_zero) {
    Scopes result;
    ScopeDecoder decoder{bytes, numbers_skip_zero, result};
    for (const ScopeRecord& raw : raw_records) {
        if (raw.scope == 0 || (!result.records.empty() && raw.pc_offset <= result.records.back().pc_offset)) {
            continue;
        }
        if (const uint32_t scope = decoder.decode(raw.scope); scope != Scope::none) {
            result.records.push_back({raw.pc_offset, scope, raw.is_trap});
        }
    }
    std::vector<uint32_t>& methods = result.methods_without_locals;
    std::ranges::sort(methods);
    methods.erase(std::unique(methods.begin(), methods.end()), methods.end());
    return result;
}

}  // namespace perf_java::hotspot
