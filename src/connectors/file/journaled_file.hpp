#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/file/fingerprint.hpp"
#include "core/file.hpp"
#include "plugin/destination.hpp"

namespace penstock::file {

/// An output file whose every byte can be accounted for after a crash.
///
/// The state holds the file's fingerprint and marks as of the last sync, and an intent for each write since, which is
/// durable before that write starts. A call that fails with a transient error may be repeated.
class JournaledFile {
 public:
  JournaledFile(Context context, std::string path) : context_(std::move(context)), first_path_(std::move(path)) {}

  /// Keeps each delivery that arrived whole and cuts a torn one, and gives the marks of all that the files hold.
  Result<Marks> open();
  /// Takes a file that was moved away, deleted or emptied as rotated, and refuses any other change.
  Status follow_rotation();
  /// Finishes this file, and goes on in the next free one of `out.1.csv`, `out.2.csv` and so on.
  Status roll_over();

  /// Counts each delivery that is written in `written`. Returns early if another process empties the file; with
  /// `needs_header`, nothing is then left at its start.
  Status append(std::span<const Delivery> deliveries, bool needs_header, std::size_t& written);
  Status sync();
  /// Syncs, and ends the file with its trailer, which the next `append` takes off again.
  Status finish();
  void set_trailer(std::string trailer) { trailer_ = std::move(trailer); }

  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::uint64_t size() const { return content_.size(); }
  [[nodiscard]] std::string_view tail() const { return content_.tail(); }
  /// Whether it held bytes that the state knows nothing of when it was opened, and nothing was appended since.
  [[nodiscard]] bool is_foreign() const { return is_foreign_; }
  /// Changes whenever the bytes at the file's start may have.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }

 private:
  Status open_and_lock();
  Result<bool> recover(const Fingerprint& synced, std::span<const std::string> intents, bool is_same_path);
  Status adopt();
  void start_afresh(Trail content);
  Status save();
  Status announce(std::span<const Delivery> deliveries);
  Status cut_to_content();
  [[nodiscard]] Error changed_by_another(std::uint64_t known_size, std::uint64_t size) const;

  Context context_;
  std::string first_path_;
  std::uint64_t part_ = 0;
  File file_;
  Trail content_;  // Without the trailer.
  std::string trailer_;
  bool ends_with_trailer_ = false;
  bool is_foreign_ = false;
  std::uint64_t generation_ = 0;
  // Since the last sync.
  std::vector<std::string> intent_keys_;
  Marks unsaved_marks_;
  bool intents_are_void_ = false;  // They describe bytes that will not be written there after all.
};

}  // namespace penstock::file
