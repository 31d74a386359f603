#include "cli/summary.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/json_writer.hpp"
#include "core/secrets.hpp"
#include "core/text.hpp"

namespace penstock::cli {
namespace {

std::string describe_rate(double per_second) {
  return describe_count(static_cast<std::uint64_t>(std::llround(per_second)), "record") + "/s";
}

std::string describe_time(Seconds time) {
  const long long whole = std::llround(time.count());
  if (whole < 60) return fmt::format("{:.{}f}s", time.count(), whole < 10 ? 2 : 0);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

}  // namespace

std::string ProgressLine::update(std::span<const PipelineStatus> pipelines, Seconds elapsed) {
  std::uint64_t count = 0;
  std::uint64_t dead_letters = 0;
  std::optional<double> progress = 1.0;
  for (const PipelineStatus& pipeline : pipelines) {
    if (pipeline.trouble) return "waiting: " + printable(redact(*pipeline.trouble));
    count += pipeline.records_read;
    dead_letters += pipeline.dead_letters;
    progress = std::min(progress, pipeline.progress);
  }
  const double recent_rate = static_cast<double>(count - last_count_) / (elapsed - last_elapsed_).count();
  rate_ = last_count_ == 0 ? recent_rate : 0.7 * rate_ + 0.3 * recent_rate;
  last_count_ = count;
  last_elapsed_ = elapsed;

  std::string line = describe_count(count, "record");
  if (progress == 1.0) {
    line += ", caught up";
  } else {
    line += ", " + describe_rate(rate_);
    if (progress > 0.0) {
      line += fmt::format(", {:.0f}%, {} left", std::floor(*progress * 100),
                          describe_time(elapsed * (1 - *progress) / *progress));
    }
  }
  return dead_letters == 0 ? line : line + ", " + describe_count(dead_letters, "dead letter");
}

std::string summary_text(std::span<const PipelineStatus> pipelines, Seconds elapsed) {
  constexpr std::uint64_t enough_for_a_rate = 1000;
  std::string text;
  for (const PipelineStatus& pipeline : pipelines) {
    text += fmt::format("{}: {}read {} in {}", pipeline.id, pipeline.failure ? "FAILED; " : "",
                        describe_count(pipeline.records_read, "record"), describe_time(elapsed));
    if (pipeline.records_read >= enough_for_a_rate) {
      text += " (" + describe_rate(static_cast<double>(pipeline.records_read) / elapsed.count()) + ")";
    }
    for (const PipelineStatus::Written& written : pipeline.written) {
      text += fmt::format("; wrote {} to {}", fmt::group_digits(written.records), written.destination);
      if (written.bytes > 0) text += " (" + describe_bytes(written.bytes) + ")";
    }
    if (pipeline.dead_letters > 0) text += "; " + describe_count(pipeline.dead_letters, "dead letter");
    text += '\n';
  }
  return text;
}

std::string summary_json(std::span<const PipelineStatus> pipelines, Seconds elapsed) {
  ValuePool values;
  std::vector<Value> reports;
  for (const PipelineStatus& pipeline : pipelines) {
    std::vector<Value> destinations;
    destinations.reserve(pipeline.written.size());
    for (const PipelineStatus::Written& written : pipeline.written) {
      destinations.push_back(values.map({{"id", Value::of_text(written.destination)},
                                         {"records", Value::of_unsigned(written.records)},
                                         {"bytes", Value::of_unsigned(written.bytes)}}));
    }
    reports.push_back(values.map(
        {{"id", Value::of_text(pipeline.id)},
         {"read", Value::of_unsigned(pipeline.records_read)},
         {"destinations", values.list(destinations)},
         {"deadLetters", Value::of_unsigned(pipeline.dead_letters)},
         {"error", pipeline.failure ? values.copy_text(printable(redact(pipeline.failure->text()))) : Value()}}));
  }
  return to_json(values.map({{"seconds", Value::of_floating(elapsed.count())}, {"pipelines", values.list(reports)}})) +
         "\n";
}

}  // namespace penstock::cli
