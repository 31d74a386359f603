#include "cli/test_case.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/flow.hpp"
#include "formats/opencdc/envelope.hpp"
#include "plugin/frame_reader.hpp"

namespace penstock::cli {
namespace {

using Form = TestData::Form;

/// A record that a destination would write, in each form that a case can ask for.
struct Arrival {
  std::string text;
  std::string record;
  std::string row;
};

struct ActualFailure {
  std::uint32_t origin;
  std::string step;
  std::string message;
};

struct Findings {
  std::vector<std::vector<Arrival>> arrivals;  // By destination.
  std::vector<ActualFailure> failures;
};

/// Takes a case's input through the pipeline, in batches of one size.
class Trial {
 public:
  Trial(const PipelinePlan& plan, std::size_t batch_records) : plan_(plan), batch_records_(batch_records), flow_(plan) {
    findings_.arrivals.resize(plan.destinations.size());
  }

  Findings run(const TestCase& test) && {
    for (const TestData& input : test.inputs) input.form == Form::text ? feed_text(input) : feed_records(input);
    return std::move(findings_);
  }

 private:
  void feed_text(const TestData& input) {
    const SourcePlan& source = plan_.sources[input.connector];
    FrameReader reader(source.factory.format->make_framer(""), source.id);
    for (const std::string& line : input.items) reader.pending().append(line);
    do {
      reader.take(batch_, batch_.values.map({}), batch_records_, Framer::More::none);
      run_batch(input.connector);
    } while (!reader.needs_bytes() && !reader.failure());
    if (reader.failure()) findings_.failures.push_back({0, source.full_id, reader.failure()->text()});
  }

  void feed_records(const TestData& input) {
    opencdc::EnvelopeReader reader;
    for (const std::string& json : input.items) {
      Record& record = batch_.add({});
      const Status status = reader.read_with_position(Value::of_text(json), record, batch_.values);
      if (!status.ok()) batch_.unreadable.push_back({record.origin, status.error()});
      if (batch_.records.size() == batch_records_) run_batch(input.connector);
    }
    run_batch(input.connector);
  }

  void run_batch(std::size_t source) {
    flow_.run(source, batch_);
    std::vector<ActualFailure> failures;
    for (const Failure& failure : flow_.failures()) {
      failures.push_back({failure.record.origin, std::string(failure.step), failure.error.text()});
    }
    for (std::size_t destination = 0; destination < plan_.destinations.size(); ++destination) {
      collect(destination, failures);
    }
    std::ranges::stable_sort(failures, {}, &ActualFailure::origin);
    std::ranges::move(failures, std::back_inserter(findings_.failures));
    batch_.clear();
  }

  /// Encodes record by record, to know which of them the destination's format refuses.
  void collect(std::size_t destination, std::vector<ActualFailure>& failures) {
    const DestinationPlan& plan = plan_.destinations[destination];
    std::unique_ptr<Encoder>& encoder = encoders_[destination];
    if (!encoder) encoder = plan.factory.make_encoder();
    for (const Record& record : flow_.arrivals(destination)) {
      Encoded encoded;
      const Status status = encoded.add(*encoder, record, batch_.values);
      if (!status.ok()) failures.push_back({record.origin, plan.full_id, status.error().text()});
      if (encoded.ends.empty()) continue;
      std::string text = encoder->show(encoded.bytes.view());
      if (!text.ends_with('\n')) text += '\n';
      // A header counts as part of the first record under it.
      const std::string header = encoder->layout() ? encoder->layout()->header : "";
      const bool shows_header = std::exchange(headers_[destination], header) != header && is_utf8(header);
      const Record plain = opencdc::with_extensions_in_metadata(record, batch_.values);
      findings_.arrivals[destination].push_back(
          {(shows_header ? header : "") + text, to_json(record_as_map(plain, batch_.values)), to_json(plain.image())});
    }
  }

