#include "core/base64.hpp"
#include "core/field_attributes.hpp"
#include "core/json_reader.hpp"
#include "expr/digest.hpp"
#include "expr/go_template/library.hpp"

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

std::string_view kind_of(Value value) {
  switch (value.type()) {
    case Type::null: return "invalid";
    case Type::boolean: return "bool";
    case Type::integer: return "int";
    case Type::unsigned_integer: return "uint64";
    case Type::floating:
    case Type::decimal: return "float64";
    case Type::text: return operation_in(value) ? "int" : "string";
    case Type::bytes:
    case Type::list: return "slice";
    case Type::map: return is_struct(value) ? "struct" : "map";
    case Type::time:
    case Type::interval: return "int64";
    default: return "struct";
  }
}

void declare_choices(Library& library) {
  library
      .add("coalesce", "values", "The first value that is not empty, or null.",
           [](Scope&, Values values) {
             const auto found = std::ranges::find_if(values, is_true);
             return found == values.end() ? Value() : *found;
           })
      .example(R"({{ coalesce .Payload.After.nick "" "none" }})", R"("none")");
  library
      .add("ternary", "yes, no, test", "The first value if the boolean is true, and else the second.",
           [](Scope&, Value yes, Value no, Value test) -> Result<Value> {
             if (!test.is(Type::boolean)) return cannot_use(test, "a boolean");
             return test.boolean() ? yes : no;
           })
      .example(R"({{ gt 2 1 | ternary "big" "small" }})", R"("big")");
  library
      .add("fail", "message", "Fails the record with this message.",
           [](Scope&, Printed message) -> Result<Value> {
             return record_error(quoted(std::string_view(message)), "see the template that calls it");
           })
      .example(R"({{ or .Payload.After.id (fail "no id") }})", R"("7")", R"({"id":7})");
  library
      .add("typeOf", "value", "The Go type that the value would have in Conduit.",
           [](Scope& scope, Value value) { return go_type_name(value, scope.record); })
      .example(R"({{ typeOf "a" }})", R"("string")");
  library
      .add("kindOf", "value", "The kind of that type, such as `map`, `slice` or `string`; `invalid` for null.",
           [](Scope&, Value value) { return kind_of(value); })
      .example(R"({{ kindOf .Payload.After }})", R"("map")");
  library
      .add("kindIs", "kind, value", "Whether kindOf gives this kind.",
           [](Scope&, Printed kind, Value value) { return kind == kind_of(value); })
      .example(R"({{ kindIs "slice" .Payload.After.tags }})", "true", R"({"tags":[]})");
}

Value without_html_escapes(std::string_view json, Scope& scope) {
  Buffer& out = scope.values.scratch();
  const auto replace = [&](std::string_view escape, std::string_view text) {
    return consume_prefix(json, escape) && (out.append(text), true);
  };
  while (!json.empty()) {
    if (replace(R"(\\)", R"(\\)") || replace(R"(\u003c)", "<") || replace(R"(\u003e)", ">") ||
        replace(R"(\u0026)", "&"))
      continue;
    out.append(json.front());
    json.remove_prefix(1);
  }
  return keep(out, scope);
}

template <Digest Algorithm>
constexpr auto digest = [](Scope& scope, Printed bytes) { return hex_digest(Algorithm, bytes, scope.values.arena()); };

void declare_encodings(Library& library) {
  library
      .add("toRawJson", "value", "As toJson, with `<`, `>` and `&` left as they are.",
           [](Scope& scope, Value value) -> Result<Value> {
             return without_html_escapes(PENSTOCK_TRY(json_of(value, scope)), scope);
           })
      .example(R"({{ toRawJson "a<b" }})", R"("\"a<b\"")");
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
  library.add("sha256sum", "text", "The SHA-256 digest, in hex.", digest<Digest::sha256>)
      .example(R"({{ slice (sha256sum "abc") 0 8 }})", R"("ba7816bf")");
  library.add("sha1sum", "text", "The SHA-1 digest, in hex.", digest<Digest::sha1>)
      .example(R"({{ sha1sum "abc" | trunc 8 }})", R"("a9993e36")");
  library.add("sha512sum", "text", "The SHA-512 digest, in hex.", digest<Digest::sha512>)
      .example(R"({{ sha512sum "abc" | trunc 8 }})", R"("ddaf35a1")");
}

void declare_time(Library& library) {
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
      .add("unixEpoch", "time", "The seconds since 1970, as text.",
           [](Scope& scope, Value time) -> Result<std::string_view> {
             const std::optional<Timestamp> instant = to_instant(time);
             if (!instant) return cannot_use(time, "a time");
             return printed(Value::of_integer(instant->seconds), scope);
           })
      .example(R"({{ now | unixEpoch | len }})", R"("10")");
  library
      .add("uuidv4", "", "A random UUID.",
           [](Scope& scope) -> Result<Value> {
             static const Function& uuid = **library_of(Language::expression).find("uuid:uuid");
             return uuid.invoke(scope, {}, {});
           })
      .varies()
      .example("{{ len uuidv4 }}", R"("36")");
}

PENSTOCK_FUNCTIONS(go_template, declare_values);
PENSTOCK_FUNCTIONS(go_template, declare_choices);
PENSTOCK_FUNCTIONS(go_template, declare_encodings);
PENSTOCK_FUNCTIONS(go_template, declare_time);

}  // namespace
}  // namespace penstock::expr::go
