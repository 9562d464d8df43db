#include "record/push.h"

#include <gmock/gmock.h>

#include "attach/find/jvm.h"
#include "os/child.h"
#include "os/error.h"
#include "os/output_file.h"
#include "os/text.h"
#include "record/push_request.h"
#include "tests/exports/mock_pyroscope.h"
#include "tests/exports/pushed_profiles.h"
#include "tests/exports/sample_profile.h"
#include "tests/support/places.h"

namespace perf_java::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

std::string own_childrens_arguments() {
    return run_program({"ps", "-ww", "-o", "args", "--ppid", std::to_string(getpid())}).out;
}

class Push : public testing::Test {
protected:
    void SetUp() override {
        setenv("no_proxy", "127.0.0.1", 1);
        testing::internal::CaptureStderr();
    }
    void TearDown() override { messages(); }

    const std::string& messages() {
        if (!messages_) {
            messages_ = testing::internal::GetCapturedStderr();
        }
        return *messages_;
    }

    /// Each minute's profile has its own `from`.
    static Profile profile_of_minute(int minute) {
        Profile profile = sample_profile();
        profile.info.start_since_epoch = 1'700'000'000s + minute * 60s;
        return profile;
    }

    MockServer server;
    const Jvm jvm{.main_class = "/opt/shop cart.jar", .container = "0123456789ab"};

private:
    std::optional<std::string> messages_;
};

TEST_F(Push, SendsPprofWithPyroscopesParameters) {
    Pusher pusher{{.url = server.url() + "/", .labels = {"host=web 1", "zone=é&x=1"}, .overdue_after = 1h}};
    pusher.push(sample_profile(), jvm);
    const MockServer::Request request = server.take();
    request.answer(200);

    EXPECT_TRUE(pusher.finish(90s));
    EXPECT_THAT(request.head,
                testing::StartsWith("POST /ingest?name=shop_cart%7Bcontainer%3D0123456789ab%2Chost%3Dweb%201"
                                    "%2Czone%3D%C3%A9%26x%3D1%7D&from=1700000000&until=1700000003"
                                    "&format=pprof&spyName=perf-java HTTP/1.1\r\n"));
    const Profile sent = read_pprof_bytes(request.body);
    EXPECT_EQ(sent.total(1), sample_profile().total(1));
    EXPECT_EQ(sent.threads().size(), 1);
    EXPECT_EQ(sent.detail(), Detail::totals);
    EXPECT_EQ(messages(), "");
}

