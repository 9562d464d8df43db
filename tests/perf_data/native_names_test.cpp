#include <dlfcn.h>
#include <elf.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>

#include "os/mappings.h"
#include "os/regular_file.h"
#include "os/text.h"
#include "stacks/symbols/module_files.h"
#include "tests/perf_data/reading.h"
#include "tests/support/needs.h"
#include "tests/support/sandbox.h"

namespace perf_java::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Mapping own_mapping_at(const void* pointer) {
    const auto address = reinterpret_cast<uint64_t>(pointer);
    for (const Mapping& mapping : read_mappings(getpid()).value_or(std::vector<Mapping>{})) {
        if (mapping.start <= address && address < mapping.end) {
            return mapping;
        }
    }
    throw Error{"Nothing is mapped there"};
}

/// Has build 1 of tests/perf_data/library as `lib.so` in its folder, and a build-id cache of its own.
class NativeNames : public testing::Test {
protected:
    NativeNames() {
        setenv("PERF_BUILDID_DIR", (folder_ / "cache").c_str(), 1);
        shell("cp \"$1\" lib.so");
        library_ = dlopen((folder_ / "lib.so").c_str(), RTLD_NOW);
        const auto* functions = static_cast<const void* const*>(dlsym(library_, "functions"));
        // No return address is the first byte of its function.
        chain_ = {reinterpret_cast<uint64_t>(functions[0]), reinterpret_cast<uint64_t>(functions[1]) + 1};
        const Mapping code = own_mapping_at(functions[0]);
        mapping_ = {.path = code.path,
                    .start = code.start,
                    .size = code.end - code.start,
                    .offset = code.file_offset};
    }
    ~NativeNames() override {
        dlclose(library_);
        unsetenv("PERF_BUILDID_DIR");
    }

    /// $1 and $2 are the two builds.
    void shell(const std::string& code) const {
        const Finished done = run_program({"sh", "-ec", code, "sh", in_build_folder("tests/libsymbols_1.so"),
                                           in_build_folder("tests/libsymbols_2.so")},
                                          {}, {.folder = folder_.path()});
        ASSERT_EQ(done.status, 0) << done.err;
    }
    Profile named() const {
        return read_back(
            Recording{recording_}.map(mapping_).sample({.time = 10, .user = chain_, .pid = mapping_.pid}));
    }
    uint64_t inode_of_library() const { return own_mapping_at(reinterpret_cast<void*>(chain_[0])).inode; }

    const std::string first_build_ = "\xab\xcd\xef\x01";
    const Stacks all_named_{{"shop::exported;shop::hidden_in_build_1", 1}};
    const Stacks none_named_{{"[lib.so];[lib.so]", 1}};
    const TempFolder folder_;
    void* library_ = nullptr;
    std::vector<uint64_t> chain_;
    TestMapping mapping_;
    Recording recording_;
};

TEST_F(NativeNames, ComeFromTheSymbolTableDemangled) {
    EXPECT_EQ(stacks_of(named()), all_named_);
    EXPECT_THAT(named().info.warnings, IsEmpty());
}

TEST_F(NativeNames, AReturnAddressBelongsToTheCallBeforeIt) {
    // As after a call that never returns, at the very end of the function.
    Dl_info function{};
    Elf64_Sym* symbol = nullptr;
    ASSERT_NE(dladdr1(reinterpret_cast<void*>(chain_[1]), &function, reinterpret_cast<void**>(&symbol),
                      RTLD_DL_SYMENT),
              0);
    chain_[1] = reinterpret_cast<uint64_t>(function.dli_saddr) + symbol->st_size;

    EXPECT_EQ(stacks_of(named()), all_named_);
}

TEST_F(NativeNames, AStrippedFunctionDoesNotTakeItsNeighboursName) {
    shell("rm lib.so; strip -o lib.so \"$1\"");
    EXPECT_EQ(stacks_of(named()), (Stacks{{"shop::exported;[lib.so]", 1}}));
}

TEST_F(NativeNames, ADebugFileIsFoundByItsLinkOrInTheCacheIfItIsOfTheSameBuild) {
    shell(
        R"(rm lib.so; objcopy --only-keep-debug "$1" lib.debug; objcopy -S --add-gnu-debuglink=lib.debug "$1" lib.so)");
    EXPECT_EQ(stacks_of(named()), all_named_);
    shell("mkdir .debug; mv lib.debug .debug");
    EXPECT_EQ(stacks_of(named()), all_named_);
    shell("mkdir -p cache/.build-id/ab/cdef01; mv .debug/lib.debug cache/.build-id/ab/cdef01/debug");
    EXPECT_EQ(stacks_of(named()), all_named_);
    shell(R"(rm -r cache; objcopy --only-keep-debug "$2" lib.debug)");
    EXPECT_EQ(stacks_of(named()), (Stacks{{"shop::exported;[lib.so]", 1}}));
}

