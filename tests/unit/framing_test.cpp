#include <algorithm>
#include <vector>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "plugin/frame_reader.hpp"
#include "random.hpp"
#include "support.hpp"

namespace penstock {
namespace {

struct Framed {
  std::string content;
  std::string line;
  std::uint64_t offset = 0;
  std::string position;
  std::string context;
  std::string error;
  StreamPlace resume_at;

  /// Where to resume is left out: any place between two records serves.
  bool operator==(const Framed& other) const {
    return std::tie(content, line, offset, position, context, error) ==
           std::tie(other.content, other.line, other.offset, other.position, other.context, other.error);
  }
  friend std::ostream& operator<<(std::ostream& out, const Framed& framed) {
    return out << "\nline " << framed.line << " to byte " << framed.position << " in " << framed.context << ": "
               << printable(framed.content);
  }
};

struct Reading {
  std::size_t longest_piece = 0;  ///< Above 0, the bytes come in pieces of random sizes.
  std::size_t batch_records = Batch::max_records;
  StreamPlace start;
  std::string context;
};

void take_all(FrameReader& reader, std::size_t batch_records, Framer::More more, std::vector<Framed>& framed) {
  do {
    Batch batch;
    const FrameReader::Taken taken = reader.take(batch, Value(), batch_records, more);
    const std::size_t first = framed.size();
    for (const Record& record : batch.records) {
      framed.push_back({std::string(record.after.chars()), std::string(record.key.chars()),
                        batch.offsets[record.origin].first, std::string(record.position.chars()), batch.format_context,
                        "", taken.places[record.origin + 1]});
    }
    for (const auto& [origin, error] : batch.unreadable) framed[first + origin].error = error.text();
  } while (!reader.needs_bytes());
}

FrameReader reader_of(const std::string& format) { return {configure<InputFormat>(format)->make_framer(""), "in"}; }

std::vector<Framed> frames(const std::string& format, std::string_view bytes, const Reading& reading = {}) {
  const std::size_t start = reading.start.byte;
  FrameReader reader(configure<InputFormat>(format)->make_framer(reading.context), "in", reading.start,
                     start == 0 ? '\n' : bytes[start - 1]);
  std::vector<Framed> framed;
  for (bytes.remove_prefix(start); !bytes.empty();) {
    const std::string_view piece =
        bytes.substr(0, reading.longest_piece == 0 ? bytes.size() : 1 + any_below(reading.longest_piece));
    bytes.remove_prefix(piece.size());
    reader.pending().append(piece);
    take_all(reader, reading.batch_records, Framer::More::coming, framed);
  }
  take_all(reader, reading.batch_records, Framer::More::none, framed);
  return framed;
}

/// A file, and the good records in it with the lines on which they start.
struct Sample {
  using Records = std::vector<std::pair<std::string, std::string>>;

  std::string bytes = any_of({"", byte_order_mark});
  Records records;
  bool has_broken_lines = false;

