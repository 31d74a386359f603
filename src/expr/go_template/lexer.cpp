#include "expr/go_template/lexer.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>

#include "core/decimal.hpp"
#include "core/number.hpp"
#include "core/text.hpp"
#include "expr/go_template/characters.hpp"

namespace penstock::expr::go {
namespace {

using Kind = Token::Kind;

bool is_name_byte(char byte) { return is_ascii_word(byte) || !is_ascii(byte); }

template <class Number>
std::optional<Number> parse_whole(std::string_view digits, auto base_or_format) {
  Number number{};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base_or_format);
  return error == std::errc() && end == digits.data() + digits.size() ? std::optional(number) : std::nullopt;
}

std::optional<Value> number_from(std::string_view spelling, Arena& constants) {
  if (spelling.ends_with('_') || spelling.find("__") != npos) return std::nullopt;
  std::string plain = to_lower(spelling);
  std::erase(plain, '_');
  std::string_view digits = plain;
  const std::string sign = consume_prefix(digits, "-") ? "-" : "";
  consume_prefix(digits, "+");
  int base = consume_prefix(digits, "0x")   ? 16
             : consume_prefix(digits, "0o") ? 8
             : consume_prefix(digits, "0b") ? 2
                                            : 10;
  const std::string number = sign + std::string(digits);

  if (digits.find(base == 16 ? 'p' : 'e') != npos && base >= 10) {
    const auto real = parse_whole<double>(number, base == 16 ? std::chars_format::hex : std::chars_format::general);
    return real ? std::optional(Value::of_floating(*real)) : std::nullopt;
  }
  if (base == 10 && digits.starts_with('0') && digits.find('.') == npos) base = 8;
  if (const auto integer = parse_whole<std::int64_t>(number, base)) return Value::of_integer(*integer);
  if (const auto large = parse_whole<std::uint64_t>(number, base)) return Value::of_unsigned(*large);
  const auto exact = base == 10 ? decimal::from_text(constants.copy(number), constants) : std::nullopt;
  return exact ? std::optional(Value::of_decimal(*exact)) : std::nullopt;
}

struct Escape {
  char32_t code = 0;
  bool is_byte = false;
};

/// `rest` starts after the backslash, and is not empty.
std::optional<Escape> take_escape(std::string_view& rest, char quote) {
  const char letter = rest.front();
  if (!is_digit(letter)) rest.remove_prefix(1);
  if (letter == quote || letter == '\\') return Escape{static_cast<char32_t>(letter)};
  if (const std::size_t at = escape_letters.find(letter); at != npos) return Escape{static_cast<char32_t>('\a' + at)};
  const std::size_t size = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : is_digit(letter) ? 3 : 0;
  const auto code = parse_whole<std::uint32_t>(rest.substr(0, size), is_digit(letter) ? 8 : 16);
  const bool is_byte = size < 4;
  if (!code || rest.size() < size || (is_byte ? *code > 0xFF : !is_character(*code))) return std::nullopt;
  rest.remove_prefix(size);
  return Escape{*code, is_byte};
}

std::optional<Value> character_from(std::string_view body) {
  if (body.empty()) return std::nullopt;
  const std::optional<Escape> only =
      consume_prefix(body, "\\") ? take_escape(body, '\'') : Escape{take_character(body)};
  return only && body.empty() ? std::optional(Value::of_integer(only->code)) : std::nullopt;
}

std::optional<Value> string_from(std::string_view body, char quote, Arena& constants) {
  Buffer content;
  while (!body.empty()) {
    const char byte = body.front();
    body.remove_prefix(1);
    if (byte != '\\' || quote == '`') {
      if (byte != '\r' || quote != '`') content.append(byte);
      continue;
    }
    const std::optional<Escape> escape = take_escape(body, quote);
    if (!escape) return std::nullopt;
    escape->is_byte ? content.append(static_cast<char>(escape->code)) : append_character(content, escape->code);
  }
  return text_or_bytes(constants.copy(content.view()));
}

class Lexer {
 public:
  Lexer(std::string_view text, Arena& constants) : text_(text), rest_(text), constants_(constants) {}

  Result<std::vector<Token>> run() && {
    while (!rest_.empty()) {
      std::string_view plain = take(rest_.find("{{"));
      const std::string_view open = take(2);
      if (rest_.size() > 1 && rest_[0] == '-' && is_space(rest_[1])) {
        plain = trim_end(plain);
        take(2);
      }
      if (!plain.empty()) tokens_.push_back({Kind::text, plain});
      if (!open.empty()) PENSTOCK_TRY(rest_.starts_with("/*") ? skip_comment(open) : read_action(open));
    }
    tokens_.push_back({Kind::end_of_input, rest_});
    return std::move(tokens_);
  }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  [[nodiscard]] std::size_t end_of(bool (*belongs)(char), std::size_t from) const {
    while (from < rest_.size() && belongs(rest_[from])) ++from;
    return from;
  }
  [[nodiscard]] Error error(std::string_view place, std::string message, std::string remedy) const {
    return config_error(std::move(message), std::move(remedy)).at(range_in(text_, place));
  }