TEST_F(NativeNames, ADebugLinkCannotChooseAFolder) {
    shell(R"(rm lib.so; mkdir other; objcopy --only-keep-debug "$1" other/lib.debug
             printf 'other/lib.debug\0\0\0\0\0' > link; objcopy -S --add-section .gnu_debuglink=link "$1" lib.so)");
    EXPECT_EQ(stacks_of(named()), (Stacks{{"shop::exported;[lib.so]", 1}}));
    shell("mv other/lib.debug .");
    EXPECT_EQ(stacks_of(named()), all_named_);
}

TEST_F(NativeNames, AFileOfAnotherBuildIsNotUsedAndTheCachedOneIs) {
    shell("rm lib.so; cp \"$2\" lib.so");
    recording_.build_id(mapping_.path, first_build_);
    EXPECT_EQ(stacks_of(named()), none_named_);
    EXPECT_THAT(named().info.warnings, ElementsAre(HasSubstr("lib.so has another build id")));
    shell("mkdir -p cache/.build-id/ab/cdef01; cp \"$1\" cache/.build-id/ab/cdef01/elf");
    EXPECT_EQ(stacks_of(named()), all_named_);
}

TEST_F(NativeNames, TheBuildIdMayBeInTheMapping) {
    mapping_.build_id = first_build_;
    EXPECT_EQ(stacks_of(named()), all_named_);
    shell("rm lib.so; cp \"$2\" lib.so");
    EXPECT_EQ(stacks_of(named()), none_named_);
}

TEST_F(NativeNames, WithoutABuildIdAReplacedFileIsToldByItsInode) {
    mapping_.inode = inode_of_library();
    EXPECT_EQ(stacks_of(named()), all_named_);
    shell("rm lib.so; cp \"$2\" lib.so");
    EXPECT_EQ(stacks_of(named()), none_named_);
    EXPECT_THAT(named().info.warnings, ElementsAre(HasSubstr("is not the recorded file")));
}

TEST_F(NativeNames, ADeletedLibraryIsReadFromTheProcessThatHasIt) {
    NEED_ROOT("/proc/PID/map_files needs root");
    shell("rm lib.so; cp \"$2\" lib.so");
    mapping_.inode = inode_of_library();
    mapping_.path += " (deleted)";
    mapping_.pid = getpid();
    EXPECT_EQ(stacks_of(named()), all_named_);
}

TEST_F(NativeNames, AFileThatIsCutMissingOrAFifoGivesNoNamesAndAWarning) {
    for (const char* change :
         {"rm lib.so", "head -c 5000 \"$1\" > lib.so", "echo text > lib.so", "rm lib.so; mkfifo lib.so"}) {
        shell(change);
        EXPECT_EQ(stacks_of(named()), none_named_) << change;
        EXPECT_THAT(named().info.warnings, ElementsAre(HasSubstr("its frames have no names"))) << change;
    }
}

TEST_F(NativeNames, AFileThatNoSampleTouchesIsNotLookedFor) {
    recording_.map({"/none/unused.so", 0x1000});
    EXPECT_THAT(named().info.warnings, IsEmpty());
}

TEST_F(NativeNames, ALiveContainersLibraryAndMapComeBeforeTheHosts) {
    NEED_ROOT("A container needs root");
    shell("rm lib.so; cp \"$2\" lib.so");
    Background container{
        unshared({"--pid", "--mount-proc"}, "mount --bind \"$BUILD\" lib.so\n" + own_tmp() +
                                                "echo 7000 100 inside > /tmp/perf-1.map; echo ready") +
            Words{"sleep", "infinity"},
        {.environment = {"BUILD=" + in_build_folder("tests/libsymbols_1.so")}, .folder = folder_.path()}};
    container.wait_for_output("ready");
    mapping_.pid = innermost_process(container.pid());
    const FileInTmp hosts_map{".map", "7000 100 outside\n", mapping_.pid};
    recording_.map({.path = "//anon", .start = 0x7000, .pid = mapping_.pid});
    chain_.push_back(in_main);
    EXPECT_EQ(stacks_of(named()), (Stacks{{"inside;shop::exported;shop::hidden_in_build_1", 1}}));
}

