#include "connectors/sqlserver/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace penstock::sqlserver {
namespace {

std::string describe(Moment moment, bool is_tracking) {
  return is_tracking ? fmt::format("version {}", moment.version())
                     : fmt::format("LSN 0x{:04X}{:016X}", moment.high, moment.low);
}

std::string snapshot_remedy(std::string_view tables) {
  return fmt::format("run `penstock pipelines snapshot FILE '{}'` to copy again, behind a truncate", tables);
}

class Planner {
 public:
  Planner(const std::optional<Bookmark>& saved, Excess excess, const Survey& survey, const Settings& settings)
      : saved_(saved), excess_(excess), survey_(survey), settings_(settings) {}

  Result<Plan> make(const Requests& requests) && {
    requested_ = PENSTOCK_TRY(requests.made());
    ever_sent_ = PENSTOCK_TRY(requests.taken_up());
    Bookmark& bookmark = plan_.bookmark = {settings_.is_tracking(), settings_.first_moment().value_or(survey_.latest)};
    if (saved_) bookmark = {saved_->is_tracking, saved_->through, saved_->inside, saved_->recovery_fork};
    if (bookmark.is_tracking != settings_.is_tracking())
      return config_error("the saved position is of another `mode`", "give this source a new id to start it afresh");

    for (const SourceTable& table : survey_.tables) bookmark.tables[Bookmark::key_of(table.name)] = state_for(table);
    if (saved_ && !keeps_any_) {
      bookmark.through = survey_.latest;
      bookmark.inside.reset();
    }
    if (!keeps_any_ || bookmark.recovery_fork == 0) bookmark.recovery_fork = survey_.recovery_fork;
    find_problems();
    return std::move(plan_);
  }

 private:
  [[nodiscard]] const TableState* saved_state_of(const sql::TableName& name) const {
    const std::uint64_t key = Bookmark::key_of(name);
    return saved_ && saved_->tables.contains(key) ? &saved_->tables.at(key) : nullptr;
  }

  TableState state_for(const SourceTable& table) {
    const TableState* const old = saved_state_of(table.name);
    const bool was_sent = saved_ && ever_sent_.contains(table.name);
    const std::uint64_t taken_up = old != nullptr ? old->request : was_sent ? ever_sent_.at(table.name) : UINT64_MAX;
    if (requested_[table.name] > taken_up) return afresh(table, "that was asked for");
    if (old == nullptr && !settings_.takes_snapshots()) return without_copy(table);
    if (old == nullptr) return afresh(table, was_sent ? "it had been left out" : "");
    if (old->incarnation != table.incarnation) {
      const std::string cause = settings_.is_tracking() ? "it was truncated or replaced" : "it was replaced";
      if (settings_.takes_snapshots()) return afresh(table, cause);
      plan_.problems.push_back(
          fatal_error("changes of " + table.name.label() + " are lost: " + cause, snapshot_remedy(table.name.label())));
    }

    // Without a key, a row that comes twice is there twice.
    if (table.captures.back().layout->key.empty() && settings_.takes_snapshots()) {
      const bool is_unfinished = old->need >= Need::copy;
      if (excess_ == Excess::anything || (is_unfinished && excess_ == Excess::copied_rows))
        return afresh(table, "it has no key and the last run was cut short");
    }

    TableState state = *old;
    const Capture* const capture = table.capture_after(std::max(saved_->through, state.after));
    if (capture != nullptr && capture->layout->breadth.exceeds(state.breadth) && settings_.takes_snapshots()) {
      const std::string cause = "its rows may have values in a new column";
      if (capture->layout->key.empty()) return afresh(table, cause);
      // Its changes go on from where they were, so a destination needs no truncate and misses none.
      state.need = std::max(state.need, Need::copy);
      state.scan.clear();
      note(table, cause);
    }
    if (capture != nullptr) state.breadth = capture->layout->breadth;
    keeps_any_ = true;
    return state;
  }

