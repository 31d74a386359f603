#include "connectors/postgres/survey.hpp"

#include <algorithm>

#include "connectors/postgres/fitness.hpp"

namespace penstock::postgres {
namespace {

constexpr const char* lost_rows = "a partition was truncated, rewritten, detached or dropped";

}  // namespace

bool is_captured(const TableRef& table, const CaptureState& state) {
  const auto known = state.tables.find(table.oid);
  return known != state.tables.end() && known->second.table.name == table.name;
}

Result<Survey> Survey::take(Connection& connection, const SourceSettings& settings, const CaptureState& state) {
  Selection selection = PENSTOCK_TRY(select_tables(connection, settings.tables));
  std::vector<SourceTable> described = PENSTOCK_TRY(describe_tables(connection, selection.tables));
  Survey survey{.publication = PENSTOCK_TRY(Publication::read(connection, settings.publication)),
                .missing = std::move(selection.missing),
                .takes_snapshots = settings.takes_snapshots()};
  survey.problems = publication_problems(survey.publication);
  const std::string user = PENSTOCK_TRY(current_user(connection));
  for (SourceTable& table : described) {
    const bool is_known = is_captured(table, state);
    std::vector<Error> problems = capture_problems(table, survey.publication, connection.version());
    if (!is_known && settings.takes_snapshots())
      std::ranges::move(snapshot_problems(table, user), std::back_inserter(problems));
    if (is_known && !survey.takes_snapshots &&
        state.tables.at(table.oid).premises.may_have_lost_rows(Premises::of(table, survey.publication))) {
      survey.outdated.push_back(
          fatal_error("destinations may keep rows that " + table.sql_name() + " has lost, since " + lost_rows,
                      "copy it again with `penstock pipelines snapshot`"));
    }
    if (problems.empty()) {
      survey.tables.push_back(std::move(table));
      continue;
    }
    std::ranges::move(problems, std::back_inserter(is_known || table.is_named ? survey.problems : survey.passed_over));
  }
  return survey;
}

std::string Survey::why_copy_again(const SourceTable& table, const CaptureState& state) const {
  const Premises& before = state.tables.at(table.oid).premises;
  const Premises now = Premises::of(table, publication);
  return takes_snapshots && before.may_have_lost_rows(now) ? lost_rows : before.broken_by(now);
}

bool Survey::has_news_for(const CaptureState& state) const {
  return std::ranges::any_of(tables, [&](const SourceTable& table) {
    return !is_captured(table, state) || !why_copy_again(table, state).empty();
  });
}

}  // namespace penstock::postgres
