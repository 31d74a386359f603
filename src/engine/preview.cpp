#include "engine/preview.hpp"

#include <algorithm>
#include <future>
#include <unordered_map>

#include "engine/flow.hpp"
#include "formats/opencdc/envelope.hpp"
#include "registry/read_only_scope.hpp"

namespace penstock {
namespace {

using End = SourcePreview::End;
using Outcome = Visit::Outcome;
using Role = Visit::Role;

/// The first records of one source. Keeps the source, since values may point into it.
class Sample {
 public:
  Result<End> read(const SourcePlan& plan, Context context, std::size_t limit) {
    PENSTOCK_TRY(open(plan, context));
    for (std::size_t wanted = limit; wanted > 0;) {
      auto batch = std::make_unique<Batch>();
      const Source::Read read = PENSTOCK_TRY(source_->read(*batch));
      if (batch->records.size() > wanted) batch->records.resize(wanted);
      wanted -= batch->records.size();
      if (!batch->records.empty()) batches_.push_back(std::move(batch));
      if (wanted > 0 && context.stop.raised()) return End::timed_out;
      if (read == Source::Read::ended) return End::ended;
    }
    return End::limit;
  }

  void take(std::span<const std::string> records) {
    Batch& batch = *batches_.emplace_back(std::make_unique<Batch>());
    opencdc::EnvelopeReader reader;
    for (const std::string& json : records) {
      Record& record = batch.add({});
      const Status status = reader.read(batch.values.copy_text(json), record, batch.values);
      if (!status.ok()) batch.unreadable.push_back({record.origin, status.error()});
    }
  }

  [[nodiscard]] std::span<const std::unique_ptr<Batch>> batches() const { return batches_; }

 private:
  Status open(const SourcePlan& plan, Context& context) {
    source_ = plan.factory.create(context);
    Status status = source_->open({});
    if (status.ok() || status.error().kind != Error::Kind::config) return status;
    // A source that has no end refuses a single pass. Here the limit ends it.
    context.once = false;
    source_ = plan.factory.create(context);
    return source_->open({});
  }

  std::unique_ptr<Source> source_;
  std::vector<std::unique_ptr<Batch>> batches_;
};

/// Runs batches through a Flow, and sorts what each step did by source record.
class Tracer {
 public:
  explicit Tracer(const PipelinePlan& plan)
      : plan_(plan), flow_(plan, [this](const StepReport& report) { observe(report); }), streams_(plan.stream_count) {
    for (const SourcePlan& source : plan.sources) streams_[source.output] = source.id;
    for (const StepPlan& step : plan.steps) {
      steps_.emplace(step.full_id.data(), &step);
      std::ranges::transform(step.factory.outputs, &streams_[step.first_output],
                             [&](const std::string& name) { return name.empty() ? step.id : step.id + "." + name; });
    }
    for (const DestinationPlan& destination : plan.destinations)
      encoders_.push_back(destination.factory.make_encoder());
  }

  void trace(std::size_t source, Batch& batch, std::vector<Trace>& traces) {
    source_ = &plan_.sources[source];
    start(batch);
    flow_.run(source, batch);
    for (std::size_t index = 0; index < encoders_.size(); ++index) deliver(index);
    for (Journey& journey : journeys_) traces.push_back(std::move(journey.trace));
  }

 private:
  struct Journey {
    Trace trace;
    std::vector<std::vector<Operation>> carried;  // Those of its records in each stream.
    std::map<StreamIndex, std::size_t> taken;     // How many of them the component that it visited last has had.
  };

  void start(Batch& batch) {
    const bool decodes = source_->typing || (source_->factory.format && source_->factory.format->decoder);
    journeys_.clear();
    for (const Record& record : batch.records) {
      Journey& journey =
          journeys_.emplace_back(Journey{.carried = std::vector<std::vector<Operation>>(plan_.stream_count)});
      journey.trace = {.place = batch.locate ? batch.locate(record.origin) : "", .values = &batch.values};
      Visit& visit = journey.trace.visits.emplace_back(Visit{.component = source_, .input = record});
      const auto unreadable = std::ranges::find(batch.unreadable, record.origin, &Batch::Unreadable::origin);
      if (unreadable != batch.unreadable.end()) {
        fail(visit, unreadable->error);
      } else if (!decodes) {
        emit(visit, source_->output, {"", record});
      }
    }
  }

  void observe(const StepReport& report) {
    const StepPlan* const step = steps_[report.step.data()];
    const bool is_decoder = step == nullptr;
    std::vector<Visit> visits;
    visits.reserve(report.input.size());
    for (const Record& input : report.input) visits.push_back({.component = source_, .input = input});
    for (std::size_t output = 0; output < report.outputs.size(); ++output) {
      const StreamIndex stream = is_decoder ? source_->output : step->first_output + output;
      for (const Record& record : report.outputs[output]) {
        emit(visits[record.origin], stream, {is_decoder ? "" : step->factory.outputs[output], record});
      }
    }
    for (const Record& record : report.bypassed) skip(visits[record.origin], *step);
    for (const Rejection& rejection : report.rejected) fail(visits[rejection.record.origin], rejection.error);

    for (Visit& visit : visits) {
      if (visit.input.is_marker()) continue;
      if (is_decoder) {
        journeys_[visit.input.origin].trace.visits.front() = std::move(visit);
      } else {
        add(std::move(visit), *step, Role::processor, step->inputs);
      }
    }
  }

