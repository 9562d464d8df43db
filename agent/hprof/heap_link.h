#pragma once

#include "agent/core/system.h"
#include "protocol/hprof_heap.h"

namespace perf_java::agent {

/// The library's end of the talk about the heap. Once the server has gone or fallen silent, nothing is sent
/// and nothing waits.
class HeapLink {
public:
    explicit HeapLink(Descriptor socket);

    /// It may be held back until `flush`.
    void send(const hprof::HeapMessage& message) { send_records(hprof::encode_heap_message(message)); }
    void send_records(std::string_view records);
    void flush();

    /// Empty if the server has none.
    std::string ask_for_folder(const hprof::FolderWanted& request);

private:
    bool await(short events);
    void write(std::string_view bytes);

    Descriptor socket_;
    /// It never grows, so the last message of a dump can be sent when memory has run out.
    std::string pending_;
    bool is_open_ = true;
};

}  // namespace perf_java::agent
