#include "engine/replay.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "engine/redelivery.hpp"
#include "engine/reentry.hpp"
#include "engine/term.hpp"
#include "state/marks.hpp"

// A letter first goes through the steps, and is replaced at one stroke by a letter for each destination that it reached
// and each step that refused it. Those at destinations are then delivered. So a crash repeats no branch.
namespace penstock {
namespace {

using Piece = Reentry::Piece;

constexpr std::size_t round_letters = 1024;
constexpr std::size_t round_bytes = std::size_t{8} << 20;
/// Those of new letters are above any that a run gives, so that the store takes none for a repeat.
constexpr std::uint32_t least_new_ordinal = 1U << 30;

constexpr const char* on_its_way = "a replay brought it here, and ended before it was delivered";
constexpr const char* may_be_stale = "it is a keyed change, and newer data may have followed it";
constexpr const char* not_passed =
    "the pipeline has yet to get past it, and will read it again; run the pipeline first";

/// A topic does. To a file or table, a raw key such as a line's number names no row.
bool goes_by_raw_keys(const DestinationPlan& destination) {
  return destination.factory.is_transactional && !destination.factory.open_catalog;
}

bool may_overwrite(const Record& record, bool counts_raw_key) {
  return record.marker == Marker::truncate || record.operation == Operation::update ||
         record.operation == Operation::remove || record.key.is(Type::map) ||
         (record.table != nullptr && !record.table->key.empty()) || (counts_raw_key && !record.key.is(Type::null));
}

bool is_past(const Marks& marks, const Mark& mark) {
  const auto own = marks.find(mark.key());
  return own != marks.end() && own->second.is_past(mark);
}

class Replay {
 public:
  Replay(const PipelinePlan& plan, StateStore& state, const ReplayRequest& request, const Tenure* tenure)
      : plan_(plan), state_(state), request_(request), tenure_(tenure), outlets_(plan.destinations.size()) {}

  Result<ReplayReport> run() && {
    const std::vector<std::uint64_t> chosen = PENSTOCK_TRY(choose());
    PENSTOCK_TRY(look_at_state());
    LetterReader letters(state_, plan_.id);
    for (std::span left(chosen); !left.empty(); left = left.subspan(1)) {
      // It is gone if an earlier replay had delivered it when it was cut off.
      if (const std::optional<StoredLetter> stored = PENSTOCK_TRY(letters.take(left))) PENSTOCK_TRY(advance(*stored));
      if (round_.size() >= round_letters || round_size_ >= round_bytes) PENSTOCK_TRY(finish_round());
    }
    PENSTOCK_TRY(finish_round());
    for (const auto& outlet : outlets_) {
      if (outlet) PENSTOCK_TRY(outlet->close());
    }
    std::ranges::sort(kept_, {}, &ReplayReport::Kept::id);
    return ReplayReport{chosen.size() - unfinished_.size(), std::move(kept_)};
  }

 private:
  /// A letter that came of a chosen one, or that one itself.
  struct Successor {
    std::uint64_t chosen_id = 0;
    std::optional<std::uint32_t> new_ordinal;
    std::optional<std::size_t> destination;  ///< Nothing if it failed.
    std::string reason;
  };

  /// In the order of failing, but that each partition's letters are in the order of reading.
  Result<std::vector<std::uint64_t>> choose() {
    std::vector<Mark::Key> turns;
    std::map<Mark::Key, std::set<std::tuple<std::uint64_t, Offset, std::uint64_t>>> partitions;
    LetterChoice choice = request_.choice;
    choice.pipeline = plan_.id;
    PENSTOCK_TRY(scan_letters(state_, choice, [&](const StoredLetter& stored) {
      const Mark& mark = stored.letter.mark;
      partitions[turns.emplace_back(mark.key())].emplace(mark.epoch, mark.offset, stored.id);
      return true;
    }));
    std::vector<std::uint64_t> ids;
    for (const Mark::Key& turn : turns) {
      auto& waiting = partitions[turn];
      ids.push_back(std::get<2>(waiting.extract(waiting.begin()).value()));
    }
    return ids;
  }

