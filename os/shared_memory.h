#pragma once

#include <fmt/core.h>
#include <sys/mman.h>

#include <memory>

#include "os/error.h"
#include "os/fd.h"

namespace perf_java {

/// Owns a mapping of a file that can be read and written. Its pages are there from the start.
class SharedMemory {
public:
    SharedMemory(const Fd& file, size_t size, std::string_view what) : bytes_{nullptr, {size}} {
        void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file.get(), 0);
        if (start == MAP_FAILED) {
            throw errno_error(fmt::format("Cannot map {}", what));
        }
        bytes_.reset(static_cast<char*>(start));
    }

    char* data() const { return bytes_.get(); }

private:
    struct Unmap {
        size_t size;
        void operator()(char* start) const { munmap(start, size); }
    };

    std::unique_ptr<char, Unmap> bytes_;
};

}  // namespace perf_java
