#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/column_places.hpp"
#include "formats/debezium/column_mapping.hpp"
#include "formats/debezium/part_writer.hpp"

namespace penstock::debezium {

/// All that follows from one layout of a table, worked out once. For one thread.
class TablePlan {
 public:
  using Image = ColumnMapping::Image;

  static Result<std::unique_ptr<TablePlan>> make(const TableSchema& table, const Options& options);

  [[nodiscard]] const TableSchema& table() const { return table_; }
  [[nodiscard]] const std::string& topic() const { return topic_; }
  [[nodiscard]] const PartWriter& keys() const { return keys_; }
  [[nodiscard]] const PartWriter& envelopes() const { return envelopes_; }

  /// The datum for a row, which holds until the next call for that image.
  Result<Value> row_of(Value row, Image image, ValuePool& values);
  /// The key in a row's datum; null if the table has none.
  Value key_of(Value row, ValuePool& values) const;

 private:
  /// Where the columns stand in the rows of one image, and room for their data.
  struct Layout {
    ColumnPlaces places;
    std::vector<Value> data;
  };

  TableSchema table_;
  std::string topic_;
  ValuePool constants_;
  std::vector<ColumnMapping> columns_;
  PartWriter keys_;
  PartWriter envelopes_;
  Layout before_;
  Layout after_;
};

}  // namespace penstock::debezium
