#include <utility>

#include "formats/json/json_framer.hpp"
#include "plugin/format.hpp"
#include "plugin/plain_messages.hpp"

namespace penstock {
namespace {

class LineFramer final : public Framer {
 public:
  Frame next(std::string_view bytes, More more) override {
    const std::size_t end = bytes.find('\n', std::exchange(searched_, 0));
    if (end != std::string_view::npos) return {Frame::Kind::record, end, end + 1, 1};
    // However long a writer pauses, half a JSON object is not its last word.
    if (more == More::none || (more == More::unlikely && !is_unfinished_json_object(bytes))) {
      return {Frame::Kind::record, bytes.size(), bytes.size(), 0};
    }
    searched_ = bytes.size();
    return {};
  }

  void drop_front(std::size_t count) override { searched_ -= count; }

 private:
  std::size_t searched_ = 0;
};

struct LinesInput {
  static constexpr bool is_text = false;

  static void describe(Spec<LinesInput>& spec) {
    spec.summary("Each line, never parsed, becomes the raw `after` of a create whose key is the line number.");
    spec.details("The newline is left out. A carriage return before it stays, and an empty line is a record.");
  }

  static std::unique_ptr<Framer> make_framer(std::string_view /*context*/) { return std::make_unique<LineFramer>(); }
};
PENSTOCK_INPUT_FORMAT("lines", LinesInput);

/// A message may hold a newline, and may be null.
struct RawMessages final : MessageEncoder {
  KeyWriter keys;

  Status encode(const Record& record, ValuePool& values, std::vector<Message>& out) override {
    if (!record.is_change()) return {};
    if (record.is_marker())
      return record_error("a raw message cannot say that a table was truncated", "use the opencdc format");
    if (!record.after.is_text_or_bytes() && !record.after.is(Type::null))
      return record_error("the record holds no raw data", "use the json or opencdc format");
    out.push_back({.key = PENSTOCK_TRY(keys.write(record.key, values)), .headers = record.headers});
    if (!record.after.is(Type::null)) out.back().value = {record.after.chars()};
    return {};
  }
};

struct LinesOutput final : Encoder {
  static void describe(Spec<LinesOutput>& spec) {
    spec.summary("The raw `after` as it is.");
    spec.details("Structured data, a newline within the data, a delete and a truncate are record errors.");
  }

  static std::unique_ptr<MessageEncoder> make_message_encoder() { return std::make_unique<RawMessages>(); }

  Status encode(const Record& record, ValuePool& /*values*/, Buffer& out) override {
    if (record.is_marker() && record.marker != Marker::truncate) return {};
    if (record.is_marker() || record.operation == Operation::remove) {
      return record_error("a line cannot say that something was deleted", "use the opencdc format");
    }
    if (!record.after.is_text_or_bytes()) {
      return record_error("the record holds no raw data", "use the json or opencdc format");
    }
    if (record.after.chars().find('\n') != std::string_view::npos) {
      return record_error("the data holds a newline, so it would read back as two records", "use the opencdc format");
    }
    out.append(record.after.chars());
    return {};
  }
};
PENSTOCK_OUTPUT_FORMAT("lines", LinesOutput);

}  // namespace
}  // namespace penstock