  const PipelinePlan& plan_;
  std::size_t batch_records_;
  Flow flow_;
  Batch batch_;
  Findings findings_;
  std::map<std::size_t, std::unique_ptr<Encoder>> encoders_;
  std::map<std::size_t, std::string> headers_;
};

/// The members of `actual` that `expected` has, and likewise within the payload.
Value given_members(Value actual, Value expected, ValuePool& values) {
  const auto [given, slots] = values.new_map(expected.shape());
  std::ranges::transform(expected.shape().names, slots.begin(), [&](std::string_view name) {
    return name == "payload" ? given_members(actual.find(name), expected.find(name), values) : actual.find(name);
  });
  return given;
}

/// Whether they agree. Cuts a record down to what was compared, so that a difference shows no more than that.
bool compare_item(Form form, const std::string& expected, std::string& actual) {
  if (form == Form::text) return expected == actual;
  ValuePool values;
  JsonReader reader;
  const Result<Value> wanted = reader.read(expected, values);
  const Result<Value> got = reader.read(actual, values);
  if (!wanted.ok() || !got.ok()) return false;
  const Value compared = form == Form::records ? given_members(*got, *wanted, values) : *got;
  actual = to_json(compared);
  return identical(*wanted, compared);
}

std::vector<std::string> in_form(Form form, const std::vector<Arrival>& arrivals) {
  std::vector<std::string> items;
  for (const Arrival& arrival : arrivals) {
    if (form == Form::text) {
      std::ranges::move(lines_of(arrival.text), std::back_inserter(items));
    } else {
      items.push_back(form == Form::rows ? arrival.row : arrival.record);
    }
  }
  return items;
}

std::string show(Form form, const std::vector<std::string>& items, std::size_t index) {
  if (index >= items.size()) return "(nothing)";
  const std::string_view item = items[index];
  if (form != Form::text) return printable(item);
  return item.ends_with('\n') ? printable(item.substr(0, item.size() - 1)) : printable(item) + " (with no newline)";
}

std::optional<Difference> compare_output(const std::string& id, const TestData& expected,
                                         const std::vector<Arrival>& arrivals) {
  const Form form = expected.form;
  std::vector<std::string> actual = in_form(form, arrivals);
  const auto [wanted, got] = std::ranges::mismatch(
      expected.items, actual,
      [&](const std::string& left, std::string& right) { return compare_item(form, left, right); });
  if (wanted == expected.items.end() && got == actual.end()) return std::nullopt;
  const auto index = static_cast<std::size_t>(got - actual.begin());
  const char* const noun = form == Form::text ? "line" : form == Form::rows ? "row" : "record";
  return Difference{fmt::format("{}, {} {}", id, noun, index + 1), show(form, expected.items, index),
                    show(form, actual, index)};
}

std::optional<Difference> compare_failures(const std::vector<ExpectedFailure>& expected,
                                           const std::vector<ActualFailure>& actual) {
  const auto [wanted, got] = std::ranges::mismatch(expected, actual, [](const auto& left, const auto& right) {
    return names_component(left.step, right.step) && right.message.find(left.message) != std::string::npos;
  });
  if (wanted == expected.end() && got == actual.end()) return std::nullopt;
  const auto describe = [](auto failure, auto end) {
    return failure == end ? "(nothing)" : printable(failure->step + ": " + failure->message);
  };
  return Difference{fmt::format("failure {}", got - actual.begin() + 1), describe(wanted, expected.end()),
                    describe(got, actual.end())};
}

std::vector<Difference> compare(const PipelinePlan& plan, const TestCase& test, const Findings& findings) {
  std::vector<Difference> differences;
  if (const auto difference = compare_failures(test.failures, findings.failures)) differences.push_back(*difference);
  for (std::size_t index = 0; index < plan.destinations.size(); ++index) {
    const auto given = std::ranges::find(test.outputs, index, &TestData::connector);
    const auto difference = compare_output(plan.destinations[index].id,
                                           given == test.outputs.end() ? TestData() : *given, findings.arrivals[index]);
    if (difference) differences.push_back(*difference);
  }
  return differences;
}

}  // namespace

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    lines.emplace_back(text.substr(0, std::min(text.find('\n'), text.size()) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

std::vector<Difference> run_case(const PipelinePlan& plan, const TestCase& test) {
  // Records that are given whole need no decoding.
  PipelinePlan fed = plan;
  for (const TestData& input : test.inputs) {
    if (input.form != Form::text) fed.sources[input.connector].factory.format.reset();
  }
  for (const std::size_t batch_records : {Batch::max_records, std::size_t{2}, std::size_t{1}}) {
    std::vector<Difference> differences = compare(fed, test, Trial(fed, batch_records).run(test));
    if (differences.empty()) continue;
    if (batch_records != Batch::max_records) {
      for (Difference& difference : differences) difference.subject += fmt::format(", in batches of {}", batch_records);
    }
    return differences;
  }
  return {};
}

}  // namespace penstock::cli
