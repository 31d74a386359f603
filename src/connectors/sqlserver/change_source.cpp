#include "connectors/sqlserver/change_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <ranges>

#include "connectors/sqlserver/plan.hpp"
#include "connectors/sqlserver/rounds.hpp"
#include "connectors/sqlserver/table_copy.hpp"
#include "core/log.hpp"
#include "core/text.hpp"

namespace penstock::sqlserver {
namespace {

using namespace std::chrono_literals;

std::string place_of(const Record& record) {
  if (record.table == nullptr) return "a commit";
  std::string place = join(record.table->qualified_name, ".");
  for (const auto& [header, label] : {std::pair("jdbc.__$start_lsn", ", commit at LSN 0x"),
                                      {"jdbc.__$command_id", ", command "},
                                      {"jdbc.SYS_CHANGE_VERSION", ", version "}}) {
    if (const Value text = record.metadata.find(header); text.is(Type::text)) place.append(label).append(text.chars());
  }
  return place;
}

class ChangeSource final : public Source {
 public:
  ChangeSource(Settings settings, Context context)
      : settings_(std::move(settings)), context_(std::move(context)), requests_(context_.state, context_.state_owner) {}

  Status open(const std::vector<Resume>& partitions) override {
    position_ = {PENSTOCK_TRY(sql::Progress::resume(change_partition, partitions))};
    const std::string& saved = position_.progress.bookmark();
    has_bookmark_ = !saved.empty();
    if (has_bookmark_) {
      position_.bookmark = PENSTOCK_TRY(Bookmark::unpack(saved));
      excess_ = position_.progress.repeats() ? Excess::anything : Excess::copied_rows;
    }
    return connect();
  }

  Result<Read> read(Batch& batch) override {
    if (context_.stop.raised()) return Read::more;
    Position before = position_;
    Result<Read> outcome = fill(batch);
    if (outcome.ok()) {
      batch.locate = [&batch](std::uint32_t origin) { return place_of(batch.records[origin]); };
      return outcome;
    }
    const Error error = session_ ? session_->server.explained(outcome.error()) : outcome.error();
    position_ = std::move(before);
    stage_.reset();
    copies_.clear();
    session_.reset();
    return error;
  }

  void acknowledge(const Mark& mark) override { durable_count_ = mark.offset.first; }

 private:
  Status connect() {
    Result<Server> server = Server::open(settings_.connection, context_.stop);
    if (!server.ok()) {
      Error error = server.error();
      if (context_.once && error.kind == Error::Kind::transient) error.kind = Error::Kind::busy;
      // While a restarted server recovers the database, it refuses the login as it would a wrong password.
      if (has_connected_) error.kind = Error::Kind::transient;
      return error;
    }
    has_connected_ = true;
    PENSTOCK_TRY(refuse_any(database_problems(*server, settings_)));
    session_.emplace(std::move(*server), settings_, context_);
    return {};
  }

  Result<Read> fill(Batch& batch) {
    if (!session_) PENSTOCK_TRY(connect());
    if (durable_count_ < awaited_count_) {
      context_.stop.sleep_for(1ms);
      return Read::more;
    }
    if (!stage_ && !copies_.empty()) {
      stage_ = PENSTOCK_TRY(start_table_copy(*session_, copies_.back(), position_.bookmark));
      copies_.pop_back();
    }
    if (!stage_) {
      if (context_.once && has_caught_up_) return Read::ended;
      PENSTOCK_TRY(look_for_work(batch));
    }
    if (stage_ && !PENSTOCK_TRY(stage_->read(batch, position_))) stage_.reset();
    return Read::more;
  }

