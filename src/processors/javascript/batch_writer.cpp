#include "processors/javascript/batch_writer.hpp"

#include <algorithm>
#include <cstring>

#include "core/field_attributes.hpp"
#include "core/number.hpp"

namespace penstock::javascript {
namespace {

using Kind = Cell::Kind;

constexpr std::int64_t max_safe_integer = (std::int64_t{1} << 53) - 1;

Cell number_cell(Kind kind, auto number) { return {.kind = kind, .number = static_cast<double>(number)}; }

Cell extent_cell(Kind kind, std::size_t first, std::size_t count) {
  return {.kind = kind, .extent = {static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(count)}};
}

bool has_attribute_of_its_own(Value value, ValuePool& values) {
  return (value.is(Type::time) || value.is(Type::timestamp)) &&
         field_attribute(value, attribute_name::nano_seconds, values);
}

}  // namespace

bool BatchWriter::write(std::span<const Record> records, ValuePool& values, SharedMemory& memory) {
  memory_ = &memory;
  values_ = &values;
  cell_count_ = content_size_ = 0;
  fits_ = true;
  shapes_.fill({});
  annotations_.fill({});

  std::size_t index = reserve(records.size() * cells_per_record);
  for (const Record& record : records) {
    const Value operation = Value::of_integer(static_cast<std::int64_t>(record.operation));
    for (const Value part : {record.position, operation, record.metadata, record.key, record.before, record.after}) {
      fill(index++, part);
    }
  }
  memory.progress = {.records = static_cast<std::uint32_t>(records.size())};
  return fits_;
}

std::uint32_t BatchWriter::reserve(std::size_t count) {
  fits_ = fits_ && count <= std::size(memory_->cells) - cell_count_;
  if (!fits_) return 0;
  const std::size_t first = std::exchange(cell_count_, cell_count_ + count);
  if (cell_count_ > originals_.size()) originals_.resize(cell_count_ + cell_count_ / 2);
  return static_cast<std::uint32_t>(first);
}

std::uint32_t BatchWriter::add_cells(std::span<const Value> items) {
  const std::uint32_t first = reserve(items.size());
  for (std::size_t index = 0; index < items.size(); ++index) fill(first + index, items[index]);
  return first;
}

void BatchWriter::fill(std::size_t index, Value value) {
  if (!fits_) return;
  Cell cell = cell_for(value);
  if (value.annotation() != AnnotationId::none || has_attribute_of_its_own(value, *values_)) {
    cell.attributes = attributes_cell(value);
  }
  memory_->cells[index] = cell;
  originals_[index] = value;
}

Cell BatchWriter::with_content(Kind kind, std::string_view content) {
  fits_ = fits_ && content.size() <= std::size(memory_->content) - content_size_;
  if (!fits_) return {};
  std::ranges::copy(content, memory_->content + content_size_);
  return extent_cell(kind, std::exchange(content_size_, content_size_ + content.size()), content.size());
}

Cell BatchWriter::as_text(const auto& temporal) {
  Buffer& text = values_->scratch();
  append_iso(text, temporal);
  return with_content(Kind::text, text.view());
}

Cell BatchWriter::cell_for(Value value) {
  const auto whole = [&](auto number) {
    if (std::cmp_greater_equal(number, -max_safe_integer) && std::cmp_less_equal(number, max_safe_integer)) {
      return number_cell(Kind::integer, number);
    }
    std::array<char, max_integer_chars> digits{};
    return with_content(Kind::exact, {digits.data(), write_integer(digits.data(), number)});
  };
  switch (value.type()) {
    case Type::null:
    case Type::missing: break;
    case Type::unknown: return {.kind = Kind::unknown};
    case Type::boolean: return number_cell(Kind::boolean, value.boolean());
    case Type::integer: return whole(value.integer());
    case Type::unsigned_integer: return whole(value.unsigned_integer());
    case Type::floating: return number_cell(Kind::floating, value.floating());
    case Type::decimal: return with_content(Kind::exact, value.chars());
    case Type::text: return with_content(Kind::text, value.chars());
    case Type::bytes: return with_content(Kind::bytes, value.chars());
    case Type::date: return as_text(value.date());
    case Type::time: return as_text(value.time());
    case Type::timestamp: return as_text(value.timestamp());
    case Type::zoned_timestamp: return as_text(value.zoned_timestamp());
    case Type::interval: return as_text(value.interval());
    case Type::list: return extent_cell(Kind::list, add_cells(value.items()), value.items().size());
    case Type::map: return extent_cell(Kind::map, add_cells(value.items()), names_cell(value.shape()));
  }
  return {.kind = Kind::null};
}

std::uint32_t BatchWriter::names_cell(const Shape& shape) {
  Shared& known = shapes_[shape.id % shapes_.size()];
  if (known.id == shape.id) return known.cell;
  const std::uint32_t list = reserve(1 + shape.names.size());
  memory_->cells[list] = extent_cell(Kind::list, list + 1, shape.names.size());
  for (std::size_t index = 0; index < shape.names.size(); ++index) {
    fill(list + 1 + index, Value::of_text(shape.names[index]));
  }
  known = {shape.id, list};
  return list;
}

std::uint32_t BatchWriter::attributes_cell(Value value) {
  const auto id = static_cast<std::uint64_t>(value.annotation());
  Shared& known = annotations_[id % annotations_.size()];
  const bool is_shared = !has_attribute_of_its_own(value, *values_);
  if (is_shared && known.id == id) return known.cell;

  const std::vector<FieldAttribute> attributes = field_attributes(value, *values_);
  const Result<Value> successor = overwriting(value, Value::of_boolean(true), *values_);
  const std::uint32_t list = reserve(1 + attributes.size() * 3);
  memory_->cells[list] = extent_cell(Kind::list, list + 1, attributes.size() * 3);
  std::size_t index = list + 1;
  for (const auto& [name, text] : attributes) {
    fill(index++, Value::of_text(name));
    fill(index++, Value::of_text(text));
    fill(index++, Value::of_boolean(successor.ok() && field_attribute(*successor, name, *values_)));
  }
  if (is_shared) known = {id, list};
  return list;
}

}  // namespace penstock::javascript
