#include "os/file_readers.h"

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

#include <string>

namespace perf_java {

void allow_readers(const Fd& file, const std::set<uid_t>& users) {
    const posix_acl_xattr_header header{POSIX_ACL_XATTR_VERSION};
    std::string list{reinterpret_cast<const char*>(&header), sizeof header};
    const auto add = [&](uint16_t tag, uint16_t rights, uid_t user = ACL_UNDEFINED_ID) {
        const posix_acl_xattr_entry entry{tag, rights, user};
        list.append(reinterpret_cast<const char*>(&entry), sizeof entry);
    };
    // The kernel wants them in this order (posix_acl_valid in fs/posix_acl.c).
    add(ACL_USER_OBJ, ACL_READ | ACL_WRITE);
    for (const uid_t user : users) {
        add(ACL_USER, ACL_READ, user);
    }
    add(ACL_GROUP_OBJ, 0);
    add(ACL_MASK, ACL_READ);
    add(ACL_OTHER, 0);
    fsetxattr(file.get(), "system.posix_acl_access", list.data(), list.size(), 0);
}

}  // namespace perf_java
