#include "engine/redelivery.hpp"

#include <algorithm>
#include <thread>

#include "engine/letter_box.hpp"
#include "engine/letter_content.hpp"
#include "engine/positions.hpp"
#include "plugin/replay_mark.hpp"
#include "state/marks.hpp"

namespace penstock {
namespace {

constexpr std::uint64_t note_version = 1;
constexpr std::chrono::seconds patience{30};

std::string note_owner(const PipelinePlan& plan) { return plan.id + "/replay"; }

PipelinePlan with_only(const PipelinePlan& plan, std::size_t destination) {
  return {.id = plan.id, .destinations = {plan.destinations[destination]}, .dead_letters = {.window_size = 0}};
}

Result<std::optional<std::string>> read_note(StateStore& state, const PipelinePlan& plan,
                                             const DestinationPlan& destination) {
  const std::string key = state_name(destination);
  const auto notes = PENSTOCK_TRY(state.read(note_owner(plan), key));
  return notes.contains(key) ? std::optional(notes.at(key)) : std::nullopt;
}

}  // namespace

Redelivery::Redelivery(const PipelinePlan& plan, std::size_t destination, StateStore& state, const Tenure* tenure)
    : plan_(with_only(plan, destination)),
      state_(state),
      refusals_(plan_, log_,
                [this](const DeadLetter& letter, const Mark&, const Encoded*) { return keep_refused(letter); }),
      meter_(plan_.lane(0)),
      outlet_(plan_.lane(0), 0,
              {.id = plan_.lane(0).full_id,
               .state = state,
               .state_owner = state_owner(plan_, plan_.lane(0)),
               .stop = given_up_,
               .once = true,
               .tenure = tenure},
              retrier_, refusals_, meter_) {}

Result<bool> Redelivery::was_cut_off(StateStore& state, const PipelinePlan& plan, const DestinationPlan& destination) {
  return PENSTOCK_TRY(read_note(state, plan, destination)).has_value();
}

Status Redelivery::open() {
  StopSignal at_once;  // Nothing has been written, so there is no need to wait for a destination that is away.
  at_once.raise();
  PENSTOCK_TRY(patiently([&]() -> Status {
    held_ = PENSTOCK_TRY(outlet_.open(at_once));
    return {};
  }));
  for (const auto& [key, mark] : held_) {
    if (is_replay(&mark)) last_epoch_ = std::max(last_epoch_, mark.epoch);
  }
  encoder_ = plan_.lane(0).factory.make_encoder();
  return settle(held_);
}

Status Redelivery::close() {
  return patiently([&] { return outlet_.close(); });
}

Result<Redelivery::Reasons> Redelivery::deliver(std::span<const std::uint64_t> ids) {
  const Pacer pacer(plan_.lane(0).common);
  const std::size_t most = pacer.limits() ? static_cast<std::size_t>(pacer.largest_write()) : ids.size();
  while (!ids.empty()) {
    const auto parcel = std::make_shared<Parcel>(memory_, memory_);
    parcel_ = parcel.get();
    ids = ids.subspan(PENSTOCK_TRY(fill(*parcel, ids.first(std::min(most, ids.size())))));
    if (!ids_.empty()) PENSTOCK_TRY(write(parcel));
  }
  return std::exchange(reasons_, {});
}

Result<std::size_t> Redelivery::fill(Parcel& parcel, std::span<const std::uint64_t> ids) {
  parcel.batch = batches_.borrow();
  Batch& batch = *parcel.batch;
  Encoded& output = *parcel.outputs.emplace_back(buffers_.borrow());
  output.keeps_records = true;
  Mark& mark = parcel.end.mark;
  mark = {.source = std::string(replay_source), .epoch = last_epoch_ = next_epoch(last_epoch_)};
  ids_.clear();
  LetterReader letters(state_, plan_.id);
  std::size_t taken = 0;
  for (; taken < ids.size(); ++taken) {
    const std::optional<StoredLetter> stored = PENSTOCK_TRY(letters.take(ids.subspan(taken)));
    if (!stored) continue;  // Dropped meanwhile.
    if (!ids_.empty() && stored->letter.mark.source != mark.partition) break;
    mark.partition = stored->letter.mark.source;
    LetterContent content = PENSTOCK_TRY(read_content(stored->letter.record, batch.values));
    const auto origin = static_cast<std::uint32_t>(ids_.size());
    ids_.push_back(stored->id);
    for (Record& record : content.records) record.origin = origin;
    batch.add({ids_.size()}) = content.records.back();
    for (const Record& record : content.records) {
      const Status status = output.add(*encoder_, record, batch.values);
      if (status.ok()) continue;
      if (status.error().kind != Error::Kind::record) return status.error().within(plan_.lane(0).full_id);
      output.cut_at(origin);
      keep(origin, reason_of(status.error()));
      break;
    }
  }
  output.seal(*encoder_, batch.offsets);
  parcel.end.record_count = static_cast<std::uint32_t>(ids_.size());
  mark.offset = {ids_.size()};
  return taken;
}

Status Redelivery::write(const std::shared_ptr<Parcel>& parcel) {
  PENSTOCK_TRY(note_write());
  PENSTOCK_TRY(patiently([&]() -> Status {
    PENSTOCK_TRY(outlet_.write({parcel}));
    return outlet_.sync();
  }));
  return settle({{parcel->end.mark.key(), parcel->end.mark}});
}

void Redelivery::keep(std::uint32_t origin, const std::string& reason) {
  if (const std::uint64_t id = std::exchange(ids_[origin], 0); id != 0)
    restate_reason(unnoted_, id, reasons_[id] = reason);
}

Status Redelivery::keep_refused(const DeadLetter& letter) {
  const auto origin = static_cast<std::uint32_t>(letter.mark.offset.first - 1);
  // A table takes both halves of a key change, or neither.
  const std::vector<Record>& records = parcel_->batch->records;
  if (origin > 0 && is_key_change(records[origin - 1], records[origin])) keep(origin - 1, letter.reason);
  keep(origin, letter.reason);
  return note_write();
}

Status Redelivery::note_write() {
  Packer packer;
  pack_mark(packer.number(note_version), parcel_->end.mark);
  for (const std::uint64_t id : ids_) packer.number(id);
  unnoted_.put(note_owner(plan_), state_name(plan_.lane(0)), packer.take());
  PENSTOCK_TRY(state_.commit(unnoted_));
  unnoted_ = {};
  return {};
}

Status Redelivery::settle(const Marks& held) {
  const std::optional<std::string> note = PENSTOCK_TRY(read_note(state_, plan_, plan_.lane(0)));
  if (!note) return {};
  Unpacker in(*note);
  if (in.number() != note_version) return fatal_error("a newer Penstock began a replay", "finish it with that one");
  const Mark written = unpack_mark(in);
  const auto own = held.find(written.key());
  const std::uint64_t arrived = own != held.end() && own->second.epoch == written.epoch ? own->second.offset.first : 0;
  StateChanges changes;
  for (std::uint64_t index = 0; in.has_more(); ++index) {
    if (const std::uint64_t id = in.number(); id != 0 && index < arrived) remove_letter(changes, id);
  }
  PENSTOCK_TRY(in.finish());
  changes.erase(note_owner(plan_), state_name(plan_.lane(0)));
  return state_.commit(changes);
}

Status Redelivery::patiently(const std::function<Status()>& action) {
  StopSignal done;
  const std::jthread watch([&] {
    if (done.sleep_for(patience)) given_up_.raise();
  });
  Status status = action();
  done.raise();
  return status;
}

}  // namespace penstock
