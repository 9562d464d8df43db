#include "attach/load/attach.h"

#include <gmock/gmock.h>

#include <map>

#include "attach/find/container.h"
#include "attach/find/jvm_counters.h"
#include "attach/find/jvm_release.h"
#include "attach/load/tmp_folder.h"
#include "attach/map/jcmd_map.h"
#include "hotspot/java_command.h"
#include "os/output_file.h"
#include "tests/support/places.h"

namespace perf_java {
namespace {

using testing::ElementsAre;
using namespace std::string_literals;

JavaCommand command_of(const std::vector<std::string>& arguments,
                       const std::vector<std::string>& environment = {},
                       std::map<std::string, std::string> files = {}) {
    return parse_java_command(arguments, environment, [&](const std::string& path) { return files[path]; });
}

TEST(JavaCommand, EndsTheOptionsAtTheMainClass) {
    const JavaCommand command =
        command_of({"/jdk/bin/java", "-cp", "lib", "--add-opens", "a/b=c", "-Xrs", "a.Main", "-XX:+X", "@f"});
    EXPECT_EQ(command.main_class, "a.Main");
    EXPECT_THAT(command.options, ElementsAre("-cp", "--add-opens", "-Xrs"));
    EXPECT_EQ(command_of({"java", "-jar", "my app.jar", "x"}).main_class, "my app.jar");
    EXPECT_EQ(command_of({"java", "-m", "shop/a.Main"}).main_class, "shop/a.Main");
    EXPECT_EQ(command_of({"java", "--module=shop/a.Main"}).main_class, "shop/a.Main");
    EXPECT_EQ(command_of({}).main_class, "");
}

TEST(JavaCommand, OrdersTheSourcesAsHotSpotDoes) {
    const JavaCommand command =
        command_of({"java", "-Dc", "@args"},
                   {"_JAVA_OPTIONS=-Df", "JDK_JAVA_OPTIONS=-Db", "JAVA_TOOL_OPTIONS=-Da='x y'"},
                   {{"args", "# -Dno\r\n\"-Dd #\"\r\n-XX:VMOptionsFile=vm -XX:Flags=rc Main -Dlate"},
                    {"vm", "-De"},
                    {"rc", "+First\n"}});
    EXPECT_THAT(command.options, ElementsAre("-XX:+First", "-Da=x y", "-Db", "-Dc", "-Dd #", "-De", "-Df"));
    EXPECT_EQ(command.main_class, "Main");
}

TEST(JavaCommand, FindsFlagsOfOtherLaunchers) {
    EXPECT_TRUE(parse_jvm_flags(command_of({"javac", "A.java", "-J-Xrs"}).options).reduces_signals);
    EXPECT_TRUE(parse_jvm_flags(command_of({"jsvc", "-user", "web", "-Xrs"}).options).reduces_signals);
}

TEST(JavaCommand, NamesAMainClassByWholeParts) {
    for (const char* name : {"com.shop.Main", "Main"}) {
        EXPECT_TRUE(names_main_class(name, "com.shop.Main"));
        EXPECT_TRUE(names_main_class(name, "shop/com.shop.Main"));
    }
    EXPECT_TRUE(names_main_class("shop-1.2", "/srv/shop-1.2.jar"));
    EXPECT_TRUE(names_main_class("shop-1.2.jar", "/srv/shop-1.2.jar"));
    EXPECT_FALSE(names_main_class("jar", "/srv/shop-1.2.jar"));
    EXPECT_FALSE(names_main_class("ain", "com.shop.Main"));
}

TEST(JvmFlags, TheLaterArgumentCounts) {
    const JvmFlags flags =
        parse_jvm_flags({"-XX:+PreserveFramePointer", "-Xrs", "-XX:-PreserveFramePointer",
                         "-XX:-EnableDynamicAgentLoading", "-XX:+DebugNonSafepoints", "-XX:"});
    EXPECT_FALSE(flags.preserve_frame_pointer || flags.attach_is_disabled);
    EXPECT_TRUE(flags.reduces_signals && flags.debug_non_safepoints);
    EXPECT_EQ(flags.dynamic_agent_loading, false);
}

TEST(JvmRelease, ReadsOldAndNewNumbers) {
    EXPECT_EQ(parse_jvm_release("1.8.0_472-b08"), (JvmRelease{8, 472}));
    EXPECT_EQ(parse_jvm_release("17.0.15"), (JvmRelease{17, 15}));
    EXPECT_EQ(parse_jvm_release("25-ea"), (JvmRelease{25, 0}));
    EXPECT_EQ(parse_jvm_release(""), JvmRelease{});
}

TEST(AttachReply, TellsALoadedAgentFromOneThatIsNotOnEveryJdk) {
    const auto code_in = [](std::string_view bytes) {
        return agent_return_code(parse_attach_reply(bytes).value());
    };
    EXPECT_EQ(code_in("0\n0\n"), 0);
    EXPECT_EQ(code_in("0\n7\n"), 7);
    EXPECT_EQ(code_in("0\nreturn code: 7\n"), 7);
    EXPECT_EQ(code_in("-1\n"), std::nullopt);
    EXPECT_EQ(code_in("0\n/x.so was not loaded.\n"), std::nullopt);
    EXPECT_FALSE(parse_attach_reply("0") || parse_attach_reply("ok\n"));
}

TEST(JvmCounters, KeepsWhatComesBeforeACut) {
    const std::string header = "\xca\xfe\xc0\xc0\1\2\0\1"s + std::string(16, '\0') + "\x20\0\0\0\2\0\0\0"s;
    const std::string number = "\x20\0\0\0\x14\0\0\0\0\0\0\0J\0\0\0\x18\0\0\0a.n\0\x2a\0\0\0\0\0\0\0"s;
    const std::string text = "\x20\0\0\0\x14\0\0\0\x08\0\0\0B\0\0\0\x18\0\0\0a.t\0hi\0rest\0"s;
    const std::string file = header + number + text;
    EXPECT_EQ(parse_jvm_counters(file), (JvmCounters{{"a.n", "42"}, {"a.t", "hi"}}));
    for (size_t size = 0; size < file.size(); ++size) {
        EXPECT_EQ(parse_jvm_counters(file.substr(0, size)).size(), size < 64 ? 0 : 1);
    }
}

TEST(ContainerId, IsFoundInTheCgroupsOfEachRuntime) {
    const std::string id = "0123456789ab" + std::string(52, 'c');
    for (const std::string& path :
         {"/docker/" + id, "/system.slice/docker-" + id + ".scope",
          "/kubepods/pod12-34/cri-containerd-" + id + ".scope", "/libpod-" + id + ".scope/container"}) {
        EXPECT_EQ(container_id("0::" + path + "\n"), "0123456789ab");
    }
    EXPECT_EQ(container_id("0::/user.slice/user-1000.slice\n"), "");
}

TEST(JcmdMap, IsRespelledSortedAndCleaned) {
    const std::string jcmd =
        "0x0000000000002000 0x0000000000000028 java.lang.String[] com.ex.F.root(long, int[][], a.B$C)\n"
        "0x0000000000001000 0x0000000000000100 StubRoutines (1)\n"
        "nonsense\n"
        "0x0000000000003000 0x0000000000000010 void com.ex.F$$Lambda/0x12.run it()\n"
        "0x0000000000004000 0x0000000000000010 void com.ex.Cut.sh";
    EXPECT_EQ(convert_jcmd_map(jcmd, parse_map_options("msig,sourcepos,unfoldall")),
              "1000 100 StubRoutines (1)\n"
              "2000 28 Lcom/ex/F;::root(J[[ILa/B$C;)[Ljava/lang/String;\n"
              "3000 10 Lcom/ex/F$$Lambda.0x12;::run it()V\n");
    EXPECT_THAT(convert_jcmd_map(jcmd, parse_map_options("dottedclass,cleanclass,annotate_java_frames")),
                testing::HasSubstr("\n2000 28 com.ex.F::root_[j]\n"));
}

TEST(JvmRoot, KeepsLinksAndParentsInside) {
    const test::TempFolder outside;
    const Jvm jvm{.root = outside / "root"};
    mkdir(jvm.root.c_str(), 0755);
    write_file(outside / "file", "outside");
    write_file(outside / "root/file", "inside");
    for (const auto& [target, name] : {std::pair{"/file", "absolute"}, {"../file", "up"}, {"loop", "loop"}}) {
        ASSERT_EQ(symlink(target, (jvm.root + "/" + name).c_str()), 0);
    }
    mkfifo((outside / "root/fifo").c_str(), 0666);
    for (const char* path : {"/absolute", "/up", "/../../file", "//./file"}) {
        EXPECT_EQ(read_at_most(open_in_jvm_root(jvm, path).value(), 100), "inside");
    }
    for (const std::string& path : {"/loop"s, "/fifo"s, "/"s, ""s, outside / "file"}) {
        EXPECT_FALSE(open_in_jvm_root(jvm, path)) << path;
    }
}

}  // namespace
}  // namespace perf_java
