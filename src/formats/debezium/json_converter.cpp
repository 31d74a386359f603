#include "formats/debezium/json_converter.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "core/base64.hpp"
#include "core/json_writer.hpp"
#include "core/number.hpp"
#include "expr/coercion.hpp"

namespace penstock::debezium {
namespace {

constexpr auto type_names = std::to_array<std::string_view>(
    {"boolean", "int8", "int16", "int32", "int64", "float", "double", "string", "bytes", "array", "struct"});

void append_text_member(Buffer& out, std::string_view name, std::string_view text) {
  if (text.empty()) return;
  out.append(fmt::format(R"(,"{}":)", name));
  append_json_string(out, text);
}

void append_schema(Buffer& out, const ConnectSchema& schema) {
  out.append(fmt::format(R"({{"type":"{}")", type_names[static_cast<std::size_t>(schema.type)]));
  if (schema.type == ConnectType::array) {
    out.append(R"(,"items":)");
    append_schema(out, schema.members.front());
  } else if (schema.type == ConnectType::structure) {
    out.append(R"(,"fields":[)");
    for (const ConnectSchema& member : schema.members) {
      if (&member != schema.members.data()) out.append(',');
      append_schema(out, member);
    }
    out.append(']');
  }
  out.append(fmt::format(R"(,"optional":{})", schema.is_optional));
  append_text_member(out, "name", schema.name);
  if (schema.version != 0) out.append(fmt::format(R"(,"version":{})", schema.version));
  append_text_member(out, "doc", schema.doc);
  if (!schema.parameters.empty()) out.append(R"(,"parameters":)" + json_parameters(schema));
  if (schema.has_default()) {
    out.append(R"(,"default":)");
    append_json(out, schema, schema.default_datum);
  }
  append_text_member(out, "field", schema.field);
  out.append('}');
}

void append_number(Buffer& out, double number, bool single_precision) {
  const bool is_quoted = !std::isfinite(number);
  if (is_quoted) out.append('"');
  expr::append_java_float(out, number, single_precision);
  if (is_quoted) out.append('"');
}

void append_array(Buffer& out, const ConnectSchema& item, std::span<const Value> items) {
  out.append('[');
  for (const Value& each : items) {
    if (&each != items.data()) out.append(',');
    append_json(out, item, each);
  }
  out.append(']');
}

void append_struct(Buffer& out, std::span<const ConnectSchema> fields, std::span<const Value> data) {
  out.append('{');
  for (std::size_t index = 0; index < fields.size(); ++index) {
    if (index != 0) out.append(',');
    out.append(fields[index].json_key);
    append_json(out, fields[index], data[index]);
  }
  out.append('}');
}

}  // namespace

std::string json_schema(const ConnectSchema& schema) {
  Buffer text;
  append_schema(text, schema);
  return std::string(text.view());
}

std::string json_parameters(const ConnectSchema& schema) {
  std::string members;
  for (const auto& [name, text] : schema.parameters) {
    members += fmt::format(R"({}"{}":{})", members.empty() ? "" : ",", name, to_json(Value::of_text(text)));
  }
  return '{' + members + '}';
}

void append_json(Buffer& out, const ConnectSchema& schema, Value datum) {
  if (datum.is(Type::null)) {
    out.append("null");
    return;
  }
  switch (schema.type) {
    case ConnectType::boolean: out.append(datum.boolean() ? "true" : "false"); break;
    case ConnectType::int8:
    case ConnectType::int16:
    case ConnectType::int32:
    case ConnectType::int64: append_integer(out, datum.integer()); break;
    case ConnectType::float32:
    case ConnectType::float64: append_number(out, datum.floating(), schema.type == ConnectType::float32); break;
    case ConnectType::string: append_json_string(out, datum.chars()); break;
    case ConnectType::bytes:
      out.append('"');
      base64::encode(datum.chars(), out);
      out.append('"');
      break;
    case ConnectType::array: append_array(out, schema.members.front(), datum.items()); break;
    case ConnectType::structure: append_struct(out, schema.members, datum.items()); break;
  }
}

}  // namespace penstock::debezium
