#include "formats/avro/schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_set>

#include "core/json_reader.hpp"
#include "core/json_writer.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"

namespace penstock::avro {
namespace {

constexpr auto kind_names =
    std::to_array<std::string_view>({"null", "boolean", "int", "long", "float", "double", "bytes", "string", "record",
                                     "enum", "fixed", "array", "map", "union"});

struct LogicalType {
  std::string_view name;
  std::optional<Kind> base;
  std::int32_t fraction_digits = 0;
};

/// In the order of Logical.
constexpr auto logical_types = std::to_array<LogicalType>({
    {""},
    {"decimal", Kind::bytes},
    {"big-decimal", Kind::bytes},
    {"uuid", Kind::string},
    {"duration"},
    {"date", Kind::int32},
    {"time-millis", Kind::int32, 3},
    {"time-micros", Kind::int64, 6},
    {"timestamp-millis", Kind::int64, 3},
    {"timestamp-micros", Kind::int64, 6},
    {"timestamp-nanos", Kind::int64, 9},
    {"local-timestamp-millis", Kind::int64, 3},
    {"local-timestamp-micros", Kind::int64, 6},
    {"local-timestamp-nanos", Kind::int64, 9},
});

std::optional<Kind> kind_named(std::string_view name) {
  if (name == "error") return Kind::record;
  const auto* const found = std::ranges::find(kind_names, name);
  if (found == kind_names.end() || name == name_of(Kind::choice)) return std::nullopt;
  return static_cast<Kind>(found - kind_names.begin());
}

Result<Value> required(Value object, std::string_view key, Type type) {
  const Value found = object.is(Type::map) ? object.find(key) : Value();
  if (!found.is(type)) return config_error(fmt::format("\"{}\" must be given, as {}", key, penstock::name_of(type)));
  return found;
}

Result<std::vector<std::string_view>> names_under(Value object, std::string_view key) {
  std::vector<std::string_view> names;
  if (object.find(key).is_null_or_missing()) return names;
  const Value list = PENSTOCK_TRY(required(object, key, Type::list));
  for (const Value name : list.items()) {
    if (!name.is(Type::text)) return config_error(fmt::format("each of \"{}\" must be text", key));
    names.push_back(name.chars());
  }
  return names;
}

Status check_name(std::string_view name) {
  if (is_legal_name(name)) return {};
  return config_error(quoted(name) + " is no legal name", "use letters, digits and _, with no digit first");
}

Status add_position(Node& node, std::string_view name) {
  if (node.positions.try_emplace(name, node.positions.size()).second) return {};
  return config_error(quoted(name) + " appears twice");
}

/// Gives false for figures that make no decimal.
Result<bool> read_figures(Node& node) {
  const Value precision = node.json.find("precision");
  const Value scale = node.json.find("scale").is(Type::missing) ? Value::of_integer(0) : node.json.find("scale");
  if (!precision.is(Type::integer) || !scale.is(Type::integer)) return false;
  if (precision.integer() < 1 || scale.integer() < 0 || scale.integer() > precision.integer()) return false;
  const double room = std::floor((8 * static_cast<double>(node.size) - 1) * std::log10(2.0));
  if (node.kind == Kind::fixed && static_cast<double>(precision.integer()) > room) return false;
  if (std::cmp_greater(precision.integer(), limits().decimal_digits)) {
    return config_error(fmt::format("a precision of {} is over the limit", precision.integer()),
                        "raise limits.decimal-digits");
  }
  node.precision = static_cast<std::int32_t>(precision.integer());
  node.scale = static_cast<std::int32_t>(scale.integer());
  return true;
}

Status read_logical_type(Node& node) {
  const Value name = node.json.find("logicalType");
  if (!name.is(Type::text)) return {};
  const auto* const found = std::ranges::find(logical_types, name.chars(), &LogicalType::name);
  if (found == logical_types.end()) return {};
  const auto logical = static_cast<Logical>(found - logical_types.begin());
  const bool fits_fixed = logical == Logical::decimal || (logical == Logical::uuid && node.size == 16) ||
                          (logical == Logical::duration && node.size == 12);
  if (node.kind == Kind::fixed ? !fits_fixed : node.kind != found->base) return {};
  if (logical == Logical::decimal && !PENSTOCK_TRY(read_figures(node))) return {};
  node.logical = logical;
  if (found->fraction_digits > 0) {
    node.precision = found->fraction_digits;
    node.units_per_second = std::llround(std::pow(10, node.precision));
  }
  return {};
}

bool is_primitive(Value json) {
  const Value type = json.is(Type::map) ? json.find("type") : json;
  return type.is(Type::text) && kind_named(type.chars()).value_or(Kind::record) <= Kind::string;
}

/// Recurses no deeper than the JSON, which its reader has limited.
class Parser {
 public:
  explicit Parser(std::deque<Node>& nodes) : nodes_(nodes) {}

