#include <dlfcn.h>

#include <map>
#include <set>

#include "tests/end_to_end/agent/subject.h"

namespace perf_java::test {
namespace {

using testing::Contains;
using testing::Field;

const Words exact_inlining{"-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"};

/// Where the bytes of neighbouring lines begin and end.
std::set<uint64_t> edges_of(const std::vector<MapLine>& lines) {
    std::set<uint64_t> edges;
    for (const MapLine& line : lines) {
        if (edges.erase(line.start) == 0) {
            edges.insert(line.start);
        }
        edges.insert(line.start + line.size);
    }
    return edges;
}

#if defined(__aarch64__)
/// Whether the last byte of a store of four such bytes is in `line`. An earlier instruction has put them into
/// a register: `movk` as the second of two, or for 0x3c3c3c3c `orr` by itself.
bool stores_constant(const Fd& memory, const MapLine& line, char byte) {
    const uint32_t movk = 0x72a00000 | byte * 0x101 << 5;
    const uint32_t orr = byte == '\x3c' ? 0x3206cfe0 : movk;
    for (uint64_t address = line.start / 4 * 4; address + 4 <= line.start + line.size; address += 4) {
        std::array<uint32_t, 8> words{};
        EXPECT_EQ(pread(memory.get(), words.data(), sizeof words, address + 4 - sizeof words), sizeof words);
        const auto last_use = std::find_if(words.rbegin() + 1, words.rend(),
                                           [&](uint32_t word) { return word % 32 == words.back() % 32; });
        if (words.back() >> 22 == 0xb9000000 >> 22 && last_use != words.rend() &&
            (*last_use / 32 == movk / 32 || *last_use / 32 == orr / 32)) {
            return true;
        }
    }
    return false;
}
#else
bool stores_constant(const Fd& memory, const MapLine& line, char byte) {
    std::string bytes(line.size, '\0');
    EXPECT_EQ(pread(memory.get(), bytes.data(), bytes.size(), line.start), bytes.size());
    return contains(bytes, std::string(4, byte));
}
#endif

/// For each constant of Inlined.java, the names of the lines of `root` in whose bytes it is stored.
std::map<char, std::set<std::string>> places_of_constants(const Subject& jvm) {
    const Fd memory = open_file("/proc/" + jvm.pid_text() + "/mem");
    std::map<char, std::set<std::string>> places;
    for (const MapLine& line : lines_of_map(jvm.listed_map("unfoldall,cleanclass"))) {
        for (const char byte : {'\x1a', '\x2b', '\x3c', '\x4d'}) {
            if (line.name.starts_with("com/ex/Inlined::root") && stores_constant(memory, line, byte)) {
                places[byte].insert(line.name);
            }
        }
    }
    return places;
}

EVERY_JDK_SUITE(AgentMap);

TEST_P(AgentMap, HasEveryNameFormatOverTheSameBytes) {
    const Subject jvm{jdk(), exact_inlining + inlined_program};
    const std::pair<std::string, std::string> names[] = {
        {"", "Lcom/ex/Inlined;::root"},
        {"", "Interpreter"},
        {"", "call_stub"},
        {"msig", "Lcom/ex/Inlined;::root(J)J"},
        {"dottedclass", "Lcom.ex.Inlined;::root"},
        {"cleanclass", "com/ex/Inlined::root"},
        {"sourcepos", "Lcom/ex/Inlined;::root(Inlined.java:16)"},
        {"annotate_java_frames", "Lcom/ex/Inlined;::root_[j]"},
        {"msig dottedclass,cleanclass,sourcepos,annotate_java_frames",
         "com.ex.Inlined::root(J)J(Inlined.java:16)_[j]"},
        {"unfold", "Lcom/ex/Inlined;::leaf in Lcom/ex/Inlined;::root"},
        {"unfoldsimple,annotate_java_frames", "Lcom/ex/Inlined;::leaf_[i]"},
        {"unfoldall,unfold,unfoldsimple",
         "Lcom/ex/Inlined;::root->Lcom/ex/Inlined;::mid->Lcom/ex/Inlined;::leaf"},
        {"unfoldall,annotate_java_frames", "Lcom/ex/Inlined;::root_[j]->Lcom/ex/Inlined;::other_[i]"},
        {"unfoldall,use_semicolon_unfold_delimiter", "Lcom/ex/Inlined;::root;Lcom/ex/Inlined;::other"},
        {"unfoldall,sourcepos,cleanclass",
         "com/ex/Inlined::root(Inlined.java:16)->com/ex/Inlined::other(Inlined.java:31)"}};
    for (const auto& [options, name] : names) {
        EXPECT_THAT(jvm.listed_map(options), HasSubstr(' ' + name + '\n')) << options;
    }
    // The JVM may compile something between two maps.
    EXPECT_TRUE(eventually([&] {
        return edges_of(lines_of_map(jvm.listed_map())) ==
               edges_of(lines_of_map(jvm.listed_map("unfoldall")));
    }));
    EXPECT_TRUE(jvm.agent_goes_idle());
    EXPECT_EQ(jvm.output(), "ready\n");
}

TEST_P(AgentMap, PutsEachInlinedMethodsConstantInThatMethodsRange) {
    const std::string root = "com/ex/Inlined::root";
    const std::map<char, std::set<std::string>> expected{
        {'\x1a', {root}},
        {'\x2b', {root + "->com/ex/Inlined::mid"}},
        {'\x3c', {root + "->com/ex/Inlined::mid->com/ex/Inlined::leaf"}},
        {'\x4d', {root + "->com/ex/Inlined::other"}}};
    EXPECT_EQ(places_of_constants(
                  Subject{jdk(), Words{"-XX:-TieredCompilation"} + exact_inlining + inlined_program}),
              expected);
    // Loaded at the start, the agent needs no flag. This JVM has the code of both compilers.
    EXPECT_EQ(
        places_of_constants(Subject{jdk(), Words{agent_flag("unfoldall,cleanclass")} + inlined_program}),
        expected);
}

TEST_P(AgentMap, LetsStockPerfShowEachCalleeUnderItsInlinedCaller) {
    Subject jvm{jdk(), inlined_program};
    const TempFolder folder;
    record_with_perf(jvm.pid(), folder / "perf.data", [&] {
        jvm.type("\n");
        jvm.wait_for_output("worked");
    });
    jvm.listed_map("unfoldall,cleanclass");
    const std::string script = output_of({"perf", "script", "-F", "ip,sym", "-i", folder / "perf.data"});

    std::map<std::string, std::map<std::string, int>> callers;
    const std::vector<std::string_view> frames = split(script, "\n");
    const auto last_method = [](std::string_view frame) {
        return std::string{frame.substr(frame.rfind(':') + 1)};
    };
    for (size_t i = 1; i < frames.size(); ++i) {
        if (contains(frames[i], " com/ex/Inlined::callers")) {
            ++callers[last_method(frames[i - 1])][last_method(frames[i])];
        }
    }
    using testing::ElementsAre, testing::Gt, testing::Pair;
    EXPECT_THAT(callers["left"], ElementsAre(Pair("viaLeft", Gt(10))));
    EXPECT_THAT(callers["right"], ElementsAre(Pair("viaRight", Gt(10))));
}

TEST_P(AgentMap, IsWrittenForJattachAndJcmdWithOddNamesWhole) {
    Subject jvm{jdk(), {"-XX:-Inline", "Events"}};
    jvm.run("compile");
    ASSERT_EQ(jvm.load("cleanclass,a_word_of_another_tool"), 0);
    const std::vector<MapLine> lines = lines_of_map(read_file(jvm.map_path()));
    for (const std::string& name : Words{"größe𝒳", "space newline\\x0a", std::string(8192, 'n')}) {
        EXPECT_THAT(lines, Contains(Field(&MapLine::name, "Events$Odd::" + name)));
    }
    // JDK 8's jcmd cannot load an agent.
    if (GetParam() > 8) {
        const TempFolder folder;
        EXPECT_THAT(
            output_of({jdk().tool("jcmd"), "-J-XX:TieredStopAtLevel=1", jvm.pid_text(), "JVMTI.agent_load",
                       built("libperfmap.so"), "\"msig,dir=" + folder.path() + '"'}),
            HasSubstr("return code: 0"));
        EXPECT_THAT(read_file(folder / "perf-" + jvm.pid_text() + ".map"), HasSubstr("::applyAsLong(J)J\n"));
    }
}

TEST_P(AgentMap, FailsWithItsCauseAndTheJvmRunsOn) {
    Subject jvm{jdk()};
    EXPECT_EQ(jvm.load("journal_kb=many"), 1);
    EXPECT_EQ(jvm.load("connect=/nowhere/socket"), 3);
    EXPECT_EQ(jvm.load("dir=/nowhere"), 5);
    const Finished run =
        run_perf_java({"map", jvm.pid_text(), "--timeout=90", "--follow", "--options=dir=/nowhere"});
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, HasSubstr("cannot write /nowhere/perf-" + jvm.pid_text() + ".map: No such file"));
    EXPECT_THAT(run.err, HasSubstr("dir=/FOLDER"));
    EXPECT_TRUE(jvm.agent_goes_idle());

