#include "formats/avro/inference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/decimal.hpp"
#include "core/json_writer.hpp"
#include "core/text.hpp"

namespace penstock::avro {
namespace {

constexpr std::size_t max_remembered = 256;
constexpr std::size_t max_outline_bytes = 16 << 10;

std::string logical(std::string_view base, std::string_view name) {
  return fmt::format(R"({{"type":"{}","logicalType":"{}"}})", base, name);
}

struct DecimalType {
  /// Wide enough that most numbers of one scale share a schema.
  static constexpr std::int64_t least_precision = 38;

  std::int64_t precision = least_precision;
  std::int64_t scale = 0;

  static DecimalType of(std::string_view finite) {
    const decimal::Figures figures = decimal::figures(finite);
    const std::int64_t digits = figures.precision - std::min<std::int64_t>(figures.scale, 0);
    return {std::max({least_precision, digits, figures.scale}), std::max<std::int64_t>(figures.scale, 0)};
  }
  [[nodiscard]] std::string text() const {
    return fmt::format(R"({{"type":"bytes","logicalType":"decimal","precision":{},"scale":{}}})", precision, scale);
  }
};

bool has_whole_micros(Value moment) {
  return (moment.is(Type::timestamp) ? moment.timestamp() : moment.zoned_timestamp().utc).picos % 1'000'000 == 0;
}

/// Appends all that `infer` looks at, so values with the same outline have the same schema.
void outline(Value value, Buffer& out) {
  const auto add = [&](auto part) { out.append({reinterpret_cast<const char*>(&part), sizeof part}); };
  add(value.type());
  if (value.is(Type::floating)) {
    add(value.is_single());
  } else if (value.is(Type::timestamp) || value.is(Type::zoned_timestamp)) {
    add(has_whole_micros(value));
  } else if (value.is(Type::decimal)) {
    add(decimal::is_finite(value.chars()) ? DecimalType::of(value.chars()) : DecimalType{.precision = 0});
  } else if (value.is(Type::map)) {
    add(value.shape().id);
    for (const Value item : value.items()) outline(item, out);
  } else if (value.is(Type::list)) {
    // A run of like items counts as one, so that lists of any length look the same.
    std::size_t previous = out.size();
    for (const Value item : value.items()) {
      const std::size_t start = out.size();
      outline(item, out);
      if (bytes::equal(out.view().substr(previous, start - previous), out.view().substr(start))) {
        out.truncate(start);
      } else {
        previous = start;
      }
    }
    add(Type::missing);  // Ends the list, as no item can.
  }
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
  std::set<std::string, std::less<>> outlines;
  Buffer of_item;
  for (const Value item : list.items()) {
    of_item.clear();
    outline(item, of_item);
    if (outlines.contains(of_item.view())) continue;
    outlines.emplace(of_item.view());
    types.insert(PENSTOCK_TRY(infer(item, name + ".item")));
  }
  if (types.empty()) types = {R"("null")", R"("string")"};
  const std::string all = join(std::vector(types.begin(), types.end()), ",");
  return fmt::format(R"({{"type":"array","items":{}}})", types.size() == 1 ? all : "[" + all + "]");
}

Result<std::string> infer(Value value, const std::string& name) {
  switch (value.type()) {
    case Type::null: return std::string(R"("null")");
    case Type::boolean: return std::string(R"("boolean")");
    case Type::integer: return std::string(R"("long")");
    case Type::unsigned_integer: return DecimalType().text();
    case Type::floating: return std::string(value.is_single() ? R"("float")" : R"("double")");
    case Type::text: return std::string(R"("string")");
    case Type::bytes: return std::string(R"("bytes")");
    case Type::date: return logical("int", "date");
    case Type::time: return logical("long", "time-micros");
    case Type::timestamp:
    case Type::zoned_timestamp:
      return logical("long", has_whole_micros(value) ? "timestamp-micros" : "timestamp-nanos");
    case Type::interval:
      return fmt::format(R"({{"type":"fixed","name":"{}","size":12,"logicalType":"duration"}})", name);
    case Type::list: return infer_list(value, name);
    case Type::map: return infer_record(value, name);
    default: break;
  }
  if (!value.is(Type::decimal) || !decimal::is_finite(value.chars()))
    return record_error("Avro has no type for " + name, "register a schema, and name it");
  return DecimalType::of(value.chars()).text();
}

}  // namespace

Result<SchemaRef> SchemaFinder::schema_for(const Record& record, Value data, ValuePool& values) {
  const bool is_image =
      data.is(Type::map) && record.image().is(Type::map) && data.items().data() == record.image().items().data();
  if (is_image && record.table != nullptr) {
    if (const auto derived = deriver_.schema_for(record, data, false, values); derived.ok()) return **derived;
  }
  outline_.clear_and_trim();
  outline(data, outline_);
  if (const auto known = by_outline_.find(outline_.view()); known != by_outline_.end()) return known->second;
  const SchemaRef schema = PENSTOCK_TRY(inferred_from(data));
  if (by_outline_.size() > max_remembered) by_outline_.clear();
  if (outline_.size() <= max_outline_bytes) by_outline_.emplace(outline_.view(), schema);
  return schema;
}

Result<SchemaRef> SchemaFinder::inferred_from(Value data) {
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
