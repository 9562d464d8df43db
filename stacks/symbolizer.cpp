#include "stacks/symbolizer.h"

namespace perf_java {
namespace {

/// `make` must not change `index`.
template <typename Index, typename Key, typename Make>
LocationId find_or_make(Index& index, const Key& key, const Make& make) {
    const auto found = index.find(key);
    return found != index.end() ? found->second : index.emplace(key, make()).first->second;
}

template <typename Make>
LocationId find_or_make(IdIndex& index, uint64_t key, const Make& make) {
    const LocationId found = index.find(key);
    return found != no_location ? found : index.find_or_set(key, make());
}

}  // namespace

std::string_view label_of(const JvmFrame& frame) {
    return frame.stub_name.empty() && is_java(frame.kind) ? "[unknown Java method]"
                                                          : std::string_view{frame.stub_name};
}

void Symbolizer::begin_sample(RecordedProcess& process, std::chrono::nanoseconds time,
                              bool is_monotonic_clock) {
    process_ = &process;
    time_ = time;
    if (process.code.set_time(time, is_monotonic_clock)) {
        process.known.by_address.clear();
    }
}

void Symbolizer::find_known(std::span<const UnwoundFrame> frames, std::span<LocationId> known) const {
    const IdIndex& index = process_->known.by_address;
    // Those nearer to the root are mostly in the cache from the thread's last sample.
    constexpr size_t likely_misses = 16;
    for (const UnwoundFrame& frame : frames.first(std::min(frames.size(), likely_misses))) {
        index.prefetch(frame.address.key());
    }
    auto next = known.begin();
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame, ++next) {
        *next = frame->id == native_frame ? index.find(frame->address.key()) : no_location;
        if (*next != no_location && static_cast<size_t>(known.end() - next) <= likely_misses) {
            __builtin_prefetch(&locations_[*next]);
        }
    }
}

/// A recursive stack may have taught it the address since `find_known`.
LocationId Symbolizer::at_user_address(CodeAddress address) {
    const LocationId known = process_->known.by_address.find(address.key());
    return is_good(known) ? known : look_up(address);
}

LocationId Symbolizer::remember(CodeAddress address, LocationId location) {
    process_->known.by_address.set(address.key(), location);
    return location;
}

LocationId Symbolizer::look_up(CodeAddress address) {
    const MappedRange* range = process_->mapping_at(address.value);
    const SavedNames* saved = modules_.saved_names();
    if (range == nullptr) {
        // A broken chain can give any number of these, so they are not remembered.
        return without_name({}, address.value);
    }
    if (range->module->kind == ModuleKind::generated) {
        return saved != nullptr ? without_name(process_->code.files().map_path(), address.value)
                                : in_generated_code(address);
    }
    if (range->module->kind == ModuleKind::saved) {
        const CodeName* name = saved != nullptr ? saved->find(address.value) : nullptr;
        return remember(address, name != nullptr ? add(*name) : without_name({}, address.value));
    }
    // A kept recording has stepped back from its return addresses already, and `perf script`, with
    // which `stackcollapse` must agree, never does.
    const uint64_t byte = saved != nullptr || is_script_ ? address.value : address.for_lookup();
    return remember(address, in_module(*range->module, byte + range->to_offset));
}

LocationId Symbolizer::at_kernel_address(uint64_t address) {
    return find_or_make(by_kernel_address_, address, [&] { return in_module(modules_.kernel(), address); });
}

LocationId Symbolizer::in_module(Module& module, uint64_t offset) {
    const SymbolTable& table = modules_.symbols_at(module, offset);
    const Symbol* symbol = table.find(offset);
    const auto make = [&] {
        if (saves_to_ != nullptr) {
            saves_to_->modules[{module.file.path, module.file.inode}][symbol->start] = {
                symbol->end, std::string{symbol->name}};
        }
        // No output may show where the kernel lies.
        return add(SymbolText{.symbol = native_name(symbol->name),
                              .module = module.file.path,
                              .address = offset,
                              .start = module.kind == ModuleKind::kernel ? 0 : symbol->start});
    };
    const auto in_a_file = [&](LocationId location) {
        locations_[location].is_in_a_file = true;
        locations_[location].is_park_hook = symbol != nullptr && symbol->name == "perf_java_park";
        locations_[location].is_park_watcher = symbol != nullptr && symbol->name == "perf_java_watch_park";
        return location;
    };
    if (symbol == nullptr) {
        return in_a_file(without_name(module.file.path, offset));
    }
    return is_script_ && symbol_frames_.depends_on_address({symbol->name, module.file.path})
               ? in_a_file(make())
               : find_or_make(by_symbol_, table.key_of(*symbol), [&] { return in_a_file(make()); });
}

