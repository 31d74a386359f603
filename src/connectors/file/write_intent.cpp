#include "connectors/file/write_intent.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "state/marks.hpp"

namespace penstock::file {
namespace {

constexpr std::uint64_t page_bytes = 4096;

/// The size of the piece at `offset`, which ends with its page or at `end`.
std::size_t piece_size(std::uint64_t offset, std::uint64_t end) {
  return std::min(end - offset, page_bytes - offset % page_bytes);
}

}  // namespace

std::string describe_intent(std::uint64_t start, std::span<const Delivery> deliveries) {
  Packer packer;
  for (const Delivery& delivery : deliveries) {
    const std::uint64_t end = start + delivery.bytes.size();
    packer.number(end).number(delivery.mark != nullptr ? 1 : 0);
    if (delivery.mark != nullptr) pack_mark(packer, *delivery.mark);
    for (std::string_view rest = delivery.bytes; start < end;) {
      const std::string_view piece = rest.substr(0, piece_size(start, end));
      packer.number(bytes::hash(piece));
      rest.remove_prefix(piece.size());
      start += piece.size();
    }
  }
  return packer.take();
}

Result<Audit> audit_end(const File& file, std::uint64_t known_size, std::span<const std::string> intents) {
  Audit audit{.whole_until = known_size};
  std::uint64_t offset = known_size;
  bool whole_so_far = true;
  for (const std::string& intent : intents) {
    Unpacker unpacker(intent);
    while (unpacker.has_more()) {
      const std::uint64_t end = unpacker.number();
      std::optional<Mark> mark;
      if (unpacker.number() != 0) mark = unpack_mark(unpacker);
      for (; offset < end && unpacker.has_more(); offset += piece_size(offset, end)) {
        const std::string piece = PENSTOCK_TRY(file.read_at(offset, piece_size(offset, end)));
        if (bytes::hash(piece) == unpacker.number()) continue;
        whole_so_far = false;
        if (piece.find_first_not_of('\0') != std::string::npos) audit.all_ours = false;
      }
      if (!whole_so_far) continue;
      audit.whole_until = end;
      if (mark) audit.marks.push_back(std::move(*mark));
    }
    PENSTOCK_TRY(unpacker.finish());
  }
  if (PENSTOCK_TRY(file.inspect()).size > offset) audit.all_ours = false;
  return audit;
}

}  // namespace penstock::file
