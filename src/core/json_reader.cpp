#include "core/json_reader.hpp"

#include <fmt/format.h>

// Its checks cap the nesting at a depth of their own, and guard against a misuse that the tests rule out.
#define SIMDJSON_DEVELOPMENT_CHECKS 0
#include <simdjson.h>

#include <array>
#include <functional>
#include <vector>

#include "core/limits.hpp"
#include "core/number.hpp"
#include "core/text.hpp"

namespace penstock {
namespace {

namespace ondemand = simdjson::ondemand;
static_assert(Buffer::padding >= simdjson::SIMDJSON_PADDING);

std::string_view explain(simdjson::error_code code) {
  switch (code) {
    case simdjson::UNCLOSED_STRING: return "a string is not closed";
    case simdjson::UNESCAPED_CHARS: return "a string holds a raw control character";
    case simdjson::STRING_ERROR: return "a string holds an invalid escape";
    case simdjson::NUMBER_ERROR: return "a number is malformed";
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT: return "it does not end with the bracket that closes it";
    case simdjson::TRAILING_CONTENT: return "more text follows the value";
    case simdjson::INCORRECT_TYPE: return "a word is not true, false or null";
    default: return "a value, comma, colon or bracket is missing or out of place";
  }
}

}  // namespace

class JsonReader::Parser {
 public:
  Result<Value> read(std::string_view json, ValuePool& values) {
    const std::size_t full_size = json.size();
    consume_prefix(json, byte_order_mark);
    const char* const start = json.data();
    json = trim(json);
    if (json.empty()) return record_error("the text is empty");

    // simdjson treats a bare scalar in ways of its own, so it is read as the one item of a list.
    const bool is_scalar = json.front() != '{' && json.front() != '[';
    text_ = is_scalar || !is_padded(json, values) ? padded_copy(json, is_scalar, values) : json;
    skipped_ = static_cast<std::size_t>(json.data() - start) - (is_scalar ? 1 : 0);
    values_ = &values;
    find_next_escape(text_.data());
    max_depth_ = limits().nesting;
    objects_seen_ = 0;
    failure_ = {};
    if (values.generation() != generation_) {
      generation_ = values.generation();
      recent_shapes_.fill(nullptr);
    }

    Value root;
    const bool valid = read_document(root);
    release_if_large(full_size);
    if (!valid) return std::move(failure_);
    if (!is_scalar) return root;
    if (root.items().size() != 1) return record_error(std::string(explain(simdjson::TRAILING_CONTENT)));
    return root.items().front();
  }

 private:
  /// simdjson reads past the end, and on a truncated document takes the next byte for a token.
  static bool is_padded(std::string_view json, ValuePool& values) {
    const std::string_view input = values.input().view();
    const char* const end = json.data() + json.size();
    return std::less_equal()(input.data(), json.data()) && std::less()(end, input.data() + input.size()) &&
           is_space(*end);
  }

  static std::string_view padded_copy(std::string_view json, bool as_list, ValuePool& values) {
    char* const first = values.arena().allocate<char>(json.size() + 2 + simdjson::SIMDJSON_PADDING);
    char* end = first;
    if (as_list) *end++ = '[';
    end = std::ranges::copy(json, end).out;
    if (as_list) *end++ = ']';
    std::fill_n(end, simdjson::SIMDJSON_PADDING, ' ');
    return {first, end};
  }

  void release_if_large(std::size_t size) {
    if (size < (std::size_t{1} << 20)) return;
    parser_ = ondemand::parser();
    names_ = {};
    items_ = {};
  }

  bool read_document(Value& root) {
    names_.clear();
    items_.clear();
    ondemand::document document;
    if (const auto code =
            parser_.iterate(text_.data(), text_.size(), text_.size() + simdjson::SIMDJSON_PADDING).get(document)) {
      return fail(code, nullptr);
    }
    document_ = &document;
    if (!(text_.front() == '{' ? read_object(document.get_object(), 1) : read_array(document.get_array(), 1))) {
      return false;
    }
    root = items_.back();
    return document.current_location().error() == simdjson::OUT_OF_BOUNDS || fail(simdjson::TRAILING_CONTENT);
  }

