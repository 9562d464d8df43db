#include "record/push.h"

#include <fmt/core.h>

#include "attach/find/jvm.h"
#include "os/child.h"
#include "os/error.h"
#include "os/status.h"
#include "os/text.h"

namespace perf_java {
namespace {

using namespace std::chrono_literals;

struct PushOutcome {
    /// Empty on success. Only our own words: curl's and the server's could repeat a credential.
    std::string failure;
    /// How many failures of this kind one profile gets, or 0 for no limit.
    int max_tries = 0;
};

PushOutcome outcome_of_curl(int status, std::string_view http_code) {
    static const std::map<int, std::string> curl_failures{
        {2, "curl refuses the config file"},       {3, "curl refuses the URL"},
        {5, "the proxy's name is not known"},      {6, "the host's name is not known"},
        {7, "no connection could be made"},        {26, "curl cannot read the config file"},
        {28, "the server did not answer in time"}, {35, "the TLS handshake failed"},
        {52, "the server closed the connection"},  {60, "the server's certificate is not trusted"},
    };
    if (status != 0) {
        const auto known = curl_failures.find(status);
        return {fmt::format("{} (curl's status {})",
                            known == curl_failures.end() ? "curl failed" : known->second, status)};
    }
    const int code = parse_integer<int>(http_code).value_or(0);
    if (code / 100 == 2) {
        return {};
    }
    if (code == 401 || code == 403) {
        return {fmt::format("the server answered HTTP {}, so check the credentials in --push-config", code)};
    }
    // Pyroscope answers 500 to some profiles that it can never take, and those must not hold up the rest.
    const bool may_pass = code == 408 || code == 429 || code > 500;
    return {fmt::format("the server answered HTTP {}", code), may_pass ? 0 : code == 500 ? 5 : 1};
}

std::string service_name_of(const Jvm& jvm) {
    std::string_view name = jvm.main_class;
    name.remove_prefix(name.rfind('/') + 1);
    name.remove_suffix(name.ends_with(".jar") ? 4 : 0);
    return name.empty() ? "java" : std::string{name};
}

PushOutcome post(const PushRequest& request, const std::string& url, const std::string& curl_config,
                 const std::atomic<bool>& must_stop) {
    // The user's config may change the time limits, which come before it.
    std::vector<std::string> command{"curl", "--disable", "--connect-timeout", "10", "--max-time", "60"};
    if (!curl_config.empty()) {
        command.insert(command.end(), {"--config", curl_config});
    }
    command.insert(command.end(),
                   {"--silent", "--globoff", "--output", "/dev/null", "--write-out", "%{http_code}",
                    "--header", "Content-Type: application/octet-stream", "--header",
                    "Expect:", "--data-binary", "@-", "--url", url + "?" + request.query});
    try {
        const Fd body = memory_file(request.body);
        const Fd answer = memory_file();
        const Fd nowhere = open_file("/dev/null", O_WRONLY);
        Child curl{
            command,
            {.fds = {{0, body.get()}, {1, answer.get()}, {2, nowhere.get()}}, .own_process_group = true}};
        while (!must_stop) {
            if (const std::optional<int> status = curl.wait_for(50ms)) {
                return outcome_of_curl(*status, memory_file_content(answer));
            }
        }
        return {"the recording has ended"};
    } catch (const Error& error) {
        return {error.what()};
    }
}

}  // namespace

Pusher::Pusher(const PushOptions& options)
    : labels_{parse_push_labels(options.labels)}, options_{options}, url_{ingest_url(options.url)} {
    if (!options.curl_config.empty()) {
        open_file(options.curl_config);
    }
    try {
        run_program({"curl", "--version"});
    } catch (const Error& error) {
        throw Error{error.what(), "--push needs curl. Install it, as with `apt install curl`."};
    }
    thread_ = std::thread{[this] { send_all(); }};
}

void Pusher::push(const Profile& profile, const Jvm& jvm) {
    if (profile.samples().empty()) {
        return;
    }
    PushLabels labels = labels_;
    labels.insert(
        {{"service_name", service_name_of(jvm)}, {"host", profile.info.host}, {"container", jvm.container}});
    PushRequest request = push_request(profile, std::move(labels));
    const std::scoped_lock lock{mutex_};
    spooled_bytes_ += request.body.size();
    spool_.push_back(std::move(request));
    while (spooled_bytes_ > options_.spool_bytes && spool_.size() > 1) {
        drop(take_oldest(), "the spool is full");
    }
    changed_.notify_all();
}

bool Pusher::finish(std::chrono::nanoseconds timeout) {
    if (thread_.joinable()) {
        std::unique_lock lock{mutex_};
        is_finishing_ = true;
        changed_.notify_all();
        changed_.wait_for(lock, timeout, [&] { return spool_.empty() && !is_sending_; });
        must_stop_ = true;
        changed_.notify_all();
        lock.unlock();
        thread_.join();
        while (!spool_.empty()) {
            drop(take_oldest(), "the recording has ended");
        }
        if (dropped_ > 0) {
            print_warning(fmt::format("Pushed {} of {} profiles to {}", sent_, sent_ + dropped_, url_));
        }
    }
    return dropped_ == 0;
}

PushRequest Pusher::take_oldest() {
    PushRequest request = std::move(spool_.front());
    spool_.pop_front();
    spooled_bytes_ -= request.body.size();
    return request;
}

void Pusher::drop(const PushRequest& request, std::string_view why) {
    ++dropped_;
    print_warning(fmt::format("Dropped the profile of {} without pushing it: {}", request.description, why));
}

void Pusher::send_all() {
    std::unique_lock lock{mutex_};
    while (true) {
        changed_.wait(lock, [&] { return must_stop_ || !spool_.empty(); });
        if (must_stop_) {
            return;
        }
        is_sending_ = true;
        deliver(take_oldest(), lock);
        is_sending_ = false;
        changed_.notify_all();
    }
}

/// Tries until the request is sent or dropped. `lock` is held except while it waits.
void Pusher::deliver(const PushRequest& request, std::unique_lock<std::mutex>& lock) {
    std::chrono::nanoseconds pause = options_.first_retry;
    for (int refusals = 0; !must_stop_;) {
        lock.unlock();
        const PushOutcome outcome = post(request, url_, options_.curl_config, must_stop_);
        lock.lock();
        if (outcome.failure.empty()) {
            ++sent_;
            if (!std::exchange(last_failure_, {}).empty()) {
                print_note(fmt::format("Pushing to {} works again", url_));
            }
            return;
        }
        if (outcome.max_tries != 0 && ++refusals >= outcome.max_tries) {
            drop(request, outcome.failure);
            return;
        }
        if (!must_stop_ && std::exchange(last_failure_, outcome.failure) != outcome.failure) {
            print_warning(fmt::format("Cannot push to {}: {}. Trying again.", url_, outcome.failure));
        }
        // The end of the recording cuts a long pause short, for one more series of tries.
        const bool was_finishing = is_finishing_;
        const bool was_woken =
            changed_.wait_for(lock, pause, [&] { return must_stop_ || is_finishing_ != was_finishing; });
        pause = was_woken ? options_.first_retry : std::min<std::chrono::nanoseconds>(2 * pause, 1min);
    }
    drop(request, "the recording has ended");
}

}  // namespace perf_java