  /// Gives a batch with a new plan, or lines up copies, or starts a round, or waits.
  Status look_for_work(Batch& batch) {
    Server& server = session_->server;
    if (!context_.once && is_idle_ && !context_.stop.sleep_for(settings_.interval)) return {};
    if (settings_.is_tracking()) PENSTOCK_TRY(server.begin_snapshot());
    Survey survey = PENSTOCK_TRY(session_->surveyor.take());
    PENSTOCK_TRY(refuse_any(survey.problems));
    if (context_.once && !end_) end_ = survey.latest;
    const Moment end = std::min(survey.latest, end_.value_or(survey.latest));

    if (position_.bookmark.inside && has_planned_ && PENSTOCK_TRY(finish_transaction(survey))) return {};
    Plan plan = PENSTOCK_TRY(make_plan(survey));
    const bool is_new_plan = !has_bookmark_ || plan.bookmark != position_.bookmark;
    for (const SourceTable& table : survey.tables | std::views::reverse) {
      if (!is_new_plan && position_.bookmark.state_of(table.name).need != Need::nothing) copies_.push_back(table);
    }
    is_idle_ = !is_new_plan && copies_.empty() && position_.bookmark.through >= end;
    has_caught_up_ = is_idle_;
    if (!is_new_plan && !has_noted_tables_) PENSTOCK_TRY(note_tables(survey));

    if (is_new_plan || !copies_.empty() || is_idle_) {
      if (settings_.is_tracking()) PENSTOCK_TRY(server.end_snapshot());
      if (is_new_plan) adopt(std::move(plan), batch);
    } else if (settings_.is_tracking()) {
      stage_ = start_tracking_round(*session_, std::move(survey));
    } else {
      stage_ = PENSTOCK_TRY(start_cdc_round(*session_, survey, position_.bookmark, end));
    }
    has_planned_ = true;
    excess_ = Excess::nothing;
    return {};
  }

  /// After a failure inside a transaction, nothing may come before the rest of it. False if that cannot be had.
  Result<bool> finish_transaction(Survey survey) {
    const Bookmark& bookmark = position_.bookmark;
    if (bookmark.is_off_fork(survey.recovery_fork)) return false;
    std::erase_if(survey.tables,
                  [&](const SourceTable& table) { return !bookmark.tables.contains(Bookmark::key_of(table.name)); });
    const auto has_gap = [&](const SourceTable& table) {
      return table.capture_after(bookmark.reached_by(table.name)) == nullptr;
    };
    if (survey.latest < bookmark.inside->commit || std::ranges::any_of(survey.tables, has_gap)) return false;
    stage_ = PENSTOCK_TRY(start_cdc_round(*session_, survey, bookmark, bookmark.inside->commit));
    return true;
  }

  Result<Plan> make_plan(const Survey& survey) {
    Plan plan = PENSTOCK_TRY(Plan::make(has_bookmark_ ? std::optional(position_.bookmark) : std::nullopt, excess_,
                                        survey, settings_, requests_));
    PENSTOCK_TRY(refuse_any(plan.problems));
    for (const SourceTable& table : survey.tables) {
      if (plan.bookmark.state_of(table.name).need >= Need::copy && table.captures.back().layout->key.empty())
        PENSTOCK_TRY(session_->server.require_snapshots("copying " + table.name.label() + ", which has no key,"));
    }
    if (!has_planned_ && !settings_.is_tracking() && survey.latest == Moment())
      log::warn(context_.id + ": the capture job has not run yet, and no change arrives until it does");
    return plan;
  }

  Status note_tables(const Survey& survey) {
    Requests::Numbers numbers;
    for (const SourceTable& table : survey.tables)
      numbers[table.name] = position_.bookmark.state_of(table.name).request;
    PENSTOCK_TRY(requests_.note_taken_up(numbers));
    has_noted_tables_ = true;
    return {};
  }

  /// No row is sent until the plan is durable. After a crash, the changes that follow a copy thus start where they
  /// would have, whatever rows a destination already has.
  void adopt(Plan plan, Batch& batch) {
    for (const std::string& note : plan.notes) log::warn(context_.id + ": " + note);
    position_.bookmark = std::move(plan.bookmark);
    has_bookmark_ = true;
    has_noted_tables_ = false;
    position_.progress.add(batch).marker = Marker::commit;
    position_.finish(batch);
    batch.is_awaited = true;
    awaited_count_ = batch.offsets.back().first;
  }

  Settings settings_;
  Context context_;
  Requests requests_;
  Position position_;
  bool has_bookmark_ = false;
  Excess excess_ = Excess::nothing;
  std::optional<Moment> end_;
  std::uint64_t awaited_count_ = 0;
  std::atomic<std::uint64_t> durable_count_ = 0;

  bool has_connected_ = false;
  bool has_planned_ = false;
  bool has_noted_tables_ = false;
  bool is_idle_ = false;
  bool has_caught_up_ = false;
  std::optional<Session> session_;
  std::vector<SourceTable> copies_;  // The next is the last.
  std::unique_ptr<Stage> stage_;
};

}  // namespace

std::unique_ptr<Source> make_change_source(const Settings& settings, const Context& context) {
  return std::make_unique<ChangeSource>(settings, context);
}

}  // namespace penstock::sqlserver
