#include "engine/verify.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "engine/rehearsal.hpp"

namespace penstock {
namespace {

class Verifier {
 public:
  Verifier(const PipelinePlan& plan, StateStore& state)
      : plan_(plan), state_(state), rehearsal_(plan), second_rehearsal_(plan) {}

  Result<Verification> run() && {
    for (std::size_t index = 0; index < plan_.destinations.size(); ++index) {
      const DestinationPlan& destination = plan_.destinations[index];
      if (auto opened = PENSTOCK_TRY(open<VerifiedDestination>(destination)))
        sides_.push_back({index, std::move(opened)});
    }
    for (std::size_t index = 0; index < plan_.sources.size() && !sides_.empty(); ++index) {
      const std::unique_ptr<VerifiedSource> source = PENSTOCK_TRY(open<VerifiedSource>(plan_.sources[index]));
      for (std::size_t table = 0; source && table < source->table_count(); ++table)
        PENSTOCK_TRY(take_table(index, *source, table));
    }
    for (const Side& side : sides_) {
      for (Comparison& comparison : PENSTOCK_TRY(side.destination->compare_expected(varying_)))
        PENSTOCK_TRY(judge(side, comparison, comparison.expected.get()));
    }
    for (const auto& [step, failed] : failed_)
      result_.failures.push_back(fmt::format("{} refuses {}, such as with: {}", step,
                                             describe_count(failed.first, "source row"), failed.second));
    return std::move(result_);
  }

 private:
  struct Side {
    std::size_t index;
    std::unique_ptr<VerifiedDestination> destination;
  };

  /// Null if it cannot be verified.
  template <class Opened, class Plan>
  Result<std::unique_ptr<Opened>> open(const Plan& connector) {
    if (!connector.factory.open_for_verify) {
      result_.notes.push_back(connector.full_id + " is left out, since it is no database");
      return std::unique_ptr<Opened>();
    }
    auto opened = connector.factory.open_for_verify({connector.full_id, state_, state_owner(plan_, connector), never_});
    if (!opened.ok()) return opened.error().within(connector.full_id);
    return opened;
  }

  Status take_table(std::size_t index, VerifiedSource& source, std::size_t table) {
    batch_.clear();
    PENSTOCK_TRY(source.declare(table, batch_));
    rehearsal_.run(index, batch_);
    std::vector<const Side*> recomputed;
    for (const Side& side : sides_) {
      // The marker arrives only where every row takes one way, and its schema says what became of each column.
      const std::vector<Arrival> marker = rehearsal_.arrivals(side.index);
      std::optional<Comparison> direct =
          marker.empty() ? std::nullopt : PENSTOCK_TRY(side.destination->compare_directly(marker.front()));
      if (direct) {
        PENSTOCK_TRY(judge(side, *direct, source.digester(table, direct->source_columns).get()));
        continue;
      }
      Buffer own_marker;
      PENSTOCK_TRY(plan_.destinations[side.index].factory.make_encoder()->encode(batch_.records.front(), batch_.values,
                                                                                 own_marker));
      PENSTOCK_TRY(
          side.destination->expect_table({state_name(plan_.sources[index]), own_marker.view()}, !marker.empty()));
      recomputed.push_back(&side);
    }
    return recomputed.empty() ? Status() : recompute(index, source, table, recomputed);
  }

  Status recompute(std::size_t index, VerifiedSource& source, std::size_t table, std::span<const Side* const> sides) {
    for (bool is_first = true, has_more = true; has_more; is_first = false) {
      batch_.clear();
      has_more = PENSTOCK_TRY(source.read(table, batch_));
      rehearsal_.run(index, batch_);
      if (is_first) second_rehearsal_.run(index, batch_);
      for (const Side* side : sides) {
        PENSTOCK_TRY(side->destination->expect_rows(rehearsal_.arrivals(side->index)));
        if (is_first) find_varying(rehearsal_.records(side->index), second_rehearsal_.records(side->index));
      }
      for (const Failure& failure : rehearsal_.failures())
        ++failed_.try_emplace(std::string(failure.step), 0, failure.error.message).first->second.first;
    }
    return {};
  }

  /// No schema says which of a script's fields vary, so it is asked twice.
  void find_varying(std::span<const Record> once, std::span<const Record> again) {
    for (std::size_t index = 0; index < std::min(once.size(), again.size()); ++index) {
      const Value row = once[index].after;
      if (once[index].table != nullptr || !row.is(Type::map) || !again[index].after.is(Type::map)) continue;
      for (const std::string_view name : row.shape().names) {
        if (!identical(row.find(name), again[index].after.find(name))) varying_.emplace(name);
      }
    }
  }

  Status judge(const Side& side, Comparison& comparison, Digester* expected) {
    const std::string& id = plan_.destinations[side.index].full_id;
    TableVerdict verdict{id,
                         comparison.table,
                         comparison.expected != nullptr,
                         {},
                         std::move(comparison.problems),
                         std::move(comparison.unchecked)};
    if (comparison.actual) {
      Result<RowDifferences> rows =
          find_differences(*expected, *comparison.actual, comparison.columns.all, !verdict.was_recomputed);
      if (!rows.ok()) return rows.error().within(id + ": " + comparison.table);
      verdict.rows = std::move(*rows);
    }
    if (comparison.is_shared) {
      std::erase_if(verdict.rows.found,
                    [](const RowDifference& each) { return each.kind == RowDifference::Kind::extra; });
      result_.notes.push_back(comparison.table +
                              " also has rows from elsewhere, so rows beyond the source's are not counted; "
                              "if that writer is gone, delete its rows from penstock_tables");
    }
    result_.tables.push_back(std::move(verdict));
    return {};
  }

  const PipelinePlan& plan_;
  StateStore& state_;
  StopSignal never_;
  std::vector<Side> sides_;
  Batch batch_;
  Rehearsal rehearsal_;
  Rehearsal second_rehearsal_;
  std::set<std::string> varying_;
  std::map<std::string, std::pair<std::uint64_t, std::string>> failed_;  // By step: how many, and the first reason.
  Verification result_;
};

}  // namespace

Result<Verification> verify_pipeline(const PipelinePlan& plan) {
  const std::unique_ptr<StateStore> state = PENSTOCK_TRY(open_state_in_memory());
  return Verifier(plan, *state).run();
}

}  // namespace penstock
