#include "pipeline/load.hpp"

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "core/text.hpp"
#include "pipeline/before_images.hpp"
#include "pipeline/document.hpp"
#include "pipeline/environment.hpp"
#include "pipeline/file_conflicts.hpp"
#include "pipeline/graph.hpp"
#include "pipeline/replay.hpp"
#include "pipeline/yaml.hpp"

namespace penstock {
namespace {

namespace fs = std::filesystem;

Span whole(const std::string& path) { return {std::make_shared<const SourceFile>(path, "")}; }

std::vector<std::string> find_pipeline_files(const std::string& path, Diagnostics& diagnostics) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<std::string> files;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator(); entry.increment(error)) {
    std::error_code dangling;
    if (names_pipeline_file(entry->path()) && entry->is_regular_file(dangling)) files.push_back(entry->path());
  }
  if (error) diagnostics.error("unreadable-file", whole(path), "cannot list the folder: " + error.message());
  std::ranges::sort(files);
  return files;
}

/// Gathers the pipelines that are to run together, and checks them against each other.
class Loader {
 public:
  explicit Loader(Diagnostics& diagnostics) : diagnostics_(diagnostics), errors_before_(diagnostics.error_count()) {}

  void add(Node document) {
    expand_environment(document, diagnostics_);
    for (PipelineDraft& draft : read_document(document, diagnostics_)) {
      connect_graph(draft, diagnostics_);
      if (diagnostics_.error_count() == errors_before_) {
        allow_repeats_where_routes_vary(draft.plan, draft.span, diagnostics_);
        warn_of_fields_left_in_before(draft.plan, diagnostics_);
      }
      report_feedback(draft.files, diagnostics_);
      if (claim_id(draft) && !draft.plan.stopped) files_.claim(draft.plan.id, draft.files, diagnostics_);
      plans_.push_back(std::move(draft.plan));
    }
  }

  std::vector<PipelinePlan> finish(const Span& place) && {
    if (diagnostics_.error_count() > errors_before_) return {};
    if (plans_.empty()) {
      diagnostics_.error("no-pipelines", place, "no pipelines were found",
                         "list them under `pipelines:` in a .yaml file; `penstock init` writes one to start from");
    }
    return std::move(plans_);
  }

 private:
  bool claim_id(const PipelineDraft& draft) {
    const auto [first, is_new] = ids_.emplace(draft.plan.id, draft.span);
    if (is_new || draft.plan.id.empty()) return true;
    diagnostics_.error("duplicate-id", draft.span,
                       "pipeline id " + quoted(draft.plan.id) + " is already used at " + describe_place(first->second),
                       "rename one of them");
    return false;
  }

  Diagnostics& diagnostics_;
  std::size_t errors_before_;
  std::unordered_map<std::string, Span> ids_;
  FileClaims files_;
  std::vector<PipelinePlan> plans_;
};

}  // namespace

bool names_pipeline_file(const std::string& path) {
  const fs::path name = to_lower(fs::path(path).filename().string());
  return (name.extension() == ".yaml" || name.extension() == ".yml") && name.stem().extension() != ".test" &&
         name != "conduit.yaml";
}

std::vector<PipelinePlan> load_pipelines(const std::string& path, Diagnostics& diagnostics) {
  Loader loader(diagnostics);
  for (const std::string& name : find_pipeline_files(path, diagnostics)) {
    const std::shared_ptr<const SourceFile> file = read_source_file(name, diagnostics);
    if (!file) continue;
    for (Node& document : parse_yaml(file, diagnostics)) loader.add(std::move(document));
  }
  return std::move(loader).finish(whole(path));
}

std::vector<PipelinePlan> load_pipeline_text(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics,
                                             std::vector<Node>* documents) {
  Loader loader(diagnostics);
  for (Node& document : parse_yaml(file, diagnostics)) {
    if (documents != nullptr) documents->push_back(document);
    loader.add(std::move(document));
  }
  return std::move(loader).finish({file});
}

std::vector<PipelinePlan> load_pipeline_document(Node document, Diagnostics& diagnostics) {
  const Span place = document.span;
  Loader loader(diagnostics);
  loader.add(std::move(document));
  return std::move(loader).finish(place);
}

}  // namespace penstock
