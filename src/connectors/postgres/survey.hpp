#pragma once

#include <vector>

#include "connectors/postgres/capture_state.hpp"
#include "connectors/postgres/publication.hpp"
#include "connectors/postgres/source_settings.hpp"

namespace penstock::postgres {

/// The tables that a source's settings select at one moment, and whether they can be captured.
struct Survey {
  Publication publication;
  std::vector<SourceTable> tables;  ///< Those that can.
  std::vector<Error> problems;      ///< With a table that is named or already captured.
  std::vector<Error> missing;       ///< Names that no table has.
  std::vector<Error> passed_over;   ///< With a table that only fits a pattern.
  /// With `snapshotMode: never`, tables whose partitions may have lost rows. Otherwise those are copied again.
  std::vector<Error> outdated;
  bool takes_snapshots = true;

  static Result<Survey> take(Connection& connection, const SourceSettings& settings, const CaptureState& state);

  /// For a captured table. Empty if there is no reason.
  [[nodiscard]] std::string why_copy_again(const SourceTable& table, const CaptureState& state) const;
  /// Whether a table must be entered in the state, or copied again.
  [[nodiscard]] bool has_news_for(const CaptureState& state) const;
};

/// False for a table that was renamed: under its new name it is a new one.
bool is_captured(const TableRef& table, const CaptureState& state);

}  // namespace penstock::postgres
