#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/shape.hpp"
#include "core/temporal.hpp"

namespace penstock {

enum class Type : std::uint8_t {
  null,
  missing,  ///< What reading an absent field gives. Never stored.
  unknown,  ///< A value that exists, but that the source did not carry. Never the same as null.
  boolean,
  integer,
  unsigned_integer,
  floating,
  decimal,
  text,
  bytes,
  date,
  time,
  timestamp,
  zoned_timestamp,
  interval,
  list,
  map,
};

std::string_view name_of(Type type);

/// Names an Annotation in the ValuePool that holds the value.
enum class AnnotationId : std::uint32_t { none = 0 };

/// Sixteen bytes, copied freely and never changed in place. Text and containers are views of memory that a
/// ValuePool or the program owns. Each accessor requires the type that it is named for.
class Value {
 public:
  constexpr Value() = default;

  static Value missing() { return {Type::missing, 0, 0}; }
  static Value unknown() { return {Type::unknown, 0, 0}; }
  static Value of_boolean(bool truth) { return {Type::boolean, 0, truth ? 1U : 0U}; }
  static Value of_integer(std::int64_t number) { return {Type::integer, 0, static_cast<std::uint64_t>(number)}; }
  static Value of_unsigned(std::uint64_t number) { return {Type::unsigned_integer, 0, number}; }
  static Value of_floating(double number) { return {Type::floating, 0, std::bit_cast<std::uint64_t>(number)}; }
  /// The same number as a double, which JSON rows show with the digits of a float: 1.1, not 1.100000023841858.
  static Value of_single(float number) { return {Type::floating, 1, std::bit_cast<std::uint64_t>(double{number})}; }
  /// A decimal is its spelling: a JSON number, `NaN`, `Infinity` or `-Infinity`. Only arithmetic parses it.
  static Value of_decimal(std::string_view digits) { return {Type::decimal, digits.size(), digits.data()}; }
  /// Requires valid UTF-8.
  static Value of_text(std::string_view text) { return {Type::text, text.size(), text.data()}; }
  static Value of_bytes(std::string_view bytes) { return {Type::bytes, bytes.size(), bytes.data()}; }
  static Value of_date(Date date) { return {Type::date, 0, static_cast<std::uint64_t>(date.days)}; }
  static Value of_time(TimeOfDay time) { return {Type::time, 0, static_cast<std::uint64_t>(time.picos)}; }
  static Value of_timestamp(Timestamp timestamp) {
    const auto picos = static_cast<std::uint64_t>(timestamp.picos);  // 40 bits: 32 as the size, 8 below the seconds.
    return {Type::timestamp, picos >> 8, static_cast<std::uint64_t>(timestamp.seconds) << 8 | (picos & 0xFF)};
  }
  static Value of_zoned_timestamp(const ZonedTimestamp* timestamp) { return {Type::zoned_timestamp, 0, timestamp}; }
  static Value of_interval(const Interval* interval) { return {Type::interval, 0, interval}; }
  static Value of_list(std::span<const Value> items) { return {Type::list, items.size(), items.data()}; }

  [[nodiscard]] Type type() const { return static_cast<Type>(head_ & 0xFF); }
  [[nodiscard]] bool is(Type wanted) const { return type() == wanted; }
  [[nodiscard]] bool is_null_or_missing() const { return type() <= Type::missing; }
  [[nodiscard]] bool is_text_or_bytes() const { return is(Type::text) || is(Type::bytes); }

  [[nodiscard]] bool boolean() const { return payload_ != 0; }
  [[nodiscard]] std::int64_t integer() const { return static_cast<std::int64_t>(payload_); }
  [[nodiscard]] std::uint64_t unsigned_integer() const { return payload_; }
  [[nodiscard]] double floating() const { return std::bit_cast<double>(payload_); }
  [[nodiscard]] bool is_single() const { return size() == 1; }
  /// The content of text or bytes, or the spelling of a decimal.
  [[nodiscard]] std::string_view chars() const { return {pointer<char>(), size()}; }
  [[nodiscard]] Date date() const { return {integer()}; }
  [[nodiscard]] TimeOfDay time() const { return {integer()}; }
  [[nodiscard]] Timestamp timestamp() const {
    return {integer() >> 8, static_cast<std::int64_t>(size() << 8 | (payload_ & 0xFF))};
  }
  [[nodiscard]] const ZonedTimestamp& zoned_timestamp() const { return *pointer<ZonedTimestamp>(); }
  [[nodiscard]] const Interval& interval() const { return *pointer<Interval>(); }
  /// The items of a list, or the values of a map in the order of its shape.
  [[nodiscard]] std::span<const Value> items() const { return {pointer<Value>(), size()}; }
  [[nodiscard]] const Shape& shape() const { return *pointer<const Shape*>()[-1]; }

  /// A field of a map, or missing. Searches the names; code that runs per record may prefer a Field.
  [[nodiscard]] Value find(std::string_view name) const {
    const std::size_t index = shape().index_of(name);
    return index == Shape::absent ? missing() : items()[index];
  }

  /// Declared type and field attributes ride on the value, so they follow it wherever it is copied.
  [[nodiscard]] AnnotationId annotation() const { return static_cast<AnnotationId>((head_ & annotation_mask) >> 8); }
  [[nodiscard]] Value annotated(AnnotationId id) const {
    Value copy = *this;
    copy.head_ = (head_ & ~annotation_mask) | std::uint64_t{static_cast<std::uint32_t>(id)} << 8;
    return copy;
  }
  static constexpr std::uint32_t max_annotations = (1U << 24) - 1;

 private:
  friend class ValuePool;  // Lays maps out as the shape's address followed by the values.

  static constexpr std::uint64_t annotation_mask = std::uint64_t{max_annotations} << 8;

  Value(Type type, std::size_t size, std::uint64_t payload)
      : head_(static_cast<std::uint64_t>(type) | size << 32), payload_(payload) {}
  template <class T>
  Value(Type type, std::size_t size, const T* target) : Value(type, size, std::bit_cast<std::uint64_t>(target)) {}

  [[nodiscard]] std::size_t size() const { return head_ >> 32; }
  template <class T>
  [[nodiscard]] const T* pointer() const {
    return std::bit_cast<const T*>(payload_);
  }

  std::uint64_t head_ = 0;  // From the low end: 8 bits of type, 24 of annotation, 32 of size.
  std::uint64_t payload_ = 0;
};

inline bool has_unknown_column(Value row) {
  return row.is(Type::map) && std::ranges::any_of(row.items(), [](Value each) { return each.is(Type::unknown); });
}

/// Same type and content. Decimals compare by spelling; the order of a map's fields and annotations do not count.
bool identical(Value left, Value right);

}  // namespace penstock
