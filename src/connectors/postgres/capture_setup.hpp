#pragma once

#include <optional>
#include <vector>

#include "connectors/postgres/snapshot_plan.hpp"
#include "connectors/postgres/survey.hpp"

namespace penstock::postgres {

/// What is wrong with using the slot, given the saved state; `doctor` asks this too. A gap gives an error unless the
/// settings allow a new snapshot; then it gives true.
Result<bool> judge_slot(Connection& replication, const std::optional<Slot>& slot, const Publication& publication,
                        const SourceSettings& settings, const CaptureState& state, const Progress& progress);

/// Brings the publication, the slot and the stored state in line with the settings. Any step may be cut short by a
/// crash, so each stores its intent before it changes the server.
class CaptureSetup {
 public:
  struct Outcome {
    CaptureState state;
    Survey survey;
    /// If there is anything to copy. The replication connection then holds the snapshot.
    std::optional<ExportedSnapshot> snapshot;
    SnapshotPlan plan;
  };

  CaptureSetup(const SourceSettings& settings, const Context& context, const CaptureStore& store,
               const Progress& progress, Connection& connection, Connection& replication)
      : settings_(settings),
        context_(context),
        store_(store),
        progress_(progress),
        connection_(connection),
        replication_(replication) {}

  /// At the start of a run, a named table that is missing is an error.
  Result<Outcome> run(bool is_start) &&;

 private:
  Result<std::optional<Slot>> await_slot();
  Status start_over(const std::optional<Slot>& slot);
  Status publish();
  Status claim_slot(const std::optional<Slot>& slot);
  /// With no snapshot.
  void enter(const SourceTable& table);
  Status forget_tables();
  Status plan_snapshots();
  [[nodiscard]] std::set<std::string> saved_names() const;
  Status save();

  const SourceSettings& settings_;
  const Context& context_;
  const CaptureStore& store_;
  const Progress& progress_;
  Connection& connection_;
  Connection& replication_;
  CaptureState saved_;
  /// There is no state of our own, but marks in a destination show that it has rows from before.
  bool starts_afresh_ = false;
  Outcome outcome_;
  CaptureState& state_ = outcome_.state;
};

}  // namespace penstock::postgres