  bool read_object(simdjson::simdjson_result<ondemand::object> opened, std::size_t depth) {
    ondemand::object object;
    if (const auto code = std::move(opened).get(object)) return fail(code);
    if (depth > max_depth_) return fail_too_deep();
    const Shape*& recent = recent_shapes_[objects_seen_++ % recent_shapes_.size()];
    const std::size_t first_name = names_.size();
    const std::size_t first_item = items_.size();
    for (auto member : object) {
      ondemand::field field;
      if (const auto code = std::move(member).get(field)) return fail(code);
      const std::string_view token = field.value().raw_json_token();
      if (!read_string(field.key().raw(), token.data(), names_.emplace_back())) return false;
      if (!read_item(field.value(), token, depth)) return false;
    }
    const auto names = std::span(names_).subspan(first_name);
    if (recent == nullptr || !recent->has_names(names)) {
      Result<const Shape*> shape = values_->shape(names);
      if (!shape.ok()) return fail(shape.error());
      recent = *shape;
    }
    const Value result = values_->map(*recent, std::span(items_).subspan(first_item));
    names_.resize(first_name);
    items_.resize(first_item);
    return push(result);
  }

  bool read_array(simdjson::simdjson_result<ondemand::array> opened, std::size_t depth) {
    ondemand::array array;
    if (const auto code = std::move(opened).get(array)) return fail(code);
    if (depth > max_depth_) return fail_too_deep();
    const std::size_t first_item = items_.size();
    for (auto element : array) {
      ondemand::value item;
      if (const auto code = element.get(item)) return fail(code);
      if (!read_item(item, item.raw_json_token(), depth)) return false;
    }
    const Value result = values_->list(std::span(items_).subspan(first_item));
    items_.resize(first_item);
    return push(result);
  }

  /// Like the two above, it pushes the value onto `items_`. `token` is its text up to the next token.
  [[gnu::always_inline]] bool read_item(ondemand::value item, std::string_view token, std::size_t depth) {
    switch (*token.data()) {
      case '"': {
        std::string_view text;
        if (const auto code = item.get_raw_json_string().error()) return fail(code);
        if (!read_string(token.data() + 1, token.data() + token.size(), text)) return false;
        return push(Value::of_text(text));
      }
      case '{': return read_object(item.get_object(), depth + 1);
      case '[': return read_array(item.get_array(), depth + 1);
      case 't':
      case 'f':
      case 'n':
        token = trim_end(token);
        if (token != "null" && token != "true" && token != "false") return fail(simdjson::INCORRECT_TYPE, token.data());
        return push(token.front() == 'n' ? Value() : Value::of_boolean(token.front() == 't'));
      default: return read_number(trim_end(token));
    }
  }

  /// Unlike push_back, this takes no address, so the value goes from registers straight to its place.
  [[gnu::always_inline]] bool push(Value value) {
    items_.emplace_back() = value;
    return true;
  }

  /// `first` follows the opening quote, and the closing one is the last before `next_token`.
  [[gnu::always_inline]] bool read_string(const char* first, const char* next_token, std::string_view& text) {
    const char* last = next_token - 1;
    while (*last != '"') --last;
    text = {first, last};
    return last < next_escape_ || unescape(text);
  }

  void find_next_escape(const char* from) {
    next_escape_ =
        text_.data() + std::min(text_.find('\\', static_cast<std::size_t>(from - text_.data())), text_.size());
  }

  bool unescape(std::string_view& text) {
    auto* to = values_->arena().allocate<std::uint8_t>(text.size() + simdjson::SIMDJSON_PADDING);
    const ondemand::raw_json_string escaped(reinterpret_cast<const std::uint8_t*>(text.data()));
    const char* const place = text.data();
    find_next_escape(place + text.size());
    const auto code = parser_.unescape(escaped, to).get(text);
    return code == simdjson::SUCCESS || fail(code, place);
  }

