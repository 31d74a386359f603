#include "expr/go_template/data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "core/decimal.hpp"
#include "core/json_writer.hpp"
#include "core/record_extensions.hpp"
#include "core/text.hpp"
#include "expr/coercion.hpp"
#include "expr/go_template/methods.hpp"

namespace penstock::expr::go {
namespace {

// In the order of Part. These shapes belong to no pool, so their ids count down from the top.
constexpr std::array<std::string_view, 5> record_names{"Position", "Operation", "Metadata", "Key", "Payload"};
constexpr std::array<std::string_view, 2> payload_names{"Before", "After"};
constexpr Shape record_shape{UINT64_MAX, record_names};
constexpr Shape payload_shape{UINT64_MAX - 1, payload_names};
constexpr Shape absent_metadata_shape{UINT64_MAX - 2, {}};

bool is_same_map(Value one, Value other) {
  return one.is(Type::map) && other.is(Type::map) && one.items().data() == other.items().data();
}

Value value_of(Part part, const Record& record, ValuePool& values) {
  switch (part) {
    case Part::position: return record.position.is(Type::null) ? Value::of_bytes({}) : record.position;
    case Part::operation: return Value::of_text(name_of(record.operation));
    case Part::metadata:
      return record.metadata.is(Type::map) ? record.metadata : values.new_map(absent_metadata_shape).map;
    case Part::key: return record.key;
    case Part::before: return record.before;
    case Part::after: return record.after;
    case Part::payload: return values.map(payload_shape, std::array{record.before, record.after});
    default:
      return values.map(record_shape, std::array{record.position, value_of(Part::operation, record, values),
                                                 value_of(Part::metadata, record, values), record.key,
                                                 value_of(Part::payload, record, values)});
  }
}

class RecordPart final : public Node {
 public:
  explicit RecordPart(Part part) : part_(part) {}

  Result<Value> evaluate(Scope& scope) override {
    return known(value_of(part_, scope.record, scope.values), "that it reads", scope);
  }

 private:
  Part part_;
};

class Chain final : public Node {
 public:
  Chain(NodePtr receiver, std::span<const std::string_view> names, bool is_image)
      : receiver_(std::move(receiver)), fields_(names.begin(), names.end()), is_image_(is_image) {}

  Result<Value> evaluate(Scope& scope) override {
    Value value = PENSTOCK_TRY(receiver_->evaluate(scope));
    if (value.is(Type::null) && !is_image_) return value;
    for (const Field& field : fields_) {
      const Value receiver = value;
      value = value.is(Type::map) && field.name() != bytes_method ? field.get(value)
                                                                  : PENSTOCK_TRY(call_method(value, field, scope));
      if (value.is(Type::missing) && is_metadata(receiver, scope.record))
        value = PENSTOCK_TRY(call_getter(receiver, field.name()));
      if (value.is(Type::missing) || value.is(Type::unknown)) return known(value, field.name(), scope);
    }
    return value;
  }

 private:
  static constexpr std::string_view bytes_method = "Bytes";

  static Result<Value> call_method(Value receiver, const Field& field, Scope& scope) {
    const std::string& name = field.name();
    if (receiver.is(Type::map)) {
      if (!is_struct(receiver) && !is_structured_data(receiver, scope.record)) return field.get(receiver);
      return Value::of_bytes(PENSTOCK_TRY(json_of(receiver, scope, /*as_bytes_method=*/true)));
    }
    if (name == bytes_method && receiver.is_text_or_bytes()) return Value::of_bytes(receiver.chars());
    if (name == "String" && (receiver.is(Type::bytes) || operation_in(receiver))) return receiver;
    if (const std::optional<Timestamp> time = to_instant(receiver)) {
      const Value result = PENSTOCK_TRY(call_time_method(*time, name));
      if (!result.is(Type::missing)) return result;
      return record_error("a time has no method " + quoted(name), R"(use .Format, as in .Format "01" for the month)");
    }
    return record_error(fmt::format("cannot read .{} of {}", printable(name),
                                    receiver.is(Type::bytes) ? "raw data" : name_of(receiver.type())),
                        receiver.is(Type::bytes)  ? "read it with `format: json`, or put a json.decode step first"
                        : receiver.is(Type::null) ? "test for it first, with `and`, `if` or `with`"
                                                  : "only a map has fields");
  }

