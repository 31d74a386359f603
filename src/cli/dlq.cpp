#include "cli/dlq.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "cli/api_client.hpp"
#include "cli/report.hpp"
#include "core/text.hpp"
#include "engine/letter_content.hpp"
#include "engine/replay.hpp"
#include "registry/built_in.hpp"

namespace penstock::cli {
namespace {

using server::Json;

ExitCode with_state(const DlqRequest& request, const std::function<Result<ExitCode>(StateStore&)>& action) {
  const Result<std::unique_ptr<StateStore>> state = open_state(request.state, StateAccess::visit);
  const Result<ExitCode> code = state.ok() ? action(**state) : state.error();
  if (code.ok()) return *code;
  const ExitCode failure = report_failure(code.error());
  return code.error().kind == Error::Kind::transient ? ExitCode::unavailable : failure;
}

/// One letter at a time, since there may be more than fit in memory.
ExitCode print_letters(const DlqRequest& request, JsonObject (*to_json)(const StoredLetter&),
                       std::string (*to_text)(const StoredLetter&)) {
  return with_state(request, [&](StateStore& state) -> Result<ExitCode> {
    std::size_t count = 0;
    PENSTOCK_TRY(visit_letters(state, request.choice, [&](const StoredLetter& stored) {
      fmt::print("{}", request.json ? (count == 0 ? "[" : ",") + to_json(stored).str() : to_text(stored));
      ++count;
      return true;
    }));
    if (request.json) fmt::print("{}]\n", count == 0 ? "[" : "");
    if (!request.json && count == 0) fmt::print(stderr, "no dead letters\n");
    return ExitCode::done;
  });
}

std::string letter_summary(const StoredLetter& stored) {
  return fmt::format("{:<5} {}  {}  {}\n      {}\n", stored.id, stored.failed_at, printable(stored.letter.step),
                     printable(stored.letter.place), printable(stored.letter.reason));
}

std::string letter_text(const StoredLetter& stored) {
  const std::optional<std::string>& original = stored.letter.original;
  return letter_summary(stored) + "      record:   " + printable(shown_record(stored.letter.record)) + "\n" +
         (original ? "      original: " + printable(*original) + "\n" : "");
}

/// The chosen letters' ids, by pipeline.
using Shares = std::map<std::string, std::vector<std::uint64_t>>;

Result<Shares> share_out(StateStore& state, const LetterChoice& choice, const std::vector<PipelinePlan>& plans) {
  Shares shares;
  PENSTOCK_TRY(scan_letters(state, choice, [&](const StoredLetter& stored) {
    shares[stored.letter.pipeline].push_back(stored.id);
    return true;
  }));
  const auto is_absent = [&](const auto& share) {
    return std::ranges::count(plans, share.first, &PipelinePlan::id) == 0;
  };
  const auto absent = std::ranges::find_if(shares, is_absent);
  if (absent != shares.end() && (!choice.ids.empty() || !choice.pipeline.empty())) {
    return config_error(fmt::format("dead letter {} is of pipeline {}, which is not at that path", absent->second[0],
                                    quoted(absent->first)),
                        "name that pipeline's file");
  }
  std::erase_if(shares, is_absent);
  return shares;
}

Result<ReplayReport> replay_here(const PipelinePlan& plan, const ReplayRequest& replay, const StateLocation& location,
                                 const Config& config) {
  const std::shared_ptr<StateStore> state = PENSTOCK_TRY(open_state(location, StateAccess::run));
  registry::shared() = config.registry ? config.registry : registry::make_built_in(state);
  Result<ReplayReport> report = penstock::replay_letters(plan, *state, replay);
  registry::shared().reset();
  return report;
}

/// `witness` is one of the letters. A server that has another under its id runs with other state.
Result<ReplayReport> replay_there(const server::Guard& server, const ReplayRequest& replay, const StoredLetter& witness,
                                  const Error& why_not_here) {
  const std::string path = pipeline_path(witness.letter.pipeline) + "/dead-letters";
  ApiClient asker(server);
  const Result<Json> page = asker.ask(fmt::format("{}?limit=1&after={}", path, witness.id - 1));
  const std::vector<Json> same = page.ok() ? PENSTOCK_TRY((*page)["letters"].items()) : std::vector<Json>();
  if (same.empty() || shown(same[0]["failedAt"]) != witness.failed_at) {
    return Error{Error::Kind::busy,
                 why_not_here.message + ", and " +
                     (page.ok() ? "the server at " + server.address.url() + " has other state" : page.error().message),
                 "stop that run, or give the address of its API with --api.http.address"};
  }
  ApiClient client(server, std::chrono::days(1));
  const std::string ids = json_array(replay.choice.ids, [](std::uint64_t id) { return std::to_string(id); });
  JsonObject body = JsonObject().text("step", replay.choice.step).flag("force", replay.force);
  if (!replay.choice.ids.empty()) body.json("ids", ids);
  const Json reply = PENSTOCK_TRY(client.ask(path + "/replay", body.str()));
  ReplayReport report{PENSTOCK_TRY(reply["replayed"].count())};
  for (const Json& kept : PENSTOCK_TRY(reply["kept"].items())) {
    const std::size_t id = PENSTOCK_TRY(kept["id"].count());
    const bool needs_force = PENSTOCK_TRY(kept["needsForce"].flag_or(false));
    report.kept.push_back({id, shown(kept["reason"]), needs_force});
  }
  return report;
}

void print_report(const ReplayReport& report) {
  constexpr std::size_t most_named = 20;
  for (const ReplayReport::Kept& kept : std::span(report.kept).first(std::min(most_named, report.kept.size())))
    fmt::print(stderr, "dead letter {} stays: {}\n", kept.id, kept.reason);
  fmt::print(stderr, "replayed {}; kept {}\n", describe_count(report.replayed, "dead letter"), report.kept.size());
  if (const auto held = std::ranges::count(report.kept, true, &ReplayReport::Kept::needs_force); held > 0) {
    fmt::print(stderr, "--force replays the {}, over any newer data with the same key\n",
               describe_count(static_cast<std::uint64_t>(held), "keyed change"));
  }
}

}  // namespace

ExitCode list_letters(const DlqRequest& request) { return print_letters(request, letter_summary_json, letter_summary); }

ExitCode show_letters(const DlqRequest& request) { return print_letters(request, letter_json, letter_text); }

ExitCode drop_letters(const DlqRequest& request) {
  return with_state(request, [&](StateStore& state) -> Result<ExitCode> {
    const std::size_t count = PENSTOCK_TRY(penstock::drop_letters(state, request.choice));
    if (request.json) {
      fmt::print("{}\n", JsonObject().number("dropped", count).str());
    } else {
      fmt::print(stderr, "dropped {}\n", describe_count(count, "dead letter"));
    }
    return ExitCode::done;
  });
}

ExitCode replay_letters(const DlqRequest& request, const std::vector<PipelinePlan>& plans, bool force,
                        const Config& config) {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  return with_state(request, [&](StateStore& state) -> Result<ExitCode> {
    ReplayReport all;
    for (const auto& [pipeline, ids] : PENSTOCK_TRY(share_out(state, request.choice, plans))) {
      ReplayRequest replay{request.choice, force};
      if (!replay.choice.ids.empty()) replay.choice.ids = ids;
      Result<ReplayReport> report =
          replay_here(*std::ranges::find(plans, pipeline, &PipelinePlan::id), replay, request.state, config);
      if (!report.ok() && report.error().kind == Error::Kind::busy) {
        if (const std::optional<StoredLetter> witness = PENSTOCK_TRY(find_letter(state, pipeline, ids.back())))
          report = replay_there(config.api.guard, replay, *witness, report.error());
      }
      if (!report.ok()) return report.error();
      all.replayed += report->replayed;
      std::ranges::move(report->kept, std::back_inserter(all.kept));
    }
    request.json ? fmt::print("{}\n", replay_json(all)) : print_report(all);
    return all.kept.empty() ? ExitCode::done : ExitCode::failed;
  });
}

}  // namespace penstock::cli
