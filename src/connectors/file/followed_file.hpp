#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "connectors/file/fingerprint.hpp"
#include "connectors/file/reading.hpp"
#include "plugin/frame_reader.hpp"

namespace penstock::file {

/// The note of a mark: which file it is in, and how to go on there.
struct Bookmark {
  std::string name;  ///< Under which the file last matched the source's path.
  FileIdentity identity;
  Fingerprint passed;  ///< Of all the bytes before this place.
  std::uint64_t newlines = 0;
  std::uint64_t passed_in_block = 0;
  std::string context;         ///< The framer's.
  bool unfinished = false;     ///< More records were known to follow.
  std::uint64_t modified = 0;  ///< The file's time of change, in nanoseconds.

  /// Whether `content`, which has taken the place of this file, is the same data going on: a copy, a compressed copy,
  /// or the file as an editor or rsync saves it. It must start with all that was passed. A twin, or a file that shares
  /// only a header line, is new data.
  [[nodiscard]] Result<bool> goes_on_in(Content& content) const;

  [[nodiscard]] std::string pack() const;
  static Result<Bookmark> unpack(std::string_view note);
};

/// One regular file, under whatever name it now has, as one partition. Starts a new epoch when its content is
/// replaced. While it has nothing to read it holds no buffers.
class FollowedFile {
 public:
  using Clock = std::chrono::steady_clock;

  FollowedFile(const Reading& reading, std::unique_ptr<Content> content, FileIdentity identity, std::string name);

  /// Goes on from an earlier run, or starts again if the file no longer holds what was delivered.
  Status resume(const Resume& resume);

  /// Goes on in `successor`, and says so, if this file was deleted and that is the same data going on.
  Result<bool> move_to(std::unique_ptr<Content>& successor, FileIdentity identity);
  /// Closes the file, so that any number can wait for their turn. `unpark` says whether it is still there.
  void park();
  Result<bool> unpark();

  /// Takes note of the file's size, and reads no further until the next call.
  Status look();
  [[nodiscard]] bool was_looked_at() const { return seen_.has_value(); }
  /// Fills `batch`, and says whether it did. With `is_final`, the file will not be read again. Requires a `look`.
  Result<bool> read(Batch& batch, bool is_final = false);

  /// How long until an unended last line is due, if one is waiting for that.
  [[nodiscard]] std::optional<Duration> last_line_due_in() const;
  /// Where the file ends in the middle of a record, if it does and has not grown since `look`.
  [[nodiscard]] Result<std::optional<std::string>> unfinished_record() const;
  [[nodiscard]] std::uint64_t unread_bytes() const;
  [[nodiscard]] Clock::duration quiet_time() const { return Clock::now() - changed_at_; }

  [[nodiscard]] const std::string& name() const { return place_.name; }
  void rename(std::string name) { place_.name = std::move(name); }
  [[nodiscard]] const std::string& partition() const { return sent_.partition; }
  /// Of the last record that this run has read, if any.
  [[nodiscard]] std::optional<Mark> last_sent() const { return has_sent_ ? std::optional(sent_) : std::nullopt; }

 private:
  struct Progress {
    FrameReader reader;
    Trail used;             // Up to the reader's pending bytes.
    std::uint64_t read_to;  // Past them.
    std::string last_read;
    bool offered_pause = false;
    bool offered_last_line = false;
  };

  /// What to tell the framer at the file's end; nothing if there is no news.
  Result<std::optional<Framer::More>> offer_at_end(bool is_final);
  Status wake_up();
  void rest();
  void start_again();
  /// False if the file no longer holds what was last read from it.
  Result<bool> read_more();
  void take(Batch& batch, Framer::More more);
  Result<bool> has_changed_since_look() const;

  const Reading& reading_;
  std::unique_ptr<Content> content_;  // Null while parked.
  std::string parked_path_;
  Bookmark place_;  // Up to date while there is no `progress_`.
  std::unique_ptr<Progress> progress_;
  Mark sent_;
  bool has_sent_ = false;
  std::optional<FileFacts> seen_;
  bool needs_check_ = true;
  /// The time of change at which an earlier run read a compressed file to its end, which spares unpacking it again.
  std::optional<std::uint64_t> finished_at_;
  Clock::time_point changed_at_ = Clock::now();
};

}  // namespace penstock::file
