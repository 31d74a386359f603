#include "pipeline/graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <unordered_set>

#include "core/text.hpp"
#include "pipeline/depth_first.hpp"

namespace penstock {
namespace {

/// A source or a step: something with outputs.
struct Producer {
  std::string id;
  Span span;
  StepDraft* step = nullptr;  ///< Null for a source.
  StreamIndex first_output = 0;
  std::size_t output_count = 1;

  [[nodiscard]] bool has_known_outputs() const { return step == nullptr || step->configured; }
};

struct Stream {
  std::size_t producer = 0;
  std::string output;
  bool read = false;
  bool discarded = false;
};

/// What a name in `inputs` stands for: one output of a producer, or else its only one.
struct Target {
  std::size_t producer = 0;
  std::optional<StreamIndex> stream;
};

using Producers = std::vector<std::size_t>;
using Streams = std::vector<StreamIndex>;

class Graph {
 public:
  Graph(PipelineDraft& draft, Diagnostics& diagnostics)
      : draft_(draft), diagnostics_(diagnostics), sound_(draft.complete) {}

  void connect() {
    Producers upstream;
    for (auto& source : draft_.sources) upstream.push_back(add_source(source));
    const std::size_t first_processor = producers_.size();
    for (StepDraft& step : draft_.processors) offer(step.plan.id, add_step(step));

    for (std::size_t index = 0; index < draft_.processors.size(); ++index) {
      StepDraft& step = draft_.processors[index];
      step.plan.inputs = inputs_of(step, upstream);
      upstream = {first_processor + index};
    }
    for (auto& destination : draft_.destinations) add_destination(destination, upstream);

    const Producers order = steps_in_order();
    if (require_ends() && sound_) report_unread_outputs();
    if (draft_.unconnected && sound_) {
      refuse("invalid-input", draft_.unconnected->span, quoted(draft_.unconnected->name) + " is not connected",
             "give it a source to read");
    }
    PipelinePlan& plan = draft_.plan;
    plan.stream_count = streams_.size();
    for (auto& source : draft_.sources) plan.sources.push_back(std::move(source.plan));
    for (const std::size_t index : order) add_to_plan(*producers_[index].step);
    for (auto& destination : draft_.destinations) {
      destination.plan.inputs = with_twins(destination.plan.inputs);
      plan.destinations.push_back(std::move(destination.plan));
    }
  }

 private:
  [[nodiscard]] Streams with_twins(const Streams& inputs) const {
    Streams all;
    for (const StreamIndex input : inputs) {
      all.push_back(input);
      for (auto [twin, end] = twins_.equal_range(input); twin != end; ++twin) all.push_back(twin->second);
    }
    return all;
  }

  void add_to_plan(StepDraft& step) {
    PipelinePlan& plan = draft_.plan;
    if (step.factory_for_input.empty() || step.factory_for_input.size() != step.plan.inputs.size()) {
      step.plan.inputs = with_twins(step.plan.inputs);
      plan.steps.push_back(std::move(step.plan));
      return;
    }
    const Streams inputs = std::exchange(step.plan.inputs, {});
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      StepPlan& part = plan.steps.emplace_back(step.plan);
      part.factory = std::move(step.factory_for_input[index]);
      part.inputs = with_twins({inputs[index]});
      if (index == 0) continue;
      part.full_id += fmt::format(":{}", index + 1);
      part.first_output = plan.stream_count++;
      twins_.emplace(step.plan.first_output, part.first_output);
    }
  }

  void refuse(std::string_view code, const Span& span, std::string_view message, std::string_view remedy) {
    diagnostics_.error(code, span, message, remedy);
    sound_ = false;
  }

  std::size_t add_producer(Producer producer, std::span<const std::string> outputs) {
    producer.first_output = streams_.size();
    producer.output_count = outputs.size();
    for (const std::string& output : outputs) streams_.push_back({producers_.size(), output});
    producers_.push_back(std::move(producer));
    return producers_.size() - 1;
  }

