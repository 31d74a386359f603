#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/buffer.hpp"
#include "formats/xml/read_options.hpp"
#include "state/packing.hpp"

namespace penstock::xml {

/// A series of documents with their records cut out: checks it, and knows which start tag begins a record.
class Outline final : private Parser::Listener {
 public:
  explicit Outline(const ReadOptions& options) : delimiter_(options.delimiter), path_(options.path) {}

  /// Goes on just before a record whose `ancestors()` these were. Empty text starts afresh.
  Status resume(std::string_view ancestors);
  /// The same for any other place.
  void save(Packer& packer) const;
  Status restore(Unpacker& unpacker);
  /// Takes the next whole tag, section or reference, or any stretch of text.
  Status feed(std::string_view markup);
  /// Says that the next bytes start a document.
  void begin_document();

  /// Asking changes nothing. A faulty tag with a fitting name counts, so that only its record fails.
  bool starts_record(std::string_view start_tag);
  /// Whether records are picked by their place among their siblings. `pass_record` must then follow each.
  [[nodiscard]] bool counts_records() const { return path_.back().position != 0; }
  void pass_record() { ++siblings_.back(); }

  /// Grows with each tag that `feed` has found whole.
  [[nodiscard]] std::uint64_t tag_count() const { return tag_count_; }
  [[nodiscard]] std::size_t depth() const { return tag_starts_.size(); }
  /// The start tags of the open elements, with no attributes but namespace declarations.
  [[nodiscard]] std::string_view ancestors() const { return open_tags_.view(); }

 private:
  enum class Mode : std::uint8_t { reading, probing, resuming, reopening };

  Status on_start(const StartTag& tag) override;
  Status on_end() override;

  /// Starts afresh within these elements, and says whether they were sound.
  bool open(std::string_view ancestors);
  bool probe(std::string_view start_tag);
  [[nodiscard]] bool is_due_to_reopen() const;
  /// Gives expat a fresh start within the open elements.
  void reopen();
  void push(const StartTag& tag);
  void note_unmatched(const Name& name);
  void warn_of_no_match();

  std::string delimiter_;
  std::vector<PathStep> path_;
  Parser parser_{*this};
  Mode mode_ = Mode::reading;

  std::uint64_t tag_count_ = 0;
  Buffer open_tags_;
  std::vector<std::size_t> tag_starts_;
  std::size_t matched_ = 0;              // How many of the open elements lie on the path.
  std::vector<std::uint64_t> siblings_;  // For each step, the elements so far whose name fits.
  bool probe_fits_ = false;
  std::string known_record_name_;  // Spares a probe while the open elements stay the same.

  bool has_records_ = false;  // In this document.
  bool has_warned_ = false;
  std::vector<std::string> unmatched_;
};

}  // namespace penstock::xml
