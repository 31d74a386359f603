#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/record.hpp"
#include "core/stop_signal.hpp"
#include "core/value_pool.hpp"
#include "expr/scope.hpp"
#include "plugin/catalog.hpp"

namespace penstock {

/// A record that a step refused, as it was when it came to that step.
struct Rejection {
  Record record;
  Error error;
};

/// What a step that calls a server must know of a real run.
struct RunFacts {
  /// Raised when no further result will be used. A step that sees it rejects its record with a transient error.
  const StopSignal& halt;
  /// The first record that fails stops the pipeline.
  bool stops_at_failure = true;
};

/// Where a processor puts its verdicts on one batch. A record that is neither emitted nor rejected is
/// filtered out. Records must be emitted in the order of those that they came from, with `origin` unchanged.
class Step {
 public:
  Step(ValuePool& values, const expr::PipelineFacts& pipeline, std::span<std::vector<Record>> outputs,
       std::vector<Rejection>& rejections, std::string_view format_context = {}, const RunFacts* run = nullptr)
      : values_(values),
        pipeline_(pipeline),
        outputs_(outputs),
        rejections_(rejections),
        format_context_(format_context),
        run_(run) {}

  [[nodiscard]] ValuePool& values() const { return values_; }
  /// For a format's decoder: its framer's context at these records.
  [[nodiscard]] std::string_view format_context() const { return format_context_; }
  /// Null in a preview, a test or a check, in which a step must change nothing outside.
  [[nodiscard]] const RunFacts* run() const { return run_; }
  /// For evaluating expressions on `record`, which must outlive it.
  [[nodiscard]] expr::Scope scope(const Record& record) const { return {record, values_, pipeline_}; }

  /// A step like this one, for a processor that runs inside another.
  [[nodiscard]] Step aside(std::vector<Record>& output, std::vector<Rejection>& rejections) const {
    return {values_, pipeline_, {&output, 1}, rejections, format_context_, run_};
  }

  /// Gives the emitted copy, which may be edited until the next call.
  Record& emit(const Record& record, std::size_t output = 0) { return outputs_[output].emplace_back(record); }
  /// Takes back the record that was emitted last.
  void retract(std::size_t output = 0) { outputs_[output].pop_back(); }
  void reject(const Record& input, Error error) { rejections_.push_back({input, std::move(error)}); }

 private:
  ValuePool& values_;
  const expr::PipelineFacts& pipeline_;
  std::span<std::vector<Record>> outputs_;
  std::vector<Rejection>& rejections_;
  std::string_view format_context_;
  const RunFacts* run_;
};

/// Reshapes records. The engine makes one for each batch that is in work at the same time, so an instance may
/// keep scratch memory and caches, but nothing that results depend on.
class Processor {
 public:
  virtual ~Processor() = default;

  /// `records` holds no markers.
  virtual void process(std::span<const Record> records, Step& step) = 0;
  /// The schema of what comes out for records of the `input` table; null if none can be stated.
  virtual SchemaPtr output_schema(const SchemaPtr& input) = 0;
};

/// How a step calls a server. Its pipeline gets threads of its own, so that no other waits with it.
struct ServerUse {
  /// The calls have effects, so one batch is in work at a time.
  bool needs_order = false;
  /// Bounds the time that a batch takes, and what a crash repeats. 0 is no bound.
  std::size_t batch_records = 0;
};

struct ProcessorFactory {
  std::function<std::unique_ptr<Processor>()> create;
  /// The names by which `inputs` picks an output. A processor with one output leaves it unnamed.
  std::vector<std::string> outputs{""};
  /// It may answer differently when a record is replayed, as a script or a clock can.
  bool varies = false;
  /// It may give a record the metadata of another table, though it states the schema.
  bool renames_tables = false;
  std::optional<ServerUse> server_use;
  /// The parts of a record whose content it does away with.
  std::vector<Reference> hidden;

  /// T is copied for each instance, and has one of
  ///   `Status process(Record&, ValuePool&)` or `Status process(Record&, Step&)`, which edit one record, or
  ///   `void process(std::span<const Record>, Step&)`, which may also filter, split and route.
  /// It may have `output_schema` as in Processor (without it, no schema is stated), and a function for each
  /// member above but `create`.
  template <class T>
  static ProcessorFactory from(T configured);
};

template <class T>
concept EditsRecord = requires(T& inner, Record& record, ValuePool& values) { inner.process(record, values); } ||
                      requires(T& inner, Record& record, Step& step) { inner.process(record, step); };
template <class T>
concept TakesBatch = requires(T& inner, std::span<const Record> records, Step& step) { inner.process(records, step); };
template <class T>
concept StatesSchema = requires(T& inner, const SchemaPtr& input) { inner.output_schema(input); };

template <class T>
class ProcessorOf final : public Processor {
  static_assert(
      EditsRecord<T> || TakesBatch<T>,
      "a processor needs `Status process(Record&, ValuePool&)`, or another form that ProcessorFactory::from lists");
  static_assert(StatesSchema<T> || !requires { &T::output_schema; }, "`output_schema` must take `const SchemaPtr&`");

 public:
  explicit ProcessorOf(const T& configured) : inner_(configured) {}

  void process(std::span<const Record> records, Step& step) override {
    if constexpr (TakesBatch<T>) {
      inner_.process(records, step);
    } else {
      for (const Record& input : records) {
        const Status status = edit(step.emit(input), step);
        if (status.ok()) [[likely]] {
          continue;
        }
        step.retract();
        step.reject(input, status.error());
        if (status.error().kind == Error::Kind::transient) return;  // The whole batch will come again.
      }
    }
  }

  SchemaPtr output_schema(const SchemaPtr& input) override {
    if constexpr (StatesSchema<T>) return inner_.output_schema(input);
    return nullptr;
  }

 private:
  Status edit(Record& record, Step& step) {
    if constexpr (requires { inner_.process(record, step); }) {
      return inner_.process(record, step);
    } else {
      return inner_.process(record, step.values());
    }
  }

  T inner_;
};

template <class T>
ProcessorFactory ProcessorFactory::from(T configured) {
  ProcessorFactory factory;
  if constexpr (requires { configured.outputs(); }) factory.outputs = configured.outputs();
  if constexpr (requires { configured.varies(); }) factory.varies = configured.varies();
  if constexpr (requires { configured.renames_tables(); }) factory.renames_tables = configured.renames_tables();
  if constexpr (requires { configured.server_use(); }) factory.server_use = configured.server_use();
  if constexpr (requires { configured.hidden(); }) factory.hidden = configured.hidden();
  factory.create = [configured = std::move(configured)] { return std::make_unique<ProcessorOf<T>>(configured); };
  return factory;
}

}  // namespace penstock

#define PENSTOCK_PROCESSOR(name, T) PENSTOCK_PLUGIN(::penstock::ProcessorFactory, name, T)
