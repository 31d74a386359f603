#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/file.hpp"
#include "plugin/destination.hpp"

namespace penstock::file {

/// Describes deliveries that are about to be appended at `start`: the size and mark of each, and a hash of its part
/// of each 4 KiB page of the file. A kill, a full disk or a power cut tears a write only between pages.
std::string describe_intent(std::uint64_t start, std::span<const Delivery> deliveries);

/// What the end of a file holds, judged by the intents that were stored before it was written.
struct Audit {
  /// Whether each byte past the known size is one that an intent announced, or in a page that was never written.
  bool all_ours = true;
  /// Where the deliveries that arrived whole, with none missing before them, end.
  std::uint64_t whole_until = 0;
  std::vector<Mark> marks;  ///< Of those deliveries.
};

/// `intents` are in the order of their writing, the first at `known_size`.
Result<Audit> audit_end(const File& file, std::uint64_t known_size, std::span<const std::string> intents);

}  // namespace penstock::file