  NodePtr receiver_;
  std::vector<Field> fields_;
  bool is_image_;
};

/// Names the first unknown field within `value`, if there is one.
Status require_known(Value value, std::string_view name, Scope& scope) {
  PENSTOCK_TRY(known(value, name, scope));
  if (!value.is(Type::map) && !value.is(Type::list)) return {};
  for (std::size_t place = 0; place < value.items().size(); ++place) {
    PENSTOCK_TRY(require_known(value.items()[place], value.is(Type::map) ? value.shape().names[place] : name, scope));
  }
  return {};
}

/// Whether the record or its payload is in a value, as after `dict "record" .`.
bool holds_struct(Value value, const Record& record) {
  if (value.is(Type::map) && is_struct(value)) return true;
  if ((!value.is(Type::map) && !value.is(Type::list)) || is_structured_data(value, record)) return false;
  return std::ranges::any_of(value.items(), [&](Value item) { return holds_struct(item, record); });
}

Status append_json(Buffer& out, Value value, JsonWriter& writer, Scope& scope) {
  const bool is_map = value.is(Type::map);
  if (is_map && &value.shape() == &absent_metadata_shape) return writer.write(Value(), out);
  if (!holds_struct(value, scope.record)) return writer.write(value, out);
  if (is_map && &value.shape() == &record_shape)
    value = value_of(Part::record, opencdc::with_extensions_in_metadata(scope.record, scope.values), scope.values);
  const auto places = is_map ? sorted_places(value, scope.values.arena()) : std::span<const std::uint32_t>();
  out.append(is_map ? '{' : '[');
  for (std::size_t round = 0; round < value.items().size(); ++round) {
    if (round > 0) out.append(',');
    if (is_map) {
      const std::string_view name = value.shape().names[places[round]];
      append_json_string(out, is_struct(value) ? to_lower(name) : name, JsonStyle::conduit);
      out.append(':');
    }
    PENSTOCK_TRY(append_json(out, value.items()[is_map ? places[round] : round], writer, scope));
  }
  out.append(is_map ? '}' : ']');
  return {};
}

}  // namespace

NodePtr make_part(Part part) { return std::make_unique<RecordPart>(part); }

Result<Part> member_of(Part parent, std::string_view name) {
  const bool in_record = parent == Part::record;
  const Shape& shape = in_record ? record_shape : payload_shape;
  if (const std::size_t place = shape.index_of(name); place != Shape::absent) {
    return static_cast<Part>(static_cast<std::size_t>(parent) + 1 + place);
  }
  return config_error(fmt::format("the {} has no part {}", in_record ? "record" : "payload", quoted(name)),
                      suggest(name, std::vector<std::string>(shape.names.begin(), shape.names.end())));
}

NodePtr make_chain(NodePtr receiver, std::span<const std::string_view> names, bool is_image) {
  return std::make_unique<Chain>(std::move(receiver), names, is_image);
}

bool is_struct(Value map) { return &map.shape() == &record_shape || &map.shape() == &payload_shape; }

bool is_metadata(Value value, const Record& record) {
  return is_same_map(value, record.metadata) || (value.is(Type::map) && &value.shape() == &absent_metadata_shape);
}

std::optional<Operation> operation_in(Value value) {
  const std::optional<Operation> operation = value.is(Type::text) ? parse_operation(value.chars()) : std::nullopt;
  // The address tells it from a field that holds the same word.
  return operation && name_of(*operation).data() == value.chars().data() ? operation : std::nullopt;
}

bool is_structured_data(Value value, const Record& record) {
  return is_same_map(value, record.after) || is_same_map(value, record.before) || is_same_map(value, record.key);
}

Result<Value> known(Value value, std::string_view name, Scope& scope) {
  if (value.is(Type::unknown)) return scope.unknown_field(name);
  return value.is(Type::missing) ? Value() : value;
}

bool is_true(Value value) {
  switch (value.type()) {
    case Type::null: return false;
    case Type::boolean:
    case Type::integer:
    case Type::unsigned_integer: return value.integer() != 0;
    case Type::floating: return value.floating() != 0;
    case Type::decimal: return !decimal::is_finite(value.chars()) || decimal::figures(value.chars()).sign != 0;
    case Type::text:
    case Type::bytes: return !value.chars().empty();
    case Type::list:
    case Type::map: return !value.items().empty();
    default: return true;
  }
}

std::span<const std::uint32_t> sorted_places(Value map, Arena& arena) {
  struct Order {
    std::uint64_t shape_id = 0;
    std::vector<std::uint32_t> places;
  };
  thread_local std::array<Order, 8> recent;
  const Shape& shape = map.shape();
  Order& order = recent[shape.id % recent.size()];
  if (std::exchange(order.shape_id, shape.id) != shape.id) {
    order.places.resize(shape.names.size());
    std::iota(order.places.begin(), order.places.end(), 0U);
    if (!is_struct(map)) std::ranges::sort(order.places, {}, [&](std::uint32_t place) { return shape.names[place]; });
  }
  return arena.copy<std::uint32_t>(order.places);
}

Result<std::string_view> json_of(Value value, Scope& scope, bool as_bytes_method) {
  thread_local JsonWriter of_method(JsonStyle::conduit);
  thread_local JsonWriter of_function(JsonStyle::go);
  Buffer& out = scope.values.scratch();
  if (const Status written = append_json(out, value, as_bytes_method ? of_method : of_function, scope); !written.ok()) {
    PENSTOCK_TRY(require_known(value, "that it reads", scope));
    return written.error();
  }
  return scope.values.arena().copy(out.view());
}

}  // namespace penstock::expr::go
