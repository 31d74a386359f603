#include "processors/javascript/result_reader.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/decimal.hpp"
#include "core/field_attributes.hpp"
#include "core/limits.hpp"
#include "core/number.hpp"
#include "core/text.hpp"

namespace penstock::javascript {
namespace {

constexpr std::uint32_t no_cell = static_cast<std::uint32_t>(-1);
/// A level of a value is at most an `edited`, an `overwrite` and the container itself.
constexpr std::size_t tags_per_level = 3;

/// A result may name one cell many times and at any depth, so its own length says little.
Status charge(std::span<const Value> items, std::size_t depth, std::size_t& room) {
  if (depth > limits().nesting) return record_error("the script's result is deeper than limits.nesting");
  for (const Value item : items) {
    const std::size_t size = 1 + (item.is_text_or_bytes() || item.is(Type::decimal) ? item.chars().size() : 0);
    if (size > room) return record_error("the script's result is over limits.record-bytes");
    room -= size;
    if (item.is(Type::list) || item.is(Type::map)) PENSTOCK_TRY(charge(item.items(), depth + 1, room));
  }
  return {};
}

Timestamp from_millis(std::int64_t millis) {
  const std::int64_t fraction = (millis % 1000 + 1000) % 1000;
  return {(millis - fraction) / 1000, fraction * (picos_per_second / 1000)};
}

}  // namespace

template <class T>
T ResultReader::take() {
  T value{};
  if (rest_.size() < sizeof value) [[unlikely]] {
    garbled();
    return value;
  }
  std::memcpy(&value, rest_.data(), sizeof value);
  rest_.remove_prefix(sizeof value);
  return value;
}

Verdict ResultReader::verdict() { return take<Verdict>(); }

ResultReader::Thrown ResultReader::thrown() { return {take<std::uint32_t>(), take_text()}; }

std::string_view ResultReader::take_bytes() {
  const std::size_t size = take<std::uint32_t>();
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(bytes.size());
  if (bytes.size() < size) garbled();
  return bytes;
}

std::string_view ResultReader::take_text() {
  const std::string_view text = take_bytes();
  if (!std::ranges::all_of(text, is_ascii) && !is_utf8(text)) garbled();
  return text;
}

bool ResultReader::take_end() {
  if (!rest_.empty() && static_cast<Tag>(rest_.front()) != Tag::end) return false;
  take<Tag>();
  return true;
}

Value ResultReader::original(std::uint32_t cell) { return cell < originals_.size() ? originals_[cell] : garbled(); }

Value ResultReader::garbled() {
  is_garbled_ = true;
  rest_ = {};
  return {};
}

Value ResultReader::checked(const Result<Value>& result) {
  if (result.ok()) return *result;
  if (failure_.ok()) failure_ = result.error();
  return {};
}

Value ResultReader::read_value(std::size_t depth) {
  if (depth > (limits().nesting + 2) * tags_per_level) return garbled();
  switch (const Tag tag = take<Tag>()) {
    case Tag::cell: return original(take<std::uint32_t>());
    case Tag::null: return {};
    case Tag::unknown: return Value::unknown();
    case Tag::boolean: return Value::of_boolean(take<std::uint32_t>() != 0);
    case Tag::integer: return Value::of_integer(std::llrint(take<double>()));
    case Tag::floating: return Value::of_floating(take<double>());
    case Tag::decimal:
    case Tag::big_integer: return read_exact(tag);
    case Tag::text: return values_.copy_text(take_text());
    case Tag::bytes: return values_.copy_bytes(take_bytes());
    case Tag::timestamp: return Value::of_timestamp(from_millis(std::llrint(take<double>())));
    case Tag::list: return read_list(depth + 1);
    case Tag::map: return read_map({}, depth + 1);
    case Tag::patch: {
      const Value base = original(take<std::uint32_t>());
      return base.is(Type::map) ? read_map(base, depth + 1) : garbled();
    }
    case Tag::overwrite: {
      const Value old = original(take<std::uint32_t>());
      return checked(overwriting(old, read_value(depth + 1), values_));
    }
    case Tag::edited: return read_edits(read_value(depth + 1));
    default: return garbled();
  }
}

Value ResultReader::read_exact(Tag tag) {
  const std::string_view text = values_.arena().copy(take_text());
  if (const auto small = parse_number<std::int64_t>(text); small && tag == Tag::big_integer) {
    return Value::of_integer(*small);
  }
  if (text == "NaN" || text == "Infinity" || text == "-Infinity") return Value::of_decimal(text);
  const std::optional<std::string_view> digits = decimal::from_text(text, values_.arena());
  if (!digits) return checked(record_error("the script's result holds a Decimal that is not a number"));
  if (std::cmp_greater(decimal::figures(*digits).precision, limits().decimal_digits)) {
    return checked(record_error("the script's result holds a number that is over limits.decimal-digits"));
  }
  return Value::of_decimal(*digits);
}

Value ResultReader::read_list(std::size_t depth) {
  const auto cell = take<std::uint32_t>();
  const std::size_t first = items_.size();
  while (!take_end()) items_.push_back(read_value(depth));
  const Value list = values_.list(std::span(items_).subspan(first));
  items_.resize(first);
  return cell == no_cell ? list : list.annotated(original(cell).annotation());
}

Value ResultReader::read_map(Value base, std::size_t depth) {
  const bool is_patch = base.is(Type::map);
  const std::size_t base_size = is_patch ? base.items().size() : 0;
  const std::size_t first_name = names_.size();
  const std::size_t first_item = items_.size();
  std::size_t next = 0;
  const auto keep_up_to = [&](std::size_t place) {
    if (place == next) return;
    names_.insert(names_.end(), base.shape().names.begin() + next, base.shape().names.begin() + place);
    items_.insert(items_.end(), base.items().begin() + next, base.items().begin() + place);
    next = place;
  };

  while (!take_end()) {
    const Tag change = take<Tag>();
    const std::size_t place = change == Tag::append ? base_size : take<std::uint32_t>();
    if (change != Tag::append && (place < next || place >= base_size)) return garbled();
    keep_up_to(place);
    const std::string_view name = change == Tag::append ? take_text() : base.shape().names[next++];
    if (change == Tag::remove) continue;
    items_.push_back(read_value(depth));
    names_.push_back(name);
  }
  if (is_garbled_) return {};
  keep_up_to(base_size);

  const Shape* shape = shape_for(std::span(names_).subspan(first_name), is_patch ? base.shape().id : depth);
  if (shape == nullptr) return garbled();
  const Value map = values_.map(*shape, std::span(items_).subspan(first_item));
  names_.resize(first_name);
  items_.resize(first_item);
  return map.annotated(base.annotation());
}

const Shape* ResultReader::shape_for(std::span<const std::string_view> names, std::uint64_t hint) {
  const Shape*& recent = recent_shapes_[(hint * 7 + names.size()) % recent_shapes_.size()];
  if (recent != nullptr && recent->has_names(names)) return recent;
  const std::span<std::string_view> owned = values_.arena().copy(names);
  for (std::string_view& name : owned) name = values_.arena().copy(name);
  const Result<const Shape*> shape = values_.shape(owned);
  return recent = shape.ok() ? *shape : nullptr;
}

Value ResultReader::read_edits(Value value) {
  while (!take_end()) {
    const bool removes = take<Tag>() == Tag::remove;
    const std::string_view name = take_text();
    value = checked(removes ? without_attribute(value, name, values_)
                            : with_attribute(value, {name, take_text()}, values_));
  }
  return value;
}

void ResultReader::read_part(Value& part, std::string_view name) {
  const bool is_whole_cell = !rest_.empty() && static_cast<Tag>(rest_.front()) == Tag::cell;
  Value value = read_value(0);
  if (value.is(Type::text) && !part.is(Type::text)) value = Value::of_bytes(value.chars());
  if (value.type() != part.type() && !value.is(Type::null) && !value.is(Type::bytes) && !value.is(Type::map)) {
    checked(record_error("the script cannot store " + std::string(name_of(value.type())) + " as " + std::string(name),
                         "use an object, RawData(), a string or null"));
  }
  if (!is_whole_cell && failure_.ok()) failure_ = charge({&value, 1}, 0, room_);
  part = value;
}

void ResultReader::read_metadata(Value& metadata) {
  const Value value = read_value(0);
  const auto is_text = [](Value item) { return item.is(Type::text); };
  if (!value.is(Type::null) && !(value.is(Type::map) && std::ranges::all_of(value.items(), is_text))) {
    checked(record_error("the script must leave Metadata an object of strings"));
  } else if (metadata.is(Type::map) || (value.is(Type::map) && !value.items().empty())) {
    metadata = value;
  }
}

Status ResultReader::read_into(Record& record) {
  room_ = limits().record_bytes;
  const auto operation = take<Operation>();
  if (operation > Operation::snapshot) garbled();
  if (operation >= Operation::create) record.operation = operation;

  Value position = record.position;
  read_part(position, "Position");
  if (position.is(Type::bytes)) record.position = position;
  read_metadata(record.metadata);
  read_part(record.key, "Key");
  read_part(record.before, "Payload.Before");
  read_part(record.after, "Payload.After");
  return std::exchange(failure_, {});
}

}  // namespace penstock::javascript