  std::optional<std::string_view> take_close() {
    if (rest_.starts_with("}}")) return take(2);
    if (rest_.empty() || !is_space(rest_[0]) || !rest_.substr(1).starts_with("-}}")) return std::nullopt;
    const std::string_view close = take(4).substr(1);
    take(end_of(is_space, 0));
    return close;
  }

  Status skip_comment(std::string_view open) {
    take(rest_.find("*/", 2));
    take(2);
    if (!take_close()) return error(open, "this comment is not closed", "end it with */}}");
    return {};
  }

  Status read_action(std::string_view open) {
    tokens_.push_back({Kind::open, open});
    for (bool follows_space = false; !rest_.empty();) {
      if (const auto close = take_close()) {
        tokens_.push_back({Kind::close, *close});
        return {};
      }
      const bool at_space = is_space(rest_.front());
      if (at_space) {
        take(1);
      } else {
        tokens_.push_back(PENSTOCK_TRY(read_token()));
        tokens_.back().follows_space = follows_space;
      }
      follows_space = at_space;
    }
    return error(open, "this action is not closed", "end it with }}");
  }

  Result<Token> read_token() {
    const char first = rest_.front();
    const char second = rest_.size() > 1 ? rest_[1] : ' ';
    if (first == '"' || first == '\'' || first == '`') return read_quoted(first);
    if (is_digit(first) || ((first == '-' || first == '+' || first == '.') && is_digit(second)) ||
        ((first == '-' || first == '+') && second == '.')) {
      return read_number();
    }
    if (first == '.' && !is_name_byte(second)) return Token{Kind::dot, take(1)};
    if (first == '.' || first == '$' || is_name_byte(first)) {
      return Token{first == '.'   ? Kind::field
                   : first == '$' ? Kind::variable
                                  : Kind::word,
                   take(end_of(is_name_byte, 1))};
    }
    if (rest_.starts_with(":=")) return Token{Kind::sign, take(2)};
    if (second != '=' && std::string_view("()|,=").find(first) != npos) return Token{Kind::sign, take(1)};
    return error(rest_.substr(0, 1), "unexpected " + quoted(rest_.substr(0, 1)),
                 first == '[' || first == '-' ? R"(read such a key with index, as in index .Metadata "a.b-c")"
                 : first == '}'               ? "end an action with }}"
                                              : "operators are functions that come first, as in eq .Metadata.a \"b\"");
  }

  Result<Token> read_number() {
    const auto belongs = [](char byte) { return is_ascii_word(byte) || byte == '.'; };
    std::size_t size = end_of(belongs, 1);
    const bool at_exponent = std::string_view("eEpP").find(rest_[size - 1]) != npos;
    if (at_exponent && size < rest_.size() && (rest_[size] == '+' || rest_[size] == '-'))
      size = end_of(belongs, size + 1);
    const std::string_view spelling = take(size);
    if (const auto number = number_from(spelling, constants_)) return Token{Kind::literal, spelling, *number};
    return error(spelling, quoted(spelling) + " is not a real number", "put text in double quotes");
  }

  Result<Token> read_quoted(char quote) {
    const bool is_raw = quote == '`';
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != quote && (is_raw || rest_[end] != '\n')) {
      end += rest_[end] == '\\' && !is_raw ? 2U : 1U;
    }
    if (end >= rest_.size() || rest_[end] != quote) {
      return error(rest_.substr(0, 1), "this quote is not closed", std::string("end it with ") + quote);
    }
    const std::string_view spelling = take(end + 1);
    const std::string_view body = spelling.substr(1, end - 1);
    if (const auto value = quote == '\'' ? character_from(body) : string_from(body, quote, constants_)) {
      return Token{Kind::literal, spelling, *value};
    }
    if (quote == '\'') return error(spelling, "single quotes hold one character", "put text in double quotes");
    return error(spelling, "this text has an invalid escape", "double the backslash, or put the text in `back quotes`");
  }

  std::string_view text_;
  std::string_view rest_;
  Arena& constants_;
  std::vector<Token> tokens_;
};

}  // namespace

Result<std::vector<Token>> tokenize(std::string_view text, Arena& constants) { return Lexer(text, constants).run(); }

}  // namespace penstock::expr::go
