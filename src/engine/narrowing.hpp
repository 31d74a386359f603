#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "plugin/verification.hpp"

namespace penstock {

struct RowDifference {
  enum class Kind : std::uint8_t { missing, extra, changed };

  Kind kind = Kind::changed;
  std::string key;
  std::vector<std::string> columns;  ///< Those that differ, in a changed row.
  std::uint64_t copies = 1;          ///< A table with no key can lack a row several times.
};

struct RowDifferences {
  std::uint64_t expected_rows = 0;
  std::vector<RowDifference> found;
  /// So much differs that only a part was looked into.
  bool has_more = false;
};

/// Compares checksums of ever smaller chunks, and then the rows of those that differ. `columns` names what both sum up.
/// With `side_by_side`, both are asked at once.
Result<RowDifferences> find_differences(Digester& expected, Digester& actual, const std::vector<std::string>& columns,
                                        bool side_by_side);

}  // namespace penstock
