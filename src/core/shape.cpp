#include "core/shape.hpp"

#include <atomic>
#include <bit>
#include <random>

#include "core/text.hpp"

namespace penstock {
namespace {

std::uint64_t next_shape_id() {
  // Ids are taken in blocks, so threads that meet new layouts all the time do not share a cache line.
  constexpr std::uint64_t block = 1 << 16;
  static std::atomic<std::uint64_t> next_block{block};
  thread_local std::uint64_t next = 0;
  if (next % block == 0) next = next_block.fetch_add(block, std::memory_order_relaxed);
  return next++;
}

// Names come from outside; an unknown seed keeps them from being chosen to collide.
const std::uint64_t hash_seed = std::random_device()();

}  // namespace

Result<const Shape*> ShapeTable::intern(std::span<const std::string_view> names, Arena& arena) {
  name_hashes_.clear();
  std::uint64_t hash = 0;
  for (const std::string_view name : names) {
    name_hashes_.push_back(bytes::hash(name, hash_seed));
    hash = std::rotl(hash, 23) * 0x9E3779B97F4A7C15 + name_hashes_.back();
  }
  if (count_ * 2 >= entries_.size()) grow();
  Entry& entry = entry_for(hash, names);
  if (entry.shape != nullptr) return entry.shape;

  if (const std::string_view* repeat = find_repeat(names)) {
    return record_error("the name " + quoted(*repeat) + " appears twice in one object",
                        "remove or rename one, since keeping either would drop the other's value");
  }
  entry = {hash, arena.make(Shape{next_shape_id(), arena.copy(names)})};
  ++count_;
  return entry.shape;
}

void ShapeTable::clear() {
  entries_.clear();
  count_ = 0;
}

ShapeTable::Entry& ShapeTable::entry_for(std::uint64_t hash, std::span<const std::string_view> names) {
  for (std::size_t probe = hash;; ++probe) {
    Entry& entry = entries_[probe & (entries_.size() - 1)];
    if (entry.shape == nullptr || (entry.hash == hash && entry.shape->has_names(names))) return entry;
  }
}

void ShapeTable::grow() {
  const std::vector<Entry> old = entries_;
  entries_.assign(std::max<std::size_t>(32, old.size() * 4), {});
  for (const Entry& entry : old) {
    if (entry.shape != nullptr) entry_for(entry.hash, entry.shape->names) = entry;
  }
}

const std::string_view* ShapeTable::find_repeat(std::span<const std::string_view> names) {
  seen_.assign(std::bit_ceil(names.size() * 4), 0);  // Holds an index plus one.
  const std::size_t mask = seen_.size() - 1;
  for (std::uint32_t index = 0; index < names.size(); ++index) {
    std::size_t probe = name_hashes_[index] & mask;
    for (; seen_[probe] != 0; probe = (probe + 1) & mask) {
      if (bytes::equal(names[seen_[probe] - 1], names[index])) return &names[index];
    }
    seen_[probe] = index + 1;
  }
  return nullptr;
}

}  // namespace penstock
