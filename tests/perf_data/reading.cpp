#include "tests/perf_data/reading.h"

#include <unistd.h>

#include "formats/perf_data/read.h"
#include "os/child.h"
#include "os/output_file.h"
#include "tests/perf_data/in_pieces.h"

namespace perf_java::test {

Stacks stacks_of(const Profile& profile, bool threads) {
    Stacks stacks;
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        const Sample& sample = profile.samples()[index];
        std::string line{threads ? profile.text(profile.threads()[sample.thread].name) : ""};
        for (const FrameId frame : profile.frames_of(sample.stack)) {
            line.append(line.empty() ? "" : ";").append(profile.name(frame));
        }
        stacks[line] += profile.weight(index);
    }
    return stacks;
}

namespace {

PerfSourceOptions source_options(const PerfStreamOptions& options) {
    return {options.input_name, options.event, options.only_pid, options.data_path, options.map_options};
}

Profile spelled_track(perf_java::Recording recording, const SampleSource& source, const std::string& event) {
    source.add_warnings(recording.info);
    spell(recording, {});
    return choose_track(std::move(recording), event, source.info().name);
}

Profile read_input(Input& input, const PerfStreamOptions& options) {
    PerfDataFile file{input, source_options(options)};
    Converter converter{
        file.info(),
        {options.detail, {.marks_short_chains = options.is_live, .chains = file.chain_writer()}}};
    file.give_to([&](const RawRecord& record) {
        const auto* sample = std::get_if<RawSample>(&record.content);
        if (sample != nullptr && options.find_java_source && !converter.has_jvm(sample->pid)) {
            converter.use_jvm(sample->pid, options.find_java_source(sample->pid));
        }
        converter.handle(record);
    });
    while (!file.take_in({}).has_ended) {
    }
    file.give_rest();
    converter.finish();
    return spelled_track(converter.take(), file, options.event);
}

}  // namespace

PerfStream::PerfStream(const PerfStreamOptions& options)
    : PerfSource{source_options(options)},
      converter_{info(),
                 {options.detail, {.marks_short_chains = options.is_live, .chains = chain_writer()}}} {
    give_to(std::bind_front(&Converter::handle, &converter_));
}

void PerfStream::drain(std::chrono::nanoseconds time) {
    give_until(time);
    converter_.advance_to(time);
}

void PerfStream::finish() {
    give_rest();
    converter_.finish();
}

Profile PerfStream::take() {
    return spelled_track(converter_.take(), *this, "");
}

Profile read_as_file(std::string_view bytes, const PerfStreamOptions& options) {
    Input input{memory_file(bytes), options.input_name};
    return read_input(input, options);
}

Profile read_as_stream(std::string_view bytes, size_t piece_size, const PerfStreamOptions& options) {
    return read_in_pieces(bytes, piece_size, options.input_name,
                          [&](Input& input) { return read_input(input, options); });
}

std::string refusal_of(std::string_view bytes, const PerfStreamOptions& options) {
    try {
        read_as_file(bytes, options);
    } catch (const Error& error) {
        return error.what() + ("\n" + error.fix());
    }
    return {};
}

FileInTmp::FileInTmp(const std::string& ending, std::string_view content, pid_t pid)
    : path{"/tmp/perf-" + std::to_string(pid) + ending} {
    write_file(path, content);
}

FileInTmp::~FileInTmp() {
    unlink(path.c_str());
}

Recording jvm_recording(std::vector<TestEvent> events) {
    return Recording{std::move(events)}.name(0, unused_pid(), unused_pid(), "java").map({"//anon", 0x7000});
}

}  // namespace perf_java::test
