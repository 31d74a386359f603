#include "engine/parcel.hpp"

#include <algorithm>

namespace penstock {

std::optional<Parcel::End> Parcel::end_after(std::uint32_t count) const {
  if (count == 0 && !batch->start) return std::nullopt;
  End place{count, end.mark};
  place.mark.offset = count == 0 ? *batch->start : batch->offsets[count - 1];
  place.mark.note = batch->note_after ? batch->note_after(count) : "";
  place.is_inside_transaction =
      batch->has_transactions && (count == 0 || batch->records[count - 1].marker != Marker::commit);
  return place;
}

std::optional<Parcel::End> Parcel::end_before(std::uint32_t origin) const {
  if (!batch->has_transactions) return end_after(origin);
  while (origin > 0 && batch->records[origin - 1].marker != Marker::commit) --origin;
  return end_after(origin);
}

std::uint64_t Parcel::number_of(std::uint32_t origin) const {
  const auto others_before = std::ranges::lower_bound(not_changes, origin) - not_changes.begin();
  return records_before + origin - static_cast<std::uint64_t>(others_before);
}

}  // namespace penstock
