#include "formats/avro/json_encoding.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "core/json_writer.hpp"
#include "core/limits.hpp"
#include "core/number.hpp"
#include "core/text.hpp"
#include "formats/avro/wire.hpp"

namespace penstock::avro {
namespace {

Error mismatch(const Node& type) { return record_error("the JSON does not fit the Avro type " + type.describe()); }

template <class Float>
Status append_floating(const Node& type, Value json, Buffer& out) {
  std::optional<Float> number;
  if (json.is(Type::integer)) number = static_cast<Float>(json.integer());
  if (json.is(Type::unsigned_integer)) number = static_cast<Float>(json.unsigned_integer());
  if (json.is(Type::decimal) || json.is(Type::text)) number = parse_number<Float>(json.chars());
  if (!number || (json.is(Type::text) && std::isfinite(*number))) return mismatch(type);
  append_raw(out, *number);
  return {};
}

/// Each character, up to U+00FF, stands for one byte.
Status append_bytes(const Node& type, std::string_view text, Buffer& out) {
  const std::size_t size = count_characters(text);
  if (type.kind == Kind::fixed && size != type.size) return mismatch(type);
  if (type.kind == Kind::bytes) append_count(out, size);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto lead = static_cast<unsigned char>(text[at]);
    if (lead > 0xC3) return mismatch(type);
    out.append(lead < 0x80 ? text[at] : static_cast<char>(lead << 6 | (text[++at] & 0x3F)));
  }
  return {};
}

class FromJson {
 public:
  explicit FromJson(Buffer& out) : out_(out) {}

  Status append(const Node& type, Value json, std::size_t depth) {
    if (depth > limits().nesting) return record_error("it is nested too deeply", "raise limits.nesting");
    // Defaults may refer to defaults, and so stand for far more than is written.
    if (in_default_ && ++default_values_ > max_default_values) return record_error("the defaults are too large");
    switch (type.kind) {
      case Kind::null: return json.is(Type::null) ? Status() : mismatch(type);
      case Kind::boolean:
        if (!json.is(Type::boolean)) break;
        out_.append(static_cast<char>(json.boolean()));
        return {};
      case Kind::int32:
      case Kind::int64:
        if (!json.is(Type::integer) || (type.kind == Kind::int32 && !std::in_range<std::int32_t>(json.integer())))
          break;
        append_long(out_, json.integer());
        return {};
      case Kind::float32: return append_floating<float>(type, json, out_);
      case Kind::float64: return append_floating<double>(type, json, out_);
      case Kind::bytes:
      case Kind::fixed: return json.is(Type::text) ? append_bytes(type, json.chars(), out_) : mismatch(type);
      case Kind::string:
        if (!json.is(Type::text)) break;
        append_sized(out_, json.chars());
        return {};
      case Kind::enumeration: {
        const auto position = json.is(Type::text) ? type.position_of(json.chars()) : std::nullopt;
        if (!position) break;
        append_count(out_, *position);
        return {};
      }
      case Kind::array: return json.is(Type::list) ? append_items(type, json, depth) : mismatch(type);
      case Kind::map: return json.is(Type::map) ? append_items(type, json, depth) : mismatch(type);
      case Kind::record: return json.is(Type::map) ? append_record(type, json, depth) : mismatch(type);
      case Kind::choice: return in_default_ ? append_first_fit(type, json, depth) : append_branch(type, json, depth);
    }
    return mismatch(type);
  }

  Status append_default(const Member& member, std::size_t depth) {
    const bool was_in_default = std::exchange(in_default_, true);
    Status status = append(*member.type, member.default_value(), depth);
    in_default_ = was_in_default;
    if (!status.ok() && !in_default_) return status.error().within("its default");
    return status;
  }

 private:
  static constexpr std::size_t max_default_values = 1 << 20;

  Status append_items(const Node& type, Value json, std::size_t depth) {
    if (!json.items().empty()) append_count(out_, json.items().size());
    for (std::size_t index = 0; index < json.items().size(); ++index) {
      if (type.kind == Kind::map) append_sized(out_, json.shape().names[index]);
      PENSTOCK_TRY(append(*type.item, json.items()[index], depth + 1));
    }
    append_count(out_, 0);
    return {};
  }

  Status append_record(const Node& type, Value json, std::size_t depth) {
    const auto names = json.shape().names;
    std::size_t used = 0;
    for (const Member& member : type.members) {
      const Value given =
          used < names.size() && names[used] == member.name ? json.items()[used] : json.find(member.name);
      const bool is_absent = given.is(Type::missing);
      if (is_absent && member.default_value().is(Type::missing)) {
        return record_error("the field " + quoted(member.name) + " is absent and has no default");
      }
      used += is_absent ? 0 : 1;
      const Status status = is_absent ? append_default(member, depth + 1) : append(*member.type, given, depth + 1);
      if (!status.ok()) return status.error().within("field " + quoted(member.name));
    }
    if (used == names.size()) return {};
    return record_error("the JSON has a field that " + type.describe() + " has no place for");
  }