  void add_object(const JsonLayout& layout) {
    const std::string json = any_json_container(true, 2, layout);
    records.emplace_back(std::to_string(std::ranges::count(bytes, '\n') + 1), json);
    bytes += json;
  }
};

std::string any_broken_line() {
  const std::string json = any_json_container(true, 2, {});
  if (any_below(2) == 0) return json.substr(0, 1 + any_below(json.size() - 1));
  return any_of(
      {"not json", "[INFO] started", "}", "]", "{\"a\":[1,", "{\"a\":", "{\"a\":1}}", "{\"a\":\"x\\", "{}{}"});
}

Sample any_lines(const std::string& newline) {
  Sample sample{.has_broken_lines = any_below(2) == 0};
  for (std::size_t count = 1 + any_below(6); count > 0; --count) {
    sample.add_object({"", any_of({"", " "})});
    sample.bytes += any_of({"", "", " "}) + (count > 1 || sample.has_broken_lines ? newline : any_of({"", newline}));
    for (std::size_t broken = sample.has_broken_lines ? any_below(3) : 0; broken > 0; --broken) {
      sample.bytes += any_broken_line() + newline;
    }
    if (any_below(4) == 0) sample.bytes += newline;
  }
  return sample;
}

Sample any_sample() {
  const std::string newline = any_of({"\n", "\r\n"});
  if (any_below(2) == 0) return any_lines(newline);
  Sample sample;
  const bool in_array = any_below(2) == 0;
  const std::string gap = in_array ? any_of({"", newline, newline + "  "}) : newline;
  if (in_array) sample.bytes += "[" + gap;
  for (std::size_t count = any_below(6); count > 0; --count) {
    sample.add_object({in_array ? gap : newline, ""});
    sample.bytes += (in_array && count > 1 ? "," : "") + gap;
  }
  if (in_array) sample.bytes += "]" + any_of({"", newline});
  return sample;
}

RC_GTEST_PROP(JsonFramer, FindsEveryGoodRecordOnItsLine, ()) {
  const Sample sample = any_sample();
  RC_LOG() << sample.bytes;
  Sample::Records good;
  bool found_broken = false;
  for (const Framed& framed : frames("json", sample.bytes)) {
    ValuePool values;
    const Result<Value> read = JsonReader().read(framed.content, values);
    if (read.ok() && read->is(Type::map)) {
      good.emplace_back(framed.line, trim(framed.content));
    } else {
      found_broken = true;
    }
  }
  RC_ASSERT(sample.has_broken_lines || !found_broken);
  // Two broken lines may by chance make up one more good object.
  if (sample.has_broken_lines) {
    std::erase_if(good, [](const auto& record) { return record.second.find('\n') != std::string::npos; });
  }
  RC_ASSERT(good == sample.records);
}

RC_GTEST_PROP(FrameReader, GivesTheSameRecordsHoweverTheBytesArrive, ()) {
  const std::string bytes = any_sample().bytes;
  RC_LOG() << bytes;
  for (const std::string format : {"json", "lines"}) {
    RC_ASSERT(frames(format, bytes, {1 + any_below(30), 1 + any_below(3)}) == frames(format, bytes));
  }
}

RC_GTEST_PROP(CsvFramer, GivesTheSameRecordsHoweverTheBytesArriveAndWhereverItResumes, ()) {
  // Past the sample, rows are framed as they come.
  std::string bytes = any_of({"", byte_order_mark}) + any_of({"", "sep=,\r\n", ",\n\n"}) + "a,b\r\n";
  for (int row = 0; row < 101; ++row) bytes += "1,2\n";
  bytes += "1," + std::string(std::size_t{64} << 10, 'x') + "\n";
  const std::vector<Framed> head = frames("csv", bytes);
  RC_ASSERT(head.size() == 102U);
  for (std::size_t count = any_below(40); count > 0; --count) {
    bytes += any_of({"x", "1,2\n", ",", "\"", ",\"", "\"\"", "\n", "\r\n", "\r", " ", "seventeen letters"});
  }
  RC_LOG() << printable(bytes.substr(head.back().resume_at.byte));
  const std::vector<Framed> all = frames("csv", bytes);
  RC_ASSERT(frames("csv", bytes, {1 + any_below(5000), 1 + any_below(3)}) == all);
  for (auto last = all.begin() + 101; last != all.end(); ++last) {
    RC_ASSERT(frames("csv", bytes, {any_below(4), 1 + any_below(3), last->resume_at, last->context}) ==
              std::vector(last + 1, all.end()));
  }
}

RC_GTEST_PROP(FrameReader, GoesOnAfterAnyRecord, ()) {
  const std::string bytes = any_sample().bytes;
  RC_LOG() << bytes;
  for (const std::string format : {"json", "lines"}) {
    const std::vector<Framed> all = frames(format, bytes);
    for (auto last = all.begin(); last != all.end(); ++last) {
      RC_ASSERT(frames(format, bytes, {.start = last->resume_at, .context = last->context}) ==
                std::vector(last + 1, all.end()));
    }
  }
}

TEST(LineFramer, KeepsEmptyLinesAndCarriageReturns) {
  EXPECT_EQ(frames("lines", "a\r\n\nb"),
            (std::vector<Framed>{{"a\r", "1", 1, "3"}, {"", "2", 4, "4"}, {"b", "3", 5, "5"}}));
}

TEST(FrameReader, EndsAQuietLastLineOnlyIfItLooksWhole) {
  for (const std::string format : {"json", "lines"}) {
    FrameReader reader = reader_of(format);
    std::vector<Framed> framed;
    const auto count_after = [&](std::string_view bytes) {
      reader.pending().append(bytes);
      take_all(reader, 10, Framer::More::unlikely, framed);
      return framed.size();
    };
    EXPECT_EQ(count_after(R"({"a":"})"), 0) << format;
    EXPECT_EQ(count_after(R"("})"), 1) << format;
    EXPECT_EQ(count_after("\n{}\n{"), 2) << format;
    EXPECT_EQ(count_after("}"), 3) << format;
    EXPECT_EQ(framed.back().line, "3") << format;
  }
}

class SmallRecordLimit : public testing::TestWithParam<std::string> {
  void SetUp() override { limits().record_bytes = 16; }
  void TearDown() override { limits() = {}; }
};
INSTANTIATE_TEST_SUITE_P(Formats, SmallRecordLimit, testing::Values("json", "lines"));

TEST_P(SmallRecordLimit, RefusesOnlyTheRecordPastItAndKeepsItsBytes) {
  const std::vector<Framed> framed = frames(GetParam(), "{\"a\":\"12345678\"}\n{\"a\":\"123456789\"}\n{}\n");
  ASSERT_EQ(framed.size(), 3);
  EXPECT_EQ(framed[0].error + framed[2].error, "");
  EXPECT_TRUE(contains(framed[1].error, "limits.record-bytes"));
  EXPECT_EQ(framed[1].content, R"({"a":"123456789"})");
}

TEST_P(SmallRecordLimit, HoldsOnlyTheStartOfAHugeRecord) {
  constexpr std::size_t mebibyte = std::size_t{1} << 20;
  FrameReader reader = reader_of(GetParam());
  std::vector<Framed> framed;
  const std::string filling(mebibyte, 'x');
  reader.pending().append(R"({"a":")");
  for (int piece = 0; piece < 70; ++piece) {
    reader.pending().append(filling);
    take_all(reader, 10, Framer::More::coming, framed);
  }
  EXPECT_LE(reader.pending().size(), 2 * mebibyte);
  reader.pending().append("\"}\n{}\n");
  take_all(reader, 10, Framer::More::none, framed);

  ASSERT_EQ(framed.size(), 2);
  EXPECT_TRUE(contains(framed[0].error, "73,400,328 bytes"));
  EXPECT_EQ(framed[0].content.size(), mebibyte);
  EXPECT_EQ(framed[1].content, "{}");
  EXPECT_EQ(framed[1].line, "2");
  EXPECT_EQ(framed[1].position, std::to_string(70 * mebibyte + 12));
}

}  // namespace
}  // namespace penstock
