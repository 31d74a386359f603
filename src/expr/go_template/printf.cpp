#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <string>

#include "core/decimal.hpp"
#include "core/number.hpp"
#include "expr/coercion.hpp"
#include "expr/go_template/characters.hpp"
#include "expr/go_template/data.hpp"
#include "expr/go_template/print.hpp"
#include "expr/nodes.hpp"
#include "expr/operators.hpp"

namespace penstock::expr::go {
namespace {

/// One `%...` of a format.
struct Directive {
  std::string_view flags;
  bool pads_right = false;
  std::size_t width = 0;
  std::optional<std::size_t> precision;
  char verb = 0;

  [[nodiscard]] bool has(char flag) const { return flags.find(flag) != std::string_view::npos; }
  [[nodiscard]] bool is_one_of(std::string_view verbs) const { return verbs.find(verb) != std::string_view::npos; }
};

class Formatter {
 public:
  Formatter(Buffer& out, std::string_view format, std::span<const Value> arguments, Scope& scope)
      : out_(out), rest_(format), arguments_(arguments), scope_(scope) {}

  Status run() && {
    for (std::size_t at = 0; (at = rest_.find('%')) != std::string_view::npos;) {
      out_.append(rest_.substr(0, at));
      rest_.remove_prefix(at + 1);
      PENSTOCK_TRY(read_directive());
      if (directive_.verb == '%') {
        out_.append('%');
      } else {
        PENSTOCK_TRY(write(PENSTOCK_TRY(take_argument())));
      }
      PENSTOCK_TRY(check_text_size(out_.size()));
    }
    out_.append(rest_);
    if (next_ < arguments_.size() && !is_reordered_) return record_error("there are more arguments than verbs");
    return {};
  }

 private:
  std::string_view take_all(std::string_view bytes) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(bytes));
    rest_.remove_prefix(taken.size());
    return taken;
  }
  Result<Value> take_argument() {
    if (next_ >= arguments_.size())
      return record_error("there are more verbs than arguments", "write %% for a percent sign");
    return arguments_[next_++];
  }
  Status read_index() {
    if (!consume_prefix(rest_, "[")) return {};
    const auto index = parse_number<std::size_t>(take_all("0123456789"));
    if (!index || *index == 0 || !consume_prefix(rest_, "]")) return record_error("an index is written as in %[1]d");
    next_ = *index - 1;
    is_reordered_ = true;
    return {};
  }
  Result<std::int64_t> read_size() {
    constexpr std::int64_t largest = 1'000'000;
    PENSTOCK_TRY(read_index());
    const Value given =
        consume_prefix(rest_, "*") ? PENSTOCK_TRY(take_argument()) : Value::of_text(take_all("0123456789"));
    const std::int64_t size = PENSTOCK_TRY(to_integer(given, scope_.values));
    if (size > largest || size < -largest) return record_error("a width or precision is over a million");
    return size;
  }
  Status read_directive() {
    directive_ = {.flags = take_all("+-# 0")};
    const std::int64_t width = PENSTOCK_TRY(read_size());
    directive_.width = static_cast<std::size_t>(std::abs(width));
    directive_.pads_right = width < 0 || directive_.has('-');
    if (consume_prefix(rest_, ".")) {
      if (const std::int64_t precision = PENSTOCK_TRY(read_size()); precision >= 0) directive_.precision = precision;
    }
    PENSTOCK_TRY(read_index());
    if (rest_.empty()) return record_error("the format ends within a verb", "write %% for a percent sign");
    directive_.verb = rest_.front();
    rest_.remove_prefix(1);
    return {};
  }

  /// Zeros go between `prefix` and `body`.
  Status pad(std::string_view body, std::string_view prefix = {}) {
    const std::size_t size = directive_.width == 0 ? 0 : prefix.size() + count_characters(body);
    const std::size_t lacking = directive_.width - std::min(size, directive_.width);
    const bool with_zeros = directive_.has('0') && !directive_.pads_right;
    const std::string padding(lacking, with_zeros ? '0' : ' ');
    if (!with_zeros && !directive_.pads_right) out_.append(padding);
    out_.append(prefix);
    if (with_zeros) out_.append(padding);
    out_.append(body);
    if (directive_.pads_right) out_.append(padding);
    return {};
  }
  Status pad_number(std::string_view digits, std::string_view radix = {}, std::size_t least_digits = 0) {
    std::string prefix = consume_prefix(digits, "-")                     ? "-"
                         : directive_.has('+') && directive_.verb != 'v' ? "+"
                         : directive_.has(' ')                           ? " "
                                                                         : "";
    prefix.append(radix).append(least_digits - std::min(least_digits, digits.size()), '0');
    return pad(digits, prefix);
  }

  [[nodiscard]] Error mismatch(Value value) const {
    return cannot_use(value, "the argument of %" + printable({&directive_.verb, 1}));
  }