  Status look_at_state() {
    positions_ = PENSTOCK_TRY(load_marks(state_, plan_.id));
    // A partition that is gone has no position either, but then it has none of these.
    for (const char* owner : {"/dead-letters", "/refusals"})
      failed_batches_.merge(PENSTOCK_TRY(load_marks(state_, plan_.id + owner)));
    PENSTOCK_TRY(scan_letters(state_, {.pipeline = plan_.id}, [&](const StoredLetter& stored) {
      next_ordinal_ = std::max(next_ordinal_, stored.letter.ordinal + 1);
      last_id_ = stored.id;
      return true;
    }));
    for (std::size_t index = 0; index < outlets_.size(); ++index) {
      if (PENSTOCK_TRY(Redelivery::was_cut_off(state_, plan_, plan_.destinations[index]))) PENSTOCK_TRY(outlet(index));
    }
    return {};
  }

  Result<Redelivery*> outlet(std::size_t destination) {
    std::unique_ptr<Redelivery>& outlet = outlets_[destination];
    if (outlet) return outlet.get();
    outlet = std::make_unique<Redelivery>(plan_, destination, state_, tenure_);
    PENSTOCK_TRY(outlet->open());
    return outlet.get();
  }

  /// Whether the next run reads the record again, and so delivers it itself if it now passes.
  [[nodiscard]] bool will_be_read_again(const Mark& mark) const {
    const auto position = positions_.find(mark.key());
    return position != positions_.end() ? mark.is_past(position->second) : failed_batches_.contains(mark.key());
  }

  [[nodiscard]] bool is_last_read(const Mark& mark) const {
    return positions_.size() == 1 && positions_.contains(mark.key()) && !is_past(positions_, mark);
  }

  /// Opens the destinations too, so that a letter stays as it is while one is away.
  Result<bool> needs_force(const Mark& mark, std::span<const Piece> pieces) {
    bool needs = false;
    for (const Piece& piece : pieces) {
      if (piece.failure) continue;
      const Marks& held = PENSTOCK_TRY(outlet(piece.destination))->held();
      const Record& record = piece.content.records.back();
      // Another branch may have written the row for the same source record, and a delete would undo that.
      const bool is_newest = is_last_read(mark) && !is_past(held, mark) && record.operation != Operation::remove;
      needs |= !is_newest && may_overwrite(record, goes_by_raw_keys(plan_.destinations[piece.destination]));
    }
    return needs && !request_.force;
  }

  Status keep(std::uint64_t chosen_id, ReplayReport::Kept letter) {
    unfinished_.insert(chosen_id);
    kept_.push_back(std::move(letter));
    return {};
  }

  /// A letter that cannot be tried is only reported. Any other error ends the replay.
  Status pass_over(std::uint64_t id, const Error& error) {
    return error.kind == Error::Kind::record ? keep(id, {id, reason_of(error)}) : error;
  }

  Status advance(const StoredLetter& stored) {
    const std::uint64_t id = stored.id;
    const DeadLetter& letter = stored.letter;
    if (will_be_read_again(letter.mark)) return keep(id, {id, not_passed});
    batch_.clear();
    const Result<LetterContent> content = read_content(letter.record, batch_.values);
    if (!content.ok()) return pass_over(id, content.error());
    // A step that calls a server has its effect at once, so that cannot wait until the pieces are known.
    if (!request_.force && plan_.server_use() && !is_last_read(letter.mark) &&
        may_overwrite(content->records.back(), /*counts_raw_key=*/false))
      return keep(id, {id, may_be_stale, /*needs_force=*/true});

    const Result<std::vector<Piece>> pieces = reentry_.run(letter.step, *content, batch_);
    if (!pieces.ok()) return pass_over(id, pieces.error());
    if (PENSTOCK_TRY(needs_force(letter.mark, *pieces))) return keep(id, {id, may_be_stale, /*needs_force=*/true});

    round_size_ += letter.record.size();
    if (content->entrance == Entrance::destination) {
      round_.push_back({id, {}, pieces->front().destination});
      return {};
    }
    const auto has_failed = [](const Piece& piece) { return piece.failure.has_value(); };
    if (pieces->empty() || !std::ranges::all_of(*pieces, has_failed)) return replace(stored, *pieces);
    const Piece& first = pieces->front();
    const std::string reason =
        reason_of(first.step == letter.step ? *first.failure : first.failure->within(first.step));
    restate_reason(changes_, id, reason);
    round_.push_back({.chosen_id = id, .reason = reason});
    return {};
  }

