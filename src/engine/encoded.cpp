#include "engine/encoded.hpp"

#include <algorithm>

namespace penstock {

Status Encoded::add(Encoder& encoder, const Record& record, ValuePool& values) {
  const std::size_t start = bytes.size();
  Status status = encoder.encode(record, values, bytes);
  if (!status.ok()) [[unlikely]] {
    bytes.truncate(start);
  } else if (!record.is_marker() || bytes.size() > start) {
    if (const LayoutPtr& layout = encoder.layout(); sections.empty() || sections.back().layout != layout) {
      sections.push_back({layout, ends.size()});
    }
    ends.push_back(bytes.size());
    origins.push_back(record.origin);
    if (keeps_records) records.push_back(record);
  }
  return status;
}

void Encoded::cut_at(std::uint32_t origin) {
  origins.erase(std::ranges::lower_bound(origins, origin), origins.end());
  ends.resize(origins.size());
  if (keeps_records) records.resize(origins.size());
  bytes.truncate(ends.empty() ? 0 : ends.back());
  std::erase_if(sections, [&](const Section& section) { return section.first_record >= ends.size(); });
}

void Encoded::seal(Encoder& encoder, std::span<const Offset> offsets) {
  packed_.clear();
  std::vector<std::size_t> packed_ends;
  for (std::size_t index = 0; index < sections.size(); ++index) {
    Section& section = sections[index];
    const std::size_t first = section.first_record;
    const std::size_t last = index + 1 < sections.size() ? sections[index + 1].first_record : ends.size();
    const std::size_t start = first == 0 ? 0 : ends[first - 1];
    section.bytes = bytes.view().substr(start, ends[last - 1] - start);
    section.ends = std::span(ends).subspan(first, last - first);
    if (last < ends.size() && origins[last] > 0) section.whole_through = offsets[origins[last] - 1];
    if (encoder.pack({section.bytes, section.ends, section.layout.get()}, packed_))
      packed_ends.push_back(packed_.size());
  }
  for (std::size_t index = 0, start = 0; index < packed_ends.size(); start = packed_ends[index++]) {
    sections[index].bytes = packed_.view().substr(start, packed_ends[index] - start);
  }
}

void Encoded::clear() {
  bytes.clear_and_trim();
  packed_.clear_and_trim();
  ends.clear();
  origins.clear();
  sections.clear();
  records.clear();
  keeps_records = false;
}

std::size_t Encoded::reserved_bytes() const {
  return sizeof *this + bytes.capacity() + packed_.capacity() + ends.capacity() * (sizeof ends[0] + sizeof origins[0]) +
         sections.capacity() * sizeof(Section) + records.capacity() * sizeof(Record);
}

}  // namespace penstock
