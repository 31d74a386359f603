#include "formats/xml/element_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/limits.hpp"
#include "formats/xml/scanner.hpp"

namespace penstock::xml {
namespace {

/// Up to this many different children are told apart by comparing names.
constexpr std::size_t few_groups = 32;

/// Gives each text and `attr|` field its path. Only once an element is whole is it known which names repeat.
class XPathMarker {
 public:
  XPathMarker(std::string_view ancestor_path, ValuePool& values) : values_(values) { path_.append(ancestor_path); }

  Result<Value> mark(std::string_view name, Value element, std::optional<std::size_t> index = {}) {
    const std::size_t outer = path_.size();
    fmt::format_to(fmt::appender(path_), FMT_COMPILE("/{}"), name);
    if (index) fmt::format_to(fmt::appender(path_), FMT_COMPILE("[{}]"), *index);
    const ValuePool::NewMap copy = values_.copy_map(element, 0);
    for (std::size_t field = 0; field < copy.slots.size(); ++field) {
      copy.slots[field] = PENSTOCK_TRY(mark_field(element.shape().names[field], copy.slots[field]));
    }
    path_.resize(outer);
    return copy.map;
  }

 private:
  Result<Value> mark_field(std::string_view name, Value value) {
    if (value.is(Type::list)) {
      const std::span<Value> items = values_.arena().copy(value.items());
      for (std::size_t index = 0; index < items.size(); ++index) {
        items[index] = PENSTOCK_TRY(mark(name, items[index], items.size() > 1 ? std::optional(index) : std::nullopt));
      }
      return Value::of_list(items);
    }
    if (name.starts_with(field_name::declaration_prefix)) return value;
    const std::size_t outer = path_.size();
    if (consume_prefix(name, field_name::attribute_prefix))
      fmt::format_to(fmt::appender(path_), FMT_COMPILE("/@{}"), name);
    total_bytes_ += path_.size();
    if (total_bytes_ > limits().record_bytes) {
      return record_error("the XPaths of one record take more than " + describe_bytes(limits().record_bytes),
                          "set xml.delimiterElement to a smaller element, or raise limits.record-bytes");
    }
    const FieldAttribute xpath{attribute_key::xpath, {path_.data(), path_.size()}};
    const AnnotationId annotation = PENSTOCK_TRY(values_.annotate({.attributes = {&xpath, 1}}));
    path_.resize(outer);
    return value.annotated(annotation);
  }