  /// Gives the last of the source's own processors, or the source.
  std::size_t add_source(ConnectorDraft<SourcePlan>& source) {
    source.plan.output = streams_.size();
    std::size_t last = add_producer({source.plan.id, source.span}, std::vector<std::string>{""});
    for (StepDraft& step : source.processors) {
      step.plan.inputs = read_all({last}, step.span);
      last = add_step(step);
    }
    offer(source.plan.id, last);
    return last;
  }

  std::size_t add_step(StepDraft& step) {
    step.plan.first_output = streams_.size();
    const std::size_t index = add_producer({step.plan.id, step.span, &step}, step.plan.factory.outputs);
    if (step.configured && !step.discard.empty()) apply_discard(step);
    return index;
  }

  void add_destination(ConnectorDraft<DestinationPlan>& destination, const Producers& upstream) {
    Streams inputs = inputs_of(destination, upstream);
    for (StepDraft& step : destination.processors) {
      step.plan.inputs = std::move(inputs);
      inputs = read_all({add_step(step)}, step.span);
    }
    destination.plan.inputs = std::move(inputs);
  }

  /// An unnamed output goes by its step's id.
  void apply_discard(const StepDraft& step) {
    std::vector<std::string> names = step.plan.factory.outputs;
    std::ranges::replace(names, std::string(), step.plan.id);
    for (const Mention& mention : step.discard) {
      const auto name = std::ranges::find(names, mention.name);
      if (name == names.end()) {
        refuse("unknown-output", mention.span, "unknown output " + quoted(mention.name), suggest(mention.name, names));
      } else {
        streams_[step.plan.first_output + static_cast<std::size_t>(name - names.begin())].discarded = true;
      }
    }
  }

  /// Lets `inputs` name the producer's outputs by `id`.
  void offer(const std::string& id, std::size_t index) {
    targets_.emplace(id, Target{index});
    const Producer& producer = producers_[index];
    for (StreamIndex stream = producer.first_output; stream < producer.first_output + producer.output_count; ++stream) {
      if (!streams_[stream].output.empty()) targets_.emplace(id + "." + streams_[stream].output, Target{index, stream});
    }
  }

  std::optional<StreamIndex> read(Target target, const Span& reader) {
    const Producer& producer = producers_[target.producer];
    if (!target.stream) {
      const auto outputs = std::span(streams_).subspan(producer.first_output, producer.output_count);
      if (outputs.size() > 1 && std::ranges::count(outputs, false, &Stream::discarded) != 1) {
        refuse("ambiguous-input", reader, quoted(producer.id) + " has several outputs",
               fmt::format("name one, as in `inputs: [{}.{}]`, or discard all others", producer.id, outputs[0].output));
        return std::nullopt;
      }
      const auto kept = std::ranges::min_element(outputs, {}, &Stream::discarded);
      target.stream = producer.first_output + static_cast<std::size_t>(kept - outputs.begin());
    }
    streams_[*target.stream].read = true;
    return target.stream;
  }

  Streams read_all(const Producers& producers, const Span& reader) {
    Streams inputs;
    for (const std::size_t producer : producers) {
      if (const auto stream = read({producer}, reader)) inputs.push_back(*stream);
    }
    return inputs;
  }

  template <class Plan>
  Streams inputs_of(const ComponentDraft<Plan>& reader, const Producers& upstream) {
    if (!reader.inputs) return read_all(upstream, reader.span);
    Streams inputs;
    std::unordered_set<StreamIndex> seen;
    for (const Mention& mention : *reader.inputs) {
      const std::optional<StreamIndex> stream = resolve(mention);
      if (!stream) continue;
      if (seen.insert(*stream).second) {
        inputs.push_back(*stream);
      } else {
        refuse("duplicate-input", mention.span, "input " + quoted(mention.name) + " is named twice", "remove one");
      }
    }
    return inputs;
  }

