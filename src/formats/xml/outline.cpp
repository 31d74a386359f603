#include "formats/xml/outline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/log.hpp"
#include "formats/xml/escape.hpp"
#include "formats/xml/scanner.hpp"

namespace penstock::xml {
namespace {

/// Expat remembers every name that it has met, so it starts again after this many bytes.
constexpr std::size_t reopen_after_bytes = std::size_t{256} << 10;
constexpr std::size_t max_unmatched_names = 10;

Error other_delimiter() {
  return fatal_error("the stored position lies in a document that was read with another xml.delimiterElement",
                     "restore that setting, or read the file again with a new state folder");
}

}  // namespace

bool Outline::open(std::string_view ancestors) {
  open_tags_.clear();
  tag_starts_.clear();
  known_record_name_.clear();
  begin_document();
  mode_ = Mode::resuming;
  const bool is_sound = ancestors.empty() || parser_.feed(ancestors).ok();
  mode_ = Mode::reading;
  return is_sound;
}

void Outline::save(Packer& packer) const {
  packer.text(ancestors()).number(matched_).number(has_records_ ? 1 : 0);
  for (const std::uint64_t count : siblings_) packer.number(count);
}

Status Outline::restore(Unpacker& unpacker) {
  if (!open(unpacker.text())) return other_delimiter();
  matched_ = unpacker.number();
  has_records_ = unpacker.number() != 0;
  for (std::uint64_t& count : siblings_) count = unpacker.number();
  return unpacker.finish().ok() ? Status() : other_delimiter();
}

Status Outline::resume(std::string_view ancestors) {
  if (!open(ancestors)) return other_delimiter();
  if (ancestors.empty()) return {};
  if (depth() + 1 != path_.size()) return other_delimiter();
  // The ancestors of a record are the very elements that their steps ask for.
  matched_ = depth();
  std::ranges::transform(path_, siblings_.begin(), &PathStep::position);
  if (counts_records()) --siblings_.back();
  has_records_ = true;
  return {};
}

void Outline::begin_document() {
  if (parser_.fed_bytes() > 0) parser_.restart();
  matched_ = 0;
  siblings_.assign(path_.size(), 0);
  has_records_ = false;
  unmatched_.clear();
}

Status Outline::feed(std::string_view markup) {
  const std::uint64_t tags_before = tag_count_;
  PENSTOCK_TRY(parser_.feed(markup));
  if (tag_count_ == tags_before) return {};
  if (depth() == 0) {
    if (!has_records_) warn_of_no_match();
    begin_document();
  } else if (is_due_to_reopen()) {
    reopen();
  }
  return {};
}

bool Outline::starts_record(std::string_view start_tag) {
  if (depth() != matched_ || matched_ + 1 != path_.size()) return false;
  const PathStep& step = path_.back();
  if (counts_records() && siblings_.back() + 1 != step.position) return false;
  const std::string_view name = tag_name(start_tag);
  if (name.empty() || !step.name.fits_local(Name::of_written(name).local)) return false;
  if (step.name.uri || step.attribute) {
    const bool name_decides = !step.attribute && start_tag.find("xmlns") == std::string_view::npos;
    if ((!name_decides || name != known_record_name_) && !probe(start_tag)) return false;
    if (name_decides && probe_fits_) known_record_name_ = name;
  }
  has_records_ = true;
  return true;
}

bool Outline::probe(std::string_view start_tag) {
  mode_ = Mode::probing;
  probe_fits_ = false;
  const bool is_sound = start_tag.ends_with('>') && parser_.feed(start_tag).ok() &&
                        (start_tag.ends_with("/>") ||
                         (parser_.feed("</").ok() && parser_.feed(tag_name(start_tag)).ok() && parser_.feed(">").ok()));
  mode_ = Mode::reading;
  if (!is_sound || depth() == 0 || is_due_to_reopen()) reopen();
  return probe_fits_ || !is_sound;
}

bool Outline::is_due_to_reopen() const { return parser_.fed_bytes() > reopen_after_bytes + 2 * open_tags_.size(); }

void Outline::reopen() {
  parser_.restart();
  mode_ = Mode::reopening;
  // Expat has accepted these tags before.
  static_cast<void>(parser_.feed(ancestors()));
  mode_ = Mode::reading;
}

Status Outline::on_start(const StartTag& tag) {
  if (mode_ == Mode::probing) probe_fits_ = path_.back().fits(tag);
  if (mode_ == Mode::probing || mode_ == Mode::reopening) return {};
  const bool is_candidate = mode_ == Mode::reading && depth() == matched_;
  push(tag);
  if (is_candidate) {
    const PathStep& step = path_[matched_];
    if (step.name.fits(tag.name)) ++siblings_[matched_];
    if (matched_ + 1 < path_.size() && step.fits(tag) && (step.position == 0 || step.position == siblings_[matched_])) {
      siblings_[++matched_] = 0;
      known_record_name_.clear();
    }
  }
  if (!has_records_ && !has_warned_ && mode_ == Mode::reading && depth() <= matched_ + 2) note_unmatched(tag.name);
  return {};
}

Status Outline::on_end() {
  if (mode_ == Mode::probing) return {};
  ++tag_count_;
  open_tags_.truncate(tag_starts_.back());
  tag_starts_.pop_back();
  matched_ = std::min(matched_, depth());
  return {};
}

void Outline::push(const StartTag& tag) {
  ++tag_count_;
  tag_starts_.push_back(open_tags_.size());
  open_tags_.append('<');
  append_name(open_tags_, tag.name);
  // What expat has read can be written.
  for (const Binding& binding : tag.declarations) static_cast<void>(append_declaration(open_tags_, binding));
  open_tags_.append('>');
}

void Outline::note_unmatched(const Name& name) {
  if (unmatched_.size() == max_unmatched_names) return;
  std::string path;
  for (const std::size_t start : tag_starts_) path.append("/").append(tag_name(ancestors().substr(start)));
  if (!name.uri.empty()) path.append(" (in ").append(name.uri).append(")");
  if (std::ranges::find(unmatched_, path) == unmatched_.end()) unmatched_.push_back(std::move(path));
}

void Outline::warn_of_no_match() {
  if (std::exchange(has_warned_, true)) return;
  log::warn(fmt::format("xml.delimiterElement {} matches nothing in a document whose elements include {}",
                        quoted(delimiter_), join(unmatched_, ", ")));
}

}  // namespace penstock::xml
