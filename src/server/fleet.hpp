#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/supervisor.hpp"
#include "pipeline/file_conflicts.hpp"
#include "server/outline.hpp"
#include "server/workspace.hpp"

namespace penstock::server {

/// A pipeline file at one moment, with its secrets masked.
struct FileOutline {
  std::string name;
  std::string version;
  std::chrono::system_clock::time_point modified;
  std::vector<Node> documents;
  std::vector<PipelineOutline> pipelines;
  /// By id: a fingerprint of all that the file says of a pipeline, with its secrets and without its layout.
  std::map<std::string, std::string> definitions;

  /// Null if it has none.
  [[nodiscard]] const PipelineOutline* find(const std::string& id) const;
};

struct PipelineState {
  /// Numbered as in Conduit's API.
  enum class Condition : std::uint8_t { running = 1, stopped, degraded, recovering };

  std::string id;
  Condition condition = Condition::stopped;
  std::string error;  ///< With secrets hidden.
  std::optional<RunReport> run;
  std::string version;  ///< Of its file, when that last said what is running.
  /// The longest that one of its batches or calls has been under way.
  std::chrono::nanoseconds longest_wait{};

  [[nodiscard]] bool is_running() const { return run && run->is_running; }
  [[nodiscard]] bool ended_by_itself() const { return run && !run->is_running && !run->was_stopped; }
  [[nodiscard]] bool is_well() const { return condition == Condition::running || condition == Condition::stopped; }
};

std::string name_of(PipelineState::Condition condition);

struct Listed : PipelineState {
  /// Both are null for a pipeline that no file describes, such as one that was renamed while it ran.
  std::shared_ptr<const FileOutline> file;
  const PipelineOutline* outline = nullptr;

  [[nodiscard]] std::string name() const { return outline != nullptr ? outline->name() : id; }
};

/// What a reload did, by pipeline id.
struct Reload {
  std::vector<std::string> started;
  std::vector<std::string> restarted;
  std::vector<std::string> stopped;
  std::map<std::string, std::string> refused;  ///< By file, with secrets hidden.
};

/// The pipelines of a workspace: what their files say now, and how their runs fare. Thread-safe.
class Fleet {
 public:
  /// A pipeline that has had a batch or a call under way for `stuck_after` counts as recovering.
  Fleet(Workspace& workspace, Supervisor& supervisor, std::chrono::nanoseconds stuck_after);

  /// Starts those of a file's pipelines whose status is not stopped. If the file has errors, or conflicts with an
  /// earlier one, it starts none and shows them as degraded.
  void start_file(const std::string& name, std::vector<PipelinePlan> plans, const Diagnostics& of_loading,
                  Diagnostics& conflicts);
  /// Loads the pipeline's file afresh.
  Status start(const std::string& id, Diagnostics& diagnostics);
  Status stop(const std::string& id, bool force);
  /// Starts, restarts and stops the pipelines whose files have changed. A file with errors changes nothing.
  Reload reload();
  /// Of the last reload.
  [[nodiscard]] std::map<std::string, std::string> refusals() const;

  /// Of the pipelines that were started, or were meant to be. Reads no file.
  [[nodiscard]] std::vector<PipelineState> states() const;
  /// By file, each id once.
  std::vector<Listed> list();
  Result<Listed> find(const std::string& id);
  /// Gives the pipeline that has it.
  Result<Listed> find_component(const std::string& id, bool is_processor);

  /// No other thread starts a pipeline while the lock is held.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> hold_starts() { return std::unique_lock(starting_); }
  [[nodiscard]] Workspace& workspace() const { return workspace_; }
  [[nodiscard]] Inspector& inspector() const { return supervisor_.inspector(); }

 private:
  class Reloading;
  using Outlines = std::vector<std::shared_ptr<const FileOutline>>;

  /// What a pipeline was started from.
  struct Origin {
    std::string file;
    std::string version;
    std::string definition;
    std::vector<FileUse> files;
    bool is_interrupted = false;  ///< A reload told it to stop, and could not wait for that.
  };
  /// Why a pipeline could not start with the process.
  struct Fault {
    std::string file;
    std::string version;
    std::string error;
  };

  std::shared_ptr<const FileOutline> outline_of(const std::string& name);
  Outlines outlines();
  /// The data files of the pipelines that are running.
  [[nodiscard]] FileClaims running_claims() const;
  void remember_origin(const PipelineOutline& pipeline, const FileOutline& file);
  void notice_change();

  Workspace& workspace_;
  Supervisor& supervisor_;
  std::chrono::nanoseconds stuck_after_;
  std::recursive_mutex starting_;
  // Of the files that `start_file` has had.
  std::map<std::string, Span> first_definitions_;
  FileClaims first_claims_;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const FileOutline>> outlines_;
  std::map<std::string, Origin> origins_;
  std::map<std::string, Fault> faults_;
  std::map<std::string, std::string> refusals_;
};

/// The first error, with its place and the number of the others.
Error first_error(const Diagnostics& diagnostics);

}  // namespace penstock::server