TEST_F(Push, DeliversAllOfAProfileThatIsPastTheServersLimits) {
    Profile large = wide_profile(17'000, 60);
    large.info.start_since_epoch = std::chrono::system_clock::now().time_since_epoch();
    MockPyroscope pyroscope;
    Pusher pusher{{.url = server.url(), .first_retry = 100ms}};
    pusher.push(large, jvm);
    while (pyroscope.totals["shop_cart"][samples_type] < large.total()) {
        ASSERT_THAT(pyroscope.answer(server.take()), testing::AnyOf(200, 429));
    }
    EXPECT_TRUE(pusher.finish(90s));
    EXPECT_EQ(pyroscope.totals["shop_cart"][cpu_type], large.total(1));
    EXPECT_EQ(pyroscope.silent_losses, 0);
}

TEST_F(Push, SendsOtherJvmsProfilesWhileOneHangs) {
    Pusher pusher{{.url = server.url(), .overdue_after = 1h}};
    pusher.push(sample_profile(), jvm);
    const MockServer::Request hanging = server.take();
    for (pid_t pid = 1; pid <= 20; ++pid) {
        pusher.push(sample_profile(), {.pid = pid, .main_class = "Other"});
    }
    for (int count = 0; count < 20; ++count) {
        const MockServer::Request request = server.take();
        EXPECT_THAT(request.head, HasSubstr("name=Other"));
        request.answer(200);
    }
    hanging.answer(200);
    EXPECT_TRUE(pusher.finish(90s));
    EXPECT_EQ(messages(), "");
}

TEST_F(Push, EndsSomeCurlsToTryEveryJvmWhenAllHang) {
    constexpr size_t most_open = PushQueue::max_sending + PushQueue::max_overdue;
    Pusher pusher{{.url = server.url(), .first_retry = 1min, .overdue_after = 1ns}};
    std::vector<MockServer::Request> hanging;
    for (pid_t pid = 1; std::cmp_less_equal(pid, most_open + 2); ++pid) {
        pusher.push(sample_profile(), {.pid = pid});
        hanging.push_back(server.take());
    }
    const std::string children = own_childrens_arguments();
    EXPECT_LE(std::ranges::count_if(split(children, "\n"),
                                    [](std::string_view line) { return line.starts_with("curl"); }),
              most_open);
    EXPECT_FALSE(pusher.finish(0s));
    EXPECT_THAT(messages(), HasSubstr("; the server did not answer. It had"));
}

TEST_F(Push, GivesUpAProfileThatIsAlwaysRefusedButNotWhileTheServerIsAway) {
    Pusher pusher{{.url = server.url(), .first_retry = 1us}};
    pusher.push(profile_of_minute(0), jvm);
    pusher.push(profile_of_minute(1), jvm);
    for (int tries = 0; tries < 4; ++tries) {
        server.take();
        server.take().answer(429);
    }
    for (int tries = 0; tries <= 10; ++tries) {
        const MockServer::Request request = server.take();
        EXPECT_THAT(request.head, HasSubstr("from=1700000060"));
        request.answer(tries < 10 ? 503 : 200);
    }
    EXPECT_FALSE(pusher.finish(90s));
    EXPECT_THAT(messages(),
                HasSubstr("22:13:20Z without pushing it: the server answered HTTP 429, in 8 tries. "
                          "It had 5 samples of cpu-clock"));
    EXPECT_THAT(messages(), HasSubstr("Pushed 1 of 2 profiles"));
}

TEST_F(Push, RetriesInOrderUntilTheServerRecovers) {
    Pusher pusher{{.url = server.url(), .first_retry = 1ms, .overdue_after = 1h}};
    pusher.push(profile_of_minute(0), jvm);
    pusher.push(profile_of_minute(1), jvm);
    server.take();
    for (const int code : {503, 503, 429, 200}) {
        const MockServer::Request request = server.take();
        EXPECT_THAT(request.head, HasSubstr("from=1700000000"));
        request.answer(code);
    }
    const MockServer::Request second = server.take();
    EXPECT_THAT(second.head, HasSubstr("from=1700000060"));
    second.answer(204);

    EXPECT_TRUE(pusher.finish(90s));
    EXPECT_THAT(split(messages(), "\n"),
                testing::ElementsAre(HasSubstr("closed the connection"), HasSubstr("HTTP 503"),
                                     HasSubstr("HTTP 429"), HasSubstr("works again")));
}

TEST_F(Push, DropsWhatTheServerCanNeverTake) {
    Pusher pusher{{.url = server.url(), .first_retry = 1ms}};
    for (int minute = 0; minute < 3; ++minute) {
        pusher.push(profile_of_minute(minute), jvm);
    }
    for (const int code : {422, 500, 500, 500, 500, 500, 200}) {
        server.take().answer(code);
    }
    EXPECT_FALSE(pusher.finish(90s));
    EXPECT_THAT(
        messages(),
        HasSubstr("shop_cart from 2023-11-14T22:13:20Z without pushing it: the server answered HTTP 422"));
    EXPECT_THAT(messages(), HasSubstr("22:14:20Z without pushing it: the server answered HTTP 500"));
    EXPECT_THAT(messages(), HasSubstr("Pushed 1 of 3 profiles"));
}

TEST_F(Push, GoesOnPastAServerThatHangsAndDropsTheOldest) {
    Pusher pusher{{.url = server.url(), .spool_bytes = 1, .overdue_after = 1h}};
    pusher.push(profile_of_minute(0), jvm);
    const MockServer::Request unanswered = server.take();
    pusher.push(profile_of_minute(1), jvm);
    pusher.push(profile_of_minute(2), jvm);

    EXPECT_FALSE(pusher.finish(0s));
    EXPECT_THAT(split(messages(), "\n"),
                testing::ElementsAre(HasSubstr("22:14:20Z without pushing it: the spool is full"),
                                     HasSubstr("22:13:20Z without pushing it: the recording has ended"),
                                     HasSubstr("22:15:20Z without pushing it: the recording has ended"),
                                     HasSubstr("Pushed 0 of 3 profiles")));
}

/// Sends itself Ctrl-C once `finish` catches it.
void interrupt_the_last_sending() {
    setenv("no_proxy", "127.0.0.1", 1);
    std::signal(SIGINT, SIG_DFL);
    const MockServer server;
    Pusher pusher{{.url = server.url()}};
    pusher.push(sample_profile(), {});
    const std::jthread user{[] {
        for (struct sigaction action{}; action.sa_handler == SIG_DFL; std::this_thread::yield()) {
            sigaction(SIGINT, nullptr, &action);
        }
        std::raise(SIGINT);
    }};
    _exit(pusher.finish(90s) ? 0 : 1);
}

TEST(PushDeathTest, SaysWhatCtrlCHasDropped) {
    EXPECT_EXIT(interrupt_the_last_sending(), testing::ExitedWithCode(1),
                "without pushing it: a signal ended the sending");
}

TEST_F(Push, KeepsCredentialsOutOfArgumentsAndMessages) {
    const TempFolder folder;
    write_file(folder / "curl.conf", "verbose\nheader = \"Authorization: Bearer s3cret\"\n");
    Pusher pusher{{.url = server.url(), .curl_config = folder / "curl.conf", .first_retry = 1ms}};
    pusher.push(sample_profile(), jvm);
    const MockServer::Request request = server.take();
    EXPECT_THAT(request.head, HasSubstr("Authorization: Bearer s3cret\r\n"));
    EXPECT_THAT(own_childrens_arguments(), testing::AllOf(HasSubstr("curl.conf"), Not(HasSubstr("s3cret"))));
    request.answer(401, "s3cret is wrong");
    server.take().answer(200);

    EXPECT_TRUE(pusher.finish(90s));
    EXPECT_THAT(messages(), testing::AllOf(HasSubstr("check the credentials"), Not(HasSubstr("s3cret"))));
}

TEST_F(Push, RefusesBadFlagsAtOnce) {
    for (const char* url :
         {"http://me:s3cret@127.0.0.1", "http://127.0.0.1/?token=s3cret", "s3cret", "http://", ""}) {
        EXPECT_THAT([&] { ingest_url(url); }, testing::ThrowsMessage<UsageError>(Not(HasSubstr("s3cret"))))
            << url;
    }
    for (const char* label :
         {"a", "=b", "a-b=c", "1a=b", "__name__=x", "a=b,c=d", "a=}", "service_name=a b", "service_name="}) {
        EXPECT_THROW(parse_push_labels({label}), UsageError) << label;
    }
    EXPECT_THROW((Pusher{{.url = server.url(), .curl_config = "/no/such/file"}}), Error);
    EXPECT_EQ(ingest_url("https://127.0.0.1/pyroscope/ingest/"), "https://127.0.0.1/pyroscope/ingest");
}

}  // namespace
}  // namespace perf_java::test
