#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "core/field_path.hpp"
#include "core/number.hpp"
#include "core/text.hpp"
#include "formats/opencdc/native_types.hpp"
#include "formats/opencdc/types.hpp"
#include "formats/typed/typed_text.hpp"

namespace penstock::opencdc {

/// The description of one value, ready for use within one generation of a pool.
struct TypeRestorer::Node {
  /// Where a restored map's member comes from. It has no node if it was added on the way.
  struct Source {
    std::size_t index;
    Node* node;
  };

  Type type = Type::null;
  AnnotationId annotation = AnnotationId::none;
  std::string_view zone;
  std::span<Node> children;
  const Shape* described = nullptr;
  // For the map that was met last.
  const Shape* found = nullptr;
  const Shape* restored = nullptr;
  std::span<const Source> sources;
};

namespace {

constexpr std::size_t root_count = 3;

Error malformed() {
  return record_error("the metadata " + std::string(types_key) + " is malformed",
                      "remove it to read the record as plain JSON");
}

Error misfit(const std::string& problem) {
  return record_error(problem,
                      "change records after they are unwrapped, or remove the metadata " + std::string(types_key));
}

Error wrong_type(Value found, Type described) {
  return misfit(fmt::format("it was written as {}, and the {} that is there now is not one", name_of(described),
                            name_of(found.type())));
}

/// JSON has an interval without days or months as a number of nanoseconds, of any size.
std::optional<Value> interval_from_nanos(std::string_view digits, ValuePool& values) {
  constexpr std::size_t fraction_digits = 9;
  const std::int64_t sign = consume_prefix(digits, "-") ? -1 : 1;
  const std::size_t point = digits.size() - std::min(digits.size(), fraction_digits);
  const auto seconds = parse_number<std::int64_t>(point == 0 ? "0" : digits.substr(0, point));
  const auto nanos = parse_number<std::int64_t>(digits.substr(point));
  if (!seconds || !nanos) return std::nullopt;
  return Value::of_interval(values.arena().make(Interval{0, 0, sign * *seconds, sign * *nanos * picos_per_nano}));
}

/// The value of `type` that JSON writes as `data`, if there is one.
std::optional<Value> convert(Value data, Type type, ValuePool& values) {
  const bool wants_number = type >= Type::integer && type <= Type::decimal;
  if (data.is(Type::text)) {
    const bool is_special = data.chars() == "NaN" || data.chars() == "Infinity" || data.chars() == "-Infinity";
    return wants_number && !is_special ? std::nullopt : typed::parse_as(type, data.chars(), values);
  }
  if ((!data.is(Type::integer) && !data.is(Type::decimal)) || (!wants_number && type != Type::interval))
    return std::nullopt;
  std::string_view digits;
  if (data.is(Type::integer)) {
    char* const first = values.arena().allocate<char>(max_integer_chars);
    digits = {first, write_integer(first, data.integer())};
  } else {
    digits = data.chars();
  }
  return wants_number ? typed::parse_as(type, digits, values) : interval_from_nanos(digits, values);
}

Result<AnnotationId> read_annotation(std::string_view head, Value attributes, ValuePool& values) {
  std::optional<DeclaredType> declared = DeclaredType{};
  std::optional<std::string_view> native = std::string_view();
  if (const std::size_t separator = head.find(native_separator); separator != std::string_view::npos) {
    native = portable_native_name(head.substr(separator + 1));
    head = head.substr(0, separator);
  }
  if (!head.empty()) declared = consume_prefix(head, ":") ? typed::parse_declared(head) : std::nullopt;
  if (!declared || !native) return malformed();
  declared->native = *native;
  std::vector<FieldAttribute> list;
  for (std::size_t index = 0; attributes.is(Type::map) && index < attributes.items().size(); ++index) {
    if (!attributes.items()[index].is(Type::text)) return malformed();
    list.push_back({attributes.shape().names[index], attributes.items()[index].chars()});
  }
  return values.annotate({*declared, list});
}

}  // namespace

Status TypeRestorer::apply(std::string_view entry, Record& record, ValuePool& values) {
  const std::size_t line_end = entry.find('\n');
  Node* node = PENSTOCK_TRY(nodes_for(entry.substr(0, line_end), values));
  record.metadata = line_end == std::string_view::npos
                        ? entry_.erase(record.metadata, values)
                        : entry_.set(record.metadata, Value::of_text(entry.substr(line_end + 1)), values);
  for (const auto& [name, root] :
       {std::pair("key", &record.key), {"before", &record.before}, {"after", &record.after}}) {
    failed_path_.clear();
    const Result<Value> restored = restore_root(*root, *node++, values);
    if (!restored.ok()) {
      return restored.error().within("cannot restore the type of " +
                                     (failed_path_.empty() ? "" : printable(failed_path_) + " in ") + name);
    }
    *root = *restored;
  }
  return {};
}

Result<TypeRestorer::Node*> TypeRestorer::nodes_for(std::string_view description, ValuePool& values) {
  if (std::exchange(generation_, values.generation()) != values.generation()) compiled_.clear();
  if (const auto known = compiled_.find(description); known != compiled_.end()) return known->second;

  const Result<Value> parsed = json_.read(description, values);
  if (!parsed.ok()) return parsed.error().within("the metadata " + std::string(types_key));
  if (!parsed->is(Type::list) || parsed->items().empty() || !parsed->items().front().is(Type::integer))
    return malformed();
  const std::span<const Value> parts = parsed->items();
  if (parts.front().integer() != types_version) {
    return record_error(fmt::format("the metadata {} has version {}, and this program reads version {}", types_key,
                                    parts.front().integer(), types_version),
                        "upgrade Penstock");
  }
  if (parts.size() != 1 + root_count) return malformed();
  Node* const nodes = values.arena().allocate<Node>(root_count);
  for (std::size_t index = 0; index < root_count; ++index)
    PENSTOCK_TRY(compile(parts[index + 1], *std::construct_at(nodes + index), values));
  return compiled_[description] = nodes;
}

Status TypeRestorer::compile(Value description, Node& node, ValuePool& values) {
  std::span<const Value> content(&description, 1);
  node.type = Type::map;
  if (!description.is(Type::map)) {
    const bool is_long = description.is(Type::list) && description.items().size() >= 2;
    const Value head = is_long ? description.items()[0] : description;
    const Value attributes = is_long ? description.items()[1] : Value();
    content = is_long ? description.items().subspan(2) : std::span<const Value>();
    if (!head.is(Type::text) || head.chars().empty() || (is_long && !attributes.is(Type::map))) return malformed();
    const std::size_t letter = type_letters.find(head.chars().front());
    if (letter == std::string_view::npos) return malformed();
    node.type = static_cast<Type>(letter);
    node.annotation = PENSTOCK_TRY(read_annotation(head.chars().substr(1), attributes, values));
  }

  if (node.type == Type::map) {
    if (content.size() != 1 || !content.front().is(Type::map)) return malformed();
    node.described = &content.front().shape();
    content = content.front().items();
  } else if (node.type != Type::list) {
    if (content.empty()) return {};
    if (node.type != Type::zoned_timestamp || content.size() != 1 || !content.front().is(Type::text))
      return malformed();
    node.zone = content.front().chars();
    return {};
  }
  node.children = {values.arena().allocate<Node>(content.size()), content.size()};
  for (std::size_t index = 0; index < content.size(); ++index)
    PENSTOCK_TRY(compile(content[index], *std::construct_at(&node.children[index]), values));
  return {};
}

Result<Value> TypeRestorer::restore_root(Value data, Node& node, ValuePool& values) {
  if (can_be_root(node.type) || data.is(Type::null)) return restore_value(data, node, values);
  if (!data.is(Type::map) || data.items().size() != 1 || data.shape().names.front() != boxed_name)
    return wrong_type(data, node.type);
  return restore_value(data.items().front(), node, values);
}

Result<Value> TypeRestorer::restore_value(Value data, Node& node, ValuePool& values) {
  if (node.type == Type::unknown && data.is(Type::null)) return Value::unknown().annotated(node.annotation);
  Value value = data;
  if (data.is(Type::list) && node.type == Type::list) {
    value = PENSTOCK_TRY(restore_list(data, node, values));
  } else if (data.is(Type::map) && node.type == Type::map) {
    value = PENSTOCK_TRY(restore_map(data, node, values));
  } else if (!data.is(node.type) && !data.is(Type::null)) {
    // A gap was filled on the way. If it had no type, nothing speaks against the value.
    if (node.type <= Type::unknown && values.annotation_of(data.annotated(node.annotation)).type == DeclaredType{}) {
      return data.annotated(node.annotation);
    }
    const std::optional<Value> converted = convert(data, node.type, values);
    if (!converted) return wrong_type(data, node.type);
    value = *converted;
    const bool is_real = value.is(Type::floating) &&
                         values.annotation_of(value.annotated(node.annotation)).type.kind == DeclaredType::Kind::real;
    if (is_real && static_cast<float>(value.floating()) == value.floating())
      value = Value::of_single(static_cast<float>(value.floating()));
  }
  if (!node.zone.empty() && value.is(Type::zoned_timestamp)) {
    ZonedTimestamp* const named = values.arena().make(value.zoned_timestamp());
    named->zone = node.zone;
    value = Value::of_zoned_timestamp(named);
  }
  return value.annotated(node.annotation);
}

Result<Value> TypeRestorer::restore_list(Value list, Node& node, ValuePool& values) {
  if (node.children.empty()) return list;
  const bool all_alike = node.children.size() == 1;
  if (!all_alike && node.children.size() != list.items().size()) {
    return misfit(fmt::format("it was written with {} of different types, and now has {}",
                              describe_count(node.children.size(), "item"), list.items().size()));
  }
  const std::span items = values.arena().copy(list.items());
  for (std::size_t index = 0; index < items.size(); ++index) {
    Result<Value> item = restore_value(items[index], node.children[all_alike ? 0 : index], values);
    if (!item.ok()) {
      failed_path_.insert(0, fmt::format("[{}]", index));
      return item;
    }
    items[index] = *item;
  }
  return Value::of_list(items);
}

/// Matches by name: the described members that are still there come first, in their order, and then the new ones.
Status TypeRestorer::arrange(Node& node, const Shape& found, ValuePool& values) {
  std::unordered_map<std::string_view, std::size_t> unmatched;
  for (std::size_t index = 0; index < found.names.size(); ++index) unmatched.emplace(found.names[index], index);
  std::vector<Node::Source> sources;
  for (std::size_t index = 0; index < node.children.size(); ++index) {
    if (const auto match = unmatched.extract(node.described->names[index]))
      sources.push_back({match.mapped(), &node.children[index]});
  }
  for (std::size_t index = 0; index < found.names.size(); ++index) {
    if (unmatched.contains(found.names[index])) sources.push_back({index, nullptr});
  }
  std::vector<std::string_view> names(sources.size());
  std::ranges::transform(sources, names.begin(), [&](const Node::Source& source) { return found.names[source.index]; });
  node.restored = PENSTOCK_TRY(values.shape(names));
  node.sources = values.arena().copy<Node::Source>(sources);
  node.found = &found;
  return {};
}

Result<Value> TypeRestorer::restore_map(Value map, Node& node, ValuePool& values) {
  if (node.found != &map.shape()) PENSTOCK_TRY(arrange(node, map.shape(), values));
  const auto [restored, slots] = values.new_map(*node.restored);
  for (std::size_t index = 0; index < slots.size(); ++index) {
    const Node::Source source = node.sources[index];
    const Value data = map.items()[source.index];
    Result<Value> member = source.node == nullptr ? data : restore_value(data, *source.node, values);
    if (!member.ok()) {
      std::string step;
      append_path_step(step, node.restored->names[index]);
      failed_path_.insert(0, step);
      return member;
    }
    slots[index] = *member;
  }
  return restored;
}

}  // namespace penstock::opencdc