  Status append_branch(const Node& type, Value json, std::size_t depth) {
    const bool is_wrapped = json.is(Type::map) && json.items().size() == 1;
    const auto position = is_wrapped            ? type.position_of(json.shape().names[0])
                          : json.is(Type::null) ? type.position_of("null")
                                                : std::nullopt;
    if (!position) {
      return record_error(mismatch(type).message, R"(a union's value names its branch, as in {"string": "x"})");
    }
    append_count(out_, *position);
    return append(*type.branches[*position], is_wrapped ? json.items()[0] : json, depth);
  }

  /// A default does not name its branch.
  Status append_first_fit(const Node& type, Value json, std::size_t depth) {
    const std::size_t start = out_.size();
    for (std::size_t index = 0; index < type.branches.size(); ++index) {
      append_count(out_, index);
      if (append(*type.branches[index], json, depth).ok()) return {};
      out_.truncate(start);
    }
    return mismatch(type);
  }

  Buffer& out_;
  bool in_default_ = false;
  std::size_t default_values_ = 0;
};

class ToJson {
 public:
  ToJson(std::string_view datum, Buffer& out) : in_(datum), out_(out) {}

  void append(const Node& type) {
    switch (type.kind) {
      case Kind::null: out_.append("null"); break;
      case Kind::boolean: out_.append(in_.read_long() != 0 ? "true" : "false"); break;
      case Kind::int32:
      case Kind::int64: append_integer(out_, in_.read_long()); break;
      case Kind::float32: append_number(in_.read_raw<float>()); break;
      case Kind::float64: append_number(in_.read_raw<double>()); break;
      case Kind::bytes: append_as_characters(in_.read_sized()); break;
      case Kind::fixed: append_as_characters(in_.read_fixed(type.size)); break;
      case Kind::string: append_json_string(out_, in_.read_sized()); break;
      case Kind::enumeration: append_json_string(out_, type.symbols[in_.read_size()]); break;
      case Kind::array:
      case Kind::map: append_items(type); break;
      case Kind::record:
        out_.append('{');
        for (const Member& member : type.members) {
          if (&member != type.members.data()) out_.append(',');
          append_named(member.name, *member.type);
        }
        out_.append('}');
        break;
      case Kind::choice: append_branch(*type.branches[in_.read_size()]); break;
    }
  }

 private:
  void append_named(std::string_view name, const Node& type) {
    append_json_string(out_, name);
    out_.append(':');
    append(type);
  }

  void append_branch(const Node& branch) {
    if (branch.kind == Kind::null) {
      append(branch);
      return;
    }
    out_.append('{');
    append_named(branch.label(), branch);
    out_.append('}');
  }

  void append_items(const Node& type) {
    const bool is_map = type.kind == Kind::map;
    out_.append(is_map ? '{' : '[');
    std::string_view separator;
    while (std::size_t count = in_.read_item_count()) {
      for (; count > 0; --count) {
        out_.append(std::exchange(separator, ","));
        is_map ? append_named(in_.read_sized(), *type.item) : append(*type.item);
      }
    }
    out_.append(is_map ? '}' : ']');
  }

  /// What JSON has no number for is quoted, as Avro's Java library has it.
  void append_number(std::floating_point auto number) {
    constexpr std::size_t room = 32;
    if (std::isfinite(number)) {
      char* const to = out_.room(room);
      out_.advance_to(std::to_chars(to, to + room, number).ptr);
    } else {
      out_.append(std::isnan(number) ? "\"NaN\"" : number > 0 ? "\"Infinity\"" : "\"-Infinity\"");
    }
  }

  void append_as_characters(std::string_view content) {
    text_.clear();
    for (const char byte : content) {
      if (!is_ascii(byte)) text_.append(static_cast<char>(0xC0 | static_cast<unsigned char>(byte) >> 6));
      text_.append(is_ascii(byte) ? byte : static_cast<char>(byte & 0xBF));
    }
    append_json_string(out_, text_.view());
  }

  Cursor in_;
  Buffer& out_;
  Buffer text_;
};

}  // namespace

Status json_to_binary(const Node& type, Value json, Buffer& out) { return FromJson(out).append(type, json, 0); }

Status default_to_binary(const Member& member, Buffer& out) { return FromJson(out).append_default(member, 0); }

void binary_to_json(const Node& type, std::string_view datum, Buffer& out) { ToJson(datum, out).append(type); }

}  // namespace penstock::avro
