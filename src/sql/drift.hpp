#pragma once

#include <optional>
#include <vector>

#include "sql/change.hpp"
#include "sql/dialect.hpp"

// How a destination's table follows the rows that come to it.
namespace penstock::sql {

struct Drift {
  std::vector<Alteration> alterations;
  std::vector<std::string> kept;  ///< Differences that the policy leaves as they are, for the log.
};

/// The narrowest type that holds every value of both unchanged, if they are of one family.
std::optional<DeclaredType> widest(const DeclaredType& one, const DeclaredType& other);

/// The column of this name, or else the only one that differs in letter case alone, unless the table is ours.
std::optional<std::size_t> find_column(const Target& target, std::string_view name);

/// The columns, in stored types, that a change's row or a schema marker needs.
TableSchema wanted_schema(const Change& change, const Dialect& dialect);
Status check_creatable(const TableName& name, const TableSchema& schema, const Dialect& dialect);
/// An upsert needs one on just the records' key.
Status check_unique_key(const Target& target, const ColumnSet& key, const Dialect& dialect);

SeenColumns seen_in(std::span<const Column> columns);

/// What must change for rows of `wanted`, whose types are stored types. `before` is what their source declared last.
/// Fails with the remedy if the policy allows no way.
Result<Drift> plan_drift(const Target& target, std::span<const Column> wanted, const SeenColumns& before,
                         DriftPolicy policy, const Dialect& dialect);

}  // namespace penstock::sql