  void deliver(std::size_t index) {
    const DestinationPlan& destination = plan_.destinations[index];
    for (const Record& record : flow_.arrivals(index)) {
      Encoded encoded;
      const Status status = encoded.add(*encoders_[index], record, *journeys_[record.origin].trace.values);
      if (status.ok() && encoded.ends.empty()) continue;
      Visit visit{.input = record, .outcome = Outcome::passed, .is_description = destination.factory.is_transactional};
      if (status.ok())
        visit.bytes = new_header(index, encoded.sections.front().layout) + encoders_[index]->show(encoded.bytes.view());
      if (!status.ok()) fail(visit, status.error());
      add(std::move(visit), destination, Role::destination, destination.inputs);
    }
  }

  /// A header is shown with the first record under it.
  std::string new_header(std::size_t destination, const LayoutPtr& layout) {
    const std::string header = layout ? layout->header : "";
    return std::exchange(headers_[destination], header) == header ? "" : header;
  }

  void emit(Visit& visit, StreamIndex stream, Visit::Output output) {
    output.record.origin = visit.input.origin;
    visit.outcome = Outcome::passed;
    journeys_[visit.input.origin].carried[stream].push_back(output.record.operation);
    visit.outputs.push_back(std::move(output));
  }

  void skip(Visit& visit, const StepPlan& step) {
    const std::vector<std::string>& outputs = step.factory.outputs;
    emit(visit, step.first_output + outputs.size() - 1, {outputs.back(), visit.input});
    const bool table_fits = StepGuard(step).admits_table(visit.input);
    visit.outcome = table_fits ? Outcome::skipped_by_condition : Outcome::skipped_by_tables;
  }

  static void fail(Visit& visit, const Error& error) {
    visit.outcome = Outcome::failed;
    visit.error = error;
  }

  /// The records of one journey reach a component in the order of its inputs, but deletes first, which tells where
  /// each came from.
  void add(Visit visit, const ComponentPlan& component, Role role, std::span<const StreamIndex> inputs) {
    Journey& journey = journeys_[visit.input.origin];
    if (journey.trace.visits.back().component != &component) journey.taken.clear();
    const auto input = std::ranges::find_if(inputs, [&](StreamIndex stream) {
      const std::size_t next = journey.taken[stream];
      return next < journey.carried[stream].size() && journey.carried[stream][next] == visit.input.operation;
    });
    if (input != inputs.end()) ++journey.taken[*input];
    visit.from = streams_[input == inputs.end() ? inputs.front() : *input];
    visit.component = &component;
    visit.role = role;
    journey.trace.visits.push_back(std::move(visit));
  }

  const PipelinePlan& plan_;
  Flow flow_;
  /// By the address of the full id, since a source and a processor may have the same one.
  std::unordered_map<const char*, const StepPlan*> steps_;
  std::vector<std::string> streams_;
  std::vector<std::unique_ptr<Encoder>> encoders_;
  std::map<std::size_t, std::string> headers_;
  const SourcePlan* source_ = nullptr;
  std::vector<Journey> journeys_;  // By origin, for the batch in work.
};

}  // namespace

struct Samples {
  struct Entry {
    Sample sample;
    Result<End> end = End::ended;
  };

  std::unique_ptr<StateStore> state;
  StopSignal stop;
  std::map<std::string, Entry> by_source;
};

Result<std::shared_ptr<Samples>> read_samples(const PipelinePlan& plan, const PreviewOptions& options) {
  auto samples = std::make_shared<Samples>();
  samples->state = PENSTOCK_TRY(open_state_in_memory());
  const auto deadline = std::chrono::steady_clock::now() + options.wait;
  std::vector<std::future<void>> readers;
  for (const SourcePlan& source : plan.sources) {
    const Context context{.id = source.full_id,
                          .state = *samples->state,
                          .state_owner = source.full_id,
                          .stop = samples->stop,
                          .once = true,
                          .batch_records = std::min(options.limit, Batch::max_records),
                          .is_sample = true};
    readers.push_back(std::async(std::launch::async, [&, context, &entry = samples->by_source[source.id]] {
      entry.end = entry.sample.read(source, context, options.limit);
    }));
  }
  for (const auto& reader : readers) reader.wait_until(deadline);
  samples->stop.raise();
  for (auto& reader : readers) reader.get();
  return samples;
}

std::shared_ptr<Samples> make_samples(const std::map<std::string, std::vector<std::string>>& records) {
  auto samples = std::make_shared<Samples>();
  for (const auto& [source, given] : records) samples->by_source[source].sample.take(given);
  return samples;
}

Preview trace_samples(const PipelinePlan& plan, const std::shared_ptr<Samples>& samples) {
  const registry::ReadOnlyScope unchanged_registry;
  const auto memory = std::make_shared<std::pair<std::shared_ptr<Samples>, Tracer>>(
      std::piecewise_construct, std::tuple(samples), std::tie(plan));
  Preview preview{.memory = memory};
  for (std::size_t index = 0; index < plan.sources.size(); ++index) {
    SourcePreview& source = preview.sources.emplace_back(SourcePreview{.source = &plan.sources[index]});
    const auto& [sample, end] = samples->by_source[source.source->id];
    source.end = end.ok() ? *end : End::failed;
    if (!end.ok()) source.error = end.error().within(source.source->full_id);
    for (const auto& batch : sample.batches()) memory->second.trace(index, *batch, source.traces);
  }
  return preview;
}

Result<Preview> preview_pipeline(const PipelinePlan& plan, const PreviewOptions& options) {
  return trace_samples(plan, PENSTOCK_TRY(read_samples(plan, options)));
}

}  // namespace penstock
