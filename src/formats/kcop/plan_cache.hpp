#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "core/column_places.hpp"
#include "formats/kcop/table_plan.hpp"

namespace penstock::kcop {

/// Compiles each distinct table once for all threads, and keeps its plan for good. Thread-safe.
class PlanStore {
 public:
  explicit PlanStore(Configuration configuration) : configuration_(std::move(configuration)) {}

  [[nodiscard]] const Configuration& configuration() const { return configuration_; }
  Result<const TablePlan*> plan_for(const TableSchema& table);

 private:
  void warn_of_shared_subject(const TablePlan& plan);

  const Configuration configuration_;
  std::mutex mutex_;
  std::multimap<std::string, TablePlan> plans_;  // By the table's label.
  std::map<std::string, std::string> first_table_in_topic_;
};

/// What one thread knows of one declared table. Its rows may need several plans, since field attributes have a say in
/// the types of some columns.
class KnownTable {
 public:
  KnownTable(const TableSchema& declared, std::string_view schema_name);

  /// Whether it stands for this table. Looks at the content once in each batch.
  bool is_for(const TableSchema& declared, std::string_view schema_name, const ValuePool& values);

  /// An image's values in the order of the columns, with those that it lacks missing.
  Result<std::span<const Value>> columns_of(Value image, ValuePool& values);
  /// With `needs_only_key`, other columns may lack a type.
  Result<const TablePlan*> plan_for(std::span<const Value> row, bool needs_only_key, const ValuePool& values,
                                    PlanStore& store);

 private:
  struct OpenColumn {
    std::size_t index = 0;
    DeclaredType type;  // In the last row.
  };

  TableSchema declared_;
  std::string schema_name_;
  std::uint64_t generation_ = 0;
  std::uint64_t ordered_shape_id_ = 0;
  ColumnPlaces places_;  // In the last shape that was not in order.
  std::vector<Value> absent_row_;
  std::vector<OpenColumn> open_columns_;
  std::vector<const TablePlan*> plans_;
};

}  // namespace penstock::kcop
