#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/batch.hpp"
#include "plugin/format.hpp"

namespace penstock {

/// A place in a stream of bytes.
struct StreamPlace {
  std::uint64_t byte = 0;
  std::uint64_t newlines = 0;  ///< Before that byte.
  std::uint64_t passed = 0;    ///< Records of the block that starts there.
};

/// Turns a stream of bytes into batches of raw records, as a file source makes them: `after` is the frame, the
/// position is the byte offset past it, and the key is its line number.
class FrameReader {
 public:
  /// What one call added to a batch. The views live as long as the batch.
  struct Taken {
    /// The stretch of the stream that was used up, also if it held no record. It lacks the start of a record that
    /// was too large to keep.
    std::string_view bytes;
    std::uint64_t first_byte = 0;
    /// Where each record starts, and then where the last one ends. A new reader can go on from any of these.
    std::span<const StreamPlace> places;
  };

  /// `name` is how errors refer to the stream. `last_byte` is the one before `start`, if any.
  FrameReader(std::unique_ptr<Framer> framer, std::string name, StreamPlace start = {}, char last_byte = '\n');

  /// Append what is read from the stream here.
  Buffer& pending() { return pending_; }
  /// Whether `take` has found no record in what is pending.
  [[nodiscard]] bool needs_bytes() const { return needs_bytes_; }
  [[nodiscard]] bool is_mid_record() const { return pending_.size() > 0; }
  /// Whether a stream that ended here would be cut short.
  [[nodiscard]] bool expects_more() const { return is_mid_record() || framer_->expects_more(); }
  /// Where the pending bytes start.
  [[nodiscard]] StreamPlace place() const { return place_; }
  /// The same for people, such as `in.jsonl:57 (byte 3012)`.
  [[nodiscard]] std::string describe_place() const;
  [[nodiscard]] std::string context() const { return framer_->context(); }

  /// Why the stream cannot be read past the records that were taken.
  [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }
  /// Gives back memory that the pending bytes do not need.
  void shrink();

  /// Moves up to `max_records` whole records into the empty `batch`, and sets its `locate` and `format_context`.
  /// A block is never split, so it may add more.
  Taken take(Batch& batch, Value metadata, std::size_t max_records, Framer::More more);

 private:
  std::size_t skip_late_line_ending(std::string_view bytes);
  void add_record(Batch& batch, Value metadata, const Frame& frame, std::string_view content, StreamPlace start);
  void add_block(Batch& batch, Value metadata, std::uint32_t count, std::string_view content, StreamPlace start);
  std::string_view hand_over(Batch& batch, std::string_view bytes, std::size_t used);
  void drop_if_oversized();
  void refuse_oversized(Batch& batch, Record& record, std::uint64_t size);

  std::unique_ptr<Framer> framer_;
  std::string name_;
  Buffer pending_;
  std::size_t handed_over_ = 0;  // Bytes at the front of `pending_` that are no longer pending.
  StreamPlace place_;            // Of the first pending byte, leaving `dropped_` aside.
  bool needs_bytes_ = true;
  bool after_unended_line_;
  std::vector<StreamPlace> places_;
  std::optional<Error> failure_;
  std::uint64_t dropped_ = 0;
  std::string dropped_start_;
};

}  // namespace penstock
