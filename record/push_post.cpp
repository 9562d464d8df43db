#include "record/push_post.h"

#include <fmt/core.h>

#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace {

/// With the pauses between them, they take two minutes.
constexpr int tries_of_a_refused_request = 8;

/// `written` is the HTTP code and the number of bytes that were sent.
PushOutcome outcome_of_curl(int status, std::string_view written) {
    static const std::map<int, std::string> curl_failures{
        {2, "curl refuses the config file"},       {3, "curl refuses the URL"},
        {5, "the proxy's name is not known"},      {6, "the host's name is not known"},
        {7, "no connection could be made"},        {26, "curl cannot read the config file"},
        {28, "the server did not answer in time"}, {35, "the TLS handshake failed"},
        {52, "the server closed the connection"},  {60, "the server's certificate is not trusted"},
    };
    std::vector<std::string_view> words = split(written, " ");
    words.resize(2);
    if (status != 0) {
        const auto known = curl_failures.find(status);
        const bool was_seen = parse_integer<uint64_t>(words[1]).value_or(0) > 0;
        return {fmt::format("{} (curl's status {})",
                            known == curl_failures.end() ? "curl failed" : known->second, status),
                was_seen ? tries_of_a_refused_request : 0};
    }
    const int code = parse_integer<int>(words[0]).value_or(0);
    if (code / 100 == 2) {
        return {};
    }
    if (code == 401 || code == 403) {
        return {fmt::format("the server answered HTTP {}, so check the credentials in --push-config", code)};
    }
    const std::string failure = fmt::format("the server answered HTTP {}", code);
    // That is what a proxy says while the server is away.
    if (code == 502 || code == 503) {
        return {failure};
    }
    // Pyroscope answers 429 and 500 also to profiles that it can never take.
    const bool may_pass = code == 408 || code == 429 || code > 500;
    return {failure, may_pass ? tries_of_a_refused_request : code == 500 ? 5 : 1};
}

}  // namespace

CurlPost::CurlPost(const PushRequest& request, const std::string& url, const std::string& curl_config) {
    // The user's config may change the time limits, which come before it.
    std::vector<std::string> command{"curl", "--disable", "--connect-timeout", "10", "--max-time", "60"};
    if (!curl_config.empty()) {
        command.insert(command.end(), {"--config", curl_config});
    }
    command.insert(command.end(),
                   {"--silent", "--globoff", "--output", "/dev/null", "--write-out",
                    "%{http_code} %{size_upload}", "--header", "Content-Type: application/octet-stream",
                    "--header", "Expect:", "--data-binary", "@-", "--url", url + "?" + request.query});
    try {
        const Fd body = memory_file(request.body);
        const Fd nowhere = open_file("/dev/null", O_WRONLY);
        answer_ = memory_file();
        curl_.emplace(command, ChildOptions{.fds = {{0, body.get()}, {1, answer_.get()}, {2, nowhere.get()}},
                                            .own_process_group = true});
    } catch (const Error& error) {
        failure_to_start_ = error.what();
    }
}

std::optional<PushOutcome> CurlPost::outcome() {
    if (!curl_) {
        return PushOutcome{failure_to_start_};
    }
    try {
        const std::optional<int> status = curl_->wait_for({});
        return status ? std::optional{outcome_of_curl(*status, memory_file_content(answer_))} : std::nullopt;
    } catch (const Error& error) {
        return PushOutcome{error.what()};
    }
}

}  // namespace perf_java
