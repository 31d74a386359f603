#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/mark.hpp"
#include "plugin/format.hpp"

namespace penstock {

/// Records as one destination's encoder wrote them, back to back.
struct Encoded {
  /// Consecutive records of one layout.
  struct Section {
    LayoutPtr layout;
    std::size_t first_record = 0;
    // Set by `seal`.
    std::string_view bytes;
    std::span<const std::size_t> ends;
    /// Of the last source record that has no part in a later section.
    std::optional<Offset> whole_through;
  };

  Buffer bytes;
  std::vector<std::size_t> ends;
  std::vector<std::uint32_t> origins;
  std::vector<Section> sections;
  /// With `keeps_records`, what each entry was made from.
  std::vector<Record> records;
  bool keeps_records = false;

  /// Keeps the entry only if the encoder succeeds.
  Status add(Encoder& encoder, const Record& record, ValuePool& values);
  /// Keeps only what came from source records before `origin`. Needs a new `seal`.
  void cut_at(std::uint32_t origin);
  /// Has each section packed as it goes to the destination. `offsets` are those of the batch.
  void seal(Encoder& encoder, std::span<const Offset> offsets);

  void clear();
  [[nodiscard]] std::size_t reserved_bytes() const;

 private:
  Buffer packed_;
};

}  // namespace penstock