  /// Primitives and unions of them that are spelled alike share a node, so that a wide record's fit the cache.
  Result<const Node*> parse(Value json, std::string_view space) {
    const bool can_be_shared =
        json.is(Type::list) ? std::ranges::all_of(json.items(), is_primitive) : is_primitive(json);
    if (!can_be_shared) return parse_anew(json, space);
    spelling_.clear();
    PENSTOCK_TRY(json_.write(json, spelling_));
    const Node*& known = shared_[std::string(spelling_.view())];
    if (known == nullptr) known = PENSTOCK_TRY(parse_anew(json, space));
    return known;
  }

 private:
  Result<const Node*> parse_anew(Value json, std::string_view space) {
    if (json.is(Type::list)) return parse_union(json, space);
    const Value type = json.is(Type::map) ? json.find("type") : json;
    if (type.is(Type::map) || type.is(Type::list)) return parse(type, space);
    if (!type.is(Type::text)) return config_error("a type must be a name, a list, or an object with \"type\"");
    const std::optional<Kind> kind = kind_named(type.chars());
    if (!kind || (*kind > Kind::string && !json.is(Type::map))) return look_up(type.chars(), space);
    Node& node = add(*kind, json);
    if (json.is(Type::map)) {
      PENSTOCK_TRY(parse_parts(node, space));
      PENSTOCK_TRY(read_logical_type(node));
    }
    return &node;
  }

  Node& add(Kind kind, Value json) {
    return nodes_.emplace_back(Node{.kind = kind, .index = nodes_.size(), .json = json});
  }

  Result<const Node*> look_up(std::string_view name, std::string_view space) const {
    auto found =
        name.find('.') == std::string_view::npos ? named_.find(fmt::format("{}.{}", space, name)) : named_.end();
    if (found == named_.end()) found = named_.find(name);
    if (found == named_.end()) return config_error("the type " + quoted(name) + " is not defined before its use");
    return found->second;
  }

  Result<const Node*> parse_union(Value json, std::string_view space) {
    Node& node = add(Kind::choice, json);
    for (const Value item : json.items()) {
      const Node* const branch = PENSTOCK_TRY(parse(item, space));
      if (branch->kind == Kind::choice) return config_error("a union cannot hold a union");
      if (const Status added = add_position(node, branch->label()); !added.ok()) return added.error().within("union");
      node.branches.push_back(branch);
    }
    return &node;
  }

  Status parse_parts(Node& node, std::string_view space) {
    if (node.kind == Kind::array || node.kind == Kind::map) {
      const std::string_view key = node.kind == Kind::array ? "items" : "values";
      if (node.json.find(key).is(Type::missing)) return config_error(quoted(key) + " must be given");
      node.item = PENSTOCK_TRY(parse(node.json.find(key), space));
      return {};
    }
    if (node.kind <= Kind::string) return {};
    PENSTOCK_TRY(define(node, space));
    if (node.kind == Kind::record) return parse_members(node);
    if (node.kind == Kind::fixed) {
      const std::int64_t size = PENSTOCK_TRY(required(node.json, "size", Type::integer)).integer();
      if (size < 0 || std::cmp_greater(size, limits().record_bytes)) {
        return config_error("the size of a fixed must be from 0 to limits.record-bytes");
      }
      node.size = static_cast<std::size_t>(size);
      return {};
    }
    PENSTOCK_TRY(required(node.json, "symbols", Type::list));
    node.symbols = PENSTOCK_TRY(names_under(node.json, "symbols"));
    for (const std::string_view symbol : node.symbols) PENSTOCK_TRY(add_position(node, symbol));
    return {};
  }

