#include <array>

#include "core/json_writer.hpp"
#include "core/number.hpp"
#include "core/text.hpp"
#include "formats/avro/wire.hpp"
#include "formats/debezium/conversions.hpp"

namespace penstock::debezium {

Result<Value> convert::json(Value value, const DeclaredType& /*type*/, ValuePool& values) {
  thread_local JsonWriter writer;
  Buffer& text = values.scratch();
  PENSTOCK_TRY(writer.write(value, text));
  return values.copy_text(text.view());
}

Result<Value> convert::bit(Value value, const DeclaredType& /*type*/, ValuePool& /*values*/) {
  return Value::of_boolean(value.chars() == "1");
}

// A number with its lowest byte first, in as few bytes as hold it.
Result<Value> convert::bits(Value value, const DeclaredType& /*type*/, ValuePool& values) {
  std::string_view digits = value.chars();
  if (digits.find_first_not_of("01") != std::string_view::npos) return record_error("the text is no string of bits");
  digits.remove_prefix(std::min(digits.find('1'), digits.size()));
  Buffer& bytes = values.scratch();
  while (!digits.empty()) {
    const std::size_t rest = digits.size() - std::min<std::size_t>(digits.size(), 8);
    int byte = 0;
    for (const char digit : digits.substr(rest)) byte = byte * 2 + (digit - '0');
    bytes.append(static_cast<char>(byte));
    digits = digits.substr(0, rest);
  }
  return values.copy_bytes(bytes.view());
}

// Its coordinates, the same in the "well-known binary" form, and no reference system.
Result<Value> convert::point(Value value, const DeclaredType& /*type*/, ValuePool& values) {
  constexpr std::string_view little_endian_point{"\1\1\0\0\0", 5};
  std::string_view text = value.chars();
  const auto take_until = [&](char end) {
    const std::string_view number = text.substr(0, text.find(end));
    text.remove_prefix(std::min(number.size() + 1, text.size()));
    return parse_number<double>(number);
  };
  consume_prefix(text, "(");
  const std::optional<double> x = take_until(',');
  const std::optional<double> y = take_until(')');
  if (!x || !y) return record_error("the text is no point");
  Buffer& binary = values.scratch();
  binary.append(little_endian_point);
  avro::append_raw(binary, std::array{*x, *y});
  return values.list(
      std::array{Value::of_floating(*x), Value::of_floating(*y), values.copy_bytes(binary.view()), Value()});
}

}  // namespace penstock::debezium
