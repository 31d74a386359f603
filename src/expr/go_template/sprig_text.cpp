#include "core/number.hpp"
#include "expr/go_template/library.hpp"
#include "expr/text_scan.hpp"

namespace penstock::expr::go {
namespace {

template <char32_t (*Map)(char32_t)>
constexpr auto mapped = [](Scope& scope, Printed text) {
  Buffer& out = scope.values.scratch();
  while (!text.empty()) append_character(out, Map(take_character(text)));
  return scope.values.copy_text(out.view());
};

Value trimmed(std::string_view text, const auto& is_unwanted) {
  for (std::string_view rest = text; !rest.empty() && is_unwanted(take_character(rest));) text = rest;
  for (std::string_view rest = text; !rest.empty() && is_unwanted(take_last_character(rest));) text = rest;
  return text_or_bytes(text);
}

Result<Value> replaced(std::string_view text, std::string_view old, std::string_view replacement, ValuePool& values) {
  Buffer& out = values.scratch();
  // Empty text is found before each character, and at the end.
  for (std::size_t at = find_part(text, old); at != std::string_view::npos;) {
    out.append(text.substr(0, at));
    out.append(replacement);
    PENSTOCK_TRY(check_text_size(out.size()));
    text.remove_prefix(at + old.size());
    if (text.empty()) break;
    std::string_view next = text;
    take_character(next);
    at = old.empty() ? text.size() - next.size() : find_part(text, old);
  }
  out.append(text);
  return text_or_bytes(values.arena().copy(out.view()));
}

void declare_text(Library& library) {
  library
      .add("contains", "part, text", "Whether the text holds the part.",
           [](Scope&, Printed part, Printed text) { return find_part(text, part) != std::string_view::npos; })
      .example(R"({{ "orders" | contains "rd" }})", "true");
  library
      .add("hasPrefix", "prefix, text", "Whether the text starts with the prefix.",
           [](Scope&, Printed prefix, Printed text) { return text.starts_with(prefix); })
      .example(R"({{ "orders" | hasPrefix "or" }})", "true");
  library
      .add("hasSuffix", "suffix, text", "Whether the text ends with the suffix.",
           [](Scope&, Printed suffix, Printed text) { return text.ends_with(suffix); })
      .example(R"({{ "orders" | hasSuffix "or" }})", "false");
  library.add("upper", "text", "The text in upper case, character for character.", mapped<upper_case>)
      .example(R"({{ upper "Zürich" }})", R"("ZÜRICH")");
  library.add("lower", "text", "The text in lower case, character for character.", mapped<lower_case>)
      .example(R"({{ lower "ZÜRICH" }})", R"("zürich")");
  library
      .add("trim", "text", "The text without white space at its ends.",
           [](Scope&, Printed text) { return trimmed(text, is_white_space); })
      .example(R"({{ trim " a b\n" }})", R"("a b")");
  library
      .add("replace", "old, new, text", "The text with each `old` replaced.",
           [](Scope& scope, Printed old, Printed replacement, Printed text) {
             return replaced(text, old, replacement, scope.values);
           })
      .example(R"({{ "public.orders" | replace "." "_" }})", R"("public_orders")");
}

/// Without the characters at both ends that are among `unwanted`.
Value without_outer(std::string_view unwanted, std::string_view text) {
  std::u32string codes;
  while (!unwanted.empty()) codes += take_character(unwanted);
  std::ranges::sort(codes);
  return trimmed(text, [&](char32_t code) { return std::ranges::binary_search(codes, code); });
}

/// Leaves out a character of which only some bytes are in the range.
Value between(std::string_view text, std::size_t start, std::size_t end) {
  if (!is_utf8(text)) return text_or_bytes(text.substr(start, end - start));
  while (start < end && !starts_character(text[start])) ++start;
  while (start < end && end < text.size() && !starts_character(text[end])) --end;
  return Value::of_text(text.substr(start, end - start));
}

Result<Value> repeated(std::int64_t count, std::string_view text, Scope& scope) {
  if (count < 0) return record_error("the count is negative", "give 0 or more");
  const std::size_t times = text.empty() ? 0 : static_cast<std::size_t>(count);
  PENSTOCK_TRY(check_text_size(times));
  PENSTOCK_TRY(check_text_size(times * text.size()));
  Buffer& out = scope.values.scratch();
  for (std::size_t round = 0; round < times; ++round) out.append(text);
  return keep(out, scope);
}

template <bool OnNewLine>
constexpr auto indented = [](Scope& scope, std::int64_t width, Printed text) -> Result<Value> {
  const std::string margin = std::string("\n").append(PENSTOCK_TRY(repeated(width, " ", scope)).chars());
  const Value lines = PENSTOCK_TRY(replaced(text, "\n", margin, scope.values));
  Buffer& out = scope.values.scratch();
  out.append(std::string_view(margin).substr(OnNewLine ? 0 : 1));
  out.append(lines.chars());
  return keep(out, scope);
};

Result<Values> pieces_of(std::string_view text, std::string_view separator, Scope& scope) {
  std::vector<Value> pieces;
  while (separator.empty() && !text.empty()) {
    const char* const start = text.data();
    take_character(text);
    pieces.push_back(text_or_bytes({start, text.data()}));
    PENSTOCK_TRY(check_item_count(pieces.size()));
  }
  const bool gives_text = is_utf8(text) && is_utf8(separator);
  while (!separator.empty()) {
    const std::size_t end = find_part(text, separator);
    const std::string_view piece = text.substr(0, end);
    pieces.push_back(gives_text ? Value::of_text(piece) : text_or_bytes(piece));
    PENSTOCK_TRY(check_item_count(pieces.size()));
    if (end == std::string_view::npos) break;
    text.remove_prefix(end + separator.size());
  }
  return scope.values.list(pieces).items();
}

Result<Value> numbered(Values items, ValuePool& values) {
  std::vector<std::string_view> names(items.size());
  for (std::size_t place = 0; place < items.size(); ++place) {
    std::array<char, 1 + max_integer_chars> name{'_'};
    names[place] = values.arena().copy(std::string_view(name.data(), write_integer(name.data() + 1, place)));
  }
  return values.map(*PENSTOCK_TRY(values.shape(names)), items);
}

enum class Quotes : std::uint8_t { none, single, escaped };

/// Skips nulls.
Result<Value> joined(Values items, std::string_view separator, Quotes quotes, Scope& scope) {
  thread_local Buffer out;  // Printing an item takes the scratch buffer.
  out.clear_and_trim();
  std::string_view lead;
  for (const Value item : items) {
    if (PENSTOCK_TRY(known(item, "in the list", scope)).is(Type::null)) continue;
    const std::string_view text = PENSTOCK_TRY(printed(item, scope));
    out.append(std::exchange(lead, separator));
    if (quotes == Quotes::single) out.append('\'');
    quotes == Quotes::escaped ? append_quoted(out, text, '"', false) : out.append(text);
    if (quotes == Quotes::single) out.append('\'');
    PENSTOCK_TRY(check_text_size(out.size()));
  }
  return keep(out, scope);
}

template <Quotes Style>
constexpr auto spaced = [](Scope& scope, Values values) { return joined(values, " ", Style, scope); };

void declare_cutting(Library& library) {
  library
      .add("trimAll", "characters, text", "The text without any of these characters at its ends.",
           [](Scope&, Printed unwanted, Printed text) { return without_outer(unwanted, text); })
      .example(R"({{ trimAll "$ " "$5.00 " }})", R"("5.00")");
  library
      .add("trimPrefix", "prefix, text", "The text without the prefix.",
           [](Scope&, Printed prefix, Printed text) {
             consume_prefix(text, prefix);
             return text_or_bytes(text);
           })
      .example(R"({{ "public.orders" | trimPrefix "public." }})", R"("orders")");
  library
      .add("trimSuffix", "suffix, text", "The text without the suffix.",
           [](Scope&, Printed suffix, Printed text) {
             if (text.ends_with(suffix)) text.remove_suffix(suffix.size());
             return text_or_bytes(text);
           })
      .example(R"({{ "a.csv" | trimSuffix ".csv" }})", R"("a")");
  library
      .add("trunc", "count, text", "The whole characters in the first bytes, or with a negative count in the last.",
           [](Scope&, std::int64_t count, Printed text) {
             const auto kept =
                 static_cast<std::size_t>(std::abs(std::clamp(count, -std::ssize(text), std::ssize(text))));
             return count < 0 ? between(text, text.size() - kept, text.size()) : between(text, 0, kept);
           })
      .example(R"({{ trunc -3 "orders" }})", R"("ers")");
  library
      .add("substr", "from, to, text", "The whole characters between two byte offsets. A negative offset is open.",
           [](Scope&, std::int64_t from, std::int64_t to, Printed text) -> Result<Value> {
             const auto start = static_cast<std::size_t>(std::max<std::int64_t>(from, 0));
             const std::size_t end = to < 0 ? text.size() : std::min(static_cast<std::size_t>(to), text.size());
             if (start > end) return record_error("the start lies past the end", "test the size with len");
             return between(text, start, end);
           })
      .example(R"({{ substr 1 3 "orders" }})", R"("rd")");
  library
      .add("nospace", "text", "The text without any white space.",
           [](Scope& scope, Printed text) {
             Buffer& out = scope.values.scratch();
             static constexpr ByteSet visible({.ranges = "!~"});
             for (visible.move_run(text, out); !text.empty(); visible.move_run(text, out)) {
               const char* const start = text.data();
               if (!is_white_space(take_character(text))) out.append({start, text.data()});
             }
             return keep(out, scope);
           })
      .example(R"({{ nospace "a b c" }})", R"("abc")");
  library
      .add("splitList", "separator, text", "The pieces between the separators, as a list.",
           [](Scope& scope, Printed separator, Printed text) -> Result<Value> {
             return Value::of_list(PENSTOCK_TRY(pieces_of(text, separator, scope)));
           })
      .example(R"({{ splitList "." "public.orders" | last }})", R"("orders")");
  library
      .add("split", "separator, text", "The same pieces as a map, with the keys `_0`, `_1` and so on.",
           [](Scope& scope, Printed separator, Printed text) -> Result<Value> {
             return numbered(PENSTOCK_TRY(pieces_of(text, separator, scope)), scope.values);
           })
      .example(R"({{ (split "." "public.orders")._0 }})", R"("public")");
}

void declare_building(Library& library) {
  library
      .add("title", "text", "The text with the first letter of each word in upper case.",
           [](Scope& scope, Printed text) {
             Buffer& out = scope.values.scratch();
             for (bool starts_word = true; !text.empty();) {
               const char32_t code = take_character(text);
               append_character(out, starts_word ? upper_case(code) : code);
               starts_word = code < 0x80 ? !is_ascii_word(static_cast<char>(code)) : is_white_space(code);
             }
             return keep(out, scope);
           })
      .example(R"({{ title "new york" }})", R"("New York")");
  library
      .add("repeat", "count, text", "The text, so many times.",
           [](Scope& scope, std::int64_t count, Printed text) { return repeated(count, text, scope); })
      .example(R"({{ repeat 3 "ab" }})", R"("ababab")");
  library.add("indent", "width, text", "The text with spaces before each line.", indented<false>)
      .example(R"({{ indent 2 "a\nb" }})", R"("  a\n  b")");
  library.add("nindent", "width, text", "As indent, after a newline.", indented<true>)
      .example(R"({{ nindent 2 "a" }})", R"("\n  a")");
  library.add("cat", "values", "The values that are not null, with spaces between them.", spaced<Quotes::none>)
      .example(R"({{ cat "order" 7 }})", R"("order 7")");
  library.add("quote", "values", "As cat, with each as a Go string literal.", spaced<Quotes::escaped>)
      .example(R"({{ quote 7 }})", R"("\"7\"")");
  library.add("squote", "values", "As cat, with each in single quotes. Nothing is escaped.", spaced<Quotes::single>)
      .example(R"({{ squote "a" }})", R"("'a'")");
  library
      .add("join", "separator, list", "The items that are not null, with the separator between them.",
           [](Scope& scope, Printed separator, Value list) {
             return joined(list.is(Type::list) ? list.items() : Values(&list, 1), separator, Quotes::none, scope);
           })
      .example(R"({{ join "," .Payload.After.tags }})", R"("a,1.10")", R"({"tags":["a",1.10]})");
}

PENSTOCK_FUNCTIONS(go_template, declare_text);
PENSTOCK_FUNCTIONS(go_template, declare_cutting);
PENSTOCK_FUNCTIONS(go_template, declare_building);

}  // namespace
}  // namespace penstock::expr::go
