#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/log.hpp"
#include "core/secrets.hpp"
#include "core/text.hpp"
#include "pipeline/file_conflicts.hpp"
#include "pipeline/load.hpp"
#include "server/fleet.hpp"
#include "server/permission.hpp"

namespace penstock::server {

/// One reload. It judges every file before it stops anything, and applies a file whole or not at all.
class Fleet::Reloading {
 public:
  explicit Reloading(Fleet& fleet) : fleet_(fleet) {
    for (PipelineState& state : fleet.states()) states_.emplace(state.id, std::move(state));
    const std::scoped_lock lock(fleet.mutex_);
    origins_ = fleet.origins_;
  }

  Reload run() {
    // A folder that cannot be listed has not lost its files.
    const std::string folder = fleet_.workspace_.path_of("");
    std::error_code error;
    if (fleet_.workspace_.is_folder()) std::ignore = std::filesystem::directory_iterator(folder, error);
    if (error) return {.refused = {{".", fmt::format("cannot list {}: {}", folder, error.message())}}};

    for (const auto& outline : fleet_.outlines()) load(outline);
    refuse_conflicts();
    for (const auto& [id, origin] : origins_) {
      if (is_gone(id, origin)) remove(id, origin);
    }
    // All stop before any starts, since one may take over another's slot or file.
    for_each_plan([&](const FileOutline& file, const PipelinePlan& plan) { stop_if_changed(file, plan.id); });
    for_each_plan([&](const FileOutline& file, PipelinePlan& plan) { adopt(file, std::move(plan)); });
    std::erase_if(result_.stopped, [&](const auto& id) { return std::ranges::count(result_.restarted, id) > 0; });
    return std::move(result_);
  }

 private:
  struct Candidate {
    std::shared_ptr<const FileOutline> file;
    std::vector<PipelinePlan> plans;
  };

  void refuse(const std::string& file, const Error& error) { result_.refused.emplace(file, redact(error.text())); }

  void load(const std::shared_ptr<const FileOutline>& file) {
    for (const auto& [id, definition] : file->definitions) files_by_id_[id].push_back(file->name);
    const Result<StoredFile> stored = fleet_.workspace_.read(file->name);
    if (!stored.ok()) return refuse(file->name, stored.error());
    if (stored->version.empty() || stored->version != file->version)
      return refuse(file->name, config_error("it is missing, or being written", "reload again"));
    Diagnostics diagnostics;
    std::vector<PipelinePlan> plans = load_pipeline_text(
        std::make_shared<const SourceFile>(fleet_.workspace_.path_of(file->name), stored->text), diagnostics);
    if (diagnostics.error_count() > 0) return refuse(file->name, first_error(diagnostics));
    const auto is_known = [&](const auto& plan) { return file->find(plan.id) && file->definitions.contains(plan.id); };
    if (!std::ranges::all_of(plans, is_known))
      return refuse(file->name, config_error("a pipeline's id is not plain text", "write it out, or restart"));
    candidates_[file->name] = {file, std::move(plans)};
  }

  [[nodiscard]] bool defines(const std::string& name, const std::string& id) const {
    const auto candidate = candidates_.find(name);
    return candidate != candidates_.end() && candidate->second.file->definitions.contains(id);
  }

  /// An id stays with the file that it came from, for as long as that file has it or cannot be understood.
  [[nodiscard]] std::string owner_of(const std::string& id) const {
    const auto origin = origins_.find(id);
    if (origin != origins_.end() && (result_.refused.contains(origin->second.file) || defines(origin->second.file, id)))
      return origin->second.file;
    const std::vector<std::string>& files = files_by_id_.at(id);
    const auto first = std::ranges::find_if(files, [&](const std::string& name) { return defines(name, id); });
    return first == files.end() ? "" : *first;
  }

  /// One that has moved to a file which is refused is not gone.
  [[nodiscard]] bool is_gone(const std::string& id, const Origin& origin) const {
    return !result_.refused.contains(origin.file) && !files_by_id_.contains(id);
  }

  [[nodiscard]] bool is_changed(const FileOutline& file, const std::string& id) const {
    const auto origin = origins_.find(id);
    return origin == origins_.end() || origin->second.is_interrupted ||
           origin->second.definition != file.definitions.at(id);
  }

  [[nodiscard]] bool is_running(const std::string& id) const {
    return states_.contains(id) && states_.at(id).is_running();
  }

  /// What an operator has stopped stays so.
  [[nodiscard]] bool is_held(const std::string& id) const {
    const auto state = states_.find(id);
    return state != states_.end() && state->second.run && state->second.run->was_stopped &&
           !(origins_.contains(id) && origins_.at(id).is_interrupted);
  }

