#include "formats/json/json_framer.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"

namespace penstock {
namespace {

constexpr std::string_view array_context = "array";
constexpr std::string_view lines_context = "lines";

constexpr std::size_t max_indent = 256;

/// Tells an array from a line of a log, such as `[WARN] ...` or `[2026-01-31] ...`, by what follows the bracket.
bool starts_an_item(std::string_view text) {
  return std::string_view("{[]\"").find(text.front()) != std::string_view::npos || text.starts_with("nu") ||
         (is_digit(text.front()) && (text.size() == 1 || !is_digit(text[1])));
}

bool ends_with_brace(std::string_view line) { return trim_end(line).ends_with('}'); }

/// Follows strings and brackets to the end of one value, and can go on where the bytes ran out. It checks
/// nothing; it only has to end a broken value before the next record starts.
class ValueScanner {
 public:
  /// In `line_per_record` files a line that starts with a brace always starts a record.
  /// `indent` is the number of blanks before the value on its line.
  ValueScanner(bool in_array, bool line_per_record, std::size_t indent = 0)
      : in_array_(in_array), line_per_record_(line_per_record), indent_(indent) {}

  /// Whether the value ends within `bytes`.
  bool scan(std::string_view bytes) {
    while (at_ < bytes.size() && !closed_) {
      if (!(in_string_ ? step_in_string(bytes) : step_outside(bytes))) return ended_;
    }
    // The blanks after a value go with it, so that its end does not depend on where a read happened to stop.
    at_ = std::min(bytes.find_first_not_of(" \t\r", at_), bytes.size());
    return at_ < bytes.size();
  }

  [[nodiscard]] std::size_t size() const { return at_; }
  [[nodiscard]] std::size_t newlines() const { return newlines_; }
  [[nodiscard]] bool is_open() const { return in_string_ || depth_ > 0; }
  [[nodiscard]] bool looks_whole() const { return closed_ || (!in_array_ && !is_open()); }
  void drop_front(std::size_t count) { at_ -= count; }

 private:
  bool end() {
    ended_ = true;
    return false;
  }

  /// Such a record runs to the end of its line.
  [[nodiscard]] bool is_one_line() const { return line_per_record_ && newlines_ == 0; }

  bool step_in_string(std::string_view bytes) {
    at_ = bytes::find_any<'"', '\\', '\n'>(bytes, at_);
    if (at_ == bytes.size()) return false;
    if (bytes[at_] == '\\') {
      if (at_ + 1 == bytes.size()) return false;
      at_ += bytes[at_ + 1] == '\n' ? 1U : 2U;
      return true;
    }
    in_string_ = false;  // No string spans lines, so a line ending closes one that was left open.
    if (bytes[at_] == '"') ++at_;
    return true;
  }

  bool step_outside(std::string_view bytes) {
    at_ = depth_ == 0 && in_array_ ? bytes::find_any<'"', '{', '}', '[', ']', '\n', ','>(bytes, at_)
                                   : bytes::find_any<'"', '{', '}', '[', ']', '\n'>(bytes, at_);
    if (at_ == bytes.size()) return false;
    switch (bytes[at_]) {
      case '"': in_string_ = true; break;
      case '[':
      case '{':
        open_arrays_ = open_arrays_ << 1 | (bytes[at_] == '[' ? 1 : 0);
        ++depth_;
        break;
      case ',': return end();
      case '\n': {
        if (depth_ == 0 || (is_one_line() && ends_with_brace(bytes.substr(0, at_)))) return end();
        const std::string_view margin = bytes.substr(at_ + 1, indent_ + 1);
        const std::size_t column = margin.find_first_not_of(" \t");
        if (column == std::string_view::npos && margin.size() <= indent_) return false;
        if (column != std::string_view::npos && is_past_the_value(margin[column], bytes.substr(0, at_))) return end();
        ++newlines_;
        break;
      }
      default:
        if (depth_ == 0 && in_array_ && bytes[at_] == ']') return end();
        open_arrays_ >>= 1;
        closed_ = depth_ == 1 && !is_one_line();
        if (depth_ > 0) --depth_;
    }
    ++at_;
    return true;
  }

  /// The value is still open after `so_far`, and the next line starts with `first`, no further right than the value
  /// did. That line is the next record, or the array's end, if it cannot go on the value.
  [[nodiscard]] bool is_past_the_value(char first, std::string_view so_far) const {
    const bool within_array = (open_arrays_ & 1) != 0;
    if (first != '{') return first == ']' && in_array_ && !within_array;
    if (line_per_record_) return true;
    so_far = trim_end(so_far);
    if (within_array) return !so_far.ends_with('[') && !so_far.ends_with(',');
    return !((newlines_ > 0 || in_array_) && so_far.ends_with(':'));
  }

