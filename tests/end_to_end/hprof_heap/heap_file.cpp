#include "tests/end_to_end/hprof_heap/heap_file.h"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <sstream>

#include "os/text.h"

namespace perf_java::test {
namespace {

uint32_t number_behind(const std::string& line, const std::string& start) {
    const size_t place = line.find(start);
    return place == std::string::npos ? 0 : std::stoul(line.substr(place + start.size()));
}

std::vector<SiteRow> read_site_rows(std::istream& file) {
    std::vector<SiteRow> rows;
    for (std::string line; std::getline(file, line) && line != "SITES END";) {
        SiteRow row;
        int rank = 0;
        std::string share;
        if (std::istringstream{line} >> rank >> share >> share >> row.bytes.live >> row.objects.live >>
            row.bytes.allocated >> row.objects.allocated >> row.trace >> row.type) {
            rows.push_back(row);
        }
    }
    return rows;
}

}  // namespace

HeapText::HeapText(const std::string& path) {
    std::ifstream file{path};
    for (std::string legend; std::getline(file, legend) && legend != "--------";) {
    }
    std::vector<std::string>* frames = nullptr;
    DumpedObject* object = nullptr;
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with('\t')) {
            if (frames != nullptr) {
                frames->push_back(line.substr(1));
            } else if (object != nullptr) {
                object->references[line.substr(1, line.find('\t', 1) - 1)] =
                    line.substr(line.rfind('\t') + 1);
            }
            continue;
        }
        frames = nullptr;
        object = nullptr;
        const size_t after_kind = line.find(' ');
        const size_t after_id = line.find(' ', after_kind + 1);
        const std::string kind = line.substr(0, after_kind);
        const std::string id = line.substr(after_kind + 1, after_id - after_kind - 1);
        if (kind == "TRACE") {
            frames = &traces[std::stoul(id)];
            threads_of_traces[std::stoul(id)] = number_behind(line, "thread=");
        } else if (kind == "SITES") {
            sites.push_back(read_site_rows(file));
        } else if (line.starts_with("HEAP DUMP BEGIN")) {
            ++heap_dumps;
            objects.clear();
            roots.clear();
        } else if (kind == "ROOT") {
            roots.emplace(id, line.substr(after_id + 1));
        } else if (kind == "OBJ" || kind == "ARR" || kind == "CLS") {
            object = &(objects[id] = {kind, line.substr(after_id + 1), number_behind(line, "trace=")});
        }
    }
}

std::vector<SiteRow> HeapText::rows_of(const std::string& type) const {
    std::vector<SiteRow> rows = sites.at(sites.size() - 1);
    std::erase_if(rows, [&](const SiteRow& row) { return row.type != type; });
    return rows;
}

LiveOf HeapText::objects_of(const std::string& type) const {
    LiveOf sum;
    for (const SiteRow& row : rows_of(type)) {
        sum.live += row.objects.live;
        sum.allocated += row.objects.allocated;
    }
    return sum;
}

size_t HeapText::dumped_instances_of(const std::string& type) const {
    const std::string mark = "class=" + type + "@";
    return std::ranges::count_if(objects,
                                 [&](const auto& entry) { return contains(entry.second.details, mark); });
}

const DumpedObject& HeapText::dumped_class(const std::string& name) const {
    const std::string start = "(name=" + name + ",";
    const auto found = std::ranges::find_if(
        objects, [&](const auto& entry) { return entry.second.details.starts_with(start); });
    return found != objects.end() ? found->second : throw std::runtime_error{"The dump lacks " + name};
}

Words AllocatorRun::command(const Jdk& jdk, const std::string& options, const Words& arguments) const {
    const std::string agent = jdk.version == 8 ? "-agentlib:hprof" : "-agentpath:" + built("libhprof.so");
    return java_command(jdk, Words{agent + "=file=" + file + "," + options} + arguments);
}

std::string AllocatorRun::run(const Jdk& jdk, const std::string& options, const Words& arguments) const {
    const Finished finished = run_program(command(jdk, options + ",verbose=n", arguments));
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_EQ(finished.out, "");
    return finished.err;
}

void AllocatorRun::run_with_signal(const Jdk& jdk, const std::string& options, const Words& arguments) const {
    Background jvm{command(jdk, options, arguments)};
    jvm.wait_for_output("ready");
    jvm.child().signal(SIGQUIT);
    jvm.wait_for_output("done.");
    EXPECT_FALSE(contains(jvm.output(), "HPROF")) << jvm.output();
    jvm.type("\n");
    EXPECT_EQ(jvm.child().wait(), 0) << jvm.output();
}

}  // namespace perf_java::test
