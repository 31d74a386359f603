#include "plugin/frame_reader.hpp"

#include <fmt/core.h>

#include "core/limits.hpp"
#include "core/text.hpp"

namespace penstock {
namespace {

/// A record this far over the limit is still kept whole for the dead-letter queue. Of a larger one, the start is.
constexpr std::size_t kept_excess = std::size_t{64} << 20;
constexpr std::size_t kept_start = std::size_t{1} << 20;

std::string describe(std::string_view name, StreamPlace start) {
  return fmt::format("{}:{} (byte {})", name, start.newlines + 1, start.byte);
}

}  // namespace

FrameReader::FrameReader(std::unique_ptr<Framer> framer, std::string name, StreamPlace start, char last_byte)
    : framer_(std::move(framer)), name_(std::move(name)), place_(start), after_unended_line_(last_byte != '\n') {}

std::string FrameReader::describe_place() const { return describe(name_, place_); }

/// A last line may be delivered before its ending is written. That ending then starts no record of its own.
std::size_t FrameReader::skip_late_line_ending(std::string_view bytes) {
  if (!after_unended_line_ || bytes.empty()) return 0;
  after_unended_line_ = false;
  const std::size_t size = bytes.starts_with("\r\n") ? 2 : bytes.starts_with('\n') ? 1 : 0;
  place_.byte += size;
  place_.newlines += size > 0 ? 1 : 0;
  return size;
}

FrameReader::Taken FrameReader::take(Batch& batch, Value metadata, std::size_t max_records, Framer::More more) {
  ValuePool& values = batch.values;
  const std::string_view bytes = pending_.view();
  const std::size_t size_limit = limits().record_bytes;
  Taken taken{.first_byte = place_.byte + dropped_};
  StreamPlace* places = nullptr;
  bool context_changed = false;

  std::size_t used = skip_late_line_ending(bytes);
  needs_bytes_ = false;
  while (batch.records.size() < max_records) {
    const Frame frame = used < bytes.size() ? framer_->next(bytes.substr(used), more) : Frame{};
    if (frame.kind == Frame::Kind::incomplete) {
      needs_bytes_ = true;
      break;
    }
    context_changed = context_changed || frame.kind == Frame::Kind::new_context;
    if (frame.kind == Frame::Kind::record && std::exchange(context_changed, false) && places != nullptr &&
        framer_->context() != taken.context) {
      break;
    }
    const StreamPlace start = place_;
    const std::string_view content = bytes.substr(used, frame.size);
    place_ = {start.byte + dropped_ + frame.consumed, start.newlines + frame.newlines};
    used += frame.consumed;
    if (frame.kind != Frame::Kind::record) continue;

    if (places == nullptr) {
      places = values.arena().allocate<StreamPlace>(max_records + 1);
      taken.context = framer_->context();
      batch.start = {start.byte};
    }
    // The offset leaves out the line ending, which a later reading may find where an earlier one did not.
    Record& record = batch.add({start.byte + dropped_ + std::max<std::size_t>(trim_end(content).size(), 1)});
    places[record.origin] = start;
    places[record.origin + 1] = place_;
    record.position = Value::of_bytes(values.digits(place_.byte));
    record.key = Value::of_bytes(values.digits(start.newlines + 1));
    record.metadata = metadata;
    record.after = Value::of_bytes(content);
    if (dropped_ + content.size() > size_limit) [[unlikely]] {
      refuse_oversized(batch, record, dropped_ + content.size());
    }
  }

  if (used > 0) {
    after_unended_line_ = used == bytes.size() && bytes.back() != '\n';
    taken.bytes = bytes.substr(0, used);
    // The batch takes the buffer that its records point into, and the rest moves to the batch's old one.
    values.input().clear();
    pending_.swap(values.input());
    pending_.append(bytes.substr(used));
  }
  if (places == nullptr) {
    drop_if_oversized();
    return taken;
  }
  taken.places = {places, batch.records.size() + 1};
  batch.locate = [name = name_, places](std::uint32_t origin) { return describe(name, places[origin]); };
  return taken;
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