  std::optional<StreamIndex> resolve(const Mention& mention) {
    const auto target = targets_.lower_bound(mention.name);
    const auto has_name = [&](auto entry) { return entry != targets_.end() && entry->first == mention.name; };
    if (has_name(target) && !has_name(std::next(target))) return read(target->second, mention.span);
    sound_ = false;
    if (!draft_.complete) return std::nullopt;
    if (has_name(target)) {
      refuse("ambiguous-input", mention.span, quoted(mention.name) + " names more than one source, processor or output",
             "rename one of them");
      return std::nullopt;
    }
    const auto owner = targets_.find(mention.name.substr(0, mention.name.rfind('.')));
    if (owner == targets_.end() || producers_[owner->second.producer].has_known_outputs()) {
      refuse("unknown-input", mention.span, "no source, processor or output is called " + quoted(mention.name),
             suggest_input(mention.name));
    }
    return std::nullopt;
  }

  /// A search reads every name, so only the first few wrong ones get it.
  std::string suggest_input(std::string_view typed) {
    constexpr std::size_t max_searches = 20;
    if (++searches_ > max_searches || targets_.empty()) return "name a source or a processor of this pipeline";
    std::vector<std::string> names;
    for (const auto& [name, target] : targets_) names.push_back(name);
    return suggest(typed, names);
  }

  Producers steps_in_order() {
    const auto feeder = [&](std::size_t producer, std::size_t input) -> std::optional<std::size_t> {
      const StepDraft* const step = producers_[producer].step;
      if (step == nullptr || input == step->plan.inputs.size()) return std::nullopt;
      return streams_[step->plan.inputs[input]].producer;
    };
    Producers all(producers_.size());
    std::iota(all.begin(), all.end(), 0);
    Producers order = feeders_first(all.size(), all, feeder, std::bind_front(&Graph::report_cycle, this));
    std::erase_if(order, [&](std::size_t producer) { return producers_[producer].step == nullptr; });
    return order;
  }

  void report_cycle(std::span<const SearchStep> path, std::size_t start) {
    constexpr std::size_t max_shown = 8;
    std::vector<std::string> ids{producers_[start].id};
    for (auto visit = path.rbegin(); visit->node != start && ids.back() != "..."; ++visit) {
      ids.push_back(ids.size() < max_shown ? producers_[visit->node].id : "...");
    }
    ids.push_back(producers_[start].id);
    refuse("cycle", producers_[start].span, "records would go round in a circle: " + join(ids, " -> "),
           "change the inputs of one of these; a processor without `inputs` reads the one above it");
  }

  /// Whether the pipeline has both a source and a destination.
  bool require_ends() {
    const auto require = [&](bool present, const std::string& type) {
      if (present || draft_.plan.stopped || !draft_.complete) return;
      refuse("incomplete-pipeline", draft_.span, "this pipeline has no " + type,
             "add a connector with `type: " + type + "`, or set `status: stopped`");
    };
    require(!draft_.sources.empty(), "source");
    require(!draft_.destinations.empty(), "destination");
    return !draft_.sources.empty() && !draft_.destinations.empty();
  }

  void report_unread_outputs() {
    for (const Stream& stream : streams_) {
      const Producer& producer = producers_[stream.producer];
      if (stream.read || stream.discarded || !producer.has_known_outputs()) continue;
      const bool named = !stream.output.empty();
      const std::string name = named ? producer.id + "." + stream.output : producer.id;
      std::string remedy = "name it in the `inputs` of a processor or destination";
      if (producer.step != nullptr) {
        remedy += fmt::format(", or give this step `discard: [{}]`", named ? stream.output : producer.id);
      }
      diagnostics_.error("unread-output", producer.span,
                         "nothing reads " + quoted(name) + ", so its records would be lost", remedy);
    }
  }

  PipelineDraft& draft_;
  Diagnostics& diagnostics_;
  bool sound_;  ///< Whether every connection that the user meant was made.
  std::vector<Producer> producers_;
  std::vector<Stream> streams_;
  std::multimap<std::string, Target> targets_;
  std::multimap<StreamIndex, StreamIndex> twins_;  // The further outputs of a step that runs once for each input.
  std::size_t searches_ = 0;
};

}  // namespace

void connect_graph(PipelineDraft& draft, Diagnostics& diagnostics) { Graph(draft, diagnostics).connect(); }

}  // namespace penstock