  bool in_array_;
  bool line_per_record_;
  std::size_t indent_;
  bool in_string_ = false;
  bool closed_ = false;
  bool ended_ = false;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
  std::uint64_t open_arrays_ = 0;  // A bit for each open bracket, the innermost lowest.
  std::size_t newlines_ = 0;
};

class JsonFramer final : public Framer {
 public:
  explicit JsonFramer(std::string_view context)
      : in_array_(context == array_context), line_per_record_(context == lines_context) {}

  Frame next(std::string_view bytes, More more) override {
    if (!scanner_) {
      if (line_per_record_ && bytes.front() == '{') {
        if (const auto line = whole_line_object(bytes, more)) return *line;
      }
      if (const auto filler = take_filler(bytes, more)) return *filler;
      scanner_.emplace(in_array_, line_per_record_, std::min(std::exchange(indent_, 0), max_indent));
    }
    const bool ended = scanner_->scan(bytes);
    if (!ended && more != More::none && (more < More::unlikely || !scanner_->looks_whole())) return {};

    const std::size_t size = ended ? scanner_->size() : bytes.size();
    const bool ends_line = size < bytes.size() && bytes[size] == '\n';
    const std::size_t inner_newlines = scanner_->newlines();
    if (ends_line && inner_newlines == 0 && !in_array_ && !scanner_->is_open()) line_per_record_ = true;
    scanner_.reset();
    return {Frame::Kind::record, size, size + (ends_line ? 1 : 0), inner_newlines + (ends_line ? 1 : 0)};
  }

  void drop_front(std::size_t count) override {
    if (scanner_) scanner_->drop_front(count);
  }

  [[nodiscard]] bool expects_more() const override { return in_array_; }
  [[nodiscard]] std::string context() const override {
    return std::string(in_array_ ? array_context : line_per_record_ ? lines_context : "");
  }

 private:
  /// Once a file has shown one record a line, finding the line's end is enough. Nothing if a scanner has to decide.
  std::optional<Frame> whole_line_object(std::string_view bytes, More more) {
    const std::size_t end = bytes.find('\n', std::exchange(searched_, 0));
    if (end != std::string_view::npos) {
      if (!ends_with_brace(bytes.substr(0, end))) return std::nullopt;
      return Frame{Frame::Kind::record, end, end + 1, 1};
    }
    // The front of a record over the limit may be dropped, so the scanner must see it before that.
    if (more != More::coming || bytes.size() > limits().record_bytes) return std::nullopt;
    searched_ = bytes.size();
    return Frame{};
  }

  std::optional<Frame> take_filler(std::string_view bytes, More more) {
    if (bytes.starts_with(byte_order_mark)) return Frame{Frame::Kind::filler, 0, byte_order_mark.size()};
    if (byte_order_mark.starts_with(bytes) && more != More::none) return Frame{};
    bool is_bracket = in_array_ && bytes.front() == ']';
    if (!in_array_ && !line_per_record_ && bytes.front() == '[') {
      const std::size_t item = bytes.substr(0, max_indent).find_first_not_of(" \t\r\n", 1);
      if (std::min(item, bytes.size()) + 1 >= bytes.size() && more < More::unlikely) return Frame{};
      is_bracket = item == std::string_view::npos || starts_an_item(bytes.substr(item));
    }
    if (is_bracket) {
      in_array_ = !in_array_;
      return Frame{Frame::Kind::new_context, 0, 1};
    }
    const auto is_filler = [](char byte) { return is_space(byte) || byte == ','; };
    const std::string_view filler(bytes.begin(), std::ranges::find_if_not(bytes, is_filler));
    if (filler.empty()) return std::nullopt;
    const std::size_t last_newline = filler.rfind('\n');
    indent_ = last_newline == std::string_view::npos ? indent_ + filler.size() : filler.size() - last_newline - 1;
    return Frame{Frame::Kind::filler, 0, filler.size(), static_cast<std::size_t>(std::ranges::count(filler, '\n'))};
  }

  bool in_array_;
  bool line_per_record_;
  std::size_t indent_ = 0;
  std::size_t searched_ = 0;             // Of a line that has not ended yet.
  std::optional<ValueScanner> scanner_;  // Of a value that has not ended yet.
};

}  // namespace

std::unique_ptr<Framer> make_json_framer(std::string_view context) { return std::make_unique<JsonFramer>(context); }

bool is_unfinished_json_object(std::string_view text) {
  if (!consume_prefix(text, "{")) return false;
  const std::string_view members = trim(text);
  ValueScanner scanner(false, false);
  return (members.empty() || members.front() == '"') && !scanner.scan({text.data() - 1, text.size() + 1}) &&
         scanner.is_open();
}

}  // namespace penstock
