#include "stacks/symbolizer.h"

#include <algorithm>
#include <atomic>

#include "stacks/saved_chains.h"
#include "stacks/unwind/jvm_unwinder.h"

namespace perf_java {
namespace {

uint64_t next_places_number() {
    static std::atomic<uint64_t> last = 0;
    return ++last;
}

/// `make` must not change `index`.
template <typename Index, typename Key, typename Make>
PlaceId find_or_make(Index& index, const Key& key, const Make& make) {
    const auto found = index.find(key);
    return found != index.end() ? found->second : index.emplace(key, make()).first->second;
}

}  // namespace

Places::Places(Profile& profile, Modules& modules, const PlaceOptions& options)
    : profile_{profile},
      modules_{modules},
      options_{options},
      namer_{profile, options.naming},
      number_{next_places_number()} {}

void Places::turn_to(RecordedProcess& process, uint64_t time, bool is_monotonic_clock) {
    process_ = &process;
    time_ = time;
    is_monotonic_clock_ = is_monotonic_clock;
    if (process.known.namer != number_) {
        process.known = {.namer = number_};
    }
    const bool uses_journal =
        is_monotonic_clock && process.jit_files->is_known_to_cover(std::chrono::nanoseconds{time});
    if (std::exchange(process.known.uses_journal, uses_journal) != uses_journal) {
        process.known.by_address.clear();
    }
}

PlaceId Places::remember(uint64_t address, PlaceId place) {
    process_->known.by_address.set(address, place);
    return place;
}

PlaceId Places::look_up(uint64_t address) {
    const MappedRange* range = process_->mappings.find(address);
    if (range == nullptr) {
        // A broken chain gives addresses without number, so they are not remembered.
        if (!unmapped_ || options_.naming.addresses) {
            unmapped_ = without_name({}, address);
        }
        return *unmapped_;
    }
    if (range->module->kind == ModuleKind::generated) {
        return in_generated_code(address);
    }
    if (range->module->kind == ModuleKind::saved) {
        const CodeName* name =
            modules_.saved_names() != nullptr ? modules_.saved_names()->find(address) : nullptr;
        return remember(address, name != nullptr ? add({name, 1}) : without_name({}, address));
    }
    return remember(address, in_module(*range->module, range->offset_of(address)));
}

PlaceId Places::at_kernel_address(uint64_t address) {
    return find_or_make(by_kernel_address_, address, [&] { return in_module(modules_.kernel(), address); });
}

PlaceId Places::in_module(Module& module, uint64_t offset) {
    const SymbolTable& table = modules_.symbols_of(module);
    const Symbol* symbol = table.find(offset);
    if (symbol == nullptr) {
        const PlaceId place = without_name(module.file.path, offset);
        places_[place].is_in_a_file = true;
        return place;
    }
    const auto make = [&] {
        if (options_.saves_to != nullptr) {
            options_.saves_to->modules[{module.file.path, module.file.inode}][symbol->start] = {
                symbol->end, std::string{symbol->name}};
        }
        const PlaceId place = add(FrameText{native_name(symbol->name), module.file.path, offset});
        places_[place].is_in_a_file = true;
        return place;
    };
    return namer_.depends_on_address({symbol->name, module.file.path})
               ? make()
               : find_or_make(by_symbol_, table.key_of(*symbol), make);
}

PlaceId Places::in_generated_code(uint64_t address) {
    const std::chrono::nanoseconds time{time_};
    JitFiles& files = *process_->jit_files;
    const JavaSource* source = process_->source.get();
    if (source != nullptr && (source->timeline != nullptr || source->unwinder != nullptr)) {
        // A live timeline may yet learn that the code was unloaded, so nothing is remembered by address.
        const PlacedCode* placed =
            source->timeline != nullptr ? source->timeline->find(time, address) : nullptr;
        return placed != nullptr ? in_timeline(*placed, address) : without_name(files.map_path(), address);
    }
    if (modules_.saved_names() != nullptr) {
        return without_name(files.map_path(), address);
    }
    if (const CodeTimeline* timeline = files.timeline_at(time, is_monotonic_clock_)) {
        const PlacedCode* placed = timeline->find(time, address);
        if (placed == nullptr) {
            return without_name(files.map_path(), address);
        }
        const PlaceId place = add(names_in_code(placed->code, address, options_.map_options));
        places_[place].until = placed->unloaded.count();
        process_->known.uses_journal = true;
        return remember(address, place);
    }
    const SymbolTable& map = files.map();
    const Symbol* symbol = map.find(address);
    const PlaceId place = symbol == nullptr
                              ? without_name(files.map_path(), address)
                              : find_or_make(by_symbol_, map.key_of(*symbol), [&] {
                                    const CodeName name{std::string{symbol->name}, FrameKind::compiled, true};
                                    return add({&name, 1});
                                });
    // A source may still get a timeline.
    return source != nullptr ? place : remember(address, place);
}

PlaceId Places::in_timeline(const PlacedCode& placed, uint64_t address) {
    return find_or_make(process_->known.in_code, std::pair{placed.id, placed.code.is_stub() ? 0 : address},
                        [&] { return add(names_in_code(placed.code, address, options_.map_options)); });
}

PlaceId Places::of_jvm_frames(std::span<const UnwoundFrame> frames) {
    PlaceId place = no_place;
    for (size_t inner = frames.size(); inner-- > 0;) {
        place = find_or_make(process_->known.by_jvm_frame,
                             std::pair<uint64_t, uint64_t>{place, frames[inner].id}, [&] {
                                 std::vector<const JvmFrame*> chain;
                                 for (size_t index = frames.size(); index-- > inner;) {
                                     chain.push_back(&process_->source->unwinder->frame(frames[index].id));
                                 }
                                 return add(names_of_frames(chain, options_.map_options));
                             });
    }
    return place;
}

PlaceId Places::of_label(std::string_view label) {
    return find_or_make(by_label_, label, [&] {
        const CodeName name{std::string{label}};
        return add({&name, 1});
    });
}

PlaceId Places::without_name(std::string_view module, uint64_t address) {
    const FrameText text{{}, module, address};
    return namer_.depends_on_address(text)
               ? add(text)
               : find_or_make(unnamed_by_module_, module, [&] { return add(text); });
}

PlaceId Places::add(const FrameText& text) {
    const auto first = static_cast<uint32_t>(frames_.size());
    namer_.append_frames(text, frames_);
    places_.push_back({.first_frame = first,
                       .frame_count = static_cast<uint32_t>(frames_.size() - first),
                       .is_unnamed = text.symbol.empty(),
                       .is_generated = module_kind(text.module) == FrameKind::compiled});
    return places_.size() - 1;
}

PlaceId Places::add(std::span<const CodeName> names) {
    Place place{.first_frame = static_cast<uint32_t>(frames_.size()),
                .first_saved = static_cast<uint32_t>(saved_addresses_.size()),
                .is_generated = true};
    for (const CodeName& name : names) {
        if (name.is_from_map) {
            const size_t first = frames_.size();
            namer_.append_frames({name.name, process_->jit_files->map_path()}, frames_);
            if (name.kind == FrameKind::interpreted && frames_.size() == first + 1) {
                Frame frame = profile_.frames()[frames_.back()];
                frame.kind = name.kind;
                frames_.back() = profile_.intern(frame);
            }
        } else {
            frames_.push_back(name.kind == FrameKind::label
                                  ? profile_.intern_frame(name.name, name.kind)
                                  : namer_.java_frame(name.name, name.kind, name.file, name.line));
        }
        if (options_.saves_to != nullptr) {
            saved_addresses_.push_back(options_.saves_to->address_of(name));
        }
        place.is_unnamed |= name.is_unnamed;
        place.is_truncation = name.kind == FrameKind::label && name.name == truncated_frame_name;
    }
    place.frame_count = frames_.size() - place.first_frame;
    place.saved_count = saved_addresses_.size() - place.first_saved;
    places_.push_back(place);
    return places_.size() - 1;
}

}  // namespace perf_java