  Status replace(const StoredLetter& stored, std::span<const Piece> pieces) {
    remove_letter(changes_, stored.id);
    for (const Piece& piece : pieces) {
      DeadLetter& letter = changes_.dead_letters.emplace_back(stored.letter);
      letter.step = piece.step;
      letter.ordinal = next_ordinal_++;
      letter.reason = piece.failure ? reason_of(*piece.failure) : on_its_way;
      const Record shown = types_.described_if_needed(piece.content.records.back(), batch_.values);
      letter.record = PENSTOCK_TRY(write_letter(shown, piece.content, envelope_, batch_.values));
      round_.push_back(
          {stored.id, letter.ordinal, piece.failure ? std::nullopt : std::optional(piece.destination), letter.reason});
    }
    return {};
  }

  /// Stores what the steps did, and gives the ids of the new letters by their ordinals.
  Result<std::map<std::uint32_t, std::uint64_t>> store_round() {
    const StateChanges changes = std::exchange(changes_, {});
    PENSTOCK_TRY(state_.commit(changes));
    std::map<std::uint32_t, std::uint64_t> ids;
    if (changes.dead_letters.empty()) return ids;
    PENSTOCK_TRY(scan_letters(state_, {.pipeline = plan_.id, .after_id = last_id_}, [&](const StoredLetter& stored) {
      ids[stored.letter.ordinal] = last_id_ = stored.id;
      return true;
    }));
    return ids;
  }

  Status finish_round() {
    const std::map<std::uint32_t, std::uint64_t> new_ids = PENSTOCK_TRY(store_round());
    std::map<std::size_t, std::vector<std::uint64_t>> waiting;
    std::map<std::uint64_t, std::uint64_t> chosen_ids;
    for (const Successor& each : std::exchange(round_, {})) {
      if (each.new_ordinal && !new_ids.contains(*each.new_ordinal))
        return fatal_error("the dead letters changed during the replay", "replay those that are left");
      const std::uint64_t id = each.new_ordinal ? new_ids.at(*each.new_ordinal) : each.chosen_id;
      chosen_ids[id] = each.chosen_id;
      if (each.destination) {
        waiting[*each.destination].push_back(id);
      } else {
        PENSTOCK_TRY(keep(each.chosen_id, {id, each.reason}));
      }
    }
    round_size_ = 0;
    for (const auto& [destination, ids] : waiting) {
      for (const auto& [id, reason] : PENSTOCK_TRY(outlets_[destination]->deliver(ids)))
        PENSTOCK_TRY(keep(chosen_ids.at(id), {id, reason}));
    }
    return {};
  }

  const PipelinePlan& plan_;
  StateStore& state_;
  const ReplayRequest& request_;
  const Tenure* tenure_;
  Reentry reentry_{plan_};
  opencdc::TypeDescriber types_;
  opencdc::EnvelopeWriter envelope_;
  Batch batch_;
  std::vector<std::unique_ptr<Redelivery>> outlets_;  // Null until needed.

  Marks positions_;
  Marks failed_batches_;
  std::uint32_t next_ordinal_ = least_new_ordinal;
  std::uint64_t last_id_ = 0;

  StateChanges changes_;
  std::vector<Successor> round_;
  std::size_t round_size_ = 0;

  std::vector<ReplayReport::Kept> kept_;
  std::set<std::uint64_t> unfinished_;
};

}  // namespace

Result<ReplayReport> replay_letters(const PipelinePlan& plan, StateStore& state, const ReplayRequest& request) {
  auto* const shared = SharedStore::of(state);
  if (shared == nullptr) return Replay(plan, state, request, nullptr).run();
  const std::unique_ptr<Term> term = PENSTOCK_TRY(Term::begin(plan, *shared, /*is_divided=*/false));
  if (!term) return Error{Error::Kind::busy, "another instance is running " + quoted(plan.id), "ask that one"};
  return Replay(plan, term->lease(), request, term.get()).run();
}

std::string replay_json(const ReplayReport& report) {
  const auto kept_json = [](const ReplayReport::Kept& each) {
    return JsonObject().number("id", each.id).text("reason", each.reason).flag("needsForce", each.needs_force).str();
  };
  return JsonObject().number("replayed", report.replayed).json("kept", json_array(report.kept, kept_json)).str();
}

}  // namespace penstock
