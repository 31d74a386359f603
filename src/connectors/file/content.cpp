#include "connectors/file/content.hpp"

#include <algorithm>

namespace penstock::file {

Status Content::look(std::uint64_t size) {
  size_ = size;
  is_plain_ = false;
  if (!conversion_) return {};
  conversion_->at_end = false;
  if (!PENSTOCK_TRY(conversion_->raw.fingerprint().matches(file_))) conversion_.reset();
  return {};
}

Status Content::prepare() {
  if (is_plain_ || conversion_) return {};
  if (!is_compressed()) {
    constexpr std::size_t enough_to_tell = 1024;
    Result<std::unique_ptr<Transcoder>> charset =
        choose_ ? choose_(PENSTOCK_TRY(file_.read_at(0, enough_to_tell))) : std::unique_ptr<Transcoder>();
    if (!charset.ok()) return charset.error().within(file_.name());
    is_plain_ = *charset == nullptr;
  }
  if (!is_plain_) start_conversion();
  return {};
}

void Content::start_conversion() {
  conversion_ = std::make_unique<Conversion>();
  Conversion& state = *conversion_;
  state.decompressed.emplace(
      [&](char* to, std::size_t count) -> Result<std::size_t> {
        const std::size_t got = PENSTOCK_TRY(read_raw(state.raw.size(), to, count));
        state.raw.append({to, got});
        return got;
      },
      choose_decompressor(compression_));
  state.text.emplace([&](char* to, std::size_t count) { return state.decompressed->read_some(to, count); }, choose_);
}

Result<std::size_t> Content::read_raw(std::uint64_t offset, char* to, std::size_t count) {
  count = std::min<std::uint64_t>(count, size_ - std::min(size_, offset));
  const std::size_t got = PENSTOCK_TRY(file_.read_at(offset, to, count));
  if (got < count && size_ != UINT64_MAX) size_ = offset + got;  // It has shrunk since the look.
  return got;
}

Result<std::size_t> Content::convert_next(char* to, std::size_t count) {
  Conversion& state = *conversion_;
  Result<std::size_t> got = state.text->read_some(to, count);
  if (!got.ok())
    return got.error().within(file_.name() + " (at or before byte " + std::to_string(state.raw.size()) + ")");
  const std::string_view bytes(to, *got);
  if (state.head.size() == state.offset) state.head += bytes.substr(0, Trail::head_bytes - state.head.size());
  slide_window(state.latest, bytes);
  state.offset += bytes.size();
  state.at_end = bytes.empty();
  return got;
}

Result<std::size_t> Content::read_at(std::uint64_t offset, char* to, std::size_t count) {
  PENSTOCK_TRY(prepare());
  if (is_plain_) return read_raw(offset, to, count);
  if (offset + count <= conversion_->head.size()) return conversion_->head.copy(to, count, offset);
  if (offset + conversion_->latest.size() < conversion_->offset) start_conversion();

  Conversion& state = *conversion_;
  for (Buffer skipped; state.offset < offset;) {
    const std::size_t step = std::min<std::uint64_t>(offset - state.offset, std::size_t{256} << 10);
    if (PENSTOCK_TRY(convert_next(skipped.room(step), step)) == 0) return std::size_t{0};
  }
  std::size_t total = state.latest.copy(to, count, state.latest.size() - (state.offset - offset));
  while (total < count) {
    Result<std::size_t> got = convert_next(to + total, count - total);
    // The records before the damage are delivered first; the next read meets it again.
    if (!got.ok() && total == 0) return got;
    if (!got.ok() || *got == 0) break;
    total += *got;
  }
  return total;
}

Result<std::string> Content::read_at(std::uint64_t offset, std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(PENSTOCK_TRY(read_at(offset, bytes.data(), count)));
  return bytes;
}

bool Content::may_have_more_after(std::uint64_t offset) const {
  return conversion_ ? offset < conversion_->offset || !conversion_->at_end : offset < size_;
}

bool Content::is_cut_short() const {
  return conversion_ && conversion_->at_end &&
         (conversion_->decompressed->is_midway() || conversion_->text->is_midway());
}

std::uint64_t Content::unread_after(std::uint64_t offset) const {
  return size_ - std::min(size_, conversion_ ? conversion_->raw.size() : is_compressed() ? 0 : offset);
}

}  // namespace penstock::file
