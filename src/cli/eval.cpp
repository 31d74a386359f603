#include "cli/eval.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/report.hpp"
#include "core/secrets.hpp"
#include "engine/preview.hpp"
#include "engine/preview_fields.hpp"
#include "engine/preview_json.hpp"
#include "expr/go_template/template.hpp"
#include "pipeline/configure.hpp"

namespace penstock::cli {
namespace {

using namespace std::chrono_literals;

/// Text with no `${ }` is its own result, which nobody means by `1 + 2` or, given a record, by `Cost`.
bool lacks_braces(const EvalRequest& request) {
  const std::string& text = request.text;
  if (request.is_template || text.find("${") != std::string::npos) return false;
  const std::size_t call = text.find('(');
  if (call != std::string::npos && text.find(':') < call && text.find(' ') > call) return true;
  const bool has_operator = text.find_first_of("+-*/%<>=!?&|(") != std::string::npos;
  return (has_operator || request.record_path) && expr::Expression::parse("${" + text + "}").ok();
}

Result<expr::Compiled> compile(const EvalRequest& request) {
  if (lacks_braces(request)) {
    return config_error("this looks like an expression, but has no ${ }",
                        "write ${" + request.text + "}, in single quotes so that the shell leaves it alone")
        .at({0, request.text.size()});
  }
  return expr::Compiled::compile(request.text,
                                 request.is_template ? expr::compile_go_template : expr::compile_expression_language);
}

void print_in_place(const Error& error, const std::string& text) {
  const Node argument{.text = text, .span = {std::make_shared<SourceFile>("EXPR", text), 1, 1}};
  Diagnostics diagnostics;
  diagnostics.error("bad-expression", span_within(argument, error.range), error);
  print_diagnostics(diagnostics);
}

/// A pipeline that is only a file source, so that the record is read just as a run would read it.
std::optional<PipelinePlan> reading_plan(const std::string& path, const std::string& format) {
  const auto scalar = [](std::string key, std::string text) {
    return implied_scalar(std::move(text), {}, std::move(key));
  };
  const Node plugin = scalar("plugin", "file");
  const Node settings{.kind = Node::Kind::map,
                      .children = {scalar("path", path), scalar("format", format), scalar("lastLineDelay", "0")}};
  PipelinePlan plan{.sources = {SourcePlan{{.full_id = "--record"}}}, .stream_count = 1};
  PipelineDraft alone;
  Diagnostics diagnostics;
  const bool valid = configure_component(plan.sources.front(), &plugin, &settings, alone, diagnostics);
  print_diagnostics(diagnostics);
  return valid ? std::optional(std::move(plan)) : std::nullopt;
}

/// Null and unknown are in angle brackets, to tell them from text.
Result<std::string> result_text(Value result, ValuePool& values, bool json) {
  if (json) return field_json(result, values);
  if (result.is(Type::null) || result.is(Type::unknown)) return fmt::format("<{}>", name_of(result.type()));
  const std::string text = hide_registered_secrets(plain_text(result, values));
  if (isatty(STDOUT_FILENO) != 1) return text;
  std::vector<std::string> lines = split(text, '\n');
  std::ranges::transform(lines, lines.begin(), printable);
  return join(lines, "\n");
}

Status print_result(const expr::Compiled& compiled, const Record& record, ValuePool& values, bool json) {
  const expr::PipelineFacts no_pipeline;
  expr::Scope scope(record, values, no_pipeline);
  const Value result = PENSTOCK_TRY(compiled.evaluate(scope));
  fmt::print("{}\n", PENSTOCK_TRY(result_text(result, values, json)));
  return {};
}

Status print_for_no_record(const expr::Compiled& compiled, bool json) {
  ValuePool values;
  return print_result(compiled, {.after = values.map({})}, values, json);
}

Status print_for_first_record(const expr::Compiled& compiled, const PipelinePlan& plan, const EvalRequest& request) {
  const Preview preview = PENSTOCK_TRY(preview_pipeline(plan, {.limit = 1, .wait = 24h}));
  const SourcePreview& source = preview.sources.front();
  if (source.error) return *source.error;
  if (source.traces.empty()) return record_error(*request.record_path + " holds no record");
  const Trace& trace = source.traces.front();
  const Visit& read = trace.visits.front();
  if (read.error) return read.error->within(trace.place);
  if (read.outputs.empty()) return record_error(trace.place + " holds no record");
  const Status status = print_result(compiled, read.outputs.front().record, *trace.values, request.json);
  return status.ok() ? Status() : status.error().within(trace.place);
}

}  // namespace

ExitCode evaluate(const EvalRequest& request) {
  const Result<expr::Compiled> compiled = compile(request);
  if (!compiled.ok()) {
    print_in_place(compiled.error(), request.text);
    return ExitCode::bad_usage;
  }
  std::optional<PipelinePlan> plan;
  if (request.record_path) {
    plan = reading_plan(*request.record_path, request.record_format);
    if (!plan) return ExitCode::bad_usage;
  }
  const Status status =
      plan ? print_for_first_record(*compiled, *plan, request) : print_for_no_record(*compiled, request.json);
  if (!status.ok()) print_error(status.error());
  return status.ok() ? ExitCode::done : ExitCode::failed;
}

}  // namespace penstock::cli
