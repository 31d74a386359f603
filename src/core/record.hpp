#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/schema.hpp"
#include "core/value.hpp"

namespace penstock {

class ValuePool;

/// Numbered as in OpenCDC.
enum class Operation : std::uint8_t { create = 1, update, remove, snapshot };

/// `create`, `update`, `delete` or `snapshot`.
std::string_view name_of(Operation operation);
/// Takes a name in lower case, or 1 to 4 as `N` or `Operation(N)`.
std::optional<Operation> parse_operation(std::string_view text);

/// An event that travels in order with the records. No processor sees it, and every branch gets it once.
enum class Marker : std::uint8_t {
  none,
  commit,        ///< Ends a transaction.
  truncate,      ///< The table is now empty.
  snapshot_end,  ///< Ends one part of a snapshot.
  schema,        ///< States a table that may have no rows. Dropped by a step that cannot say what becomes of it.
};

/// An OpenCDC record. Copying one is cheap and gives an independent record, since values never change.
struct Record {
  Value position;  ///< Bytes, or null.
  Value metadata;  ///< A map of text, or null.
  Value key;       ///< Like `before` and `after`: null when absent, bytes when raw, else structured.
  Value before;
  Value after;
  Value headers;                       ///< Message headers in order, as a list of [name, value] lists; or null.
  const TableSchema* table = nullptr;  ///< Pinned by the batch's ValuePool; null when nothing is declared.
  std::uint32_t origin = 0;            ///< Index in its batch of the source record that this one came from.
  Operation operation = Operation::create;
  Marker marker = Marker::none;

  [[nodiscard]] bool is_marker() const { return marker != Marker::none; }
  /// False for the markers that leave every table as it is.
  [[nodiscard]] bool is_change() const { return marker == Marker::none || marker == Marker::truncate; }
  /// The current image: the row as it now is, or as it was for a delete.
  [[nodiscard]] Value image() const { return operation == Operation::remove ? before : after; }
};

/// The record's parts as a map with OpenCDC's member names.
Value record_as_map(const Record& record, ValuePool& values);

namespace metadata_key {
inline constexpr std::string_view read_at = "opencdc.readAt";
inline constexpr std::string_view created_at = "opencdc.createdAt";
inline constexpr std::string_view collection = "opencdc.collection";
inline constexpr std::string_view source_connector = "conduit.source.connector.id";
/// The schema that holds the table named by `collection`.
inline constexpr std::string_view database_schema = "penstock.schema";
/// `true` on a delete and the create that follows it, which together are one update of a row's key.
inline constexpr std::string_view key_change = "penstock.keyChange";
}  // namespace metadata_key

}  // namespace penstock