  Status define(Node& node, std::string_view space) {
    constexpr std::size_t max_name_bytes = 1024;  // Each type keeps a copy of the namespace that it inherits.
    const std::string_view name = PENSTOCK_TRY(required(node.json, "name", Type::text)).chars();
    if (const Value own = node.json.find("namespace"); own.is(Type::text)) space = own.chars();
    const bool is_full = space.empty() || name.find('.') != std::string_view::npos;
    node.full_name = is_full ? std::string(name) : fmt::format("{}.{}", space, name);
    if (node.full_name.size() > max_name_bytes) return config_error("the name of a type has over 1,024 bytes");
    PENSTOCK_TRY(check_name(node.simple_name()));
    node.aliases = PENSTOCK_TRY(names_under(node.json, "aliases"));
    if (named_.try_emplace(node.full_name, &node).second) return {};
    return config_error("the type " + quoted(node.full_name) + " is defined twice", "refer to it by name");
  }

  /// Names of fields are taken as they come, since some writers never check them.
  Status parse_members(Node& node) {
    std::unordered_set<std::string_view> names;
    const Value fields = PENSTOCK_TRY(required(node.json, "fields", Type::list));
    node.members.reserve(fields.items().size());
    for (const Value field : fields.items()) {
      const std::string_view name = PENSTOCK_TRY(required(field, "name", Type::text)).chars();
      if (!names.insert(name).second) return config_error("the field " + quoted(name) + " appears twice");
      const Result<const Node*> type = parse(field.find("type"), node.name_space());
      if (!type.ok()) return type.error().within("field " + quoted(name));
      const Value original = field.find(original_name_key);
      const std::string_view column = original.is(Type::text) ? original.chars() : name;
      PENSTOCK_TRY(add_position(node, column));
      std::vector<std::string_view> aliases = PENSTOCK_TRY(names_under(field, "aliases"));
      node.members.push_back({name, column, *type, std::move(aliases), field});
    }
    return {};
  }

  std::deque<Node>& nodes_;
  std::unordered_map<std::string_view, const Node*> named_;
  std::unordered_map<std::string, const Node*> shared_;  // By spelling.
  JsonWriter json_;
  Buffer spelling_;
};

}  // namespace

std::string_view name_of(Kind kind) { return kind_names[static_cast<std::size_t>(kind)]; }
std::string_view name_of(Logical logical) { return logical_types[static_cast<std::size_t>(logical)].name; }

bool is_legal_name(std::string_view name) {
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, is_ascii_word);
}

std::string_view Node::simple_name() const { return std::string_view(full_name).substr(full_name.rfind('.') + 1); }

std::string_view Node::name_space() const {
  const std::size_t dot = full_name.rfind('.');
  return std::string_view(full_name).substr(0, dot == std::string::npos ? 0 : dot);
}

std::string Node::describe() const {
  if (logical == Logical::decimal) return fmt::format("decimal({},{})", precision, scale);
  if (logical != Logical::none) return std::string(name_of(logical));
  if (kind != Kind::choice) return std::string(name_of(kind)) + (full_name.empty() ? "" : " " + printable(full_name));
  std::vector<std::string> parts;
  parts.reserve(branches.size());
  for (const Node* branch : branches) parts.push_back(branch->describe());
  return "[" + join(parts, ", ") + "]";
}

bool Node::is_nullable() const { return kind == Kind::null || (kind == Kind::choice && positions.contains("null")); }

const Node& Node::without_null() const {
  if (branches.size() == 1) return *branches[0];
  if (branches.size() != 2) return *this;
  return branches[0]->kind == Kind::null ? *branches[1] : branches[1]->kind == Kind::null ? *branches[0] : *this;
}

Result<SchemaRef> Schema::parse(std::string_view json) {
  const auto schema = std::make_shared<Schema>();
  schema->json_.input().append(json);
  const Result<Value> document = JsonReader().read(schema->json_.input().view(), schema->json_);
  if (!document.ok())
    return config_error("the schema is not JSON: " + document.error().message, document.error().remedy);
  const Result<const Node*> root = Parser(schema->nodes_).parse(*document, "");
  if (!root.ok()) return root.error().within("invalid schema");
  schema->root_ = *root;
  schema->text_ = to_json(*document);
  return SchemaRef(schema);
}

}  // namespace penstock::avro
