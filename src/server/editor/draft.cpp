#include "server/editor/draft.hpp"

#include <algorithm>
#include <filesystem>

#include "core/json_reader.hpp"
#include "core/json_text.hpp"
#include "core/json_writer.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "server/editor/document.hpp"
#include "server/editor/tables.hpp"
#include "server/editor/view.hpp"
#include "server/secret_keeper.hpp"
#include "server/survey.hpp"
#include "state/marks.hpp"

namespace penstock::server {
namespace {

constexpr std::size_t history_bytes = std::size_t{16} << 20;

std::string pipeline_id_for(const std::string& file) {
  std::string id = std::filesystem::path(file).stem();
  std::ranges::replace_if(id, [](char byte) { return !is_ascii_word(byte) && byte != '-'; }, '_');
  return id;
}

/// Positions can be laid out afresh, so a file that cannot be read is no reason to refuse.
std::string layout_json(const Result<std::string>& stored) {
  ValuePool values;
  const Result<Value> layout = stored.ok() ? JsonReader().read(*stored, values) : Value();
  return layout.ok() && layout->is(Type::map) ? *stored : "{}";
}

/// The same for a dry run and for the edit itself.
Result<std::string> gesture_in(const Json& request) {
  JsonObject gesture;
  for (const auto& [name, member] : PENSTOCK_TRY(request.members())) {
    if (name != "dryRun") gesture.json(name, to_json(member.value()));
  }
  return gesture.str();
}

}  // namespace

Result<std::shared_ptr<Draft>> Draft::open(Workspace& workspace, StateStore& state, std::string id, std::string file) {
  auto draft = std::make_shared<Draft>(workspace, state, std::move(id), std::move(file));
  PENSTOCK_TRY(draft->reload());
  return draft;
}

Status Draft::reload() {
  stored_ = PENSTOCK_TRY(workspace_.read(file_));
  push(stored_.version.empty() ? new_file_text(pipeline_id_for(file_)) : stored_.text);
  fresh_revision();
  return {};
}

void Draft::push(std::string text) {
  if (!history_.empty() && text == history_[current_]) return;
  if (!history_.empty()) history_.resize(current_ + 1);
  history_.push_back(std::move(text));
  std::size_t bytes = 0;
  for (const std::string& each : history_) bytes += each.size();
  for (; bytes > history_bytes && history_.size() > 2; history_.pop_front()) bytes -= history_.front().size();
  current_ = history_.size() - 1;
}

bool Draft::is_dirty() const {
  const std::scoped_lock lock(mutex_);
  return history_[current_] != stored_.text;
}

RevisionPtr Draft::revision() const {
  const std::scoped_lock lock(mutex_);
  return revision_;
}

RevisionPtr Draft::fresh_revision() {
  const std::scoped_lock lock(mutex_);
  revision_ = tried_ = nullptr;
  return revision_ = revision_of(history_[current_]);
}

RevisionPtr Draft::revision_of(const std::string& text) const {
  for (const RevisionPtr& known : {revision_, tried_}) {
    if (known && known->text() == text) return known;
  }
  return std::make_shared<const Revision>(workspace_, file_, text);
}

Status Draft::allow_new_id(const std::string& pipeline, const std::optional<std::string>& connector) const {
  if (PENSTOCK_TRY(load_marks(state_, pipeline)).empty()) return {};
  const std::vector<Node> saved = parse_text(stored_.text).documents;
  const Result<const Node*> node = find_pipeline(saved, pipeline);
  if (!node.ok() || (connector && !mapping::Model(**node).find(*connector))) return {};
  return config_error(connector.value_or(pipeline) + " has run, and under another id it would lose its saved position",
                      "to start afresh all the same, change the id in the YAML");
}

Result<Draft::Edited> Draft::apply(const Json& request) const {
  Edited edited{revision_, PENSTOCK_TRY(gesture_in(request))};
  if (edited.gesture == trial_.gesture && trial_.base.lock() == revision_) return trial_;
  const auto describe = [&](const std::string& component, const std::string& table) -> Result<TableSchema> {
    edited.gesture.clear();
    return describe_table(*revision_, PENSTOCK_TRY(request["pipeline"].text()), component, table);
  };
  const auto allow_new_id = [&](const std::optional<std::string>& connector) {
    edited.gesture.clear();
    return this->allow_new_id(*request["pipeline"].text(), connector);
  };
  const std::string masked = PENSTOCK_TRY(apply_edit(*revision_, request, edited.outcome, {describe, allow_new_id}));
  if (masked.size() > limits().pipeline_file_bytes)
    return config_error("the file would be over " + describe_bytes(limits().pipeline_file_bytes),
                        "raise limits.pipeline-file-bytes");
  RestoredText restored = PENSTOCK_TRY(restore_secrets(history_[current_], masked));
  if (!restored.dropped.empty())
    edited.outcome.notice = "The address has changed, so enter this again: " + join(restored.dropped, ", ") + ".";
  edited.text = std::move(restored.text);
  return edited;
}

Result<std::string> Draft::edit(const Json& request) {
  const std::scoped_lock lock(mutex_);
  const std::string op = PENSTOCK_TRY(request["op"].text());
  Outcome outcome;
  if (op == "undo") {
    current_ -= current_ > 0 ? 1 : 0;
  } else if (op == "redo") {
    current_ = std::min(current_ + 1, history_.size() - 1);
  } else if (op == "reload") {
    PENSTOCK_TRY(reload());
  } else {
    Edited edited = PENSTOCK_TRY(apply(request));
    if (PENSTOCK_TRY(request["dryRun"].flag_or(false))) {
      trial_ = std::move(edited);
      tried_ = revision_of(trial_.text);
      return view_of(*tried_, trial_.outcome);
    }
    outcome = std::move(edited.outcome);
    push(std::move(edited.text));
  }
  revision_ = revision_of(history_[current_]);
  return view_of(*revision_, outcome);
}

Result<std::string> Draft::save() {
  const std::scoped_lock lock(mutex_);
  stored_.version = PENSTOCK_TRY(workspace_.save(file_, history_[current_], stored_.version));
  stored_.text = history_[current_];
  return view();
}

std::string Draft::view() const {
  const std::scoped_lock lock(mutex_);
  return view_of(*revision_, {});
}

std::string Draft::view_of(const Revision& revision, const Outcome& outcome) const {
  return JsonObject()
      .text("id", id_)
      .text("file", file_)
      .text("text", revision.masked_text())
      .flag("isDirty", revision.text() != stored_.text)
      .flag("canUndo", current_ > 0)
      .flag("canRedo", current_ + 1 < history_.size())
      .json("layout", layout_json(workspace_.read_beside(file_, ".layout.json")))
      .json("pipelines", revision.diagrams())
      .json("problems", problems_json(revision.problems(), revision.documents()))
      .text("notice", outcome.notice)
      .text("created", outcome.created)
      .str();
}

}  // namespace penstock::server
