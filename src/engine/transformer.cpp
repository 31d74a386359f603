#include "engine/transformer.hpp"

#include <algorithm>

#include "core/secrets.hpp"
#include "core/text.hpp"

namespace penstock {
namespace {

std::string place_of(const Batch& batch, std::uint32_t origin) {
  if (batch.locate) return printable(batch.locate(origin));
  const Value position = batch.records[origin].position;
  return "position " + (position.is_text_or_bytes() ? quoted(position.chars()) : "unknown");
}

/// The failed record inside another, as Conduit's dead-letter queue has it.
Record wrap_for_queue(const Record& failed, const DeadLetter& letter, std::string_view source, ValuePool& values) {
  const std::string_view position = failed.position.is_text_or_bytes() ? failed.position.chars() : "";
  Record record;
  record.origin = failed.origin;
  record.position = values.copy_bytes(std::string(source) + "/" + std::string(position));
  record.metadata = values.map(
      {{metadata_key::created_at, Value::of_text(values.digits(static_cast<std::uint64_t>(unix_nanos_now())))},
       {metadata_key::source_connector, Value::of_text(source)},
       {"conduit.dlq.nack.error", values.copy_text(letter.reason)},
       {"conduit.dlq.nack.node.id", values.copy_text(letter.step)},
       {"penstock.dlq.place", values.copy_text(letter.place)}});
  record.after = record_as_map(opencdc::with_extensions_in_metadata(failed, values), values);
  return record;
}

}  // namespace

Transformer::Transformer(const PipelinePlan& plan, std::span<const Marks> held, Recycler<Encoded>& buffers)
    : plan_(plan), held_(held), buffers_(buffers), flow_(plan) {
  if (plan.dead_letters.destination) dead_letter_encoder_ = plan.dead_letters.destination->factory.make_encoder();
}

void Transformer::transform(Parcel& parcel) {
  if (parcel.record_count > 0) parcel.mark_after(parcel.record_count);
  flow_.run(parcel.source, *parcel.batch);
  for (std::size_t lane = 0; lane < held_.size(); ++lane) parcel.outputs.push_back(buffers_.borrow());
  for (std::size_t lane = 0; lane < plan_.destinations.size(); ++lane) {
    flow_.encode(lane, plan_.destinations[lane].skips_replayed ? first_origin_lacking(lane, parcel) : 0,
                 *parcel.outputs[lane]);
  }
  describe_failures(parcel);
  for (std::size_t lane = 0; lane < held_.size(); ++lane) {
    parcel.outputs[lane]->seal(lane < plan_.destinations.size() ? flow_.encoder(lane) : *dead_letter_encoder_,
                               parcel.batch->offsets);
  }
  if (parcel.failures.empty()) parcel.batch.reset();

  std::size_t bytes = sizeof parcel + parcel.mark.note.size() + (parcel.batch ? parcel.batch->reserved_bytes() : 0);
  for (const auto& output : parcel.outputs) bytes += output->reserved_bytes();
  for (const Parcel::FailedRecord& failure : parcel.failures) {
    bytes += sizeof failure + (failure.letter ? failure.letter->record.size() * 2 : 0);
  }
  parcel.memory.set(bytes);
}

std::uint32_t Transformer::first_origin_lacking(std::size_t lane, const Parcel& parcel) const {
  const auto held = held_[lane].find(parcel.mark.key());
  if (held == held_[lane].end() || held->second.epoch != parcel.mark.epoch) return 0;
  const std::vector<Offset>& offsets = parcel.batch->offsets;
  return static_cast<std::uint32_t>(std::ranges::upper_bound(offsets, held->second.offset) - offsets.begin());
}

void Transformer::describe_failures(Parcel& parcel) {
  const DeadLetterPlan& queue = plan_.dead_letters;
  const bool first_failure_stops = queue.window_size > 0 && queue.window_nack_threshold == 0;
  std::uint32_t ordinal = 0;
  for (const Failure& failure : flow_.failures()) {
    const std::uint32_t origin = failure.record.origin;
    ordinal = !parcel.failures.empty() && parcel.failures.back().origin == origin ? ordinal + 1 : 0;
    const std::string place = place_of(*parcel.batch, origin);
    Parcel::FailedRecord& failed = parcel.failures.emplace_back();
    failed.origin = origin;
    failed.error = failure.error.within(place).within(failure.step);
    if (first_failure_stops || failure.error.kind != Error::Kind::record) return;

    DeadLetter letter{
        .pipeline = plan_.id,
        .mark = {parcel.mark.source, parcel.mark.partition, parcel.mark.epoch, parcel.batch->offsets[origin]},
        .step = std::string(failure.step),
        .ordinal = ordinal,
        .place = place,
        .reason = printable(redact(failure.error.text()))};
    if (const Status status = make_dead_letter(failure, parcel, letter); !status.ok()) {
      failed.error = fatal_error(failed.error.message + ", and it cannot be dead-lettered: " + status.error().message,
                                 status.error().remedy);
      return;
    }
    failed.letter = std::move(letter);
  }
}

Status Transformer::make_dead_letter(const Failure& failure, Parcel& parcel, DeadLetter& letter) {
  ValuePool& values = parcel.batch->values;
  const Record failed = types_.described_if_needed(failure.record, values);
  Buffer json;
  PENSTOCK_TRY(envelope_.write(failed, values, json));
  letter.record = json.view();
  // A record of a block has no bytes of its own.
  const Record& original = parcel.batch->records[failure.record.origin];
  if (original.after.is(Type::bytes) && !original.key.is(Type::integer)) letter.original = original.after.chars();

  if (!dead_letter_encoder_ || failure.record.origin < first_origin_lacking(held_.size() - 1, parcel)) return {};
  const Record wrapped = wrap_for_queue(failed, letter, plan_.sources[parcel.source].full_id, values);
  return parcel.outputs.back()->add(*dead_letter_encoder_, wrapped, values);
}

}  // namespace penstock