  ValuePool& values_;
  fmt::memory_buffer path_;
  std::size_t total_bytes_ = 0;
};

}  // namespace

ElementReader::ElementReader(const ReadOptions& options) : options_(options) {}

Result<Value> ElementReader::read(std::string_view element, std::string_view ancestors, ValuePool& values) {
  values_ = &values;
  // Starting again with each batch also makes expat forget the names that it has met.
  if (primed_generation_ != values.generation() + 1 || ancestors != ancestors_) PENSTOCK_TRY(prime(ancestors));
  primed_generation_ = 0;
  prefixes_.keep_first(ancestor_prefixes_);
  has_declarations_ = false;
  own_prefixes_.clear();
  members_.clear();
  text_.clear_and_trim();
  PENSTOCK_TRY(parser_.feed(element));
  if (!open_.empty() || members_.size() != 1) return record_error("a tag is not closed").at({element.size()});
  primed_generation_ = values.generation() + 1;

  Value content = members_.front().value;
  if (options_.include_xpaths) {
    content = PENSTOCK_TRY(XPathMarker(ancestor_path_, values).mark(members_.front().name, content));
  }
  if (!options_.preserve_root) return content;
  return values.map(*PENSTOCK_TRY(values.shape({&root_name_, 1})), {&content, 1});
}

Status ElementReader::prime(std::string_view ancestors) {
  primed_generation_ = 0;
  parser_.restart();
  ancestors_ = ancestors;
  ancestor_path_.clear();
  ancestor_namespaces_.clear();
  prefixes_.keep_first(0);
  open_.clear();
  last_shapes_.clear();
  known_names_.fill({});
  text_shape_ = PENSTOCK_TRY(values_->shape({&field_name::text, 1}));
  // Whole documents are read as children of one element, so that one parse serves them all.
  is_priming_ = true;
  Status status = parser_.feed(ancestors.empty() ? "<documents>" : ancestors);
  is_priming_ = false;
  ancestor_prefixes_ = prefixes_.bindings().size();
  return status;
}

Result<std::string_view> ElementReader::field_name_for(const Name& name, std::string_view lead) {
  Arena& arena = values_->arena();
  if (name.uri.empty()) return concatenate({lead, name.local}, arena);
  return concatenate({lead, PENSTOCK_TRY(prefixes_.prefix_for(name, *values_)), ":", name.local}, arena);
}

/// Most names repeat, and are then not copied again.
inline std::string_view ElementReader::plain_name(std::string_view local) {
  const auto ends = static_cast<std::size_t>(local.front() * 5 + local.back() * 3);
  std::string_view& known = known_names_[(ends + local.size()) % known_names_.size()];
  if (!bytes::equal(known, local)) known = values_->arena().copy(local);
  return known;
}

Status ElementReader::on_start(const StartTag& tag) {
  const std::string_view name =
      tag.name.uri.empty() ? plain_name(tag.name.local) : PENSTOCK_TRY(field_name_for(tag.name));
  if (is_priming_) [[unlikely]] {
    if (!ancestors_.empty()) ancestor_path_.append("/").append(name);
    for (const auto& [prefix, uri] : tag.declarations) ancestor_namespaces_[std::string(prefix)] = uri;
    return {};
  }
  if (open_.empty() && tag.name.uri.empty()) {
    root_name_ = name;
    root_uri_ = {};
  } else if (open_.empty()) {
    Arena& arena = values_->arena();
    root_name_ = concatenate({tag.name.prefix, tag.name.prefix.empty() ? "" : ":", tag.name.local}, arena);
    root_uri_ = arena.copy(tag.name.uri);
  }
  members_.emplace_back().name = name;
  Open& element = open_.emplace_back();
  element.first_member = element.first_child = members_.size();
  element.text_start = text_.size();
  if (!tag.attributes.empty() || !tag.declarations.empty()) {
    element.annotation = PENSTOCK_TRY(add_attributes(tag));
    element.first_child = members_.size();
  }
  return {};
}

Result<AnnotationId> ElementReader::add_attributes(const StartTag& tag) {
  const bool as_fields = !options_.output_field_attributes;
  attributes_.clear();
  for (const auto& [name, value] : tag.attributes) {
    const std::string_view lead = as_fields ? field_name::attribute_prefix : attribute_key::attribute_prefix;
    attributes_.push_back({PENSTOCK_TRY(field_name_for(name, lead)), value});
  }
  const auto declare = [&](std::string_view prefix, std::string_view uri) {
    const std::string_view lead = as_fields ? field_name::declaration_prefix : attribute_key::declaration_prefix;
    attributes_.push_back({concatenate({lead, prefix}, values_->arena()), uri});
    has_declarations_ = true;
  };
  for (const auto& [prefix, uri] : tag.declarations) {
    declare(prefix, uri);
    own_prefixes_.emplace(prefix);
  }
  // The value of xsi:type is a name too, and its prefix may be declared outside the record.
  for (const auto& [name, value] : tag.attributes) {
    if (name.local != "type" || name.uri != "http://www.w3.org/2001/XMLSchema-instance") continue;
    const auto outer = ancestor_namespaces_.find(Name::of_written(value).prefix);
    if (outer != ancestor_namespaces_.end() && !outer->first.empty() && !own_prefixes_.contains(outer->first)) {
      declare(outer->first, outer->second);
    }
  }
  if (!as_fields) return values_->annotate({.attributes = attributes_});
  for (const auto& [name, value] : attributes_) members_.push_back({name, values_->copy_text(value)});
  return AnnotationId::none;
}

Status ElementReader::on_end() {
  if (open_.empty()) return record_error("this end tag has no start tag");
  const Open& element = open_.back();
  const std::string_view chars = text_.view().substr(element.text_start);
  const Value text = std::ranges::all_of(chars, is_space) ? Value::missing() : values_->copy_text(chars);
  text_.truncate(element.text_start);

  const bool is_text_alone = members_.size() == element.first_member && text.is(Type::text);
  Value map;
  if (is_text_alone) {
    const ValuePool::NewMap made = values_->new_map(*text_shape_);
    made.slots.front() = text;
    map = made.map;
  } else {
    map = PENSTOCK_TRY(build_map(element, text));
  }
  members_.resize(element.first_member);
  members_.back().value = map.annotated(element.annotation);
  open_.pop_back();
  return {};
}

Result<Value> ElementReader::build_map(const Open& element, Value text) {
  if (last_shapes_.size() < open_.size()) last_shapes_.resize(open_.size(), text_shape_);
  const Shape*& shape = last_shapes_[open_.size() - 1];
  const std::span<Member> children = std::span(members_).subspan(element.first_child);
  if (element.first_member == element.first_child && !text.is(Type::text)) {
    if (const std::optional<Value> map = map_of_single_children(*shape, children)) return *map;
  }

  names_.clear();
  slots_.clear();
  for (std::size_t index = element.first_member; index < element.first_child; ++index) {
    names_.push_back(members_[index].name);
    slots_.push_back(members_[index].value);
  }
  if (text.is(Type::text)) {
    const bool is_taken = std::ranges::find(children, field_name::text, &Member::name) != children.end();
    names_.push_back(is_taken ? field_name::displaced_text : field_name::text);
    slots_.push_back(text);
  }
  add_children(children);
  if (!shape->has_names(names_)) shape = PENSTOCK_TRY(values_->shape(names_));
  return values_->map(*shape, slots_);
}

std::optional<Value> ElementReader::map_of_single_children(const Shape& shape, std::span<const Member> children) {
  const auto is_same = [](std::string_view left, std::string_view right) {
    return left.size() == right.size() && (left.data() == right.data() || bytes::equal(left, right));
  };
  if (!std::ranges::equal(shape.names, children, is_same, {}, &Member::name)) return std::nullopt;
  const auto [map, slots] = values_->new_map(shape);
  auto* const items = values_->arena().allocate<Value>(children.size());
  for (std::size_t index = 0; index < children.size(); ++index) {
    items[index] = children[index].value;
    slots[index] = Value::of_list({items + index, 1});
  }
  return map;
}

/// Adds a list for each name, in the order of first appearance.
void ElementReader::add_children(std::span<Member> children) {
  const std::size_t first_field = names_.size();
  groups_.clear();
  for (Member& child : children) {
    child.group = group_of(child.name, first_field);
    if (child.group == groups_.size()) {
      groups_.emplace_back();
      names_.push_back(child.name);
    }
    ++groups_[child.group].size;
  }
  if (!group_index_.empty()) group_index_ = decltype(group_index_)();

  auto* items = values_->arena().allocate<Value>(children.size());
  for (Group& group : groups_) {
    slots_.emplace_back() = Value::of_list({items, group.size});
    group.next = std::exchange(items, items + group.size);
  }
  for (const Member& child : children) *groups_[child.group].next++ = child.value;
}

/// The next free index for a new name.
inline std::size_t ElementReader::group_of(std::string_view name, std::size_t first_field) {
  for (std::size_t group = 0; group < std::min(groups_.size(), few_groups); ++group) {
    if (bytes::equal(names_[first_field + group], name)) return group;
  }
  return groups_.size() < few_groups ? groups_.size() : group_index_.try_emplace(name, groups_.size()).first->second;
}

Result<Value> ElementReader::with_namespaces(Value metadata) {
  const bool names_declarations = options_.include_xpaths && has_declarations_;
  if (prefixes_.bindings().empty() && !names_declarations) [[likely]] {
    return metadata;
  }
  names_.clear();
  slots_.clear();
  if (metadata.is(Type::map)) {
    names_.assign(metadata.shape().names.begin(), metadata.shape().names.end());
    slots_.assign(metadata.items().begin(), metadata.items().end());
  }
  const auto set = [&](std::string_view lead, const Binding& binding) {
    const std::string_view key = concatenate({lead, binding.prefix}, values_->arena());
    const std::size_t index = metadata.is(Type::map) ? metadata.shape().index_of(key) : Shape::absent;
    if (index == Shape::absent) names_.push_back(key);
    (index == Shape::absent ? slots_.emplace_back() : slots_[index]) = Value::of_text(binding.uri);
  };
  if (options_.preserve_root && !root_uri_.empty()) set(element_namespace_key, {"", root_uri_});
  for (const Binding& binding : prefixes_.bindings()) {
    set(namespace_key_prefix, binding);
    if (options_.include_xpaths) set(attribute_key::declaration_prefix, binding);
  }
  if (names_declarations) set(attribute_key::declaration_prefix, {"xmlns", xmlns_uri});
  return values_->map(*PENSTOCK_TRY(values_->shape(names_)), slots_);
}

Error locate(const Error& error, std::string_view text, std::size_t offset, std::uint64_t first_line,
             bool starts_line) {
  if (!error.range) return error;
  const std::string_view before = text.substr(0, offset + error.range->start);
  const std::size_t newlines = count_newlines(before);
  const std::size_t column = count_characters(before.substr(before.rfind('\n') + 1)) + 1;
  return record_error(fmt::format("invalid XML at line {}, column {}{}: {}", first_line + newlines, column,
                                  newlines > 0 || starts_line ? "" : " of the element", error.message),
                      error.remedy);
}

}  // namespace penstock::xml
