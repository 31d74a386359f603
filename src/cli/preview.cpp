#include "cli/preview.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "cli/preview_text.hpp"
#include "cli/report.hpp"
#include "core/json_text.hpp"
#include "engine/preview_json.hpp"
#include "pipeline/load.hpp"

namespace penstock::cli {
namespace {

using namespace std::chrono_literals;

Result<PreviewOptions> options_of(const PreviewRequest& request) {
  constexpr std::size_t max_limit = 10'000;
  PreviewOptions options;
  if (request.limit) options.limit = parse_number<std::size_t>(*request.limit).value_or(0);
  if (options.limit < 1 || options.limit > max_limit) {
    return config_error(fmt::format("--limit must be a whole number from 1 to {}", max_limit));
  }
  if (request.wait) {
    const Result<Duration> wait = SettingType<Duration>::parse(*request.wait);
    if (!wait.ok()) return wait.error().within("--wait");
    if (*wait <= 0s || *wait > 24h) return config_error("--wait must be more than 0, and at most 24h");
    options.wait = *wait;
  }
  return options;
}

std::vector<PipelinePlan> chosen_pipelines(const PreviewRequest& request, Diagnostics& diagnostics) {
  std::vector<PipelinePlan> plans = load_pipelines(request.path, diagnostics);
  if (!request.pipeline || diagnostics.error_count() > 0) return plans;
  std::vector<std::string> ids;
  std::ranges::transform(plans, std::back_inserter(ids), &PipelinePlan::id);
  std::erase_if(plans, [&](const PipelinePlan& plan) { return plan.id != *request.pipeline; });
  if (plans.empty()) {
    diagnostics.error("usage", {}, request.path + " has no pipeline " + quoted(*request.pipeline),
                      suggest(*request.pipeline, ids));
  }
  return plans;
}

/// Says on standard error how a source's sample ended.
void report_end(const SourcePreview& source, const PreviewOptions& options) {
  const auto failed = std::ranges::count_if(source.traces, [](const Trace& trace) {
    return std::ranges::count(trace.visits, Visit::Outcome::failed, &Visit::outcome) > 0;
  });
  std::string line = printable(source.source->full_id) + ": " + describe_count(source.traces.size(), "record");
  if (failed > 0) line += fmt::format(", {} failed", failed);
  if (source.end == SourcePreview::End::limit) line += " (--limit reads more)";
  if (source.end == SourcePreview::End::timed_out) {
    line += " (no more came in " + SettingType<Duration>::print(options.wait) + "; --wait allows longer)";
  }
  if (!source.error || !source.traces.empty()) fmt::print(stderr, "{}\n", line);
  if (source.error) print_error(*source.error);
}

/// A failure stays on the stream, and is reported at exit.
void write_to_stdout(std::string_view text) { std::ignore = std::fwrite(text.data(), 1, text.size(), stdout); }

void print_json(std::span<const PipelinePlan> plans, std::span<const Preview> previews,
                const Diagnostics& diagnostics) {
  write_to_stdout(R"({"pipelines":[)");
  for (std::size_t index = 0; index < plans.size(); ++index) {
    if (index > 0) write_to_stdout(",");
    write_preview_json(plans[index].id, previews[index], SdcFields::given, write_to_stdout);
  }
  write_to_stdout(R"(],"diagnostics":)" + diagnostics_json(diagnostics) + "}\n");
}

}  // namespace

ExitCode show_preview(const PreviewRequest& request) {
  const Result<PreviewOptions> options = options_of(request);
  if (!options.ok()) {
    print_error(options.error());
    return ExitCode::bad_usage;
  }
  Diagnostics diagnostics;
  const std::vector<PipelinePlan> plans = chosen_pipelines(request, diagnostics);
  print_diagnostics(diagnostics);
  ExitCode code = diagnostics.error_count() > 0 ? ExitCode::bad_usage : ExitCode::done;

  const PreviewStyle style{.headers = request.headers,
                           .colour = isatty(STDOUT_FILENO) == 1 && std::getenv("NO_COLOR") == nullptr};
  std::vector<Preview> previews;
  for (const PipelinePlan& plan : plans) {
    Result<Preview> preview = preview_pipeline(plan, *options);
    if (!preview.ok()) {
      print_error(preview.error());
      return ExitCode::failed;
    }
    for (const SourcePreview& source : preview->sources) {
      for (std::size_t index = 0; !request.json && index < source.traces.size(); ++index)
        write_to_stdout(trace_text(source, index, style));
      std::ignore = std::fflush(stdout);
      report_end(source, *options);
      if (source.error) code = ExitCode::failed;
    }
    if (request.json) previews.push_back(std::move(*preview));
  }
  if (request.json) print_json(plans, previews, diagnostics);
  return code;
}

}  // namespace penstock::cli