  /// With a `cause`, a destination may have rows of it.
  TableState afresh(const SourceTable& table, const std::string& cause) {
    const Capture* const begun = table.capture_after(Capture::not_begun.previous());
    const Capture& capture = begun != nullptr ? *begun : table.captures.back();
    if (!cause.empty()) note(table, cause);
    return {table.incarnation, capture.layout->breadth, requested_[table.name],
            std::max(survey_.latest, capture.begins_after), cause.empty() ? Need::copy : Need::truncate_and_copy};
  }

  TableState without_copy(const SourceTable& table) {
    keeps_any_ = true;
    // An offset that the user names is never moved to where the capture begins.
    const bool is_named = !saved_ && settings_.first_moment().value_or(Moment()) != Moment();
    const Capture& oldest = table.captures.front();
    return {table.incarnation, table.captures.back().layout->breadth, requested_[table.name],
            is_named ? Moment() : oldest.begins_after, Need::schema};
  }

  void note(const SourceTable& table, const std::string& cause) {
    plan_.notes.push_back(table.name.label() + " is copied again, since " + cause);
  }

  void find_problems() {
    const Bookmark& bookmark = plan_.bookmark;
    const bool is_tracking = bookmark.is_tracking;
    if (bookmark.through > survey_.latest) {
      plan_.problems.push_back(fatal_error(
          fmt::format("the source has reached {}, but the database only {}, so it is another one or was restored",
                      describe(bookmark.through, is_tracking), describe(survey_.latest, is_tracking)),
          saved_ ? snapshot_remedy("*.*") : "check `initialOffset`"));
    } else if (bookmark.is_off_fork(survey_.recovery_fork)) {
      plan_.problems.push_back(fatal_error(
          fmt::format("the source reached {} on another recovery fork, so the database is another one or was restored",
                      describe(bookmark.through, is_tracking)),
          snapshot_remedy("*.*")));
    }
    for (const SourceTable& table : survey_.tables) {
      const Moment kept_after = std::ranges::min(table.captures, {}, &Capture::begins_after).begins_after;
      const Moment reached = bookmark.reached_by(table.name);
      if (kept_after == Capture::not_begun) {
        plan_.problems.push_back(is_tracking
                                     ? config_error("this user may not read the changes of " + table.name.label(),
                                                    "`penstock doctor` gives the GRANT that is needed")
                                     : transient_error("the capture job has not started on " + table.name.label(),
                                                       "check that SQL Server Agent is running"));
      } else if (kept_after > reached) {
        plan_.problems.push_back(retention_passed(table.name, reached, kept_after, is_tracking));
        if (!saved_) plan_.problems.back().remedy = "set a later `initialOffset`, or `oldest`";
      }
    }
    for (const sql::TableName& name : survey_.uncaptured) {
      if (saved_state_of(name) == nullptr) continue;
      plan_.problems.push_back(config_error("the server no longer records the changes of " + name.label(),
                                            "turn that on again, or add the table to `excludeTables`"));
    }
  }

  const std::optional<Bookmark>& saved_;
  Excess excess_;
  const Survey& survey_;
  const Settings& settings_;
  Requests::Numbers requested_;
  Requests::Numbers ever_sent_;
  Plan plan_;
  bool keeps_any_ = false;  // Whether any table goes on from the saved position.
};

}  // namespace

Result<Plan> Plan::make(const std::optional<Bookmark>& saved, Excess excess, const Survey& survey,
                        const Settings& settings, const Requests& requests) {
  return Planner(saved, excess, survey, settings).make(requests);
}

Error retention_passed(const sql::TableName& table, Moment reached, Moment kept_after, bool is_tracking) {
  return fatal_error(
      fmt::format("retention has passed the position of {}: it needs the changes after {}, and the server has only "
                  "those after {}",
                  table.label(), describe(reached, is_tracking), describe(kept_after, is_tracking)),
      snapshot_remedy(table.label()) + ", and raise the server's retention");
}

}  // namespace penstock::sqlserver
