#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "connectors/sqlserver/rounds.hpp"
#include "core/text.hpp"

namespace penstock::sqlserver {
namespace {

/// The columns of the result before the table's. All but the last are headers.
enum TrackingColumn : std::uint8_t {
  change_version,
  creation_version,
  change_operation,
  changed_columns,
  change_context,
  has_row,
  tracking_count
};
constexpr std::array<std::string_view, has_row> tracking_headers{
    "jdbc.SYS_CHANGE_VERSION", "jdbc.SYS_CHANGE_CREATION_VERSION", "jdbc.SYS_CHANGE_OPERATION",
    "jdbc.SYS_CHANGE_COLUMNS", "jdbc.SYS_CHANGE_CONTEXT"};

std::string changes_query(const Layout& layout) {
  std::string columns;
  for (const CapturedColumn& column : layout.columns)
    columns += (std::ranges::count(layout.key, column.name) > 0 ? ", c." : ", t.") + bracketed(column.name);
  std::vector<std::string> matches;
  // Deletes come first, since they may free a unique value that another row takes.
  std::string order = "c.SYS_CHANGE_VERSION, c.SYS_CHANGE_OPERATION";
  for (const std::string& part : layout.key) {
    matches.push_back(fmt::format("t.{0} = c.{0}", bracketed(part)));
    order += ", c." + bracketed(part);
  }
  return fmt::format(
      "SELECT c.SYS_CHANGE_VERSION, c.SYS_CHANGE_CREATION_VERSION, c.SYS_CHANGE_OPERATION, c.SYS_CHANGE_COLUMNS, "
      "c.SYS_CHANGE_CONTEXT, CASE WHEN t.{0} IS NULL THEN 0 ELSE 1 END AS [__$has_row]{1} "
      "FROM CHANGETABLE(CHANGES {2}, ?) AS c LEFT JOIN {2} AS t ON {3} ORDER BY {4}",
      bracketed(layout.key.front()), columns, bracketed(layout.table), join(matches, " AND "), order);
}

/// The bookmark moves only with the commit marker, since the net changes of a version are no longer the same when they
/// are asked for again.
class TrackingRound final : public Stage {
 public:
  TrackingRound(Session& session, Survey survey) : session_(session), survey_(std::move(survey)) {}

  Result<bool> read(Batch& batch, Position& position) override {
    batch.has_transactions = true;
    while (batch.records.empty() && (changes_ || next_ < survey_.tables.size())) {
      if (!changes_) PENSTOCK_TRY(ask(survey_.tables[next_++], position.bookmark));
      if (changes_) PENSTOCK_TRY(fetch(batch, position.progress));
    }
    const bool has_more = !batch.records.empty();
    if (!has_more) {
      PENSTOCK_TRY(check_retention(position.bookmark));
      PENSTOCK_TRY(session_.server.end_snapshot());
      position.progress.add(batch).marker = Marker::commit;
      position.bookmark.through = survey_.latest;
    }
    position.finish(batch);
    return has_more;
  }

 private:
  Status ask(const SourceTable& table, const Bookmark& bookmark) {
    const Moment after = bookmark.reached_by(table.name);
    if (after >= survey_.latest) return {};
    const Layout& layout = *table.captures.front().layout;
    if (layout.key.empty()) return transient_error(table.name.label() + " has lost its primary key");
    changes_ = PENSTOCK_TRY(
        session_.server.connection().query(changes_query(layout), std::array{Value::of_integer(after.version())}));
    maker_ = session_.maker_for(layout, changes_->columns().subspan(tracking_count), tracking_headers);
    return {};
  }

  Status fetch(Batch& batch, sql::Progress& progress) {
    rows_.clear();
    if (!PENSTOCK_TRY(changes_->fetch(batch.values, session_.context.batch_records, rows_))) changes_.reset();
    for (const odbc::Row& row : rows_) fill(progress.add(batch), row, batch);
    return {};
  }

  void fill(Record& record, const odbc::Row& row, Batch& batch) {
    ValuePool& values = batch.values;
    const std::span<const Value> fields = row.fields.items();
    const auto [image, slots] = values.new_map(maker_->row_shape(values));
    if (fields[has_row].integer() == 0) {
      record.operation = Operation::remove;
      record.before = image;
      std::ranges::fill(slots, Value::unknown());
      for (const std::size_t place : maker_->schema()->key) slots[place] = fields[tracking_count + place];
    } else {
      record.operation = fields[change_operation].chars() == "I" ? Operation::create : Operation::update;
      record.after = image;
      std::ranges::copy(fields.subspan(tracking_count), slots.begin());
    }
    std::array<std::string_view, tracking_headers.size() + 1> texts{operation_code(record.operation)};
    for (std::size_t index = 0; index < tracking_headers.size(); ++index)
      texts[index + 1] = header_text(fields[index], values);
    maker_->complete(record, values, texts);
    if (!row.damage.ok()) batch.unreadable.push_back({record.origin, row.damage.error()});
  }

  /// The next plan finds out which it was.
  Status check_retention(const Bookmark& bookmark) {
    const std::map<std::int64_t, Moment> beginnings = PENSTOCK_TRY(session_.surveyor.beginnings());
    for (const SourceTable& table : survey_.tables) {
      if (!beginnings.contains(table.id) || beginnings.at(table.id) > bookmark.reached_by(table.name))
        return transient_error(table.name.label() + " was truncated or cleaned up while its changes were being read");
    }
    return {};
  }

  Session& session_;
  Survey survey_;
  std::size_t next_ = 0;
  std::optional<odbc::Statement> changes_;
  std::shared_ptr<sql::RecordMaker> maker_;
  std::vector<odbc::Row> rows_;
};

}  // namespace

std::unique_ptr<Stage> start_tracking_round(Session& session, Survey survey) {
  return std::make_unique<TrackingRound>(session, std::move(survey));
}

}  // namespace penstock::sqlserver
