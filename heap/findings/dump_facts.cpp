#include "heap/findings/dump_facts.h"

#include <fmt/core.h>

#include "os/clock.h"
#include "os/text.h"

namespace perf_java::heap {
namespace {

constexpr const char* time_format = "%FT%TZ";

/// On JDK 21, only the virtual threads that were running have their stacks dumped.
bool lacks_virtual_stacks(const Dump& dump) {
    const ClassIndex chunks = dump.classes().by_name("jdk.internal.vm.StackChunk");
    return chunks != no_class && !dump.census().is_cut &&
           dump.classes()[chunks].objects > 2 * dump.census().tally.threads;
}

}  // namespace

DumpFacts facts_of(const std::vector<ClassRow>& classes, std::string name, std::optional<std::time_t> time) {
    DumpFacts facts{
        .name = std::move(name), .time = time ? utc_text(time_format, *time) : "", .classes = classes.size()};
    for (const ClassRow& row : classes) {
        facts.objects += row.instances;
        facts.bytes += row.shallow_bytes;
    }
    return facts;
}

DumpFacts facts_of(const Dump& dump) {
    const Census& census = dump.census();
    const Layout& layout = dump.layout();
    DumpFacts facts{
        .name = printable(dump.file().name()),
        .time = utc_text(time_format, static_cast<std::time_t>(census.header.epoch_milliseconds / 1000)),
        .objects = dump.objects(),
        .classes = census.tally.classes.size(),
        .bytes = dump.bytes(),
        .header_bytes = layout.header_size,
        .reference_bytes = layout.reference_size,
        .alignment = layout.alignment,
        .is_cut = census.is_cut};
    if (census.is_cut) {
        facts.warnings.emplace_back(
            "The dump is cut, as by a full disk or a kill. This is all that came before the cut, so counts "
            "and retained sizes are lower bounds. What the lost part also held may look unreachable, or held "
            "by one object alone.");
    }
    if (census.heaps > 1) {
        facts.warnings.push_back(fmt::format("The file has {} heaps, and this is the last.", census.heaps));
    }
    if (!layout.is_known) {
        facts.warnings.push_back(
            fmt::format("The dump does not tell its JVM's layout, so sizes assume headers of {} bytes and "
                        "references of {}.",
                        layout.header_size, layout.reference_size));
    }
    if (census.header.id_size == 4 && !census.tally.has_addresses()) {
        facts.warnings.emplace_back(
            "The old agent cuts each array of references after its last element that is not null, so those "
            "arrays look too small.");
    }
    if (const uint64_t count = dump.classes().unreadable_objects(); count > 0) {
        facts.warnings.push_back(
            fmt::format("The dump lacks the fields of {} objects' classes, so what they refer to is unknown.",
                        with_commas(count)));
    }
    if (lacks_virtual_stacks(dump)) {
        facts.warnings.emplace_back(
            "Most virtual threads have no stack in this dump, as on JDK 21, so what only their frames hold "
            "looks unreachable.");
    }
    return facts;
}

}  // namespace perf_java::heap
