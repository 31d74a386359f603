#include "formats/debezium/conduit_schema.hpp"

#include <algorithm>
#include <cmath>

#include "core/decimal.hpp"
#include "core/number.hpp"
#include "expr/operators.hpp"

namespace penstock::debezium {
namespace {

bool double_keeps(std::string_view digits, Arena& arena) {
  if (digits.size() <= 15 && digits.find_first_of("eE") == std::string_view::npos) return true;
  const std::optional<double> number = parse_number<double>(digits);
  return number && std::isfinite(*number) && std::is_eq(decimal::compare(digits, decimal::from_float(*number, arena)));
}

/// Anything but a finite number stays as it is.
Value number_as_text(Value value, ValuePool& values) {
  if (value.is(Type::decimal)) return Value::of_text(value.chars());
  if (value.is(Type::floating) && std::isfinite(value.floating()))
    return Value::of_text(decimal::from_float(value.floating(), values.arena()));
  if (value.is(Type::unsigned_integer)) return Value::of_text(values.digits(value.unsigned_integer()));
  return value.is(Type::integer) ? values.copy_text(std::to_string(value.integer())) : value;
}

}  // namespace

SchemaInferrer::Described SchemaInferrer::describe(Value value, const TableSchema* table, ValuePool& values) {
  outline_.clear();
  value = visit(value, false, table, values);
  std::uint64_t hash = 0;
  for (const Step& step : outline_) hash = hash * 31 + step.shape_id + static_cast<std::uint64_t>(step.kind);
  Known& known = known_[hash % known_.size()];
  if (known.outline != outline_) {
    Buffer text;
    render(0, text);
    known.outline = outline_;
    known.text = text.view();
  }
  return {value, known.text};
}

Value SchemaInferrer::visit(Value value, bool is_declared, const TableSchema* table, ValuePool& values) {
  if (value.is(Type::map) || value.is(Type::list)) {
    const std::size_t step = outline_.size();
    value = value.is(Type::map) ? visit_map(value, table, values) : visit_list(value, values);
    outline_[step].size = outline_.size() - step;
    return value;
  }
  outline_.push_back({kind_of(value, is_declared, values)});
  return outline_.back().kind == Kind::string ? number_as_text(value, values) : value;
}

Value SchemaInferrer::visit_map(Value map, const TableSchema* table, ValuePool& values) {
  const Shape& shape = map.shape();
  outline_.push_back({Kind::structure, shape.id, &shape});
  const ValuePool::NewMap copy = values.new_map(shape);
  if (table != nullptr) find_declared(shape, *table);
  for (std::size_t place = 0; place < copy.slots.size(); ++place) {
    copy.slots[place] = visit(map.items()[place], table != nullptr && is_declared_[place], nullptr, values);
  }
  return copy.map;
}

void SchemaInferrer::find_declared(const Shape& shape, const TableSchema& table) {
  // A shape's id stands for one batch, in which a table keeps its address.
  if (std::exchange(table_, &table) != &table) places_ = {};
  is_declared_.assign(shape.names.size(), false);
  const Column* column = table.columns.data();
  for (const std::size_t place : places_.in(shape, table)) {
    if (place != Shape::absent) is_declared_[place] = column->type.kind != DeclaredType::Kind::undeclared;
    ++column;
  }
}

Value SchemaInferrer::visit_list(Value list, ValuePool& values) {
  outline_.push_back({Kind::array});
  const std::span<Value> items = values.arena().copy<Value>(list.items());
  if (items.empty()) {
    outline_.push_back({Kind::null});
  } else if (!expr::is_number(items.front())) {
    items.front() = visit(items.front(), false, nullptr, values);
  } else {
    Kind widest = Kind::float32;
    bool has_fraction = false;
    for (const Value item : items) {
      if (!expr::is_number(item)) continue;
      widest = std::max(widest, kind_of(item, false, values));
      has_fraction = has_fraction || item.is(Type::floating) || item.is(Type::decimal);
    }
    if (widest == Kind::int64 && has_fraction) widest = Kind::string;
    outline_.push_back({widest});
    for (Value& item : items) item = widest == Kind::string ? number_as_text(item, values) : item;
  }
  return Value::of_list(items);
}

SchemaInferrer::Kind SchemaInferrer::kind_of(Value scalar, bool is_declared, ValuePool& values) {
  constexpr std::int64_t exact_in_double = std::int64_t{1} << 53;
  is_declared = is_declared || values.annotation_of(scalar).type.kind != DeclaredType::Kind::undeclared;
  switch (scalar.type()) {
    case Type::null: return Kind::null;
    case Type::boolean: return Kind::boolean;
    case Type::bytes: return Kind::bytes;
    case Type::unsigned_integer: return scalar.integer() < 0 ? Kind::string : Kind::int64;
    case Type::integer:
      return is_declared || scalar.integer() > exact_in_double || scalar.integer() < -exact_in_double ? Kind::int64
                                                                                                      : Kind::float64;
    case Type::floating:
      if (!std::isfinite(scalar.floating())) return Kind::string;
      return scalar.is_single() ? Kind::float32 : Kind::float64;
    case Type::decimal:
      return !is_declared && decimal::is_finite(scalar.chars()) && double_keeps(scalar.chars(), values.arena())
                 ? Kind::float64
                 : Kind::string;
    case Type::interval: {
      Buffer& json = values.scratch();
      return json_.write(scalar, json).ok() && json.view().starts_with('"') ? Kind::string : Kind::int64;
    }
    default: return Kind::string;
  }
}

void SchemaInferrer::render(std::size_t step, Buffer& out) const {
  switch (outline_[step].kind) {
    case Kind::float32: return out.append(R"({"type":"float")");
    case Kind::float64: return out.append(R"({"type":"double")");
    case Kind::int64: return out.append(R"({"type":"int64")");
    case Kind::string: return out.append(R"({"type":"string")");
    case Kind::boolean: return out.append(R"({"type":"boolean")");
    case Kind::null: return out.append(R"({"type":"string","optional":true)");
    case Kind::bytes: return out.append(R"({"type":"bytes","optional":true)");
    case Kind::array:
      out.append(R"({"type":"array","optional":true,"items":)");
      render(step + 1, out);
      return out.append('}');
    case Kind::structure: out.append(R"({"type":"struct","optional":true)"); return render_fields(step, out);
  }
}

void SchemaInferrer::render_fields(std::size_t step, Buffer& out) const {
  const std::span<const std::string_view> names = outline_[step].shape->names;
  std::vector<std::pair<std::string_view, std::size_t>> fields;
  fields.reserve(names.size());
  for (std::size_t next = step + 1; const std::string_view name : names) {
    fields.emplace_back(name, next);
    next += outline_[next].size;
  }
  // Numbered names, such as c1 to c999, drive a quicksort to its worst case.
  std::ranges::stable_sort(fields);
  std::string_view lead = R"(,"fields":[)";
  for (const auto& [name, first_step] : fields) {
    out.append(std::exchange(lead, ","));
    render(first_step, out);
    out.append(R"(,"field":)");
    append_json_string(out, name, JsonStyle::conduit);
    out.append('}');
  }
  if (!fields.empty()) out.append(']');
}

}  // namespace penstock::debezium
