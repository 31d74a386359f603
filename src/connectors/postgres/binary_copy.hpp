#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "connectors/postgres/target_catalog.hpp"
#include "connectors/postgres/value_writer.hpp"

namespace penstock::postgres {

/// Writes rows in COPY's binary format, which the server reads in far less time than text. It takes only the common
/// types, and only values that need no conversion.
class BinaryCopy {
 public:
  static constexpr std::string_view header{"PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0", 19};

  /// Nothing if a column has another type.
  static std::optional<BinaryCopy> make(const TargetTable& table, const sql::ColumnSet& columns);

  /// False if the row must go as text; then nothing is appended.
  bool append(const sql::Row& row, ValueWriter& texts, Buffer& out) const;

 private:
  enum class Form : std::uint8_t { by_kind, text, jsonb, uuid };
  struct Column {
    const ColumnType* type;
    Form form;
  };

  static bool append_value(Value value, const Column& column, const ValuePool& owner, ValueWriter& texts, Buffer& out);

  std::vector<Column> columns_;
};

}  // namespace penstock::postgres
