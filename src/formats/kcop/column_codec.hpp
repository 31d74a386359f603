#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/value_pool.hpp"
#include "formats/kcop/time_formats.hpp"

namespace penstock::kcop {

/// Knows the Avro type that IBM gives a column, and turns its values into datums of that type for any encoding.
class ColumnCodec {
 public:
  /// Requires a declared type. `formats` must outlive the codec.
  ColumnCodec(const DeclaredType& type, const TimeFormats& formats);

  /// `int`, `string` and so on.
  [[nodiscard]] std::string_view avro_type() const { return avro_type_; }
  [[nodiscard]] std::string type_json(std::string_view column) const;
  [[nodiscard]] std::string_view default_json() const;
  [[nodiscard]] bool is_lob() const { return logical_type_ == "BLOB" || logical_type_ == "CLOB"; }

  /// Requires a value that is known and not null. Text in the result may lie in the pool's scratch buffer.
  /// Whatever the type cannot hold exactly is an error.
  Result<Value> datum_of(Value value, ValuePool& values) const {
    if (form_ == Form::unchanged && value.is(held_)) return value;
    return convert(value, values);
  }

 private:
  enum class Form : std::uint8_t {
    unchanged,
    int32,
    float32,
    float64,
    padded_text,
    whole_decimal,
    decimal_text,
    time_text,
    legacy_text,
    pattern_text,
    days,
    micros,
  };

  void choose(Form form, Type held, std::string_view avro_type, std::string_view logical_type);
  void choose_decimal();
  void choose_date(const TimeFormats& formats);
  void choose_timestamp(const TimeFormats& formats);
  void set_length(std::int64_t length);

  Result<Value> convert(Value value, ValuePool& values) const;
  Result<Value> coerce(Value value, ValuePool& values) const;
  Result<Value> decimal_datum(std::string_view spelling, ValuePool& values) const;
  Result<Value> instant_datum(Value value, Buffer& text) const;
  [[nodiscard]] Error misfit() const;

  DeclaredType type_;
  Form form_ = Form::unchanged;
  Type held_ = Type::text;  // What the column's values usually are.
  std::string_view avro_type_;
  std::string_view logical_type_;
  std::string figures_json_;
  const TimePattern* pattern_ = nullptr;
};

}  // namespace penstock::kcop
