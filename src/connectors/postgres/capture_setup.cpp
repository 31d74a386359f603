#include "connectors/postgres/capture_setup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/postgres/fitness.hpp"
#include "connectors/postgres/snapshot.hpp"
#include "core/log.hpp"

namespace penstock::postgres {

using namespace std::chrono_literals;

Result<bool> judge_slot(Connection& replication, const std::optional<Slot>& slot, const Publication& publication,
                        const SourceSettings& settings, const CaptureState& state, const Progress& progress) {
  const std::string name = "slot " + quoted(settings.slot);
  const std::string drop = "drop it with `" + sql_to_drop_slot(settings.slot) + "`";
  if (slot && !slot->is_for_us)
    return config_error(name + " is of another database, or does not use pgoutput", "choose another logrepl.slotName");
  const bool is_ours = state.slot && state.slot->name == settings.slot;
  if (slot && !is_ours && (!settings.takes_over || state.slot)) {
    return config_error(name + " exists, and this pipeline's state does not know it",
                        "choose another logrepl.slotName; or, if nothing reads it any more, " + drop +
                            (state.slot ? "" : " or set `logrepl.takeOver: true` to go on from it with no snapshot"));
  }
  if (!state.slot && settings.takes_over && (!slot || slot->is_lost)) {
    return config_error(name + (slot ? " has lost its changes" : " does not exist") + ", so it cannot be taken over",
                        "check logrepl.slotName, or " + (slot ? drop + " and " : "") +
                            "remove logrepl.takeOver to start with a snapshot");
  }
  if (!state.slot || (is_ours && state.slot->start == 0)) return false;

  const Lsn position = progress.stream_position(*state.slot).first;
  std::optional<std::string> gap =
      is_ours ? PENSTOCK_TRY(find_gap(replication, PENSTOCK_TRY(identify(replication)), slot, *state.slot, position))
              : "they were read from slot " + quoted(state.slot->name);
  if (!gap && !publication.exists)
    gap = "there is no publication " + quoted(publication.name) + " to say which they are";
  if (!gap) return false;
  const std::string message = fmt::format("{} cannot give the changes after {}: {}", name, lsn_text(position), *gap);
  if (settings.on_lost_slot != "snapshot")
    return fatal_error(
        message, "set `logrepl.onLostSlot: snapshot` to make a new slot and copy every table again, behind a truncate");
  log::warn(message + "; every table is to be copied again");
  return true;
}

Result<CaptureSetup::Outcome> CaptureSetup::run(bool is_start) && {
  state_ = saved_ = PENSTOCK_TRY(store_.load());
  starts_afresh_ = (!state_.slot || state_.slot->start == 0) && state_.tables.empty() && !progress_.empty();
  Survey& survey = outcome_.survey = PENSTOCK_TRY(Survey::take(connection_, settings_, state_));
  if (is_start) PENSTOCK_TRY(refuse_any(survey.missing));
  PENSTOCK_TRY(refuse_any(survey.problems));
  // Later, a table that someone has only just created must not stop the others.
  if (!state_.slot) PENSTOCK_TRY(refuse_any(survey.passed_over));

  std::optional<Slot> slot = PENSTOCK_TRY(await_slot());
  const bool has_gap = PENSTOCK_TRY(judge_slot(replication_, slot, survey.publication, settings_, state_, progress_));
  if (slot && slot->holder != 0) {
    return transient_error(fmt::format("slot {} is in use by server process {}", quoted(settings_.slot), slot->holder),
                           "stop any other program that reads it");
  }
  // Destinations are waiting for the rest of a transaction, and a snapshot might wait for them. The next survey sees to
  // it.
  if (progress_.is_inside_transaction()) {
    if (has_gap) return fatal_error("the slot was lost in the middle of a transaction", "run the pipeline again");
    return std::move(outcome_);
  }
  if (has_gap || (state_.slot && state_.slot->start == 0)) {
    PENSTOCK_TRY(start_over(slot));
    slot.reset();
  }
  if (slot && is_start)
    log::info(fmt::format("{}: slot {} retains {} of log", context_.id, quoted(settings_.slot),
                          describe_bytes(slot->retained_bytes)));

  PENSTOCK_TRY(publish());
  PENSTOCK_TRY(claim_slot(slot));
  PENSTOCK_TRY(plan_snapshots());
  PENSTOCK_TRY(forget_tables());
  PENSTOCK_TRY(save());
  return std::move(outcome_);
}

Status CaptureSetup::save() {
  PENSTOCK_TRY(store_.save(saved_, state_));
  saved_ = state_;
  return {};
}

/// The session of a run that has just ended takes a moment to let go.
Result<std::optional<Slot>> CaptureSetup::await_slot() {
  for (int tries = 0;; ++tries) {
    const std::optional<Slot> slot = PENSTOCK_TRY(read_slot(connection_, settings_.slot));
    if (!slot || slot->holder == 0 || tries == 100 || !context_.stop.sleep_for(20ms)) return slot;
  }
}

Status CaptureSetup::start_over(const std::optional<Slot>& slot) {
  for (const auto& [oid, table] : state_.tables) state_.requests.insert(oid);
  state_.slot = {.name = settings_.slot};
  PENSTOCK_TRY(save());
  return slot ? connection_.run(sql_to_drop_slot(settings_.slot)).take_status() : Status();
}

Status CaptureSetup::publish() {
  Publication& publication = outcome_.survey.publication;
  if (!publication.exists && !state_.slot && settings_.takes_over) {
    return config_error("there is no publication " + quoted(publication.name),
                        "set logrepl.publicationName to the one that the slot was read with");
  }
  std::vector<SourceTable> lacking;
  for (const SourceTable& table : outcome_.survey.tables) {
    const bool is_known = is_captured(table, state_);
    if (const std::string reason = is_known ? outcome_.survey.why_copy_again(table, state_) : ""; !reason.empty()) {
      log::warn(fmt::format("{}: {} is copied again, since {}", context_.id, table.sql_name(), reason));
      state_.requests.insert(table.oid);
    }
    if (publication.tables.contains(table.oid)) continue;
    lacking.push_back(table);
    if (settings_.takes_snapshots()) {
      state_.requests.insert(table.oid);  // The slot has none of its changes so far.
    } else if (state_.slot && !is_known) {
      log::warn(
          fmt::format("{}: {} is captured from now on; with `snapshotMode: never`, the rows that it has are not sent",
                      context_.id, table.sql_name()));
    }
  }
  if (lacking.empty() && publication.exists) return {};
  PENSTOCK_TRY(save());
  return publication.publish(connection_, lacking);
}

Status CaptureSetup::claim_slot(const std::optional<Slot>& slot) {
  const Identity identity = PENSTOCK_TRY(identify(replication_));
  if (slot && state_.slot) {
    state_.slot->timeline = identity.timeline;
    return {};
  }
  state_.slot = {settings_.slot, identity.system_id, identity.timeline, progress_.new_epoch()};
  if (slot) {
    state_.slot->start = slot->confirmed;
    for (const SourceTable& table : outcome_.survey.tables) enter(table);
    log::info(
        fmt::format("{}: took over slot {} at {}", context_.id, quoted(settings_.slot), lsn_text(slot->confirmed)));
    return {};
  }
  PENSTOCK_TRY(save());
  log::info(fmt::format("{}: creating slot {}, which waits for open transactions to end", context_.id,
                        quoted(settings_.slot)));
  outcome_.snapshot = PENSTOCK_TRY(create_slot(replication_, settings_.slot));
  state_.slot->start = outcome_.snapshot->lsn;
  return {};
}

void CaptureSetup::enter(const SourceTable& table) {
  state_.tables[table.oid] = {.table = table, .premises = Premises::of(table, outcome_.survey.publication)};
}

std::set<std::string> CaptureSetup::saved_names() const {
  std::set<std::string> labels;
  for (const auto& [oid, state] : saved_.tables) labels.insert(state.table.name.label());
  return labels;
}

Status CaptureSetup::plan_snapshots() {
  std::vector<TableRef> wanted;
  std::set<Oid> resumed;
  for (const SourceTable& table : outcome_.survey.tables) {
    const bool is_known = is_captured(table, state_);
    if (state_.requests.contains(table.oid) || (!is_known && settings_.takes_snapshots())) {
      wanted.push_back(table);
    } else if (!is_known) {
      enter(table);
    } else if (!progress_.has_finished(state_.tables[table.oid])) {
      wanted.push_back(table);
      resumed.insert(table.oid);
    }
  }
  state_.requests.clear();
  if (wanted.empty()) {
    outcome_.snapshot.reset();
    return {};
  }

  if (!outcome_.snapshot) outcome_.snapshot = PENSTOCK_TRY(export_snapshot(replication_));
  PENSTOCK_TRY(enter_snapshot(connection_, *outcome_.snapshot));
  SnapshotPlanner planner(connection_, *outcome_.snapshot, progress_, settings_.snapshot_workers);
  const std::vector<SourceTable> tables = PENSTOCK_TRY(describe_tables(connection_, wanted));
  PENSTOCK_TRY(planner.measure(tables));
  const std::set<std::string> saved = saved_names();
  for (const SourceTable& table : tables) {
    TableState& state = state_.tables[table.oid];
    if (state.table.oid != 0 && state.table.name != table.name) state_.former_tables.insert(state.table.name.label());
    const bool had_name = state_.former_tables.contains(table.name.label()) || saved.contains(table.name.label());
    if (!resumed.contains(table.oid)) state.truncates = starts_afresh_ || had_name;
    PENSTOCK_TRY(planner.add(table, outcome_.survey.publication.columns_of(table), resumed.contains(table.oid), state));
    state.premises = Premises::of(table, outcome_.survey.publication);
  }
  outcome_.plan = planner.take();
  log::info(fmt::format("{}: copying {} as of {}", context_.id,
                        wanted.size() == 1 ? wanted.front().name.label() : describe_count(wanted.size(), "table"),
                        lsn_text(outcome_.snapshot->lsn)));
  return connection_.run("COMMIT").take_status();
}

/// A dropped table that is still selected stays, since the slot may hold its last changes.
Status CaptureSetup::forget_tables() {
  std::set<Oid> oids;
  std::set<sql::TableName> names;
  for (const SourceTable& table : outcome_.survey.tables) {
    oids.insert(table.oid);
    names.insert(table.name);
  }
  std::vector<Oid> unwanted;
  for (const auto& [oid, state] : state_.tables) {
    if (oids.contains(oid)) continue;
    const bool is_selected =
        std::ranges::any_of(settings_.tables, [&](const std::string& entry) { return selects(entry, state.table); });
    if (!is_selected || names.contains(state.table.name)) unwanted.push_back(oid);
  }
  if (unwanted.empty()) return {};
  for (const Oid oid : unwanted) state_.former_tables.insert(state_.tables.extract(oid).mapped().table.name.label());
  PENSTOCK_TRY(save());
  return outcome_.survey.publication.withdraw(connection_, unwanted, settings_.slot);
}

}  // namespace penstock::postgres
