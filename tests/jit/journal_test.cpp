#include "jit/journal.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "jit/code_records.h"
#include "jit/map_lines.h"
#include "os/fd.h"
#include "protocol/messages.h"
#include "tests/jit/sample_code.h"
#include "tests/support/places.h"

namespace perf_java::test {
namespace {

const JournalHeader header_of_42{.pid = 42, .start_ticks = 7, .boot_id = "boot", .begin = 10s, .end = 20s};

std::string journal_with(const JournalHeader& header, const std::string& name) {
    std::string bytes = encode_journal_header(header);
    CodeEncoder{}.load(header.begin, plain_code(0x1000, 0x10, name), bytes);
    return bytes;
}

RC_GTEST_PROP(Journal, GivesBackAllThatWasWritten, ()) {
    std::string bytes = encode_journal_header(header_of_42);
    CodeEncoder encoder;
    std::vector<Code> written;
    for (uint64_t start = 0x1000; start < 0x1400; start += 0x100) {
        std::vector<PcRecord> records;
        written.push_back(any_number(0, 4) == 0 ? Code{start, 8, "stub"} : any_code(start, records));
        encoder.load(11s, written.back(), bytes);
    }
    Journal journal;
    RC_ASSERT(journal.read(bytes) == JournalStatus::whole);
    RC_ASSERT(journal.files == std::vector{header_of_42});
    for (const Code& code : written) {
        const Code& read = journal.timeline.current().at(code.start).code;
        RC_ASSERT(read.size == code.size && read.stub_name == code.stub_name);
        RC_ASSERT(read.frames == code.frames && read.ranges == code.ranges);
        RC_ASSERT(std::ranges::equal(read.methods, code.methods, [](auto& a, auto& b) { return *a == *b; }));
    }
}

TEST(Journal, HasEachNameOnce) {
    std::string bytes;
    CodeEncoder encoder;
    encoder.load(1s, inlining_code(), bytes);
    encoder.load(2s, inlining_code(), bytes);
    for (const char* name : {"Lcom/ex/F;", "leaf", "(J)J", "F.java"}) {
        EXPECT_NE(bytes.find(name), std::string::npos) << name;
        EXPECT_EQ(bytes.find(name), bytes.rfind(name)) << name;
    }
}

TEST(Journal, ThatIsCutAnywhereIsReadUpToItsLastWholeRecord) {
    std::string bytes = encode_journal_header(header_of_42);
    const MapOptions options{.unfold = Unfold::all};
    CodeEncoder encoder;
    CodeTimeline timeline;
    std::map<size_t, std::string> map_at_size{{bytes.size(), ""}};
    for (const Code& code : {Code{0x100, 8, "stub"}, inlining_code(), plain_code(0x1020, 0x80, "next")}) {
        encoder.load(11s, code, bytes);
        timeline.load(11s, code);
        map_at_size[bytes.size()] = timeline.map_text(options);
    }
    CodeEncoder::unload(12s, 0x1020, bytes);
    map_at_size[bytes.size()] = "100 8 stub\n";

    for (size_t size = 0; size <= bytes.size(); ++size) {
        Journal journal;
        const JournalStatus status = journal.read(bytes.substr(0, size));
        if (size < JournalHeader::size) {
            EXPECT_EQ(status, JournalStatus::not_a_journal);
            continue;
        }
        EXPECT_THAT(status, testing::AnyOf(JournalStatus::whole, JournalStatus::cut)) << size;
        EXPECT_EQ(journal.timeline.map_text(options), std::prev(map_at_size.upper_bound(size))->second)
            << size;
    }
    EXPECT_EQ(Journal{}.read(bytes.substr(0, bytes.size() - 1)), JournalStatus::cut);
}

TEST(Journal, StopsAtARecordThatMakesNoSense) {
    const auto load = [] { return Fields{}.time(12s).number(0x2000).number(0x10); };
    const std::string damage[] = {
        Fields{}.number(99).text("an id that skips some").as(RecordType::text),
        Fields{}.number(1).number(99).as(RecordType::method),
        load().number(1).number(99).number(0).number(0).as(RecordType::load),
        // A frame that is its own caller's caller, and ranges that stop short of the code's end.
        load().number(1).number(0).number(1).number(0).number(5).number(1).number(0).as(RecordType::load),
        load().number(1).number(0).number(1).number(0).number(5).number(0).number(1).number(8).number(0).as(
            RecordType::load),
        Fields{}.time(12s).as(RecordType::unload)};
    for (const std::string& record : damage) {
        Journal journal;
        EXPECT_EQ(journal.read(journal_with(header_of_42, "run") + record), JournalStatus::damaged);
        EXPECT_EQ(journal.timeline.map_text({}), "1000 10 Lcom/ex/F;::run\n");
    }
}

TEST(Journal, SkipsWhatALaterReleaseMayAddAndRefusesALaterVersion) {
    std::string bytes = journal_with(header_of_42, "run") + Fields{}.text("news").as(RecordType{9}) +
                        Fields{}.time(12s).number(0x1000).text("more").as(RecordType::unload);
    Journal journal;
    EXPECT_EQ(journal.read(bytes), JournalStatus::whole);
    EXPECT_EQ(name_at(journal.timeline, 13s, 0x1000), "");
    bytes[8] = 2;
    EXPECT_EQ(journal.read(bytes), JournalStatus::newer_version);
    EXPECT_EQ(journal.read(std::string(100, 'x')), JournalStatus::not_a_journal);
}

TEST(Journal, GoesOnInTheNextFileOfTheSameProcessOnly) {
    JournalHeader next = header_of_42;
    next.begin = 20s;
    Journal journal;
    journal.read(journal_with(header_of_42, "older"));
    journal.read(journal_with(next, "newer"));
    EXPECT_EQ(name_at(journal.timeline, 19s, 0x1000), "older");
    EXPECT_EQ(name_at(journal.timeline, 21s, 0x1000), "newer");

    next.start_ticks = 8;
    next.begin = 100s;
    journal.read(journal_with(next, "another"));
    EXPECT_EQ(journal.files.size(), 1);
    EXPECT_EQ(name_at(journal.timeline, 19s, 0x1000), "");
}

TEST(Journal, CoversOnlyTheTimeInWhichItsJvmWasFollowed) {
    for (const JournalEnd reason : {JournalEnd::open, JournalEnd::jvm_exited, JournalEnd::unfollowed,
                                    JournalEnd::write_failed, JournalEnd::overflowed}) {
        JournalHeader header = header_of_42;
        header.reason = reason;
        Journal journal;
        journal.read(encode_journal_header(header));
        EXPECT_FALSE(journal.covers(9s));
        EXPECT_TRUE(journal.covers(20s));
        EXPECT_EQ(journal.covers(22s), reason == JournalEnd::open || reason == JournalEnd::jvm_exited);
        EXPECT_FALSE(journal.covers(30s));
    }
}

TEST(Journal, OfVersion1StillOpens) {
    Journal journal;
    ASSERT_EQ(journal.read(read_file(in_checkout("tests/jit/samples/version-1.journal"))),
              JournalStatus::whole);
    EXPECT_EQ(journal.files.at(0).reason, JournalEnd::jvm_exited);
    EXPECT_EQ(journal.files.at(0).boot_id.size(), 36);
    const std::string map =
        journal.timeline.map_text(parse_map_options("unfoldall,cleanclass,msig,sourcepos"));
    EXPECT_THAT(map, testing::HasSubstr(" Interpreter\n"));
    EXPECT_THAT(
        map, testing::HasSubstr(" Waiting::step(J)J(Waiting.java:10)->Waiting::mix(J)J(Waiting.java:17)\n"));
}

RC_GTEST_PROP(Records, GiveBackTheirFields, (uint64_t number, const std::string& text)) {
    const std::string bytes = Fields{}.number(number).text(text).as(RecordType::done) + "rest";
    std::string_view stream = bytes;
    Record record = take_record(stream).value();
    RC_ASSERT(record.fields.number() == number);
    RC_ASSERT(std::string{record.fields.text()} == text);
    RC_ASSERT(record.fields.ok() && stream == "rest");
    record.fields.number();
    RC_ASSERT_FALSE(record.fields.ok());
}

TEST(Protocol, CarriesEveryFieldOfARequestOfItsOwnVersion) {
    const AgentRequest request{Verb::subscribe, "msig", {Topic::gc, Topic::exceptions}, 64, true, true, 5s};
    std::string bytes = encode_request(request);
    std::string_view stream = bytes;
    EXPECT_EQ(encode_request(decode_request(take_record(stream).value()).value()), bytes);

    bytes[2] = protocol_version + 1;
    stream = bytes;
    EXPECT_FALSE(decode_request(take_record(stream).value()));
}

std::string encode_sample(const StackSample& sample) {
    return encode_message(sample);
}

std::optional<StackSample> decode_sample(FieldReader fields) {
    const AgentMessage message = decode_message({RecordType::sample, fields});
    return std::holds_alternative<StackSample>(message) ? std::optional{std::get<StackSample>(message)}
                                                        : std::nullopt;
}

TEST(Protocol, NumbersItsMessagesAsTheirRecordTypes) {
    EXPECT_EQ(encode_message(AgentFailure{}).front(), static_cast<char>(RecordType::error));
    EXPECT_EQ(encode_message(GcPause{2ns, 3ns}), Fields{}.number(2).number(3).as(RecordType::gc_pause));
    EXPECT_EQ(encode_message(Collected{{7ns}}), Fields{}.number(7).as(RecordType::collected));
}

TEST(Protocol, CarriesEveryFieldOfASample) {
    const std::string bytes = encode_sample({1s, 2, 3, "main", "[B", 4, 5, true, {{6, 7}, {8, 9}}});
    std::string_view stream = bytes;
    const FieldReader fields = take_record(stream).value().fields;
    EXPECT_EQ(encode_sample(decode_sample(fields).value()), bytes);
    // An older agent sends none of the last four, which take 12 bytes here.
    EXPECT_TRUE(decode_sample(FieldReader{fields.rest().substr(0, fields.rest().size() - 12)}));
    EXPECT_FALSE(decode_sample(FieldReader{fields.rest().substr(0, fields.rest().size() - 13)}));
}

}  // namespace
}  // namespace perf_java::test
