#include "cli/verify.hpp"

#include <fmt/core.h>

#include <array>

#include "cli/report.hpp"
#include "core/json_text.hpp"
#include "core/secrets.hpp"
#include "core/text.hpp"
#include "engine/verify.hpp"

namespace penstock::cli {
namespace {

std::string_view name_of(RowDifference::Kind kind) {
  return std::array{"missing", "extra", "changed"}[static_cast<std::size_t>(kind)];
}

std::string verdict_json(const TableVerdict& table) {
  const std::string differences = json_array(table.rows.found, [](const RowDifference& each) {
    return fmt::format(R"({{"kind":"{}","key":{},"copies":{},"columns":{}}})", name_of(each.kind),
                       json_string(each.key), each.copies, json_array(each.columns, json_string));
  });
  const std::string unchecked = json_array(table.unchecked, [](const Comparison::Unchecked& each) {
    return fmt::format(R"({{"column":{},"reason":{}}})", json_string(each.column), json_string(each.reason));
  });
  return fmt::format(
      R"({{"destination":{},"table":{},"matches":{},"rows":{},"recomputed":{},"differences":{},"hasMore":{},"problems":{},"unchecked":{}}})",
      json_string(table.destination), json_string(table.table), table.matches(), table.rows.expected_rows,
      table.was_recomputed, differences, table.rows.has_more, json_array(table.problems, json_string), unchecked);
}

void print(const TableVerdict& table, std::size_t limit) {
  const std::vector<RowDifference>& found = table.rows.found;
  std::uint64_t differing = 0;
  for (const RowDifference& each : found) differing += each.copies;
  const std::string rows =
      describe_count(table.rows.expected_rows, "row") + (table.was_recomputed ? ", recomputed" : "");
  const std::string verdict = table.matches() ? "matches"
                              : found.empty() ? "DIFFERS"
                                              : "DIFFERS in " + std::string(table.rows.has_more ? "at least " : "") +
                                                    describe_count(differing, "row");
  fmt::print("{}: {} {} ({})\n", printable(table.destination), printable(table.table), verdict, rows);
  for (const std::string& problem : table.problems) fmt::print("  {}\n", printable(problem));
  for (const RowDifference& each : std::span(found).first(std::min(limit, found.size())))
    fmt::print("  {:<8}{}{}{}\n", name_of(each.kind), printable(each.key), each.columns.empty() ? "" : ": ",
               printable(join(each.columns, ", ")));
  if (found.size() > limit) fmt::print("  and {} more; --limit shows them\n", found.size() - limit);
  for (const auto& [column, reason] : table.unchecked)
    fmt::print("  column {} is not checked: {}\n", quoted(column), reason);
}

}  // namespace

ExitCode run_verify(const std::vector<PipelinePlan>& plans, std::size_t limit, bool json) {
  Verification all;
  for (const PipelinePlan& plan : plans) {
    Result<Verification> one = verify_pipeline(plan);
    if (!one.ok()) return report_failure(one.error());
    std::ranges::move(one->tables, std::back_inserter(all.tables));
    std::ranges::transform(one->failures, std::back_inserter(all.failures), redact);
    std::ranges::move(one->notes, std::back_inserter(all.notes));
  }
  if (all.tables.empty() && all.failures.empty())
    return report_failure(
        config_error("there are no tables to compare", "verify needs a pipeline from a database to a database"));

  const bool matches = all.failures.empty() && std::ranges::all_of(all.tables, &TableVerdict::matches);
  if (json) {
    fmt::print("{{\"matches\":{},\"tables\":{},\"failures\":{},\"notes\":{}}}\n", matches,
               json_array(all.tables, verdict_json), json_array(all.failures, json_string),
               json_array(all.notes, json_string));
  } else {
    for (const TableVerdict& table : all.tables) print(table, limit);
    for (const auto* lines : {&all.failures, &all.notes}) {
      for (const std::string& line : *lines) fmt::print("{}\n", printable(line));
    }
  }
  return matches ? ExitCode::done : ExitCode::failed;
}

}  // namespace penstock::cli
