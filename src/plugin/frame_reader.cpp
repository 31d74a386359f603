#include "plugin/frame_reader.hpp"

#include <fmt/core.h>

#include "core/limits.hpp"
#include "core/text.hpp"

namespace penstock {
namespace {

/// A record this far over the limit is still kept whole for the dead-letter queue. Of a larger one, the start is.
constexpr std::size_t kept_excess = std::size_t{64} << 20;
constexpr std::size_t kept_start = std::size_t{1} << 20;

/// A framer that looked far ahead leaves more than this behind, which must not be moved again for each batch.
constexpr std::size_t long_backlog = std::size_t{1} << 20;

/// A block may unpack to the size of the largest record, so this bounds a batch.
constexpr std::size_t max_blocks = 8;

std::string describe(std::string_view name, StreamPlace start, bool has_lines) {
  if (has_lines) return fmt::format("{}:{} (byte {})", name, start.newlines + 1, start.byte);
  return fmt::format("{} (byte {}{})", name, start.byte,
                     start.passed == 0 ? "" : fmt::format(", record {} there", start.passed + 1));
}

}  // namespace

FrameReader::FrameReader(std::unique_ptr<Framer> framer, std::string name, StreamPlace start, char last_byte)
    : framer_(std::move(framer)), name_(std::move(name)), place_(start), after_unended_line_(last_byte != '\n') {}

std::string FrameReader::describe_place() const { return describe(name_, place_, framer_->has_lines()); }

/// A last line may be delivered before its ending is written. That ending then starts no record of its own.
std::size_t FrameReader::skip_late_line_ending(std::string_view bytes) {
  if (!after_unended_line_ || bytes.empty() || !framer_->has_lines()) return 0;
  after_unended_line_ = false;
  const std::size_t size = bytes.starts_with("\r\n") ? 2 : bytes.starts_with('\n') ? 1 : 0;
  place_.byte += size;
  place_.newlines += size > 0 ? 1 : 0;
  return size;
}

FrameReader::Taken FrameReader::take(Batch& batch, Value metadata, std::size_t max_records, Framer::More more) {
  const std::string_view bytes = pending_.view().substr(handed_over_);
  Taken taken{.first_byte = place_.byte + dropped_};
  bool context_changed = false;
  std::size_t blocks = 0;
  places_.assign(1, {});
  max_records = std::min(max_records, batch.advised_records);

  std::size_t used = skip_late_line_ending(bytes);
  needs_bytes_ = false;
  while (batch.records.size() < max_records && blocks < max_blocks && !failure_) {
    const Frame frame = used < bytes.size() ? framer_->next(bytes.substr(used), more) : Frame{};
    if (frame.kind == Frame::Kind::incomplete) {
      needs_bytes_ = true;
      break;
    }
    if (frame.kind == Frame::Kind::failure && framer_->failure().kind != Error::Kind::record) [[unlikely]] {
      failure_ = framer_->failure().within(describe_place());
      break;
    }
    const bool holds_records = frame.kind == Frame::Kind::record || frame.kind == Frame::Kind::failure;
    context_changed = context_changed || frame.kind == Frame::Kind::new_context;
    if (holds_records && std::exchange(context_changed, false) && !batch.records.empty() &&
        framer_->context() != batch.format_context) {
      break;
    }
    const StreamPlace start = place_;
    const std::string_view content = bytes.substr(used, frame.size);
    place_ = {start.byte + dropped_ + frame.consumed, start.newlines + frame.newlines};
    used += frame.consumed;
    if (!holds_records) continue;

    if (batch.records.empty()) {
      batch.format_context = framer_->context();
      batch.start = {start.byte, start.passed};
    }
    if (frame.block_records) [[unlikely]] {
      add_block(batch, metadata, *frame.block_records, content, start);
      ++blocks;
    } else {
      add_record(batch, metadata, frame, content, start);
    }
  }

  if (used > 0) after_unended_line_ = used == bytes.size() && bytes.back() != '\n';
  if (used + handed_over_ > 0) taken.bytes = hand_over(batch, bytes, used);
  if (batch.records.empty()) {
    if (needs_bytes_) drop_if_oversized();
    return taken;
  }
  taken.places = batch.values.arena().copy(std::span<const StreamPlace>(places_));
  batch.locate = [name = name_, places = taken.places, has_lines = framer_->has_lines()](std::uint32_t origin) {
    return describe(name, places[origin], has_lines);
  };
  return taken;
}

/// Makes the batch own the first `used` of the pending `bytes`, and gives their new place.
std::string_view FrameReader::hand_over(Batch& batch, std::string_view bytes, std::size_t used) {
  Buffer& input = batch.values.input();
  input.clear();
  if (needs_bytes_ || bytes.size() - used <= std::max(used, long_backlog)) [[likely]] {
    // The batch takes the buffer that its records point into, and the rest moves to the batch's old one.
    pending_.swap(input);
    pending_.append(bytes.substr(used));
    handed_over_ = 0;
    return bytes.substr(0, used);
  }
  input.append(bytes.substr(0, used));
  handed_over_ += used;
  for (Record& record : batch.records) {
    const std::string_view content = record.after.chars();
    if (std::less()(content.data(), bytes.data()) || std::greater()(content.data(), bytes.data() + used)) continue;
    record.after = Value::of_bytes({input.view().data() + (content.data() - bytes.data()), content.size()});
  }
  return input.view();
}

void FrameReader::add_record(Batch& batch, Value metadata, const Frame& frame, std::string_view content,
                             StreamPlace start) {
  // The offset leaves out the line ending, which a later reading may find where an earlier one did not.
  Record& record = batch.add({start.byte + dropped_ + std::max<std::size_t>(trim_end(content).size(), 1)});
  places_.back() = start;
  places_.push_back(place_);
  record.position = Value::of_bytes(batch.values.digits(place_.byte));
  record.key = Value::of_bytes(batch.values.digits(start.newlines + 1));
  record.metadata = metadata;
  record.after = Value::of_bytes(content);
  if (dropped_ + content.size() > limits().record_bytes) [[unlikely]] {
    refuse_oversized(batch, record, dropped_ + content.size());
  } else if (frame.kind == Frame::Kind::failure) [[unlikely]] {
    batch.unreadable.push_back({record.origin, framer_->failure()});
  }
}

void FrameReader::add_block(Batch& batch, Value metadata, std::uint32_t count, std::string_view content,
                            StreamPlace start) {
  const Value position = Value::of_bytes(batch.values.digits(place_.byte));
  for (; start.passed < count; ++start.passed) {
    Record& record = batch.add({start.byte, start.passed + 1});
    places_.back() = start;
    places_.push_back(place_);
    record.position = position;
    record.key = Value::of_integer(static_cast<std::int64_t>(start.passed));
    record.metadata = metadata;
    record.after = Value::of_bytes(content);
  }
}

void FrameReader::shrink() {
  if (pending_.capacity() > pending_.size() * 4) pending_ = Buffer(pending_.view());
}

void FrameReader::drop_if_oversized() {
  if (pending_.size() <= (dropped_ == 0 ? limits().record_bytes + kept_excess : kept_start)) return;
  if (dropped_ == 0) dropped_start_ = pending_.view().substr(0, kept_start);
  // The framer may have to look at its last few bytes again, and the record must keep some in order to end.
  constexpr std::size_t kept_end = 1024;
  const std::size_t count = pending_.size() - kept_end;
  pending_ = Buffer(pending_.view().substr(count));
  framer_->drop_front(count);
  dropped_ += count;
}

void FrameReader::refuse_oversized(Batch& batch, Record& record, std::uint64_t size) {
  std::string message = fmt::format("the record has {}, over the limit of {}", describe_count(size, "byte"),
                                    describe_bytes(limits().record_bytes));
  if (dropped_ > 0) {
    message += fmt::format(" (a dead letter holds only its first {})", describe_bytes(kept_start));
    record.after = batch.values.copy_bytes(std::exchange(dropped_start_, {}));
    dropped_ = 0;
  }
  batch.unreadable.push_back(
      {record.origin, record_error(std::move(message), "raise limits.record-bytes to accept it")});
}

}  // namespace penstock
