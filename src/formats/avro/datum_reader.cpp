#include "formats/avro/datum_reader.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "formats/avro/columns.hpp"
#include "formats/avro/unscaled.hpp"

namespace penstock::avro {
namespace {

/// Short ASCII, which most text is, is settled without a call.
bool is_text(std::string_view content) {
  constexpr std::size_t word = sizeof(std::uint64_t);
  if (content.size() > 4 * word) return is_utf8(content);
  std::uint64_t bits = 0;
  if (content.size() < word) {
    for (const char byte : content) bits |= static_cast<unsigned char>(byte);
  } else {
    for (std::size_t at = 0; at + word < content.size(); at += word) bits |= bytes::load<std::uint64_t>(&content[at]);
    bits |= bytes::load<std::uint64_t>(&content[content.size() - word]);
  }
  return (bits & 0x8080'8080'8080'8080) == 0 || is_utf8(content);
}

std::string_view spell_uuid(std::string_view content, Arena& arena) {
  char* const first = arena.allocate<char>(36);
  char* to = first;
  for (std::size_t index = 0; index < content.size(); ++index) {
    if (index == 4 || index == 6 || index == 8 || index == 10) *to++ = '-';
    to = fmt::format_to(to, "{:02x}", static_cast<unsigned char>(content[index]));
  }
  return {first, to};
}

}  // namespace

void DatumReader::start(std::string_view data, ValuePool& values) {
  values_ = &values;
  in_ = Cursor(data);
  allowance_ = 2 * data.size() + limits().record_bytes / sizeof(Value) / 4;
  damage_.reset();
  items_.clear();
  keys_.clear();
}

inline const DatumReader::Pooled& DatumReader::pooled(const Reading& reading) {
  Pooled& prepared = pooled_[reading.index];
  if (prepared.generation != values_->generation()) [[unlikely]] {
    prepare(reading, prepared);
  }
  return prepared;
}

/// Names are copied, since a batch may outlive this reader and its schema.
void DatumReader::prepare(const Reading& reading, Pooled& prepared) {
  const Node& wanted = *reading.wanted;
  Arena& arena = values_->arena();
  prepared = {values_->generation()};
  if (reading.written->kind == Kind::choice) return;

  std::vector<FieldAttribute> attributes;
  if (wanted.logical != Logical::none) attributes.push_back({type_attribute, name_of(wanted.logical)});
  const bool has_choice = reading.within != nullptr && reading.within->without_null().kind == Kind::choice;
  if (has_choice && wanted.kind != Kind::null) attributes.push_back({branch_attribute, wanted.label()});
  const bool is_typed_null = wanted.kind == Kind::null && reading.within != nullptr;
  const auto annotation = values_->annotate({declared_type(is_typed_null ? *reading.within : wanted), attributes});
  if (annotation.ok()) {
    prepared.annotation = *annotation;
  } else {
    damaged(annotation.error().message, annotation.error().remedy);
  }

  std::vector<std::string_view> names;
  names.reserve(wanted.members.size() + reading.symbols.size());
  for (const Member& member : wanted.members) names.push_back(arena.copy(member.column));
  if (wanted.kind == Kind::record) prepared.shape = *values_->shape(names);
  for (const auto& symbol : reading.symbols) names.push_back(arena.copy(symbol.value_or("")));
  if (wanted.kind == Kind::enumeration) prepared.symbols = arena.copy(std::span<const std::string_view>(names)).data();
}

[[gnu::always_inline]] inline Value DatumReader::from_integer(const Node& wanted, std::int64_t number) {
  if (wanted.logical == Logical::none) {
    if (wanted.kind <= Kind::int64) return Value::of_integer(number);
    const bool is_single = wanted.kind == Kind::float32;
    const double promoted = is_single ? static_cast<float>(number) : static_cast<double>(number);
    if (promoted >= 0x1p63 || static_cast<std::int64_t>(promoted) != number) {
      return flawed("the reader's floating-point type would round this integer");
    }
    return is_single ? Value::of_single(static_cast<float>(promoted)) : Value::of_floating(promoted);
  }
  if (wanted.logical == Logical::date) return Value::of_date({number});
  const std::int64_t units = wanted.units_per_second;
  const std::int64_t picos_per_unit = picos_per_second / units;
  if (is_timestamp(wanted.logical)) {
    const std::int64_t rest = number % units;
    return Value::of_timestamp(
        {number / units - (rest < 0 ? 1 : 0), (rest < 0 ? rest + units : rest) * picos_per_unit});
  }
  if (number < 0 || number > seconds_per_day * units) return flawed("the time lies outside the day");
  return Value::of_time({number * picos_per_unit});
}

[[gnu::always_inline]] inline Value DatumReader::from_bytes(const Node& wanted, std::string_view content) {
  if (wanted.kind == Kind::string)
    return is_text(content) ? Value::of_text(content) : flawed("the string is not UTF-8");
  return wanted.logical == Logical::none ? Value::of_bytes(content) : from_logical_bytes(wanted, content);
}

[[gnu::always_inline]] inline Value DatumReader::read_value(const Reading& given) {
  const Reading* reading = &given;
  if (given.written->kind == Kind::choice) {
    const std::size_t branch = in_.read_size();
    if (branch >= given.branches.size()) return damaged("a union has no such branch");
    reading = given.branches[branch];
    if (reading->is_unwanted) flawed("the reader's schema has no place for this branch of the union");
  }
  const Node& wanted = *reading->wanted;
  const Pooled& prepared = pooled(*reading);
  Value value;
  switch (reading->written->kind) {
    case Kind::null: break;
    case Kind::boolean: {
      const auto byte = in_.read_raw<std::uint8_t>();
      value = byte <= 1 ? Value::of_boolean(byte == 1) : damaged("a boolean is neither 0 nor 1");
      break;
    }
    case Kind::int32:
    case Kind::int64: {
      const std::int64_t number = in_.read_long();
      const bool fits = reading->written->kind == Kind::int64 || std::in_range<std::int32_t>(number);
      value = fits ? from_integer(wanted, number) : damaged("an int has over 32 bits");
      break;
    }
    case Kind::float32: {
      const auto number = in_.read_raw<float>();
      value = wanted.kind == Kind::float32 ? Value::of_single(number) : Value::of_floating(number);
      break;
    }
    case Kind::float64: value = Value::of_floating(in_.read_raw<double>()); break;
    case Kind::bytes:
    case Kind::string: value = from_bytes(wanted, in_.read_sized()); break;
    case Kind::fixed: value = from_bytes(wanted, in_.read_fixed(wanted.size)); break;
    case Kind::enumeration: value = read_symbol(*reading, prepared); break;
    default: value = read_nested(*reading, prepared);
  }
  return value.annotated(prepared.annotation);
}

Result<Value> DatumReader::read() {
  const Value value = read_value(resolution_->root());
  if (in_.ok() && flaw_.empty()) [[likely]] {
    return value;
  }
  const std::string why(std::exchange(flaw_, {}));
  const std::string path = std::exchange(flaw_path_, {});
  if (in_.ok()) return record_error(path.empty() ? why : "field " + printable(path) + ": " + why);
  if (damage_) return *damage_;
  return fatal_error(in_.fault() == Cursor::Fault::cut_short ? "a value goes past the end of the data"
                                                             : "a number or length is malformed");
}

Value DatumReader::read_nested(const Reading& reading, const Pooled& prepared) {
  if (!in_.ok()) return {};
  if (depth_ >= limits().nesting) {
    return damaged(fmt::format("a value is nested over {} levels deep", limits().nesting), "raise limits.nesting");
  }
  ++depth_;
  const Value value = prepared.shape != nullptr ? read_record(reading, *prepared.shape) : read_items(reading);
  --depth_;
  return value;
}

Value DatumReader::read_record(const Reading& reading, const Shape& shape) {
  if (!spend(reading.parts.size())) return {};
  const auto [record, slots] = values_->new_map(shape);
  bool was_sound = flaw_.empty();
  for (const Reading::Part& part : reading.parts) {
    const Value value = read_value(*part.reading);
    if (part.slot != Reading::Part::skipped) slots[part.slot] = value;
    if (was_sound && !flaw_.empty()) [[unlikely]] {
      was_sound = part.slot == Reading::Part::skipped;
      flaw_path_ = was_sound ? "" : fmt::format("/{}{}", shape.names[part.slot], flaw_path_);
      if (was_sound) flaw_ = {};
    }
  }
  for (const Reading::Part& part : reading.defaults) {
    if (!in_.ok()) break;
    const Cursor written = std::exchange(in_, Cursor(values_->arena().copy(part.default_datum)));
    allowance_ += part.default_datum.size();
    slots[part.slot] = read_value(*part.reading);
    if (in_.ok()) in_ = written;
  }
  return record;
}

Value DatumReader::read_items(const Reading& reading) {
  const bool is_map = reading.written->kind == Kind::map;
  const std::size_t first_item = items_.size();
  const std::size_t first_key = keys_.size();
  for (std::size_t count = in_.read_item_count(); count > 0 && spend(count); count = in_.read_item_count()) {
    for (; count > 0 && in_.ok(); --count) {
      if (is_map && !is_text(keys_.emplace_back(in_.read_sized()))) flawed("a key of the map is not UTF-8");
      const Value item = read_value(*reading.item);
      items_.push_back(item);
    }
  }
  const auto items = std::span(items_).subspan(first_item);
  Value value;
  if (in_.ok() && is_map) {
    const Result<const Shape*> shape = values_->shape(std::span(keys_).subspan(first_key));
    value = shape.ok() ? values_->map(**shape, items) : flawed("a key of the map appears twice");
  } else if (in_.ok()) {
    value = values_->list(items);
  }
  items_.resize(first_item);
  keys_.resize(first_key);
  return value;
}

Value DatumReader::read_symbol(const Reading& reading, const Pooled& prepared) {
  const std::size_t index = in_.read_size();
  if (index >= reading.symbols.size()) return damaged("an enum has no such symbol");
  if (!reading.symbols[index]) return flawed("the reader's enum lacks this symbol and has no default");
  return Value::of_text(prepared.symbols[index]);
}

Value DatumReader::from_logical_bytes(const Node& wanted, std::string_view content) {
  if (wanted.logical == Logical::decimal) return decimal(content, wanted.scale, wanted.precision);
  if (wanted.logical == Logical::uuid) return Value::of_text(spell_uuid(content, values_->arena()));
  Cursor parts(content);
  if (wanted.logical == Logical::duration) {
    const auto [months, days, millis] = parts.read_raw<RawDuration>();
    if (!std::in_range<std::int32_t>(months | days)) return flawed("the duration has over 2^31 months or days");
    return Value::of_interval(
        values_->arena().make(Interval{static_cast<std::int32_t>(months), static_cast<std::int32_t>(days),
                                       millis / 1000, millis % 1000 * (picos_per_second / 1000)}));
  }
  const std::string_view unscaled = parts.read_sized();
  const std::int64_t scale = parts.read_long();
  const auto most = static_cast<std::int64_t>(limits().decimal_digits);
  if (!parts.ok() || !parts.rest().empty()) return flawed("the big-decimal is malformed");
  if (scale > most || scale < -most) return flawed("the scale is over limits.decimal-digits");
  return decimal(unscaled, scale, most);
}

Value DatumReader::decimal(std::string_view unscaled, std::int64_t scale, std::int64_t max_digits) {
  constexpr std::int64_t free_places = 64;  // Leading zeros take memory, but no bytes.
  if (scale > free_places && !spend(static_cast<std::size_t>(scale) / sizeof(Value))) return {};
  const auto spelling = spell_unscaled(unscaled, scale, max_digits, values_->arena());
  return spelling ? Value::of_decimal(*spelling) : flawed("the decimal has more digits than its precision allows");
}

bool DatumReader::spend(std::size_t count) {
  if (count > allowance_) [[unlikely]] {
    damaged("it promises far more values than it has bytes", "if the data is sound, raise limits.record-bytes");
    return false;
  }
  allowance_ -= count;
  return true;
}

Value DatumReader::damaged(std::string_view why, std::string_view remedy) {
  if (in_.ok()) damage_ = fatal_error(std::string(why), std::string(remedy));
  in_.fail(Cursor::Fault::malformed);
  return {};
}

Value DatumReader::flawed(std::string_view why) {
  if (flaw_.empty()) flaw_ = why;
  return {};
}

}  // namespace penstock::avro
