#include "plugin/frame_reader.hpp"

#include <fmt/core.h>

#include "core/limits.hpp"
#include "core/text.hpp"

namespace penstock {
namespace {

/// A record this far over the limit is still kept whole for the dead-letter queue. Of a larger one, the start is.
constexpr std::size_t kept_excess = std::size_t{64} << 20;
constexpr std::size_t kept_start = std::size_t{1} << 20;

std::string describe_place(std::string_view name, Offset start) {
  return fmt::format("{}:{} (byte {})", name, start.second + 1, start.first);
}

}  // namespace

FrameReader::FrameReader(std::unique_ptr<Framer> framer, std::string name, Offset start, char last_byte)
    : framer_(std::move(framer)), name_(std::move(name)), offset_(start), after_unended_line_(last_byte != '\n') {}

std::string FrameReader::place() const { return describe_place(name_, offset_); }

/// A last line may be delivered before its ending is written. That ending then starts no record of its own.
std::size_t FrameReader::skip_late_line_ending(std::string_view bytes) {
  if (!after_unended_line_ || bytes.empty()) return 0;
  after_unended_line_ = false;
  const std::size_t size = bytes.starts_with("\r\n") ? 2 : bytes.starts_with('\n') ? 1 : 0;
  offset_.first += size;
  offset_.second += size > 0 ? 1 : 0;
  return size;
}

FrameReader::Taken FrameReader::take(Batch& batch, Value metadata, std::size_t max_records, Framer::More more) {
  ValuePool& values = batch.values;
  const std::string_view bytes = pending_.view();
  const std::size_t size_limit = limits().record_bytes;
  Taken taken{.bytes = bytes, .first_byte = offset_.first + dropped_};
  Offset* starts = nullptr;

  std::size_t used = skip_late_line_ending(bytes);
  needs_bytes_ = false;
  while (batch.records.size() < max_records) {
    const Frame frame = used < bytes.size() ? framer_->next(bytes.substr(used), more) : Frame{};
    if (frame.kind == Frame::Kind::incomplete) {
      needs_bytes_ = true;
      break;
    }
    const Offset start = offset_;
    const std::string_view content = bytes.substr(used, frame.size);
    offset_ = {start.first + dropped_ + frame.consumed, start.second + frame.newlines};
    used += frame.consumed;
    if (frame.kind == Frame::Kind::new_context && starts != nullptr) break;
    if (frame.kind != Frame::Kind::record) continue;

    if (starts == nullptr) {
      starts = values.arena().allocate<Offset>(max_records);
      taken.context = framer_->context();
    }
    Record& record = batch.add(offset_);
    starts[record.origin] = start;
    record.position = Value::of_bytes(values.digits(offset_.first));
    record.key = Value::of_bytes(values.digits(start.second + 1));
    record.metadata = metadata;
    record.after = Value::of_bytes(content);
    if (dropped_ + content.size() > size_limit) [[unlikely]] {
      refuse_oversized(batch, record, dropped_ + content.size());
    }
  }
  if (used > 0) after_unended_line_ = used == bytes.size() && bytes.back() != '\n';

  if (used > 0) {
    // The batch takes the buffer that its records point into, and the rest moves to the batch's old one.
    values.input().clear();
    pending_.swap(values.input());
    pending_.append(bytes.substr(used));
  }
  if (starts == nullptr) {
    drop_if_oversized();
    return {};
  }
  batch.locate = [name = name_, starts](std::uint32_t origin) { return describe_place(name, starts[origin]); };
  return taken;
}

void FrameReader::drop_if_oversized() {
  if (pending_.size() <= (dropped_ == 0 ? limits().record_bytes + kept_excess : kept_start)) return;
  if (dropped_ == 0) dropped_start_ = pending_.view().substr(0, kept_start);
  // The framer may have to look at its last few bytes again, and the record must keep some in order to end.
  constexpr std::size_t kept_end = 16;
  const std::size_t count = pending_.size() - kept_end;
  Buffer rest;
  rest.append(pending_.view().substr(count));
  pending_ = std::move(rest);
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
