#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "server/editor/edits.hpp"
#include "server/editor/previewer.hpp"
#include "server/editor/revision.hpp"

namespace penstock::server {

/// A file as one browser is editing it, with its history. It stays on the server, since its text holds secrets.
/// Thread-safe.
class Draft {
 public:
  /// `workspace` and `state` must outlive the draft.
  static Result<std::shared_ptr<Draft>> open(Workspace& workspace, StateStore& state, std::string id, std::string file);

  /// Each gives the view.
  [[nodiscard]] std::string view() const;
  Result<std::string> edit(const Json& request);
  Result<std::string> save();

  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] bool is_dirty() const;
  [[nodiscard]] RevisionPtr revision() const;
  /// The same, loaded again, since files that it names may have changed.
  RevisionPtr fresh_revision();
  Previewer& previewer() { return previewer_; }

  Draft(Workspace& workspace, StateStore& state, std::string id, std::string file)
      : workspace_(workspace), state_(state), id_(std::move(id)), file_(std::move(file)) {}

 private:
  /// What a gesture made of a revision.
  struct Edited {
    std::weak_ptr<const Revision> base;
    std::string gesture;  ///< Empty if the result depends on more than the two.
    std::string text;
    Outcome outcome;
  };

  Status reload();
  Result<Edited> apply(const Json& request) const;
  [[nodiscard]] Status allow_new_id(const std::string& pipeline, const std::optional<std::string>& connector) const;
  void push(std::string text);
  [[nodiscard]] RevisionPtr revision_of(const std::string& text) const;
  [[nodiscard]] std::string view_of(const Revision& revision, const Outcome& outcome) const;

  Workspace& workspace_;
  StateStore& state_;
  std::string id_;
  std::string file_;
  Previewer previewer_;

  mutable std::recursive_mutex mutex_;
  StoredFile stored_;
  std::deque<std::string> history_;
  std::size_t current_ = 0;
  RevisionPtr revision_;
  // Both of the last dry run, which is often what is applied next.
  Edited trial_;
  RevisionPtr tried_;
};

}  // namespace penstock::server
