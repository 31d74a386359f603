#include "server/fleet.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/secrets.hpp"
#include "core/text.hpp"
#include "core/vitals.hpp"
#include "pipeline/file_conflicts.hpp"
#include "pipeline/load.hpp"
#include "pipeline/yaml.hpp"
#include "server/permission.hpp"
#include "server/router.hpp"
#include "server/secret_keeper.hpp"
#include "server/survey.hpp"

namespace penstock::server {
namespace {

using Condition = PipelineState::Condition;

void spell_out(const Node& node, std::string& text) {
  text += fmt::format("{} {} {} {} {} {}{}", static_cast<int>(node.kind), node.is_quoted, node.children.size(),
                      node.key.size(), node.text.size(), node.key, node.text);
  for (const Node& child : node.children) spell_out(child, text);
}

std::map<std::string, std::string> definitions_in(const std::string& path, const std::string& text) {
  Diagnostics ignored;
  std::vector<Node> documents = parse_yaml(std::make_shared<const SourceFile>(path, text), ignored);
  std::map<std::string, std::string> definitions;
  for (const PipelineOutline& pipeline : outline_pipelines(documents)) {
    std::string spelling;
    spell_out(*pipeline.node, spelling);
    definitions.emplace(pipeline.id, fingerprint(spelling));
  }
  return definitions;
}

struct Wait {
  std::chrono::nanoseconds time{};
  std::string complaint;
};

Wait longest_wait_of(const RunReport& report) {
  Wait longest;
  const auto consider = [&](const std::string& id) {
    if (const auto time = vitals::Call::longest(id); time > longest.time)
      longest = {time, id + ": a call has not returned"};
  };
  consider(report.plan->id);
  for (const auto* connectors : {&report.meters->sources, &report.meters->lanes}) {
    for (const Meter& meter : *connectors) consider(meter.component.full_id);
  }
  if (const auto time = report.meters->longest_wait(); time > longest.time)
    longest = {time, "records that were read have not been written"};
  return longest;
}

void report_duplicate(const PipelineOutline& pipeline, const Span& other, Diagnostics& diagnostics) {
  diagnostics.error("duplicate-id", pipeline.node->span,
                    "pipeline id " + quoted(pipeline.id) + " is already used at " + describe_place(other),
                    "rename one of them");
}

PipelineState state_of(RunReport report, std::chrono::nanoseconds stuck_after) {
  PipelineState state{report.status.id, report.is_running ? Condition::running : Condition::stopped};
  const Wait wait = report.is_running ? longest_wait_of(report) : Wait();
  if (report.status.failure) {
    state = {state.id, Condition::degraded, redact(report.status.failure->text())};
  } else if (report.is_running && report.status.trouble) {
    state = {state.id, Condition::recovering, redact(*report.status.trouble)};
  } else if (wait.time > stuck_after) {
    state = {state.id, Condition::recovering,
             wait.complaint + " for over " + SettingType<Duration>::print(stuck_after)};
  }
  state.longest_wait = wait.time;
  state.run = std::move(report);
  return state;
}

}  // namespace

const PipelineOutline* FileOutline::find(const std::string& id) const {
  const auto found = std::ranges::find(pipelines, id, &PipelineOutline::id);
  return found == pipelines.end() ? nullptr : &*found;
}

std::string name_of(Condition condition) {
  constexpr std::array names{"running", "stopped", "degraded", "recovering"};
  return names.at(static_cast<std::size_t>(condition) - 1);
}

Error first_error(const Diagnostics& diagnostics) {
  const std::vector<Diagnostic> all = diagnostics.sorted();
  const Diagnostic& first = *std::ranges::find(all, Diagnostic::Severity::error, &Diagnostic::severity);
  const std::size_t others = diagnostics.error_count() - 1;
  return config_error(describe_place(first.span) + ": " + config_error(first.message, first.remedy).text() +
                      (others > 0 ? " (and " + describe_count(others, "more error") + ")" : ""));
}

Fleet::Fleet(Workspace& workspace, Supervisor& supervisor, std::chrono::nanoseconds stuck_after)
    : workspace_(workspace), supervisor_(supervisor), stuck_after_(stuck_after) {
  workspace.on_change([this] { notice_change(); });
}

std::shared_ptr<const FileOutline> Fleet::outline_of(const std::string& name) {
  const Result<StoredFile> read = workspace_.read(name);
  const StoredFile stored = read.ok() ? *read : StoredFile();
  {
    const std::scoped_lock lock(mutex_);
    if (const auto known = outlines_.find(name); known != outlines_.end() && known->second->version == stored.version)
      return known->second;
  }
  const std::string path = workspace_.path_of(name);
  const auto file = std::make_shared<FileOutline>(FileOutline{name, stored.version});
  if (const auto facts = inspect_path(path); facts.ok() && *facts) file->modified = (*facts)->modified;
  Diagnostics ignored;
  file->documents = parse_yaml(std::make_shared<const SourceFile>(path, mask_secrets(stored.text)), ignored);
  file->pipelines = outline_pipelines(file->documents);
  file->definitions = definitions_in(path, stored.text);
  const std::scoped_lock lock(mutex_);
  return outlines_[name] = file;
}

Fleet::Outlines Fleet::outlines() {
  const std::vector<std::string> names = workspace_.files();
  Outlines all;
  for (const std::string& name : names) all.push_back(outline_of(name));
  const std::scoped_lock lock(mutex_);
  std::erase_if(outlines_, [&](const auto& known) { return !std::ranges::binary_search(names, known.first); });
  return all;
}

std::map<std::string, std::string> Fleet::refusals() const {
  const std::scoped_lock lock(mutex_);
  return refusals_;
}

FileClaims Fleet::running_claims() const {
  const std::vector<RunReport> reports = supervisor_.reports();
  std::map<std::string, std::vector<FileUse>> held;
  {
    const std::scoped_lock lock(mutex_);
    for (const RunReport& report : reports) {
      const auto origin = origins_.find(report.status.id);
      if (report.is_running && origin != origins_.end()) held.emplace(origin->first, origin->second.files);
    }
  }
  FileClaims claims;
  for (const auto& [id, uses] : held) claims.hold(id, uses);
  return claims;
}

void Fleet::remember_origin(const PipelineOutline& pipeline, const FileOutline& file) {
  const auto definition = file.definitions.find(pipeline.id);
  Origin origin{file.name, file.version, definition == file.definitions.end() ? "" : definition->second,
                data_files_of(*pipeline.node)};
  const std::scoped_lock lock(mutex_);
  origins_[pipeline.id] = std::move(origin);
  faults_.erase(pipeline.id);
}

void Fleet::start_file(const std::string& name, std::vector<PipelinePlan> plans, const Diagnostics& of_loading,
                       Diagnostics& conflicts) {
  const std::scoped_lock starting(starting_);
  const std::shared_ptr<const FileOutline> file = outline_of(name);
  const bool has_loaded = of_loading.error_count() == 0;
  std::vector<std::string> own_ids;
  for (const PipelineOutline& pipeline : file->pipelines) {
    const auto [first, is_new] = first_definitions_.emplace(pipeline.id, pipeline.node->span);
    if (is_new) own_ids.push_back(pipeline.id);
    const auto plan = std::ranges::find(plans, pipeline.id, &PipelinePlan::id);
    if (plan == plans.end()) continue;
    if (!is_new) report_duplicate(pipeline, first->second, conflicts);
    if (is_new && !plan->stopped) first_claims_.claim(pipeline.id, data_files_of(*pipeline.node), conflicts);
  }
  if (has_loaded && conflicts.error_count() == 0) {
    for (const PipelineOutline& pipeline : file->pipelines) remember_origin(pipeline, *file);
    return supervisor_.start_unless_stopped(std::move(plans));
  }
  for (const std::string& id : own_ids) first_claims_.release(id);
  if (own_ids.empty()) own_ids.push_back(name);
  const Fault fault{name, file->version, first_error(has_loaded ? conflicts : of_loading).text()};
  const std::scoped_lock lock(mutex_);
  for (const std::string& id : own_ids) faults_[id] = fault;
}

Status Fleet::start(const std::string& id, Diagnostics& diagnostics) {
  const std::scoped_lock starting(starting_);
  const Listed listed = PENSTOCK_TRY(find(id));
  if (listed.is_running()) return config_error("pipeline " + quoted(id) + " is running already");
  if (listed.outline == nullptr) return config_error(listed.error.empty() ? "no file has " + quoted(id) : listed.error);
  const StoredFile stored = PENSTOCK_TRY(workspace_.read(listed.file->name));
  if (stored.version != listed.file->version) return conflict("its file is changing", "try again");

  std::vector<PipelinePlan> plans = load_pipeline_text(
      std::make_shared<const SourceFile>(workspace_.path_of(listed.file->name), stored.text), diagnostics);
  for (const auto& file : outlines()) {
    const PipelineOutline* const twin = file->name == listed.file->name ? nullptr : file->find(id);
    if (twin != nullptr) report_duplicate(*listed.outline, twin->node->span, diagnostics);
  }
  if (diagnostics.error_count() == 0) running_claims().claim(id, data_files_of(*listed.outline->node), diagnostics);
  if (diagnostics.error_count() > 0) return first_error(diagnostics);

  const auto plan = std::ranges::find(plans, id, &PipelinePlan::id);
  if (plan == plans.end()) return not_found("no file has " + quoted(id));
  supervisor_.stay_up();
  remember_origin(*listed.outline, *listed.file);
  return supervisor_.start(std::move(*plan));
}

Status Fleet::stop(const std::string& id, bool force) {
  PENSTOCK_TRY(find(id));
  supervisor_.stay_up();
  if (const std::scoped_lock lock(mutex_); faults_.erase(id) > 0) return {};
  return supervisor_.stop(id, force);
}

/// A fault belongs to the text that had it, and the end of a run to a pipeline that still exists.
void Fleet::notice_change() {
  supervisor_.stay_up();
  std::set<std::string> ids;
  for (const auto& file : outlines()) {
    for (const PipelineOutline& pipeline : file->pipelines) ids.insert(pipeline.id);
  }
  for (const RunReport& report : supervisor_.reports()) {
    if (!ids.contains(report.status.id)) supervisor_.forget(report.status.id);
  }
  const std::scoped_lock lock(mutex_);
  std::erase_if(faults_, [&](const auto& fault) {
    const auto file = outlines_.find(fault.second.file);
    return file == outlines_.end() || file->second->version != fault.second.version;
  });
}

std::vector<PipelineState> Fleet::states() const {
  std::vector<PipelineState> states;
  for (RunReport& report : supervisor_.reports()) states.push_back(state_of(std::move(report), stuck_after_));
  const std::scoped_lock lock(mutex_);
  for (PipelineState& state : states) {
    if (const auto origin = origins_.find(state.id); origin != origins_.end()) state.version = origin->second.version;
  }
  for (const auto& [id, fault] : faults_) states.push_back({id, Condition::degraded, fault.error});
  return states;
}

std::vector<Listed> Fleet::list() {
  std::vector<Listed> listed;
  std::map<std::string, std::size_t> places;
  for (const auto& file : outlines()) {
    for (const PipelineOutline& pipeline : file->pipelines) {
      if (places.emplace(pipeline.id, listed.size()).second) listed.push_back({{pipeline.id}, file, &pipeline});
    }
  }
  for (PipelineState& state : states()) {
    const auto place = places.find(state.id);
    PipelineState& own = place == places.end() ? listed.emplace_back() : listed[place->second];
    own = std::move(state);
  }
  return listed;
}

Result<Listed> Fleet::find(const std::string& id) {
  std::vector<std::string> ids;
  for (Listed& listed : list()) {
    if (listed.id == id) return std::move(listed);
    ids.push_back(listed.id);
  }
  return not_found("there is no pipeline " + quoted(id), ids.empty() ? "" : suggest(id, ids));
}

Result<Listed> Fleet::find_component(const std::string& id, bool is_processor) {
  for (Listed& listed : list()) {
    if (listed.outline != nullptr && listed.outline->find(id, is_processor) != nullptr) return std::move(listed);
  }
  return not_found(fmt::format("there is no {} {}", is_processor ? "processor" : "connector", quoted(id)),
                   "an id starts with its pipeline's, as in orders:source");
}

}  // namespace penstock::server
