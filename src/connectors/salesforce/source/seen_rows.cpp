#include "connectors/salesforce/source/seen_rows.hpp"

#include <array>

#include "state/packing.hpp"

namespace penstock::salesforce {
namespace {

constexpr std::string_view key_prefix = "salesforce.seen/";
constexpr std::uint64_t rows_version = 1;

std::uint64_t digest_of_numbers(std::int64_t one, std::int64_t other, std::uint64_t seed) {
  const std::array numbers{one, other};
  return bytes::hash({reinterpret_cast<const char*>(numbers.data()), sizeof numbers}, seed);
}

}  // namespace

std::uint64_t SeenRows::digest_of(std::span<const Value> cells, std::uint64_t seed) {
  for (const Value cell : cells) {
    switch (cell.type()) {
      case Type::text:
      case Type::bytes:
      case Type::decimal: seed = bytes::hash(cell.chars(), seed); break;
      case Type::list:
      case Type::map: seed = digest_of(cell.items(), digest_of_numbers(std::ssize(cell.items()), -1, seed)); break;
      case Type::timestamp: seed = digest_of_numbers(cell.timestamp().seconds, cell.timestamp().picos, seed); break;
      default: seed = digest_of_numbers(cell.integer(), static_cast<std::int64_t>(cell.type()), seed);
    }
  }
  return seed;
}

std::string SeenRows::Group::key() const { return std::string(key_prefix) + std::to_string(first); }

std::string SeenRows::Group::packed() const {
  Packer packer;
  packer.number(rows_version).number(first).number(static_cast<std::uint64_t>(latest_second));
  for (const std::uint64_t digest : digests) packer.number(digest);
  return packer.take();
}

Status SeenRows::resume(std::uint64_t count) {
  by_latest_.clear();
  all_.clear();
  StateChanges changes;
  for (const auto& [key, bytes] : PENSTOCK_TRY(state_.read(owner_, key_prefix))) {
    Unpacker unpacker(bytes);
    const bool is_known = unpacker.number() == rows_version;
    Group group{unpacker.number(), static_cast<std::int64_t>(unpacker.number())};
    if (!is_known || group.first >= count) {
      changes.erase(owner_, key);
      continue;
    }
    while (unpacker.has_more() && group.first + group.digests.size() < count)
      group.digests.push_back(unpacker.number());
    if (unpacker.has_more()) changes.put(owner_, key, group.packed());
    keep(std::move(group));
  }
  return changes.empty() ? Status() : state_.commit(changes);
}

Status SeenRows::add(std::uint64_t first, std::vector<std::uint64_t> digests, Timestamp latest) {
  if (digests.empty()) return {};
  Group group{first, latest.seconds, std::move(digests)};
  StateChanges changes;
  changes.put(owner_, group.key(), group.packed());
  PENSTOCK_TRY(state_.commit(changes));
  keep(std::move(group));
  return {};
}

Status SeenRows::forget_before(Timestamp time) {
  StateChanges changes;
  while (!by_latest_.empty() && by_latest_.begin()->first < time.seconds) {
    const Group& group = by_latest_.begin()->second;
    changes.erase(owner_, group.key());
    for (const std::uint64_t digest : group.digests) all_.erase(digest);
    by_latest_.erase(by_latest_.begin());
  }
  return changes.empty() ? Status() : state_.commit(changes);
}

void SeenRows::keep(Group group) {
  all_.insert(group.digests.begin(), group.digests.end());
  const std::int64_t latest = group.latest_second;
  by_latest_.emplace(latest, std::move(group));
}

}  // namespace penstock::salesforce
