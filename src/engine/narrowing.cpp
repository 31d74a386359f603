#include "engine/narrowing.hpp"

#include <algorithm>
#include <future>

namespace penstock {
namespace {

using Rows = std::multimap<std::string, Digester::Row>;

/// Each pass reads the whole table, so it cuts a chunk into many.
constexpr std::size_t digits_per_pass = 3;
constexpr std::size_t most_digits = 12;
constexpr std::uint64_t most_rows_fetched = 20'000;
constexpr std::size_t most_chunks_followed = 100;

template <class Ask>
auto ask_both(Digester& expected, Digester& actual, bool side_by_side, Ask ask) {
  auto other = std::async(side_by_side ? std::launch::async : std::launch::deferred, ask, std::ref(actual));
  auto first = ask(expected);
  return std::pair(std::move(first), other.get());
}

/// Takes out the copies of rows that both have.
void cancel_equal(Rows& expected, Rows& actual) {
  for (auto& [address, row] : expected) {
    for (auto [other, end] = actual.equal_range(address); other != end; ++other) {
      if (other->second.column_checksums != row.column_checksums) continue;
      const std::uint64_t common = std::min(row.copies, other->second.copies);
      row.copies -= common;
      other->second.copies -= common;
    }
  }
  for (Rows* rows : {&expected, &actual})
    std::erase_if(*rows, [](const auto& entry) { return entry.second.copies == 0; });
}

std::vector<RowDifference> compare_rows(Rows expected, Rows actual, const std::vector<std::string>& columns) {
  cancel_equal(expected, actual);
  std::vector<RowDifference> differences;
  for (const auto& [address, row] : expected) {
    const auto other = actual.extract(address);
    RowDifference& difference = differences.emplace_back(
        RowDifference{other ? RowDifference::Kind::changed : RowDifference::Kind::missing, row.key});
    difference.copies = row.copies;
    for (std::size_t index = 0; other && index < columns.size(); ++index) {
      if (row.column_checksums[index] != other.mapped().column_checksums[index])
        difference.columns.push_back(columns[index]);
    }
  }
  for (const auto& [address, row] : actual)
    differences.push_back({.kind = RowDifference::Kind::extra, .key = row.key, .copies = row.copies});
  // Shorter first puts whole numbers in their order.
  std::ranges::sort(differences, {},
                    [](const RowDifference& each) { return std::pair(each.key.size(), std::string_view(each.key)); });
  return differences;
}

}  // namespace

Result<RowDifferences> find_differences(Digester& expected, Digester& actual, const std::vector<std::string>& columns,
                                        bool side_by_side) {
  RowDifferences result;
  std::vector<std::string> chunks{""};
  for (std::size_t digits = digits_per_pass;; digits += digits_per_pass) {
    auto answers = ask_both(expected, actual, side_by_side, [&](Digester& side) { return side.sums(chunks, digits); });
    auto wanted = PENSTOCK_TRY(std::move(answers.first));
    auto found = PENSTOCK_TRY(std::move(answers.second));
    for (const auto& [chunk, sum] : found) wanted.try_emplace(chunk);

    chunks.clear();
    std::uint64_t rows = 0;
    for (const auto& [chunk, sum] : wanted) {
      if (digits == digits_per_pass) result.expected_rows += sum.rows;
      if (sum == found[chunk]) continue;
      const bool has_room = chunks.size() < most_chunks_followed || rows < most_rows_fetched / 2;
      result.has_more = result.has_more || !has_room;
      if (!has_room) continue;
      chunks.push_back(chunk);
      rows += std::max(sum.rows, found[chunk].rows);
    }
    if (chunks.empty()) return result;
    if (rows <= most_rows_fetched || digits == most_digits) break;
  }
  auto answers = ask_both(expected, actual, side_by_side, [&](Digester& side) { return side.rows(chunks); });
  Rows wanted = PENSTOCK_TRY(std::move(answers.first));
  result.found = compare_rows(std::move(wanted), PENSTOCK_TRY(std::move(answers.second)), columns);
  return result;
}

}  // namespace penstock