    const TempFolder folder;
    write_all(open_file(folder / "precious", O_WRONLY | O_CREAT).get(), "kept", "a file");
    ASSERT_EQ(symlink((folder / "precious").c_str(), jvm.map_path().c_str()), 0);
    EXPECT_EQ(jvm.load(""), 0);
    EXPECT_EQ(read_file(folder / "precious"), "kept");
    jvm.run("gc");
    EXPECT_EQ(jvm.output(), "ready\ngc done\n");
}

TEST(AgentLibrary, NeedsOnlyAnOldLibcAndCannotEndTheJvm) {
    const std::string headers = output_of({"objdump", "-p", built("libperfmap.so")});
    int versions = 0;
    for (const std::string_view line : split(headers, "\n")) {
        const std::string_view last_word = line.substr(line.rfind(' ') + 1);
        if (contains(line, "NEEDED")) {
            EXPECT_EQ(last_word, "libc.so.6");
        } else if (last_word.starts_with("GLIBC_")) {
            EXPECT_LE(parse_integer<int>(split(last_word, ".").at(1)).value(), 17) << line;
            ++versions;
        }
    }
    EXPECT_GT(versions, 0);
    EXPECT_THAT(output_of({"nm", "-Du", built("libperfmap.so")}),
                Not(testing::ContainsRegex(" (_?exit|abort|raise|f?printf|__assert_fail|__cxa_atexit)@")));
}

TEST(AgentLibrary, StaysLoadedOnceItHasBeen) {
    for (const std::string& library : {built("libperfmap.so"), built("libhprof.so")}) {
        void* handle = dlopen(library.c_str(), RTLD_LAZY);
        ASSERT_NE(handle, nullptr) << dlerror();
        EXPECT_EQ(dlclose(handle), 0);
        EXPECT_THAT(read_file("/proc/self/maps"), HasSubstr(library.substr(library.rfind('/'))));
    }
}

TEST(AgentLibrary, OpensUnderMusl) {
    const TempFolder folder;
    const Finished compiled = run_program({"musl-gcc", "-x", "c", "-o", folder / "open", "-"}, R"(
        #include <dlfcn.h>
        #include <stdio.h>
        int main(int count, char** words) {
            void* library = dlopen(words[1], RTLD_NOW);
            int (*attach)(void*, char*, void*) = library ? dlsym(library, "Agent_OnAttach") : 0;
            return attach ? printf("%d", attach(0, "connect=/nowhere/socket", 0)) < 0 : puts(dlerror()) < 0;
        })");
    ASSERT_EQ(compiled.status, 0) << compiled.err;
    EXPECT_EQ(output_of({folder / "open", built("libperfmap.so")}), "3");
}

}  // namespace
}  // namespace perf_java::test