  /// If it is running and is to go on, it keeps its data files.
  void hold_files(const std::string& id) {
    const auto origin = origins_.find(id);
    if (origin != origins_.end() && is_running(id) && !is_gone(id, origin->second))
      claims_.hold(id, origin->second.files);
  }

  void refuse_conflicts() {
    for (const auto& [id, origin] : origins_) hold_files(id);
    for (auto each = candidates_.begin(); each != candidates_.end();) {
      const Status status = claim(each->second);
      if (!status.ok()) refuse(each->first, status.error());
      each = status.ok() ? std::next(each) : candidates_.erase(each);
    }
  }

  /// Takes the file's ids, and the data files of what it is to start. After a failure it has taken nothing.
  Status claim(const Candidate& candidate) {
    std::vector<const PipelinePlan*> changed;
    for (const PipelinePlan& plan : candidate.plans) {
      if (const std::string owner = owner_of(plan.id); owner != candidate.file->name)
        return config_error("pipeline id " + quoted(plan.id) + " is already used in " + owner, "rename one of them");
      if (is_changed(*candidate.file, plan.id)) changed.push_back(&plan);
    }
    Diagnostics conflicts;
    for (const PipelinePlan* plan : changed) claims_.release(plan->id);
    for (const PipelinePlan* plan : changed) {
      if (!plan->stopped && !is_held(plan->id))
        claims_.claim(plan->id, data_files_of(*candidate.file->find(plan->id)->node), conflicts);
    }
    if (conflicts.error_count() == 0) return {};
    for (const PipelinePlan* plan : changed) claims_.release(plan->id);
    for (const PipelinePlan* plan : changed) hold_files(plan->id);
    return first_error(conflicts);
  }

  void for_each_plan(const auto& action) {
    for (auto& [name, candidate] : candidates_) {
      for (PipelinePlan& plan : candidate.plans) action(*candidate.file, plan);
    }
  }

  /// Drains the pipeline if it runs. False if it is blocked, and then the next reload goes on with it.
  bool stop(const std::string& id, const std::string& file) {
    fleet_.supervisor_.stay_up();
    if (is_running(id)) {
      // Any other error says that it has just ended by itself.
      const Status status = fleet_.supervisor_.stop(id, /*force=*/false);
      if (!status.ok() && status.error().kind == Error::Kind::transient) {
        refuse(file, config_error(status.error().message, "reload again once it has stopped"));
        blocked_.insert(id);
        const std::scoped_lock lock(fleet_.mutex_);
        fleet_.origins_[id].is_interrupted = true;
        return false;
      }
      result_.stopped.push_back(id);
    }
    fleet_.supervisor_.forget(id);
    return true;
  }

  void remove(const std::string& id, const Origin& origin) {
    if (!stop(id, origin.file)) return;
    const std::scoped_lock lock(fleet_.mutex_);
    fleet_.origins_.erase(id);
  }

  void stop_if_changed(const FileOutline& file, const std::string& id) {
    if (is_changed(file, id) && !is_held(id)) stop(id, file.name);
  }

  void adopt(const FileOutline& file, PipelinePlan plan) {
    const std::string id = plan.id;
    if (blocked_.contains(id)) return;
    fleet_.remember_origin(*file.find(id), file);
    if (!is_changed(file, id) || is_held(id) || plan.stopped) return;
    const Status status = fleet_.supervisor_.start(std::move(plan));
    if (!status.ok()) return refuse(file.name, status.error());
    (is_running(id) ? result_.restarted : result_.started).push_back(id);
  }

  Fleet& fleet_;
  // Both as they were before the reload.
  std::map<std::string, PipelineState> states_;
  std::map<std::string, Origin> origins_;
  std::map<std::string, Candidate> candidates_;
  std::map<std::string, std::vector<std::string>> files_by_id_;  // Those that are refused too.
  FileClaims claims_;
  std::set<std::string> blocked_;
  Reload result_;
};

Reload Fleet::reload() {
  const std::scoped_lock starting(starting_);
  Reload result = Reloading(*this).run();
  {
    const std::scoped_lock lock(mutex_);
    refusals_ = result.refused;
    std::erase_if(faults_, [&](const auto& fault) { return !refusals_.contains(fault.second.file); });
  }
  for (const auto& [file, error] : result.refused)
    log::error(fmt::format("{} is not reloaded, and its pipelines go on as they were: {}", file, error));
  log::info(fmt::format("reloaded: {} started, {} restarted, {} stopped, {} refused", result.started.size(),
                        result.restarted.size(), result.stopped.size(), describe_count(result.refused.size(), "file")));
  return result;
}

}  // namespace penstock::server