TEST_F(NativeNames, ALinkCannotLeadOutOfAContainersRoot) {
    shell(
        "mkdir root; ln -s \"$PWD/lib.so\" root/absolute; ln -s ../lib.so root/up; cp lib.so root/own; ln -s "
        "/own root/good");
    EXPECT_FALSE(open_regular_file(folder_ / "root", "/absolute"));
    EXPECT_FALSE(open_regular_file(folder_ / "root", "/up"));
    EXPECT_TRUE(open_regular_file(folder_ / "root", "/good"));
}

TEST_F(NativeNames, TheVdsoIsOurOwnUnlessTheKernelWasAnother) {
#ifdef __aarch64__
    constexpr const char* name = "__kernel_clock_getres";
#else
    constexpr const char* name = "__vdso_time";
#endif
    void* vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
    const void* function = vdso != nullptr ? dlsym(vdso, name) : nullptr;
    if (function == nullptr) {
        GTEST_SKIP() << "This machine has no " << name;
    }
    const Mapping code = own_mapping_at(function);
    mapping_ = {"[vdso]", code.start, code.end - code.start};
    chain_ = {reinterpret_cast<uint64_t>(function)};
    EXPECT_EQ(stacks_of(named()), (Stacks{{name, 1}}));
    recording_.text_feature(4, "2.6.32");
    EXPECT_EQ(stacks_of(named()), (Stacks{{"[vdso]", 1}}));
}

TEST_F(NativeNames, AnotherKernelAndItsModulesAreNamedFromTheCache) {
    shell(R"(mkdir -p cache/.build-id/ab/cdef01; cd cache/.build-id/ab/cdef01
             printf 'ffffffff81000000 T _text\nffffffff81000100 T vfs_read\nffffffff81000200 T _etext\n' > kallsyms
             printf 'ffffffffc0000000 t xfs_read\t[xfs]\n' >> kallsyms)");
    recording_.build_id("[kernel.kallsyms]", first_build_);
    const auto kernel_stacks = [&](uint64_t text) {
        return stacks_of(read_back(Recording{recording_}.map_kernel(text).sample(
            {.time = 10, .kernel = {0xffffffffc0000010, text + 0x110}})));
    };
    EXPECT_EQ(kernel_stacks(0xffffffff81000000), (Stacks{{"vfs_read;xfs_read", 1}}));
    // After another boot, nothing says where the modules lay.
    EXPECT_EQ(kernel_stacks(0xffffffff9a000000), (Stacks{{"vfs_read;[kernel.kallsyms]", 1}}));
}

TEST(KernelNames, TheRunningKernelNamesOnlyItsOwnRecordings) {
    const std::string kallsyms = try_read_file("/proc/kallsyms").value_or("");
    const auto address_of = [&](const std::string& name) {
        const size_t end = kallsyms.find(" T " + name + "\n");
        return end == std::string::npos ? 0 : *parse_integer<uint64_t>(kallsyms.substr(end - 16, 16), 16);
    };
    if (address_of("_text") == 0) {
        CANNOT_RUN("The kernel hides its addresses from this user");
    }
    const auto name_in = [&](Recording recording, uint64_t shift) {
        recording.map_kernel(address_of("_text") + shift)
            .sample({.time = 10, .kernel = {address_of("vfs_read") + shift}});
        const Profile profile = read_back(recording);
        return stacks_of(profile).begin()->first + (profile.info.warnings.empty() ? "" : ", with a warning");
    };
    utsname running{};
    uname(&running);
    EXPECT_EQ(name_in(Recording{}, 0), "vfs_read");
    EXPECT_EQ(name_in(Recording{}.text_feature(4, running.release), 1 << 21), "vfs_read");
    for (const Recording& foreign : {Recording{}, Recording{}.text_feature(4, "2.6.32"),
                                     Recording{}.build_id("[kernel.kallsyms]", "other")}) {
        EXPECT_EQ(name_in(foreign, 1 << 21), "[kernel.kallsyms], with a warning");
    }
}

TEST(NativeName, IsSpelledAsPerfDoes) {
    EXPECT_EQ(native_name("_ZN4shop4Cart5totalEi"), "shop::Cart::total");
    EXPECT_EQ(native_name("_ZNK4shop4CartclEv"), "shop::Cart::operator()");
    EXPECT_EQ(native_name("_Z3maxIiET_S0_S0_"), "max<int>");
    EXPECT_EQ(native_name("_ZN12_GLOBAL__N_13runEv.part.0"), "(anonymous namespace)::run");
    EXPECT_EQ(native_name("_Znwm@plt"), "operator new@plt");
    EXPECT_EQ(native_name("_Zbroken"), "_Zbroken");
    EXPECT_EQ(native_name("memcpy"), "memcpy");
}

}  // namespace
}  // namespace perf_java::test
