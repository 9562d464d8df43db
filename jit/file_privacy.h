#pragma once

#include <sys/stat.h>

namespace perf_java {

/// Maps and journals are private, unless the file that they replace is `owner`'s and readable by all. A file
/// of another user's says nothing, since anyone can put one into /tmp.
inline bool was_opened_to_all(const struct stat& old_file, uid_t owner) {
    return S_ISREG(old_file.st_mode) && old_file.st_nlink == 1 && old_file.st_uid == owner &&
           (old_file.st_mode & S_IROTH) != 0;
}

}  // namespace perf_java
