#include <cstring>

#include "core/base64.hpp"
#include "core/field_attributes.hpp"
#include "core/json_reader.hpp"
#include "core/number.hpp"
#include "expr/digest.hpp"
#include "expr/go_template/characters.hpp"
#include "expr/go_template/data.hpp"
#include "expr/go_template/text_parameter.hpp"
#include "expr/nodes.hpp"
#include "expr/regex.hpp"

// The part of the sprig library that pipelines use. The value to work on comes last, so that it can be piped in.
namespace penstock::expr::go {
namespace {

void declare_values(Library& library) {
  library
      .add("default", "fallback, value?", "The value, or the fallback if it is missing, null, false, zero or empty.",
           [](Scope&, Value fallback, Value value) { return is_true(value) ? value : fallback; })
      .example(R"({{ .Payload.After.nick | default "none" }})", R"("none")");
  library
      .add("empty", "value", "Whether the value is missing, null, false, zero or empty.",
           [](Scope&, Value value) { return !is_true(value); })
      .example("{{ empty .Payload.After.tags }}", "true", R"({"tags":[]})");
  library
      .add("hasKey", "map, key", "Whether the map has the key, even with a null value.",
           [](Scope&, Value map, Printed key) -> Result<bool> {
             if (!map.is(Type::map) && !map.is(Type::null)) return cannot_use(map, "a map");
             return map.is(Type::map) && !map.find(key).is(Type::missing);
           })
      .example(R"({{ hasKey .Payload.After "note" }})", "true", R"({"note":null})");
  library
      .add("get", "map, key", "The value at the key, or empty text if there is none.",
           [](Scope& scope, Value map, Printed key) -> Result<Value> {
             if (!map.is(Type::map) && !map.is(Type::null)) return cannot_use(map, "a map");
             const Value item = map.is(Type::map) ? map.find(key) : Value::missing();
             return item.is(Type::missing) ? Value::of_text("") : known(item, key, scope);
           })
      .example(R"({{ get .Payload.After "id" }})", R"("7")", R"({"id":7})");
  library
      .add("typeIs", "type, value", "Whether the value would have this Go type in Conduit.",
           [](Scope& scope, Printed type, Value value) { return type == go_type_name(value, scope.record); })
      .example(R"({{ typeIs "opencdc.StructuredData" .Payload.After }})", "true");
  library
      .add("toString", "value", "The value as it would be printed.",
           [](Scope&, Printed text) { return text_or_bytes(text); })
      .example(R"({{ eq (toString 1.50) "1.50" }})", "true");
  library
      .add("toJson", "value", "The value as JSON with sorted keys. Raw data becomes base64.",
           [](Scope& scope, Value value) { return json_of(value, scope); })
      .example("{{ toJson .Payload.After }}", R"("{\"a\":1.10,\"b\":2}")", R"({"b":2,"a":1.10})");
  library
      .add("fromJson", "text", "The value that JSON text stands for.",
           [](Scope& scope, Printed json) {
             thread_local JsonReader reader;
             return reader.read(json, scope.values);
           })
      .example(R"({{ (fromJson .Payload.After.doc).n }})", R"("1.10")", R"({"doc":"{\"n\":1.10}"})");
  library
      .add("fieldAttribute", "path, name", "An attribute of a field of the current image, or null if either is absent.",
           [](Scope& scope, const FieldPath& path, Printed name) -> Result<std::optional<std::string_view>> {
             return field_attribute(PENSTOCK_TRY(scope.peek(path)), name, scope.values);
           })
      .example(R"({{ fieldAttribute "/price" "currency" | default "EUR" }})", R"("EUR")", R"({"price":1.10})");
}

/// A pattern in Go's syntax.
struct Pattern : Regex {
  static Result<Pattern> parse(std::string_view text) { return Pattern{PENSTOCK_TRY(parse_go(text))}; }
};

template <char32_t (*Map)(char32_t)>
constexpr auto mapped = [](Scope& scope, Printed text) {
  Buffer& out = scope.values.scratch();
  while (!text.empty()) append_character(out, Map(take_character(text)));
  return scope.values.copy_text(out.view());
};

Value without_outer_spaces(std::string_view text) {
  std::string_view kept;
  while (!text.empty()) {
    const char* const first = kept.empty() ? text.data() : kept.data();
    if (!is_white_space(take_character(text))) kept = {first, text.data()};
  }
  return text_or_bytes(kept);
}

/// Unlike `find`, in linear time.
std::size_t find_part(std::string_view text, std::string_view part) {
  if (part.empty()) return 0;
  const void* const found = text.empty() ? nullptr : memmem(text.data(), text.size(), part.data(), part.size());
  return found == nullptr ? std::string_view::npos
                          : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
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
           [](Scope&, Printed text) { return without_outer_spaces(text); })
      .example(R"({{ trim " a b\n" }})", R"("a b")");
  library
      .add("replace", "old, new, text", "The text with each `old` replaced.",
           [](Scope& scope, Printed old, Printed replacement, Printed text) {
             return replaced(text, old, replacement, scope.values);
           })
      .example(R"({{ "public.orders" | replace "." "_" }})", R"("public_orders")");
  library
      .add("regexMatch", "pattern, text", "Whether any part of the text matches.",
           [](Scope&, const Pattern& pattern, Printed text) { return pattern.search(text); })
      .example(R"({{ regexMatch `^ord\w+$` "orders" }})", "true");
  library
      .add("b64enc", "text", "Text or raw data as base64.",
           [](Scope& scope, Printed bytes) {
             Buffer& out = scope.values.scratch();
             base64::encode(bytes, out);
             return scope.values.copy_text(out.view());
           })
      .example(R"({{ b64enc "foo" }})", R"("Zm9v")");
  library
      .add("b64dec", "text", "What the base64 stands for.",
           [](Scope& scope, Printed text) -> Result<Value> {
             return text_or_bytes(PENSTOCK_TRY(base64::decode(text, scope.values.arena())));
           })
      .example(R"({{ b64dec "Zm9v" }})", R"("foo")");
  library
      .add("sha256sum", "text", "The SHA-256 digest, in hex.",
           [](Scope& scope, Printed bytes) { return hex_digest(Digest::sha256, bytes, scope.values.arena()); })
      .example(R"({{ slice (sha256sum "abc") 0 8 }})", R"("ba7816bf")");
}

/// In integers while they suffice, and otherwise in decimals.
Result<Value> combine(Arithmetic operation, Value left, Value right, ValuePool& values) {
  if (left.is(Type::null) || right.is(Type::null)) return no_value("an argument");
  if (left.is(Type::integer) && right.is(Type::integer)) {
    if (Result<Value> result = calculate(operation, left, right, values); result.ok()) return result;
  }
  const Value exact = PENSTOCK_TRY(calculate(operation, Value::of_decimal(PENSTOCK_TRY(to_decimal(left, values))),
                                             Value::of_decimal(PENSTOCK_TRY(to_decimal(right, values))), values));
  const std::optional<std::int64_t> whole = parse_number<std::int64_t>(exact.chars());
  return whole ? Value::of_integer(*whole) : exact;
}

template <Arithmetic Operation, std::int64_t Identity>
constexpr auto folded = [](Scope& scope, std::span<const Value> numbers) -> Result<Value> {
  Value result = Value::of_integer(Identity);
  for (const Value number : numbers) result = PENSTOCK_TRY(combine(Operation, result, number, scope.values));
  return result;
};

constexpr auto whole_number = [](Scope& scope, Value value) -> Result<std::int64_t> {
  if (const auto operation = operation_in(value)) return static_cast<std::int64_t>(*operation);
  if (value.is(Type::boolean)) return value.integer();
  return to_integer(value.is_text_or_bytes() ? text_or_bytes(value.chars()) : value, scope.values);
};

void declare_numbers_and_time(Library& library) {
  library
      .add("int", "value", "A number without its fraction, or the whole number in a text. Null and empty text give 0.",
           whole_number)
      .example("{{ int 2.7 }}", R"("2")");
  library.add("atoi", "text", "The same as int.", whole_number).example(R"({{ gt (atoi "10") 9 }})", "true");
  library.add("add", "numbers", "The exact sum.", folded<Arithmetic::add, 0>).example("{{ add 1.10 2 }}", R"("3.10")");
  library.add("mul", "numbers", "The exact product.", folded<Arithmetic::multiply, 1>)
      .example("{{ mul 1.25 4 }}", R"("5.00")");
  library
      .add("sub", "left, right", "The exact difference.",
           [](Scope& scope, Value left, Value right) {
             return combine(Arithmetic::subtract, left, right, scope.values);
           })
      .example("{{ sub 0.3 0.1 }}", R"("0.2")");
  library
      .add("now", "", "The time, which is the same throughout a record.",
           [](Scope& scope) { return Value::of_timestamp(scope.now()); })
      .varies()
      .example(R"({{ now | date "2006-01-02" | len }})", R"("10")");
  library
      .add("date", "layout, time", "A time, or Unix seconds, in UTC and in the layout of Go's reference time.",
           [](Scope& scope, Printed layout, Value time) -> Result<Value> {
             constexpr std::int64_t farthest_second = std::int64_t{1} << 54;
             const bool is_seconds =
                 time.is(Type::integer) && time.integer() > -farthest_second && time.integer() < farthest_second;
             const std::optional<Timestamp> instant = is_seconds ? Timestamp{time.integer()} : to_instant(time);
             if (!instant) return cannot_use(time, "a time or Unix seconds");
             Buffer& out = scope.values.scratch();
             print_time(out, layout, *instant);
             return text_or_bytes(scope.values.arena().copy(out.view()));
           })
      .example(R"({{ date "2 Jan 2006 15:04" 1700000000 }})", R"("14 Nov 2023 22:13")");
  library
      .add("uuidv4", "", "A random UUID.",
           [](Scope& scope) -> Result<Value> {
             return PENSTOCK_TRY(library_of(Language::expression).find("uuid:uuid"))->invoke(scope, {}, {});
           })
      .varies()
      .example("{{ len uuidv4 }}", R"("36")");
}

PENSTOCK_FUNCTIONS(go_template, declare_values);
PENSTOCK_FUNCTIONS(go_template, declare_text);
PENSTOCK_FUNCTIONS(go_template, declare_numbers_and_time);

}  // namespace
}  // namespace penstock::expr::go