  bool read_number(std::string_view token) {
    std::size_t at = token.starts_with('-') ? 1 : 0;
    const bool negative = at == 1;
    std::uint64_t magnitude = 0;
    const auto take_digits = [&] {
      const std::size_t first = at;
      for (; at < token.size() && is_digit(token[at]); ++at) {
        magnitude = magnitude * 10 + static_cast<unsigned>(token[at] - '0');
      }
      return at - first;
    };
    const auto take = [&](char one, char other) {
      const bool found = at < token.size() && (token[at] == one || token[at] == other);
      at += found ? 1 : 0;
      return found;
    };

    const std::size_t whole_digits = take_digits();
    if (whole_digits == 0) return fail(negative ? simdjson::NUMBER_ERROR : simdjson::TAPE_ERROR, token.data());
    if (whole_digits > 1 && token[at - whole_digits] == '0') return fail(simdjson::NUMBER_ERROR, token.data());
    if (at == token.size() && token != "-0") {
      constexpr std::size_t digits_that_always_fit = 18;
      const auto small = static_cast<std::int64_t>(magnitude);
      if (whole_digits <= digits_that_always_fit) {
        return push(Value::of_integer(negative ? -small : small));
      }
      if (const auto large = parse_number<std::int64_t>(token)) {
        return push(Value::of_integer(*large));
      }
    }
    std::size_t fraction_digits = 0;
    bool valid = !take('.', '.') || (fraction_digits = take_digits()) > 0;
    if (take('e', 'E')) {
      take('+', '-');
      valid = take_digits() > 0 && valid;
    }
    if (!valid || at != token.size()) return fail(simdjson::NUMBER_ERROR, token.data());
    if (whole_digits + fraction_digits > limits().decimal_digits) {
      return fail(record_error(fmt::format("a number has over {}", describe_count(limits().decimal_digits, "digit")),
                               "raise limits.decimal-digits to accept it"));
    }
    return push(Value::of_decimal(token));
  }

  [[gnu::cold]] bool fail(Error error) {
    failure_ = std::move(error);
    return false;
  }

  [[gnu::cold]] bool fail(simdjson::error_code code) {
    const char* place = nullptr;
    if (code != simdjson::INCOMPLETE_ARRAY_OR_OBJECT) std::ignore = document_->current_location().get(place);
    return fail(code, place);
  }

  [[gnu::cold]] bool fail(simdjson::error_code code, const char* place) {
    if (code == simdjson::UTF8_ERROR || text_.find('\0') != std::string_view::npos) {
      return fail(record_error("the text is not UTF-8", "save it as UTF-8, or convert it with iconv"));
    }
    std::string message(explain(code));
    if (place != nullptr) {
      message += fmt::format(" near byte {}", static_cast<std::size_t>(place - text_.data()) + skipped_ + 1);
    }
    return fail(record_error(std::move(message)));
  }

  [[gnu::cold]] bool fail_too_deep() {
    return fail(
        record_error(fmt::format("it is nested over {} levels deep", max_depth_), "raise limits.nesting to accept it"));
  }

  ondemand::parser parser_;
  // The members of all containers that are still open, outermost first.
  std::vector<std::string_view> names_;
  std::vector<Value> items_;
  // The n-th object of a document nearly always has the shape of the n-th object of the one before.
  std::array<const Shape*, 32> recent_shapes_{};
  std::uint64_t generation_ = 0;

  ondemand::document* document_ = nullptr;
  ValuePool* values_ = nullptr;
  std::string_view text_;
  std::size_t skipped_ = 0;
  std::size_t max_depth_ = 0;
  std::size_t objects_seen_ = 0;
  const char* next_escape_ = nullptr;  // Strings that end before it are used in place.
  Status failure_;
};

JsonReader::JsonReader() : parser_(std::make_unique<Parser>()) {}
JsonReader::~JsonReader() = default;

Result<Value> JsonReader::read(std::string_view json, ValuePool& values) { return parser_->read(json, values); }

}  // namespace penstock
