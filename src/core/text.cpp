#include "core/text.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "core/secrets.hpp"

namespace penstock {
namespace {

/// Insertions, deletions, changes and swaps of neighbours each count as one.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> older(to.size() + 1);
  std::vector<std::size_t> above(to.size() + 1);
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    older.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& byte : lower) {
    if (is_ascii_letter(byte)) byte |= 0x20;
  }
  return lower;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    pieces.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  return fmt::format("{}", fmt::join(pieces, separator));
}

std::size_t count_characters(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

bool is_utf8(std::string_view bytes) { return simdjson::validate_utf8(bytes.data(), bytes.size()); }

std::string printable(std::string_view bytes) {
  std::string text;
  while (true) {
    const auto* const plain_end = std::ranges::find_if(bytes, [](char byte) { return byte < ' ' || byte > '~'; });
    text.append(bytes.begin(), plain_end);
    bytes = {plain_end, bytes.end()};
    if (bytes.empty()) return text;

    const auto lead = static_cast<unsigned char>(bytes.front());
    const std::string_view character = bytes.substr(0, static_cast<std::size_t>(std::max(1, std::countl_one(lead))));
    const bool is_control = lead < 0x20 || lead == 0x7F || (lead == 0xC2 && character < "\xC2\xA0");
    const bool shown = !is_control && (lead < 0x80 || is_utf8(character));
    text += shown ? std::string(character) : fmt::format("\\x{:02x}", lead);
    bytes.remove_prefix(shown ? character.size() : 1);
  }
}

std::string quoted(std::string_view text) {
  constexpr std::size_t max_shown = 120;
  constexpr std::size_t max_searched = 4096;  // Secrets go before the cut, which could leave half of one.
  const std::string safe = redact(text.substr(0, max_searched));
  return '"' + printable(std::string_view(safe).substr(0, max_shown)) + (safe.size() > max_shown ? "...\"" : "\"");
}

std::optional<std::string> nearest(std::string_view typed, std::span<const std::string> candidates) {
  const std::string lower = to_lower(typed);
  std::optional<std::string> best;
  std::size_t best_distance = std::max<std::size_t>(1, (typed.size() + 1) / 3) + 1;
  for (const std::string& candidate : candidates) {
    if (std::max(lower.size(), candidate.size()) - std::min(lower.size(), candidate.size()) >= best_distance) continue;
    const std::size_t distance = edit_distance(lower, to_lower(candidate));
    if (distance < best_distance) std::tie(best, best_distance) = std::pair(candidate, distance);
  }
  return best;
}

std::string suggest(std::string_view typed, std::span<const std::string> candidates) {
  constexpr std::size_t max_listed = 24;
  if (const auto name = nearest(typed, candidates)) return "did you mean " + quoted(*name) + "?";
  if (candidates.empty()) return "remove it";
  return "use one of: " + join(candidates.first(std::min(candidates.size(), max_listed)), ", ") +
         (candidates.size() > max_listed ? ", ..." : "");
}

std::string describe_bytes(std::uint64_t count) {
  if (count < 1024) return describe_count(count, "byte");
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const std::size_t unit = (static_cast<std::size_t>(std::bit_width(count)) - 1) / 10;
  const double scaled = static_cast<double>(count) / static_cast<double>(std::uint64_t{1} << (unit * 10));
  return fmt::format("{:.{}g} {}", scaled, scaled < 999.5 ? 3 : 4, units[unit - 1]);
}

std::string describe_count(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

}  // namespace penstock
