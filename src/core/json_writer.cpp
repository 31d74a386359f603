#include "core/json_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/annotation.hpp"
#include "core/base64.hpp"
#include "core/bytes.hpp"
#include "core/number.hpp"
#include "core/text.hpp"
#include "core/unknown_remedy.hpp"

namespace penstock {
namespace {

using bytes::Block;
using bytes::load;

/// Keys up to this size are copied as one block, whatever their length.
constexpr std::size_t short_key = 32;
constexpr std::size_t max_planned_bytes = std::size_t{256} << 10;

template <JsonStyle Style>
unsigned lanes_to_escape(Block block) {
  auto found = (block < 0x20) | (block == '"') | (block == '\\');
  if constexpr (Style == JsonStyle::conduit) found |= ((block | 2) == '>') | (block == '&') | (block == 0xE2);
  return bytes::lanes(found);
}

/// Copies the start of `text` that surely needs no escape, and returns its size. May write past that.
template <JsonStyle Style>
[[gnu::always_inline]] inline std::size_t copy_plain(std::string_view text, char* to) {
  const char* from = text.data();
  const std::size_t size = text.size();
  // Short text is read as two overlapping words, and a long one's last block overlaps the one before.
  const auto copy_ends = [&]<class Word>(Word) -> std::size_t {
    const auto first = load<Word>(from);
    const auto last = load<Word>(from + size - sizeof(Word));
    std::memcpy(to, &first, sizeof(Word));
    std::memcpy(to + size - sizeof(Word), &last, sizeof(Word));
    using Words = std::uint64_t __attribute__((vector_size(16)));
    constexpr unsigned word_lanes = (1U << sizeof(Word)) - 1;
    const unsigned found = lanes_to_escape<Style>(std::bit_cast<Block>(Words{first, last}));
    if ((found & (word_lanes << 8 | word_lanes)) == 0) return size;
    if ((found & word_lanes) != 0) return static_cast<std::size_t>(std::countr_zero(found));
    return size - sizeof(Word) + static_cast<std::size_t>(std::countr_zero(found >> 8));
  };
  if (size < sizeof(Block)) {
    if (size >= 8) return copy_ends(std::uint64_t{});
    if (size >= 4) return copy_ends(std::uint32_t{});
    if (size >= 2) return copy_ends(std::uint16_t{});
    return size == 1 ? copy_ends(std::uint8_t{}) : 0;
  }
  for (std::size_t at = 0;; at = std::min(at + sizeof(Block), size - sizeof(Block))) {
    const auto block = load<Block>(from + at);
    std::memcpy(to + at, &block, sizeof block);
    if (const unsigned found = lanes_to_escape<Style>(block)) {
      return at + static_cast<std::size_t>(std::countr_zero(found));
    }
    if (at + sizeof(Block) == size) return size;
  }
}

/// Writes the first character of `text`, escaped if need be, and removes it.
char* escape_first(std::string_view& text, char* to) {
  const auto write = [&](std::string_view escape) { return std::ranges::copy(escape, to).out; };
  if (consume_prefix(text, "\u2028")) return write("\\u2028");
  if (consume_prefix(text, "\u2029")) return write("\\u2029");
  const char byte = text.front();
  text.remove_prefix(1);
  switch (byte) {
    case '"': return write("\\\"");
    case '\\': return write("\\\\");
    case '\n': return write("\\n");
    case '\r': return write("\\r");
    case '\t': return write("\\t");
    case '\xE2': return write("\xE2");
    default:
      constexpr std::string_view hex = "0123456789abcdef";
      const auto code = static_cast<unsigned char>(byte);
      const std::array escape{'\\', 'u', '0', '0', hex[code >> 4], hex[code & 15]};
      return write({escape.data(), escape.size()});
  }
}

template <JsonStyle Style>
[[gnu::noinline]] void append_escaped_rest(Buffer& out, std::string_view text) {
  constexpr std::size_t longest_escape = 6;
  while (!text.empty()) {
    char* to = escape_first(text, out.room(text.size() + longest_escape));
    const std::size_t copied = copy_plain<Style>(text, to);
    out.advance_to(to + copied);
    text.remove_prefix(copied);
  }
  out.append('"');
}

template <JsonStyle Style>
[[gnu::always_inline]] inline void append_string(Buffer& out, std::string_view text) {
  char* to = out.room(text.size() + 2);
  *to++ = '"';
  const std::size_t copied = copy_plain<Style>(text, to);
  if (copied == text.size()) [[likely]] {
    to[copied] = '"';
    out.advance_to(to + copied + 1);
    return;
  }
  out.advance_to(to + copied);
  append_escaped_rest<Style>(out, text.substr(copied));
}

/// The double whose shortest digits are those of the float that `number` came from.
double widen_shortest(double number) {
  std::array<char, 32> digits{};
  const char* const end =
      std::to_chars(digits.begin(), digits.end(), static_cast<float>(number), std::chars_format::scientific).ptr;
  return parse_number<double>({digits.data(), end}).value_or(number);
}

void append_quoted_iso(Buffer& out, const auto& time) {
  out.append('"');
  append_iso(out, time);
  out.append('"');
}

void append_interval(Buffer& out, Value value) {
  const Interval& interval = value.interval();
  const bool is_declared = value.annotation() == annotation_for(DeclaredType::Kind::interval);
  if (is_declared || interval.months != 0 || interval.days != 0 || interval.picos % picos_per_nano != 0) {
    append_quoted_iso(out, interval);
  } else {
    __extension__ using Wide = __int128;
    out.append(fmt::format("{}", Wide{interval.seconds} * 1'000'000'000 + interval.picos / picos_per_nano));
  }
}

}  // namespace

void append_json_string(Buffer& out, std::string_view text, JsonStyle style) {
  if (style != JsonStyle::plain) {
    append_string<JsonStyle::conduit>(out, text);
  } else {
    append_string<JsonStyle::plain>(out, text);
  }
}

template <JsonStyle Style>
[[gnu::always_inline]] inline bool JsonWriter::write_value(Value value, Buffer& out) {
  switch (value.type()) {
    case Type::text: append_string<Style>(out, value.chars()); return true;
    case Type::integer: append_integer(out, value.integer()); return true;
    case Type::map: return write_map<Style>(value, out);
    case Type::list: return write_list<Style>(value, out);
    case Type::null:
    case Type::missing: out.append("null"); return true;
    case Type::boolean: value.boolean() ? out.append("true") : out.append("false"); return true;
    default: return write_rare(value, out);
  }
}

template <JsonStyle Style>
bool JsonWriter::write_map(Value map, Buffer& out) {
  const Shape& shape = map.shape();
  Plan& plan = plans_[shape.id % plans_.size()];
  if (plan.shape_id != shape.id) [[unlikely]] {
    plan = {shape.id, plan_keys(shape)};
  }
  const std::span<const Key> keys = plan.keys;  // A nested map may take the plan's place.
  if (keys.empty()) out.append('{');
  for (const Key& key : keys) {
    char* to = out.room(key.size);
    static_assert(short_key <= Buffer::padding);
    if (key.size <= short_key) [[likely]] {
      std::memcpy(to, key.text, short_key);
    } else {
      std::memcpy(to, key.text, key.size);
    }
    out.advance_to(to + key.size);
    if (!write_value<Style>(map.items()[key.index], out)) [[unlikely]] {
      refused_path_.insert(0, "/" + printable(shape.names[key.index]));
      return false;
    }
  }
  out.append('}');
  return true;
}

template <JsonStyle Style>
bool JsonWriter::write_list(Value list, Buffer& out) {
  out.append('[');
  for (const Value& item : list.items()) {
    if (&item != list.items().data()) out.append(',');
    if (!write_value<Style>(item, out)) [[unlikely]] {
      refused_path_.insert(0, fmt::format("[{}]", &item - list.items().data()));
      return false;
    }
  }
  out.append(']');
  return true;
}

bool JsonWriter::write_rare(Value value, Buffer& out) {
  switch (value.type()) {
    case Type::decimal:
      is_digit(value.chars().back()) ? out.append(value.chars()) : append_json_string(out, value.chars());
      return true;
    case Type::floating:
      if (!std::isfinite(value.floating())) {
        append_json_string(out, name_of_non_finite(value.floating()));
        return true;
      }
      append_float(
          out, value.is_single() && style_ == JsonStyle::plain ? widen_shortest(value.floating()) : value.floating());
      return true;
    case Type::bytes:
      out.append('"');
      base64::encode(value.chars(), out);
      out.append('"');
      return true;
    case Type::unsigned_integer: append_integer(out, value.unsigned_integer()); return true;
    case Type::date: append_quoted_iso(out, value.date()); return true;
    case Type::time: append_quoted_iso(out, value.time()); return true;
    case Type::timestamp: append_quoted_iso(out, value.timestamp()); return true;
    case Type::zoned_timestamp: append_quoted_iso(out, value.zoned_timestamp()); return true;
    case Type::interval: append_interval(out, value); return true;
    default: refused_path_.clear(); return false;
  }
}

std::span<const JsonWriter::Key> JsonWriter::plan_keys(const Shape& shape) {
  const std::span keys(plan_memory_.allocate<Key>(shape.names.size()), shape.names.size());
  key_text_.clear_and_trim(max_planned_bytes);
  for (std::uint32_t index = 0; index < keys.size(); ++index) {
    const std::size_t start = key_text_.size();
    key_text_.append(',');
    append_json_string(key_text_, shape.names[index], style_);
    key_text_.append(':');
    keys[index] = {nullptr, static_cast<std::uint32_t>(key_text_.size() - start), index};
  }
  char* const text = plan_memory_.allocate<char>(key_text_.size() + short_key);
  std::ranges::copy(key_text_.view(), text);
  planned_bytes_ += keys.size_bytes() + key_text_.size() + short_key;

  const char* next = text;
  for (Key& key : keys) key.text = std::exchange(next, next + key.size);
  // A merge sort, since numbered names, such as c1 to c999, drive a quicksort to its worst case.
  if (style_ == JsonStyle::conduit) {
    std::ranges::stable_sort(keys, {}, [](const Key& key) { return std::string_view(key.text, key.size); });
  } else if (style_ == JsonStyle::go) {
    std::ranges::stable_sort(keys, {}, [&](const Key& key) { return shape.names[key.index]; });
  }
  if (!keys.empty()) text[keys.front().text - text] = '{';
  return keys;
}

Status JsonWriter::write(Value value, Buffer& out) {
  if (planned_bytes_ > max_planned_bytes) [[unlikely]] {
    plans_.fill({});
    plan_memory_.reset();
    planned_bytes_ = 0;
  }
  if (style_ != JsonStyle::plain ? write_value<JsonStyle::conduit>(value, out)
                                 : write_value<JsonStyle::plain>(value, out)) [[likely]] {
    return {};
  }
  const std::string subject = refused_path_.empty() ? "the value" : "field " + refused_path_;
  return record_error(subject + " is unknown, since the source's log did not carry it, and JSON cannot say so",
                      unknown_remedy("use the opencdc format"));
}

std::string to_json(Value value, JsonStyle style) {
  Buffer out;
  const Status status = JsonWriter(style).write(value, out);
  return status.ok() ? std::string(out.view()) : "<" + status.error().message + ">";
}

}  // namespace penstock