/// A JIT's ranges are made so that a return address is looked up as it is. See InlineRangeBuilder.
LocationId Symbolizer::in_generated_code(CodeAddress address) {
    JitFiles& files = process_->code.files();
    const JvmCode::Found found = process_->code.find(address.value);
    LocationId location = no_location;
    if (found.code != nullptr) {
        location = in_timeline(*found.code, address.value);
        locations_[location].good_until = found.good_until;
        has_expiring_locations_ = true;
    } else if (found.map_line != nullptr) {
        location = find_or_make(by_symbol_, files.map().key_of(*found.map_line), [&] {
            symbol_frames_.append_frames({found.map_line->name, files.map_path()}, frames_);
            return add_location({.is_generated = true, .is_kept_by_name = true});
        });
    } else {
        location = without_name(files.map_path(), address.value);
    }
    return found.good_until > time_ ? remember(address, location) : location;
}

LocationId Symbolizer::in_timeline(const PlacedCode& placed, uint64_t address) {
    const Code& code = placed.code;
    return find_or_make(process_->known.in_code, std::pair{placed.id, code.is_stub() ? 0 : address}, [&] {
        if (code.is_stub()) {
            return add(CodeName{code.stub_name, FrameKind::stub});
        }
        for (FrameKind kind = FrameKind::compiled; const CodePosition& position : code.chain_at(address)) {
            frames_.push_back(symbol_frames_.jvm_frame(
                *code.methods[position.method],
                {.kind = std::exchange(kind, FrameKind::inlined), .line = position.line}));
        }
        return add_location({.is_generated = true, .is_kept_by_name = true});
    });
}

LocationId Symbolizer::of_jvm_frame(const UnwoundFrame& walked) {
    if (const PlacedCode* announced = process_->code.correction_of(walked)) {
        return in_timeline(*announced, walked.address.value);
    }
    return find_or_make(process_->known.by_jvm_frame, uint64_t{walked.id}, [&] {
        const JvmFrame& frame = process_->code.frame(walked.id);
        if (frame.method.name.empty()) {
            return add(CodeName{.name = std::string{label_of(frame)},
                                .kind = frame.kind,
                                .is_unnamed = is_java(frame.kind) && frame.stub_name.empty(),
                                .descriptor = frame.method.signature});
        }
        frames_.push_back(symbol_frames_.jvm_frame(
            frame.method, {.kind = frame.kind, .line = frame.line, .bytecode_index = frame.bytecode_index}));
        return add_location({.is_generated = true, .is_kept_by_name = true});
    });
}

LocationId Symbolizer::of_label(std::string_view label) {
    return find_or_make(by_label_, label, [&] { return add(CodeName{std::string{label}}); });
}

LocationId Symbolizer::without_name(std::string_view module, uint64_t address) {
    const SymbolText text{{}, module, address};
    return symbol_frames_.depends_on_address(text)
               ? add(text)
               : find_or_make(unnamed_by_module_, module, [&] { return add(text); });
}

LocationId Symbolizer::add(const SymbolText& text) {
    symbol_frames_.append_frames(text, frames_);
    return add_location(
        {.is_unnamed = text.symbol.empty(), .is_generated = module_kind(text.module) == FrameKind::compiled});
}

LocationId Symbolizer::add(const CodeName& name) {
    const size_t first = frames_.size();
    if (name.is_from_map) {
        symbol_frames_.append_frames(
            {.symbol = name.name, .module = process_->code.files().map_path(), .keeps_descriptor = true},
            frames_);
    } else {
        frames_.push_back(symbol_frames_.jvm_frame({{}, name.name, name.descriptor, name.file},
                                                   {.kind = name.kind, .line = name.line}));
    }
    // A map's name cannot say that its method is interpreted.
    if (name.kind == FrameKind::interpreted && frames_.size() == first + 1) {
        Frame frame = tables_.frames()[frames_.back()];
        frame.kind = name.kind;
        frames_.back() = tables_.intern(frame);
    }
    return add_location(
        {.is_unnamed = name.is_unnamed,
         .is_generated = true,
         .is_kept_by_name = true,
         .is_truncation = name.kind == FrameKind::label && name.name == truncated_frame_name});
}

LocationId Symbolizer::add_location(Location location) {
    location.first_frame =
        locations_.empty() ? 0 : locations_.back().first_frame + locations_.back().frame_count;
    location.frame_count = frames_.size() - location.first_frame;
    locations_.push_back(location);
    return locations_.size() - 1;
}

}  // namespace perf_java
