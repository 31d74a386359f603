#include "core/shape.hpp"

#include <atomic>
#include <bit>
#include <optional>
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

/// Up to this many names, comparing each is as fast as hashing one.
constexpr std::size_t max_narrow_names = 24;

std::uint64_t hash_of(std::string_view name) { return bytes::hash(name, hash_seed); }
std::uint64_t combined(std::uint64_t so_far, std::uint64_t next) {
  return std::rotl(so_far, 23) * 0x9E3779B97F4A7C15 + next;
}

}  // namespace

/// A hash table over a list of names that only grows. Shapes that are prefixes of the list share it.
class NameIndex {
 public:
  static std::size_t slots_for(std::size_t names) { return std::bit_ceil(names * 2 + 1); }

  /// `room` is for the names, and the `slots_for` that many must be zero.
  NameIndex(std::span<std::string_view> room, std::span<std::uint32_t> slots, const ShapeTable& owner)
      : room_(room), slots_(slots), owner_(&owner) {}

  static NameIndex* make(std::size_t capacity, const ShapeTable& owner, Arena& arena) {
    const std::span slots(arena.allocate<std::uint32_t>(slots_for(capacity)), slots_for(capacity));
    std::ranges::fill(slots, 0);
    return arena.make(NameIndex({arena.allocate<std::string_view>(capacity), capacity}, slots, owner));
  }

  [[nodiscard]] std::span<const std::string_view> names() const { return room_.first(size_); }
  /// Whether `table` may add a name that follows those of `shape`.
  [[nodiscard]] bool can_extend(const Shape& shape, const ShapeTable& table) const {
    return owner_ == &table && size_ == shape.names.size() && size_ < room_.size();
  }

  /// `Shape::absent` if it has no such name.
  [[nodiscard]] std::size_t find(std::string_view name, std::uint64_t hash) const {
    return std::size_t{slot_for(name, hash)} - 1;
  }
  /// False if it has the name already. Requires room.
  bool add(std::string_view name, std::uint64_t hash) {
    std::uint32_t& slot = slot_for(name, hash);
    if (slot != 0) return false;
    room_[size_] = name;
    slot = ++size_;
    return true;
  }

 private:
  [[nodiscard]] std::uint32_t& slot_for(std::string_view name, std::uint64_t hash) const {
    for (std::size_t probe = hash;; ++probe) {
      std::uint32_t& slot = slots_[probe & (slots_.size() - 1)];
      if (slot == 0 || bytes::equal(room_[slot - 1], name)) return slot;
    }
  }

  std::span<std::string_view> room_;
  std::span<std::uint32_t> slots_;  // Each holds a place plus one.
  const ShapeTable* owner_;
  std::uint32_t size_ = 0;
};

std::size_t Shape::index_of(std::string_view name) const {
  std::size_t place = 0;
  if (name_index != nullptr) {
    place = name_index->find(name, hash_of(name));
  } else {
    while (place < names.size() && !bytes::equal(names[place], name)) ++place;
  }
  return place < names.size() ? place : absent;
}

ShapeTable::Entry& ShapeTable::entry_for(std::uint64_t hash, const auto& is_wanted) {
  for (std::size_t probe = hash;; ++probe) {
    Entry& entry = entries_[probe & (entries_.size() - 1)];
    if (entry.shape == nullptr || (entry.hash == hash && is_wanted(*entry.shape))) return entry;
  }
}

Result<const Shape*> ShapeTable::intern(std::span<const std::string_view> names, Arena& arena) {
  name_hashes_.clear();
  std::uint64_t hash = 0;
  for (const std::string_view name : names) hash = combined(hash, name_hashes_.emplace_back(hash_of(name)));
  if (count_ * 2 >= entries_.size()) grow();
  Entry& entry = entry_for(hash, [&](const Shape& known) { return known.has_names(names); });
  if (entry.shape != nullptr) return entry.shape;

  // A narrow shape needs its index only here, to find a repeat.
  NameIndex* const kept = names.size() > max_narrow_names ? NameIndex::make(names.size(), *this, arena) : nullptr;
  std::optional<NameIndex> passing;
  if (kept == nullptr) {
    seen_.assign(NameIndex::slots_for(names.size() * 2), 0);
    passing.emplace(std::span(arena.allocate<std::string_view>(names.size()), names.size()), seen_, *this);
  }
  NameIndex& index = passing ? *passing : *kept;
  for (std::size_t place = 0; place < names.size(); ++place) {
    if (index.add(names[place], name_hashes_[place])) continue;
    return record_error("the name " + quoted(names[place]) + " appears twice in one object",
                        "remove or rename one, since keeping either would drop the other's value");
  }
  entry = {hash, arena.make(Shape{next_shape_id(), index.names(), hash, kept})};
  ++count_;
  return entry.shape;
}

const Shape& ShapeTable::extend(const Shape& shape, std::string_view name, Arena& arena) {
  const std::size_t size = shape.names.size();
  if (shape.name_index == nullptr) {
    thread_local std::vector<std::string_view> names;
    names.assign(shape.names.begin(), shape.names.end());
    names.push_back(name);
    return **intern(names, arena);
  }
  const std::uint64_t hash = combined(shape.hash, hash_of(name));
  if (count_ * 2 >= entries_.size()) grow();
  Entry& entry = entry_for(hash, [&](const Shape& known) {
    return known.names.size() == size + 1 && known.names.back() == name &&
           (known.name_index == shape.name_index || shape.has_names(known.names.first(size)));
  });
  if (entry.shape != nullptr) return *entry.shape;

  NameIndex* index = shape.name_index;
  if (!index->can_extend(shape, *this)) {
    index = NameIndex::make(size + size / 2, *this, arena);
    for (const std::string_view each : shape.names) index->add(each, hash_of(each));
  }
  index->add(name, hash_of(name));
  entry = {hash, arena.make(Shape{next_shape_id(), index->names(), hash, index})};
  ++count_;
  return *entry.shape;
}

void ShapeTable::clear() {
  // The next batch is likely to need as many.
  entries_.assign(std::bit_ceil(count_ * 3), {});
  count_ = 0;
}

void ShapeTable::grow() {
  const std::vector<Entry> old = entries_;
  entries_.assign(std::max<std::size_t>(32, old.size() * 4), {});
  for (const Entry& entry : old) {
    if (entry.shape != nullptr) entry_for(entry.hash, [](const Shape&) { return false; }) = entry;
  }
}

}  // namespace penstock
