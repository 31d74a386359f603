#include "engine/flow.hpp"

#include <algorithm>
#include <ranges>

namespace penstock {
namespace {

/// Within one source record, those already in `into` come first.
void merge_by_origin(std::vector<Record>& into, std::span<const Record> more) {
  const auto middle = into.insert(into.end(), more.begin(), more.end());
  std::ranges::inplace_merge(into, middle, {}, &Record::origin);
}

/// Each branch keeps its order. Where a row leaves one and enters another, its delete must not undo the other's write.
void merge_branch(std::vector<Record>& into, std::span<const Record> branch) {
  const auto rank = [](const Record& each) { return std::pair(each.origin, each.operation != Operation::remove); };
  std::size_t left = into.size();
  into.resize(left + branch.size());
  for (std::size_t right = branch.size(); right > 0;) {
    Record& last = into[left + right - 1];
    last = left > 0 && rank(branch[right - 1]) < rank(into[left - 1]) ? into[--left] : branch[--right];
  }
}

/// A source's decoder and then its `attributes`, as one step.
class TypedDecoder final : public Processor {
 public:
  TypedDecoder(std::unique_ptr<Processor> decoder, std::unique_ptr<Processor> typing)
      : decoder_(std::move(decoder)), typing_(std::move(typing)) {}

  void process(std::span<const Record> records, Step& step) override {
    decoded_.clear();
    rejections_.clear();
    Step decoding = step.aside(decoded_, rejections_);
    decoder_->process(records, decoding);
    for (Rejection& rejection : rejections_) step.reject(rejection.record, std::move(rejection.error));
    typing_->process(decoded_, step);
  }

  SchemaPtr output_schema(const SchemaPtr& input) override { return typing_->output_schema(input); }

 private:
  std::unique_ptr<Processor> decoder_;
  std::unique_ptr<Processor> typing_;

