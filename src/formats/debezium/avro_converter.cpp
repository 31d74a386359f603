#include "formats/debezium/avro_converter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/number.hpp"
#include "core/text.hpp"
#include "formats/avro/wire.hpp"
#include "formats/debezium/json_converter.hpp"

namespace penstock::debezium {
namespace {

constexpr auto avro_type_names = std::to_array<std::string_view>(
    {"boolean", "int", "int", "int", "long", "float", "double", "string", "bytes", "array", "record"});
/// What the converter assumes of a decimal that states none.
constexpr int assumed_precision = 64;

/// A default must be of a union's first type.
bool has_null_first(const ConnectSchema& schema) { return !schema.has_default(); }

std::string adjusted_name(std::string_view name) {
  std::string adjusted = name.empty() || is_digit(name.front()) ? "_" : "";
  for (const char byte : name) {
    if (starts_character(byte)) adjusted += is_ascii_word(byte) ? byte : '_';
  }
  return adjusted;
}

std::string adjusted_full_name(std::string_view name) {
  std::vector<std::string> parts = split(name, '.');
  std::ranges::transform(parts, parts.begin(), adjusted_name);
  return join(parts, ".");
}

std::optional<int> parameter(const ConnectSchema& schema, std::string_view name) {
  const auto found = std::ranges::find(schema.parameters, name, [](const auto& each) { return each.first; });
  return found == schema.parameters.end() ? std::nullopt : parse_number<int>(found->second);
}

/// As in JSON, except that bytes are one character each.
std::string default_text(const ConnectSchema& schema) {
  Buffer text;
  if (schema.type == ConnectType::bytes) {
    text.append('"');
    for (const char byte : schema.default_datum.chars()) {
      text.append(fmt::format("\\u{:04X}", static_cast<unsigned char>(byte)));
    }
    text.append('"');
  } else {
    append_json(text, schema, schema.default_datum);
  }
  return std::string(text.view());
}

/// The members that let a converter restore the Connect schema, each with a comma in front.
std::string properties(const ConnectSchema& schema) {
  std::string text;
  const bool is_decimal = schema.name == decimal_name;
  if (is_decimal) {
    text += fmt::format(R"(,"scale":{},"precision":{})", parameter(schema, scale_parameter).value_or(0),
                        parameter(schema, precision_parameter).value_or(assumed_precision));
  }
  if (!schema.doc.empty()) text += fmt::format(R"(,"connect.doc":"{}")", schema.doc);
  if (schema.version != 0) text += fmt::format(R"(,"connect.version":{})", schema.version);
  if (!schema.parameters.empty()) text += R"(,"connect.parameters":)" + json_parameters(schema);
  if (schema.has_default()) text += R"(,"connect.default":)" + default_text(schema);
  if (!schema.name.empty()) text += fmt::format(R"(,"connect.name":"{}")", adjusted_full_name(schema.name));
  if (schema.type == ConnectType::int8) text += R"(,"connect.type":"int8")";
  if (schema.type == ConnectType::int16) text += R"(,"connect.type":"int16")";
  if (is_decimal) text += R"(,"logicalType":"decimal")";
  return text;
}

/// Defines each record where it first occurs. `space` is the namespace of the record around.
class SchemaPrinter {
 public:
  Result<std::string> print(const ConnectSchema& schema, std::string_view space) {
    std::string type = PENSTOCK_TRY(print_required(schema, space));
    if (!schema.is_optional) return type;
    return has_null_first(schema) ? R"(["null",)" + type + "]" : "[" + type + R"(,"null"])";
  }

 private:
  Result<std::string> print_required(const ConnectSchema& schema, std::string_view space) {
    if (schema.type == ConnectType::structure) return print_record(schema, space);
    std::string members = properties(schema);
    if (schema.type == ConnectType::array) {
      members.insert(0, R"(,"items":)" + PENSTOCK_TRY(print(schema.members.front(), space)));
    }
    const std::string_view type = avro_type_names[static_cast<std::size_t>(schema.type)];
    return members.empty() ? fmt::format(R"("{}")", type) : fmt::format(R"({{"type":"{}"{}}})", type, members);
  }

  Result<std::string> print_record(const ConnectSchema& schema, std::string_view outer_space) {
    const std::string full_name = adjusted_full_name(schema.name);
    const std::string space = full_name.substr(0, full_name.rfind('.'));
    const std::string name = full_name.substr(space.size() + 1);
    if (!defined_.insert(full_name).second) return fmt::format(R"("{}")", space == outer_space ? name : full_name);
    return fmt::format(R"({{"type":"record","name":"{}"{},"fields":[{}]{}}})", name,
                       space == outer_space ? "" : fmt::format(R"(,"namespace":"{}")", space),
                       PENSTOCK_TRY(print_fields(schema, space)), properties(schema));
  }

  Result<std::string> print_fields(const ConnectSchema& schema, std::string_view space) {
    std::set<std::string> names;
    std::vector<std::string> fields;
    for (const ConnectSchema& member : schema.members) {
      const std::string name = adjusted_name(member.field);
      if (!names.insert(name).second) {
        return record_error("two columns would be named " + quoted(name) + " in Avro", "rename one of them");
      }
      const std::string initial = member.has_default() ? default_text(member) : member.is_optional ? "null" : "";
      fields.push_back(fmt::format(R"({{"name":"{}","type":{}{}{}}})", name, PENSTOCK_TRY(print(member, space)),
                                   initial.empty() ? "" : R"(,"default":)", initial));
    }
    return join(fields, ",");
  }

  std::set<std::string> defined_;
};

}  // namespace

Result<const WireSchema*> avro_schema(const ConnectSchema& schema) {
  return intern_schema({PENSTOCK_TRY(SchemaPrinter().print(schema, "")), adjusted_full_name(schema.name)});
}

void append_avro(Buffer& out, const ConnectSchema& schema, Value datum) {
  if (schema.is_optional) {
    const bool is_null = datum.is(Type::null);
    avro::append_long(out, is_null == has_null_first(schema) ? 0 : 1);
    if (is_null) return;
  }
  switch (schema.type) {
    case ConnectType::boolean: out.append(static_cast<char>(datum.boolean())); break;
    case ConnectType::int8:
    case ConnectType::int16:
    case ConnectType::int32:
    case ConnectType::int64: avro::append_long(out, datum.integer()); break;
    case ConnectType::float32: avro::append_raw(out, static_cast<float>(datum.floating())); break;
    case ConnectType::float64: avro::append_raw(out, datum.floating()); break;
    case ConnectType::string:
    case ConnectType::bytes: avro::append_sized(out, datum.chars()); break;
    case ConnectType::array:
      if (!datum.items().empty()) avro::append_count(out, datum.items().size());
      for (const Value item : datum.items()) append_avro(out, schema.members.front(), item);
      avro::append_count(out, 0);
      break;
    case ConnectType::structure:
      for (std::size_t index = 0; index < schema.members.size(); ++index) {
        append_avro(out, schema.members[index], datum.items()[index]);
      }
      break;
  }
}

}  // namespace penstock::debezium
