#include <fmt/core.h>

#include <algorithm>

#include "expr/go_template/library.hpp"
#include "expr/go_template/url.hpp"
#include "expr/text_scan.hpp"

// The functions of Go's text/template itself.
namespace penstock::expr::go {
namespace {

/// Makes an operation its number next to a number, and refuses the conversions that Go does not make.
Status make_comparable(Value& left, Value& right) {
  if (is_number(left) != is_number(right)) {
    Value& other = is_number(left) ? right : left;
    if (const auto operation = operation_in(other)) other = Value::of_integer(static_cast<std::int64_t>(*operation));
  }
  if (is_number(left) == is_number(right) && left.is(Type::boolean) == right.is(Type::boolean)) return {};
  return record_error(fmt::format("cannot compare {} with {}", name_of(left.type()), name_of(right.type())),
                      "convert one side with int or toString");
}

Result<bool> is_equal(Value left, Value right, Scope& scope) {
  if (!left.is(Type::null) && !right.is(Type::null)) PENSTOCK_TRY(make_comparable(left, right));
  return equals(left, right, scope.values);
}

template <bool (*Holds)(std::partial_ordering)>
constexpr auto ordered = [](Scope& scope, Value left, Value right) -> Result<bool> {
  if (left.is(Type::null) || right.is(Type::null)) return no_value("an argument");
  if (left.is_text_or_bytes() && right.is_text_or_bytes()) return Holds(left.chars() <=> right.chars());
  PENSTOCK_TRY(make_comparable(left, right));
  return Holds(PENSTOCK_TRY(order(left, right, scope.values)));
};

void declare_logic(Library& library) {
  // With more than one operand these two are not calls, since they must leave the rest unevaluated.
  constexpr auto sole_operand = [](Scope&, Value first, Values /*others*/) { return first; };
  library
      .add("and", "first, others", "The first argument that is empty, or the last. Those after it are not evaluated.",
           sole_operand)
      .example(R"({{ and .Payload.Before .Payload.Before.id | empty }})", "true");
  library
      .add("or", "first, others",
           "The first argument that is not empty, or the last. Those after it are not evaluated.", sole_operand)
      .example(R"({{ or .Payload.After.nick "none" }})", R"("none")");
  library
      .add("call", "function, arguments", "Fails the record, as in Conduit, since no value in a record is a function.",
           [](Scope&, Value function, Values) -> Result<Value> { return cannot_use(function, "a function"); })
      .example("{{ or 1 (call .Key) }}", R"("1")");
  library.add("not", "value", "Whether the value is empty.", [](Scope&, Value value) { return !is_true(value); })
      .example("{{ not 0 }}", "true");
  library
      .add("eq", "value, candidate, others",
           "Whether the value equals any of the others. Numbers are compared exactly.",
           [](Scope& scope, Value value, Value candidate, Values others) -> Result<bool> {
             bool found = PENSTOCK_TRY(is_equal(value, candidate, scope));
             for (const Value other : others) found = found || PENSTOCK_TRY(is_equal(value, other, scope));
             return found;
           })
      .example("{{ eq .Payload.After.price 1 1.5 }}", "true", R"({"price":1.50})");
  library
      .add("ne", "left, right", "Whether the two differ.",
           [](Scope& scope, Value left, Value right) -> Result<bool> {
             return !PENSTOCK_TRY(is_equal(left, right, scope));
           })
      .example(R"({{ ne .Payload.After.state "open" }})", "true");
  library.add("lt", "left, right", "Whether left is less. Text is ordered by its bytes.", ordered<std::is_lt>)
      .example("{{ lt 1 1.5 }}", "true");
  library.add("le", "left, right", "Whether left is less or equal.", ordered<std::is_lteq>)
      .example("{{ le 2 2.0 }}", "true");
  library.add("gt", "left, right", "Whether left is greater.", ordered<std::is_gt>)
      .example(R"({{ gt "a" "B" }})", "true");
  library.add("ge", "left, right", "Whether left is greater or equal.", ordered<std::is_gteq>)
      .example("{{ ge 1 2 }}", "false");
}

Result<std::size_t> length_of(Value value) {
  if (value.is_text_or_bytes()) return value.chars().size();
  if (value.is(Type::list) || value.is(Type::map)) return value.items().size();
  return value.is(Type::null) ? no_value("the first argument") : cannot_use(value, "text, a list or a map");
}

Result<std::size_t> place_below(std::size_t end, Value index) {
  if (!index.is(Type::integer)) return cannot_use(index, "an index");
  if (index.unsigned_integer() >= end) return record_error("the index is out of range", "test the size with len");
  return static_cast<std::size_t>(index.integer());
}

Result<Value> item_at(Value container, Value key, Scope& scope) {
  if (container.is(Type::map)) {
    if (!key.is_text_or_bytes()) return cannot_use(key, "the key of a map");
    const Value item = container.find(key.chars());
    if (item.is(Type::missing) && is_metadata(container, scope.record)) return Value::of_text("");
    return known(item, key.chars(), scope);
  }
  if (container.is(Type::bytes) && key.is(Type::text)) {
    return record_error("raw data has no fields", "read it with `format: json`, or put a json.decode step first");
  }
  const std::size_t place = PENSTOCK_TRY(place_below(PENSTOCK_TRY(length_of(container)), key));
  if (container.is(Type::list)) return known(container.items()[place], "in the list", scope);
  return Value::of_integer(static_cast<unsigned char>(container.chars()[place]));
}

Result<Value> slice_of(Value whole, Value from, Value to, Value capacity) {
  if (whole.is(Type::map)) return cannot_use(whole, "text or a list");
  std::size_t end = PENSTOCK_TRY(length_of(whole));
  for (const Value bound : {capacity, to}) {
    if (!bound.is(Type::null)) end = PENSTOCK_TRY(place_below(end + 1, bound));
  }
  const std::size_t start = from.is(Type::null) ? 0 : PENSTOCK_TRY(place_below(end + 1, from));
  if (whole.is(Type::list)) return Value::of_list(whole.items().subspan(start, end - start));
  return text_or_bytes(whole.chars().substr(start, end - start));
}

void declare_containers(Library& library) {
  library
      .add("len", "value", "The bytes in text, or the items in a list or map.",
           [](Scope&, Value value) -> Result<std::int64_t> {
             return static_cast<std::int64_t>(PENSTOCK_TRY(length_of(value)));
           })
      .example(R"({{ len "Zürich" }})", R"("7")");
  library
      .add("index", "container, keys",
           "The item at each key or place in turn. A missing metadata key gives empty text.",
           [](Scope& scope, Value container, Values keys) -> Result<Value> {
             for (const Value key : keys) container = PENSTOCK_TRY(item_at(container, key, scope));
             return container;
           })
      .example(R"({{ index .Payload.After "line items" 1 }})", R"("8")", R"({"line items":[7,8]})");
  library
      .add(
          "slice", "value, from?, to?, capacity?", "A part of a list, or of the bytes of text.",
          [](Scope&, Value whole, Value from, Value to, Value capacity) { return slice_of(whole, from, to, capacity); })
      .example(R"({{ slice "orders" 1 3 }})", R"("rd")");
}

Result<Value> print_all(Values values, bool as_line, Scope& scope) {
  Buffer& out = scope.values.scratch();
  for (std::size_t index = 0; index < values.size(); ++index) {
    const auto is_string = [](Value value) { return value.is_text_or_bytes() && !operation_in(value); };
    if (index > 0 && (as_line || (!is_string(values[index - 1]) && !is_string(values[index])))) out.append(' ');
    PENSTOCK_TRY(print(out, values[index], scope));
    PENSTOCK_TRY(check_text_size(out.size()));
  }
  if (as_line) out.append('\n');
  return keep(out, scope);
}

/// Prints the arguments. At each byte that is not `Plain`, `Escape` takes something from the text.
template <const ByteSet& Plain, void (*Escape)(Buffer&, std::string_view&)>
constexpr auto escaped = [](Scope& scope, Values values) -> Result<Value> {
  std::string_view rest = PENSTOCK_TRY(print_all(values, false, scope)).chars();
  Buffer& out = scope.values.scratch();
  for (Plain.move_run(rest, out); !rest.empty(); Plain.move_run(rest, out)) Escape(out, rest);
  return keep(out, scope);
};

constexpr ByteSet plain_in_html({.ranges = "\x01\xFF", .except = "\"'&<>"});
constexpr ByteSet plain_in_javascript({.ranges = ByteSet::printable_ascii, .except = "<>&=\\'\""});
constexpr ByteSet plain_in_query({.ranges = ByteSet::ascii_word});

void escape_html(Buffer& out, std::string_view& rest) {
  switch (rest.front()) {
    case '"': out.append("&#34;"); break;
    case '\'': out.append("&#39;"); break;
    case '&': out.append("&amp;"); break;
    case '<': out.append("&lt;"); break;
    case '>': out.append("&gt;"); break;
    default: append_character(out, replacement_character);  // For NUL.
  }
  rest.remove_prefix(1);
}

void escape_javascript(Buffer& out, std::string_view& rest) {
  const std::uint32_t code = take_character(rest);
  if (code == '<' || code == '>' || code == '&' || code == '=' || (!is_printable(code) && code != 0x7F)) {
    return append_escape(out, 'u', code, 4, /*is_upper=*/true);
  }
  if (code == '\\' || code == '\'' || code == '"') out.append('\\');
  append_character(out, code);
}

void escape_query(Buffer& out, std::string_view& rest) {
  rest.front() == ' ' ? out.append('+') : append_percent_encoded(out, rest.substr(0, 1));
  rest.remove_prefix(1);
}

void declare_printing(Library& library) {
  library
      .add("print", "values", "The values, with a space between two of which neither is text.",
           [](Scope& scope, Values values) { return print_all(values, false, scope); })
      .example(R"({{ print "n" 1 2 }})", R"("n1 2")");
  library
      .add("println", "values", "The values, with spaces between them and a newline after.",
           [](Scope& scope, Values values) { return print_all(values, true, scope); })
      .example(R"({{ println "n" 1 }})", R"("n 1\n")");
  library
      .add("printf", "format, values", "The values in a format of Go's fmt package.",
           [](Scope& scope, Printed format, Values values) -> Result<Value> {
             Buffer& out = scope.values.scratch();
             PENSTOCK_TRY(print_formatted(out, format, values, scope));
             return keep(out, scope);
           })
      .example(R"({{ printf "%s-%04d" "a" 7 }})", R"("a-0007")");
  library.add("html", "values", "As print, escaped for HTML.", escaped<plain_in_html, escape_html>)
      .example(R"({{ html "a<b" }})", R"("a&lt;b")");
  library
      .add("js", "values", "As print, escaped for a JavaScript string.",
           escaped<plain_in_javascript, escape_javascript>)
      .example(R"({{ js "it's" }})", R"("it\\'s")");
  library.add("urlquery", "values", "As print, escaped for the query of a URL.", escaped<plain_in_query, escape_query>)
      .example(R"({{ urlquery "a b&c" }})", R"("a+b%26c")");
  library
      .add("verbatim", "value", "The value. At the end of an action in a URL, it is then neither encoded nor checked.",
           [](Scope&, Value value) { return value; })
      .example(R"({{ "a/b" | verbatim }})", R"("a/b")");
}

PENSTOCK_FUNCTIONS(go_template, declare_logic);
PENSTOCK_FUNCTIONS(go_template, declare_containers);
PENSTOCK_FUNCTIONS(go_template, declare_printing);

}  // namespace
}  // namespace penstock::expr::go