  std::vector<Record> decoded_;
  std::vector<Rejection> rejections_;
};

/// Null if the source's records are ready as they come.
std::unique_ptr<Processor> make_decoder(const SourcePlan& source) {
  const std::optional<InputFormat>& format = source.factory.format;
  std::unique_ptr<Processor> decoder = format && format->decoder ? format->decoder->create() : nullptr;
  if (!source.typing) return decoder;
  if (!decoder) return source.typing->create();
  return std::make_unique<TypedDecoder>(std::move(decoder), source.typing->create());
}

}  // namespace

Flow::Flow(const PipelinePlan& plan, StepObserver observer, const RunFacts* run)
    : plan_(plan),
      observer_(std::move(observer)),
      run_(run),
      streams_(plan.stream_count),
      stream_memory_(plan.stream_count) {
  for (const SourcePlan& source : plan.sources)
    decoders_.push_back({.processor = make_decoder(source), .depends_on_rows = source.factory.format.has_value()});
  for (const StepPlan& step : plan.steps) {
    StepState& state = steps_.emplace_back(StepState{step.factory.create()});
    if (!step.tables.empty() || step.condition) state.guard.emplace(step);
    state.depends_on_rows = step.condition || step.factory.renames_tables || step.factory.outputs.size() > 1;
  }
  for (const DestinationPlan& destination : plan.destinations) encoders_.push_back(destination.factory.make_encoder());
}

void Flow::run(std::size_t source, Batch& batch) {
  values_ = &batch.values;
  format_context_ = batch.format_context;
  failures_.clear();
  std::ranges::fill(streams_, std::span<const Record>());
  streams_[plan_.sources[source].output] = decode(source, batch);

  for (std::size_t index = 0; index < steps_.size(); ++index) {
    const StepPlan& step = plan_.steps[index];
    const std::span<const Record> input = gather(step.inputs);
    steps_[index].tally = {};
    if (input.empty()) continue;
    const auto outputs = std::span(stream_memory_).subspan(step.first_output, step.factory.outputs.size());
    run_step(step.full_id, steps_[index], input, outputs);
    std::ranges::copy(outputs, &streams_[step.first_output]);
  }
}

std::span<const Record> Flow::decode(std::size_t source, Batch& batch) {
  const SourcePlan& plan = plan_.sources[source];
  std::span<const Record> records = batch.records;
  if (!batch.unreadable.empty()) {
    readable_.clear();
    auto unreadable = batch.unreadable.begin();
    for (const Record& record : records) {
      if (unreadable != batch.unreadable.end() && unreadable->origin == record.origin) {
        failures_.push_back({plan.full_id, record, (unreadable++)->error});
      } else {
        readable_.push_back(record);
      }
    }
    records = readable_;
  }
  if (!decoders_[source].processor) return records;
  run_step(plan.full_id, decoders_[source], records, {&stream_memory_[plan.output], 1});
  return stream_memory_[plan.output];
}

void Flow::run_step(std::string_view id, StepState& step, std::span<const Record> input,
                    std::span<std::vector<Record>> outputs) {
  for (std::vector<Record>& output : outputs) output.clear();
  rejections_.clear();
  const auto started = std::chrono::steady_clock::now();
  Step verdicts(*values_, plan_.facts, outputs, rejections_, format_context_, run_);
  step.processor->process(admit(step, observer_ ? number_for_observer(input) : input, verdicts), verdicts);
  step.tally = {input.size() - markers_.size(), bypassing_.size(), std::chrono::steady_clock::now() - started};
  for (const std::vector<Record>& output : outputs) step.tally.records_out += output.size();
  if (observer_) report(id, input, outputs);

  restate_markers(step);
  for (std::vector<Record>& output : outputs) {
    if (!values_->pinned_schemas().empty()) restate_schemas(step, output);
    if (!markers_.empty()) merge_by_origin(output, markers_);
  }
  if (!bypassing_.empty()) merge_by_origin(outputs.back(), bypassing_);
  for (Rejection& rejection : rejections_) failures_.push_back({id, rejection.record, std::move(rejection.error)});
}

std::span<const Record> Flow::admit(StepState& step, std::span<const Record> input, Step& verdicts) {
  markers_.clear();
  bypassing_.clear();
  if (!step.guard && std::ranges::none_of(input, &Record::is_marker)) return input;
  processed_.clear();
  for (const Record& record : input) {
    const Result<bool> admitted = !step.guard || record.is_marker() ? true : step.guard->admits(verdicts.scope(record));
    if (admitted.ok()) {
      (record.is_marker() ? markers_ : *admitted ? processed_ : bypassing_).push_back(record);
    } else {
      verdicts.reject(record, admitted.error());
    }
  }
  return processed_;
}

std::span<const Record> Flow::number_for_observer(std::span<const Record> input) {
  numbered_.assign(input.begin(), input.end());
  for (std::uint32_t index = 0; index < numbered_.size(); ++index) numbered_[index].origin = index;
  return numbered_;
}

void Flow::report(std::string_view id, std::span<const Record> input, std::span<std::vector<Record>> outputs) {
  observer_({id, input, outputs, bypassing_, rejections_});
  const auto restore = [&](Record& record) { record.origin = input[record.origin].origin; };
  for (std::vector<Record>& output : outputs) std::ranges::for_each(output, restore);
  std::ranges::for_each(markers_, restore);
  std::ranges::for_each(bypassing_, restore);
  std::ranges::for_each(rejections_, restore, &Rejection::record);
}

const TableSchema* Flow::output_schema(StepState& step, const TableSchema* input) {
  constexpr std::size_t max_cached_schemas = 4096;
  auto cached = step.output_schemas.find(SchemaPtr(SchemaPtr(), input));  // A key that owns nothing.
  if (cached == step.output_schemas.end()) {
    if (step.output_schemas.size() == max_cached_schemas) step.output_schemas.clear();
    const auto latest_first = values_->pinned_schemas() | std::views::reverse;
    const SchemaPtr owner = *std::ranges::find_if(latest_first, [&](const auto& each) { return each.get() == input; });
    cached = step.output_schemas.emplace(owner, step.processor->output_schema(owner)).first;
  }
  return cached->second.get() == input ? input : values_->pin(cached->second);
}

void Flow::restate_schemas(StepState& step, std::vector<Record>& records) {
  const TableSchema* last_input = nullptr;
  const TableSchema* last_output = nullptr;
  for (Record& record : records) {
    if (record.table == nullptr) continue;
    if (std::exchange(last_input, record.table) != record.table) last_output = output_schema(step, record.table);
    record.table = last_output;
  }
}

void Flow::restate_markers(StepState& step) {
  for (Record& marker : markers_) {
    if (marker.table == nullptr || (step.guard && !step.guard->admits_table(marker))) continue;
    const TableSchema* output = output_schema(step, marker.table);
    // A lookup learns its columns from its first row, so it is asked again then.
    if (output == nullptr) std::erase_if(step.output_schemas, [](const auto& each) { return each.second == nullptr; });
    if (marker.marker == Marker::schema) {
      marker.table = step.depends_on_rows ? nullptr : output;
    } else if (output != nullptr) {  // A truncate must name its table even if the step states no schema for the rows.
      marker.table = output;
    }
  }
  std::erase_if(markers_, [](const Record& each) { return each.marker == Marker::schema && each.table == nullptr; });
}

std::span<const Record> Flow::gather(std::span<const StreamIndex> inputs) {
  std::span<const Record> records;
  bool merged = false;
  for (const StreamIndex input : inputs) {
    if (streams_[input].empty()) continue;
    if (records.empty()) {
      records = streams_[input];
      continue;
    }
    if (!std::exchange(merged, true)) gathered_.assign(records.begin(), records.end());
    merge_branch(gathered_, streams_[input]);
  }
  if (!merged) return records;
  const auto same_marker = [](const Record& left, const Record& right) {
    return left.is_marker() && left.marker == right.marker && left.origin == right.origin;
  };
  gathered_.erase(std::ranges::unique(gathered_, same_marker).begin(), gathered_.end());
  return gathered_;
}

std::span<const Record> Flow::arrivals(std::size_t destination) {
  return gather(plan_.destinations[destination].inputs);
}

void Flow::encode(std::size_t destination, std::uint32_t first_origin, Encoded& out) {
  for (const Record& record : arrivals(destination)) {
    if (record.origin < first_origin) continue;
    const Status status = out.add(*encoders_[destination], record, *values_);
    if (!status.ok()) [[unlikely]] {
      failures_.push_back({plan_.destinations[destination].full_id, record, status.error()});
    }
  }
}

std::span<const Failure> Flow::failures() {
  std::ranges::stable_sort(failures_, {}, [](const Failure& failure) { return failure.record.origin; });
  return failures_;
}

}  // namespace penstock
