#include <cstdlib>

#include "formats/jfr/read.h"
#include "os/child.h"
#include "os/error.h"
#include "profile/spelling.h"

namespace {

using namespace perf_java;

std::vector<Profile> read_bytes(std::string_view bytes, const ReadOptions& options) {
    Input input{memory_file(bytes), "input"};
    return all_tracks(read_jfr(input, options));
}

}  // namespace

/// Any bytes are refused or read, and the short cuts for plain stacks change no total.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string_view bytes{reinterpret_cast<const char*>(data), size};
    try {
        const Profile whole = read_bytes(bytes, {.detail = Detail::times}).front();
        spell(whole, {});
        const Profile plain = read_bytes(bytes, {.needs_lines = false, .needs_other_tracks = false}).front();
        if (plain.total() != whole.total() || plain.info.event != whole.info.event) {
            std::abort();
        }
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
