#include "formats/avro/inference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/decimal.hpp"
#include "core/json_writer.hpp"
#include "core/text.hpp"

namespace penstock::avro {
namespace {

std::string logical(std::string_view base, std::string_view name) {
  return fmt::format(R"({{"type":"{}","logicalType":"{}"}})", base, name);
}

/// Wide enough that most numbers of one scale share a schema.
std::string decimal_type(std::int64_t digits, std::int64_t scale) {
  return fmt::format(R"({{"type":"bytes","logicalType":"decimal","precision":{},"scale":{}}})",
                     std::max<std::int64_t>({38, digits, scale}), scale);
}

Result<std::string> infer(Value value, const std::string& name);

Result<std::string> infer_record(Value map, const std::string& name) {
  std::vector<std::string_view> names(map.shape().names.begin(), map.shape().names.end());
  std::ranges::sort(names);
  std::vector<std::string> fields;
  for (const std::string_view field : names) {
    const std::string legal = legal_name(field);
    const std::string original =
        legal == field ? "" : fmt::format(R"(,"{}":{})", original_name_key, to_json(Value::of_text(field)));
    fields.push_back(fmt::format(R"({{"name":"{}","type":{}{}}})", legal,
                                 PENSTOCK_TRY(infer(map.find(field), fmt::format("{}.{}", name, legal))), original));
  }
  return fmt::format(R"({{"name":"{}","type":"record","fields":[{}]}})", name, join(fields, ","));
}

Result<std::string> infer_list(Value list, const std::string& name) {
  std::set<std::string> types;
  for (const Value item : list.items()) types.insert(PENSTOCK_TRY(infer(item, name + ".item")));
  if (types.empty()) types = {R"("null")", R"("string")"};
  const std::string all = join(std::vector(types.begin(), types.end()), ",");
  return fmt::format(R"({{"type":"array","items":{}}})", types.size() == 1 ? all : "[" + all + "]");
}

Result<std::string> infer(Value value, const std::string& name) {
  switch (value.type()) {
    case Type::null: return std::string(R"("null")");
    case Type::boolean: return std::string(R"("boolean")");
    case Type::integer: return std::string(R"("long")");
    case Type::unsigned_integer: return decimal_type(20, 0);
    case Type::floating: return std::string(value.is_single() ? R"("float")" : R"("double")");
    case Type::text: return std::string(R"("string")");
    case Type::bytes: return std::string(R"("bytes")");
    case Type::date: return logical("int", "date");
    case Type::time: return logical("long", "time-micros");
    case Type::timestamp:
    case Type::zoned_timestamp: {
      const Timestamp time = value.is(Type::timestamp) ? value.timestamp() : value.zoned_timestamp().utc;
      return logical("long", time.picos % 1'000'000 == 0 ? "timestamp-micros" : "timestamp-nanos");
    }
    case Type::interval:
      return fmt::format(R"({{"type":"fixed","name":"{}","size":12,"logicalType":"duration"}})", name);
    case Type::list: return infer_list(value, name);
    case Type::map: return infer_record(value, name);
    default: break;
  }
  if (!value.is(Type::decimal) || !decimal::is_finite(value.chars()))
    return record_error("Avro has no type for " + name, "register a schema, and name it");
  const decimal::Figures figures = decimal::figures(value.chars());
  return decimal_type(figures.precision - std::min<std::int64_t>(figures.scale, 0),
                      std::max<std::int64_t>(figures.scale, 0));
}

}  // namespace

Result<SchemaRef> SchemaFinder::schema_for(const Record& record, Value data, ValuePool& values) {
  const bool is_image =
      data.is(Type::map) && record.image().is(Type::map) && data.items().data() == record.image().items().data();
  if (is_image && record.table != nullptr) {
    if (const auto derived = deriver_.schema_for(record, data, false, values); derived.ok()) return **derived;
  }
  constexpr std::size_t max_remembered = 256;
  if (inferred_.size() > max_remembered) inferred_.clear();
  const std::string text = PENSTOCK_TRY(infer(data, "record"));
  SchemaRef& schema = inferred_[text];
  if (schema) return schema;
  const Result<SchemaRef> parsed = Schema::parse(text);
  if (!parsed.ok())
    return record_error("cannot infer a schema: " + parsed.error().message, "register one, and name it");
  return schema = *parsed;
}

}  // namespace penstock::avro
