#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/kcop/configuration.hpp"
#include "formats/kcop/naming.hpp"
#include "formats/kcop/stencil.hpp"

namespace penstock::kcop {

/// All that is the same for every change to a table. Immutable, so threads share it.
struct TablePlan {
  TableSchema table;
  std::vector<ColumnCodec> codecs;  ///< By column.
  Route route;

  /// These two read the after image.
  std::optional<Stencil> key;
  std::optional<Stencil> partition_key;

  Stencil insert;
  std::optional<Stencil> before_update;  ///< A message of its own.
  Stencil update;
  std::optional<Stencil> remove;  ///< Without it, a delete is a tombstone.

  /// Requires a table whose name has two parts and whose columns all have types. `configuration` must outlive the plan.
  static Result<TablePlan> compile(TableSchema table, const Configuration& configuration);
};

/// As in `IIDR.IBMERS`.
std::string label_of(const TableSchema& table);

}  // namespace penstock::kcop
