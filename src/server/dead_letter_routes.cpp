#include <algorithm>

#include "core/log.hpp"
#include "core/number.hpp"
#include "core/text.hpp"
#include "engine/replay.hpp"
#include "pipeline/load.hpp"
#include "server/routes.hpp"

namespace penstock::server {
namespace {

constexpr std::uint64_t default_page = 100;
constexpr std::uint64_t largest_page = 1000;

Result<std::uint64_t> query_number(const Call& call, const std::string& name, std::uint64_t fallback) {
  const std::string text = call.query_value(name);
  if (text.empty()) return fallback;
  const std::optional<std::int64_t> number = parse_number<std::int64_t>(text);
  if (!number || *number < 0) return config_error(name + " must be a whole number of 0 or more");
  return static_cast<std::uint64_t>(*number);
}

Result<Reply> list(StateStore& state, const Call& call) {
  const std::uint64_t limit = PENSTOCK_TRY(query_number(call, "limit", default_page));
  if (limit == 0 || limit > largest_page)
    return config_error("limit must be from 1 to " + std::to_string(largest_page));
  const std::uint64_t after_id = PENSTOCK_TRY(query_number(call, "after", 0));
  std::vector<std::string> letters;
  bool has_more = false;
  PENSTOCK_TRY(visit_letters(state, {call.parameter("id"), {}, call.query_value("step"), after_id},
                             [&](const StoredLetter& stored) {
                               has_more = letters.size() == limit;
                               if (!has_more) letters.push_back(letter_summary_json(stored).str());
                               return !has_more;
                             }));
  return json_reply(JsonObject().json("letters", "[" + join(letters, ",") + "]").flag("hasMore", has_more).str());
}

/// The letter that the path names, if it exists.
Result<LetterChoice> named_letter(StateStore& state, const Call& call) {
  const std::optional<std::int64_t> id = parse_number<std::int64_t>(call.parameter("letter"));
  const LetterChoice choice{call.parameter("id"), {static_cast<std::uint64_t>(id.value_or(0))}};
  if (id > 0 && PENSTOCK_TRY(find_letter(state, choice.pipeline, choice.ids[0]))) return choice;
  return not_found("pipeline " + quoted(choice.pipeline) + " has no dead letter " + quoted(call.parameter("letter")));
}

Result<Reply> show(StateStore& state, const Call& call) {
  Reply reply;
  const LetterChoice choice = PENSTOCK_TRY(named_letter(state, call));
  PENSTOCK_TRY(visit_letters(state, choice, [&](const StoredLetter& stored) {
    reply = json_reply(letter_json(stored).str());
    return false;
  }));
  return reply;
}

Result<Reply> drop(StateStore& state, const Call& call) {
  const LetterChoice choice = PENSTOCK_TRY(named_letter(state, call));
  PENSTOCK_TRY(drop_letters(state, choice));
  return json_reply("{}");
}

Result<ReplayRequest> replay_request(const Call& call) {
  ReplayRequest request{{.pipeline = call.parameter("id")}};
  request.choice.step = PENSTOCK_TRY(call.body["step"].text_or(""));
  request.force = PENSTOCK_TRY(call.body["force"].flag_or(false));
  for (const Json& id : PENSTOCK_TRY(call.body["ids"].items())) request.choice.ids.push_back(PENSTOCK_TRY(id.count()));
  if (call.body["ids"].exists() && request.choice.ids.empty())
    return config_error("ids is empty", "leave it out to replay all");
  return request;
}

/// As its file is now, with the fix.
Result<PipelinePlan> load_afresh(const Workspace& workspace, const Listed& listed) {
  if (!listed.file) return config_error(listed.error.empty() ? "no file has " + quoted(listed.id) : listed.error);
  const StoredFile stored = PENSTOCK_TRY(workspace.read(listed.file->name));
  Diagnostics diagnostics;
  std::vector<PipelinePlan> plans = load_pipeline_text(
      std::make_shared<const SourceFile>(workspace.path_of(listed.file->name), stored.text), diagnostics);
  if (diagnostics.error_count() > 0) return first_error(diagnostics);
  const auto plan = std::ranges::find(plans, listed.id, &PipelinePlan::id);
  if (plan == plans.end()) return conflict("its file is changing", "try again");
  return std::move(*plan);
}

/// A failure is logged too, since the client may be gone and the pipeline looks as if an operator had stopped it.
Status start_again(Fleet& fleet, const std::string& id, const Result<ReplayReport>& report) {
  Diagnostics diagnostics;
  const Status status = fleet.start(id, diagnostics);
  if (status.ok()) return {};
  const std::string outcome =
      report.ok() ? "it replayed " + describe_count(report->replayed, "dead letter") : report.error().message;
  const Error error =
      status.error().within(quoted(id) + " stays stopped after a replay (" + outcome + ") until it is started");
  log::error(error.text());
  return error;
}

/// A destination has one writer, so a pipeline that is running is drained for the while.
Result<Reply> replay(Fleet& fleet, StateStore& state, const Call& call) {
  const ReplayRequest request = PENSTOCK_TRY(replay_request(call));
  const std::unique_lock alone = fleet.hold_starts();
  const Listed listed = PENSTOCK_TRY(fleet.find(call.parameter("id")));
  const PipelinePlan plan = PENSTOCK_TRY(load_afresh(fleet.workspace(), listed));
  bool has_any = false;
  PENSTOCK_TRY(scan_letters(state, request.choice, [&](const StoredLetter&) {
    has_any = true;
    return !request.choice.ids.empty();  // Each id is checked before anything stops.
  }));
  if (!has_any) return json_reply(replay_json({}));

  if (listed.is_running()) PENSTOCK_TRY(fleet.stop(listed.id, /*force=*/false));
  const Result<ReplayReport> report = replay_letters(plan, state, request);
  if (listed.is_running()) PENSTOCK_TRY(start_again(fleet, listed.id, report));
  if (!report.ok()) return report.error();
  return json_reply(replay_json(*report));
}

}  // namespace

void add_dead_letter_routes(Router& router, Fleet& fleet, StateStore& state) {
  const std::string path = "/v1/pipelines/{id}/dead-letters";
  router.add("GET", path, "List a pipeline's dead letters; ?after= is an id, ?limit= a count and ?step= a component.",
             std::bind_front(list, std::ref(state)));
  router.add("GET", path + "/{letter}", "Get a dead letter with its record.", std::bind_front(show, std::ref(state)));
  router.add("DELETE", path + "/{letter}", "Drop a dead letter.", std::bind_front(drop, std::ref(state)));
  router.add("POST", path + "/replay", "Replay dead letters where they failed, by {ids, step, force}.",
             std::bind_front(replay, std::ref(fleet), std::ref(state)));
}

}  // namespace penstock::server