  Status write(Value value) {
    if (directive_.verb == 'T') return pad(go_type_name(value, scope_.record));
    if (value.is(Type::null)) return no_value("an argument");
    if (const auto operation = operation_in(value); operation && directive_.verb == 'd') {
      value = Value::of_integer(static_cast<std::int64_t>(*operation));
    }
    if (is_number(value) && directive_.verb != 's') return write_number(value);
    if (directive_.is_one_of("vs") || (value.is_text_or_bytes() && directive_.is_one_of("qxX")) ||
        (value.is(Type::boolean) && directive_.verb == 't')) {
      Buffer& text = unpadded;
      text.clear();
      PENSTOCK_TRY(print(text, value, scope_));
      return write_text(text.view());
    }
    return mismatch(value);
  }

  Status write_text(std::string_view text) {
    if (directive_.is_one_of("xX")) {
      const std::string_view bytes = text.substr(0, directive_.precision.value_or(text.size()));
      const std::span codes(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
      const std::string_view radix = !directive_.has('#') || bytes.empty() ? "" : directive_.verb == 'x' ? "0x" : "0X";
      const std::string separator = directive_.has(' ') ? " " + std::string(radix) : "";
      return pad(fmt::format(fmt::runtime(directive_.verb == 'x' ? "{:02x}" : "{:02X}"), fmt::join(codes, separator)),
                 radix);
    }
    if (directive_.precision) {
      std::string_view cut = text;
      for (std::size_t count = 0; count < *directive_.precision && !cut.empty(); ++count) take_character(cut);
      text.remove_suffix(cut.size());
    }
    if (directive_.verb != 'q') return pad(text);
    Buffer literal;
    append_quoted(literal, text, '"', directive_.has('+'));
    return pad(literal.view());
  }

  Status write_number(Value number) {
    if (directive_.verb == 'v' || (directive_.is_one_of("gG") && !directive_.precision)) {
      if (directive_.precision && !number.is(Type::integer)) return write_real(number, 'g');
      unpadded.clear();
      PENSTOCK_TRY(print(unpadded, number, scope_));
      return pad_number(unpadded.view(), {}, directive_.precision.value_or(0));
    }
    if (directive_.is_one_of("eEfFgG")) return write_real(number, directive_.verb);
    const Result<std::string_view> whole = decimal::rescale(PENSTOCK_TRY(to_decimal(number, scope_.values)), 0,
                                                            decimal::Rounding::unnecessary, scope_.values.arena());
    if (!whole.ok()) return mismatch(number);
    if (directive_.verb == 'd') return pad_number(*whole, {}, directive_.precision.value_or(0));
    const std::optional<std::int64_t> integer = decimal::to_integer(*whole);
    if (!integer || !directive_.is_one_of("boOxXcqU")) return mismatch(number);
    return write_integer_in_another_form(*integer);
  }

  Status write_integer_in_another_form(std::int64_t integer) {
    const char verb = directive_.verb;
    if (verb == 'U') return pad(fmt::format("U+{:04X}", static_cast<std::uint64_t>(integer)));
    if (directive_.is_one_of("cq")) {
      Buffer character;
      append_character(character, is_character(integer) ? static_cast<char32_t>(integer) : replacement_character);
      if (verb == 'c') return pad(character.view());
      unpadded.clear();
      append_quoted(unpadded, character.view(), '\'', directive_.has('+'));
      return pad(unpadded.view());
    }
    const std::string radix = verb == 'O'            ? "0o"
                              : !directive_.has('#') ? ""
                              : verb == 'o'          ? "0"
                                                     : std::string{'0', verb};
    if (directive_.has('0') && directive_.width > 0) directive_.width += radix.size();  // Go counts only the digits.
    return pad_number(fmt::format(fmt::runtime(std::string("{:") + (verb == 'O' ? 'o' : verb) + '}'), integer), radix,
                      directive_.precision.value_or(0));
  }

  Status write_real(Value number, char verb) {
    const std::size_t precision = directive_.precision.value_or(6);
    if ((verb == 'f' || verb == 'F') && !number.is(Type::floating)) {
      return pad_number(PENSTOCK_TRY(decimal::rescale(PENSTOCK_TRY(to_decimal(number, scope_.values)),
                                                      static_cast<std::int64_t>(precision),
                                                      decimal::Rounding::half_even, scope_.values.arena())));
    }
    const double real = PENSTOCK_TRY(to_double(number, scope_.values));
    return pad_number(fmt::format(fmt::runtime(std::string("{:.{}") + verb + '}'), real, precision));
  }

  Buffer& out_;
  std::string_view rest_;
  std::span<const Value> arguments_;
  Scope& scope_;
  std::size_t next_ = 0;
  bool is_reordered_ = false;
  Directive directive_;
  static inline thread_local Buffer unpadded;  // Text that is yet to be cut or padded.
};

}  // namespace

Status print_formatted(Buffer& out, std::string_view format, std::span<const Value> arguments, Scope& scope) {
  return Formatter(out, format, arguments, scope).run();
}

}  // namespace penstock::expr::go
