#include "formats/avro/resolution.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/text.hpp"
#include "formats/avro/json_encoding.hpp"

namespace penstock::avro {
namespace {

bool names_match(const Node& written, const Node& wanted) {
  return written.simple_name() == wanted.simple_name() || std::ranges::any_of(wanted.aliases, [&](auto alias) {
           return alias == written.full_name || alias == written.simple_name();
         });
}

/// A number must keep its meaning: only a wider decimal, or a bare type on either side, may differ.
bool meanings_match(const Node& written, const Node& wanted) {
  if (written.logical == Logical::none || wanted.logical == Logical::none) return true;
  if (written.logical != wanted.logical) return false;
  return written.scale == wanted.scale && written.precision <= wanted.precision;
}

bool is_promotion(Kind from, Kind to) {
  if (from >= Kind::int32 && from < to && to <= Kind::float64) return true;
  return (from == Kind::bytes && to == Kind::string) || (from == Kind::string && to == Kind::bytes);
}

bool matches(const Node& written, const Node& wanted) {
  if (!meanings_match(written, wanted)) return false;
  if (written.kind != wanted.kind) return is_promotion(written.kind, wanted.kind);
  return written.size == wanted.size && names_match(written, wanted);
}

/// The type, or the branch of it, that takes `written`. The same type goes before one that it can be promoted to.
const Node* match_in(const Node& written, const Node& wanted) {
  if (wanted.kind != Kind::choice) return matches(written, wanted) ? &wanted : nullptr;
  const std::optional<std::size_t> same = wanted.position_of(written.label());
  if (same && matches(written, *wanted.branches[*same])) return wanted.branches[*same];
  const auto found =
      std::ranges::find_if(wanted.branches, [&](const Node* branch) { return matches(written, *branch); });
  return found == wanted.branches.end() ? nullptr : *found;
}

/// Works through a queue, since a chain of named types may be longer than the stack is deep.
class Resolver {
 public:
  explicit Resolver(std::deque<Reading>& readings) : readings_(readings) {}

  Status resolve(const Node& written, const Node& wanted) {
    PENSTOCK_TRY(reading_for(written, wanted));
    // NOLINTNEXTLINE(modernize-loop-convert): the queue grows meanwhile.
    for (std::size_t index = 0; index < readings_.size(); ++index) PENSTOCK_TRY(complete(readings_[index]));
    return {};
  }

 private:
  const Reading* enqueue(const Node& written, const Node& wanted, const Node* within, bool is_unwanted = false) {
    const Reading*& known = known_[{&written, &wanted, within, is_unwanted}];
    if (known == nullptr)
      known = &readings_.emplace_back(Reading{&written, &wanted, within, readings_.size(), is_unwanted});
    return known;
  }

  Result<const Reading*> reading_for(const Node& written, const Node& wanted) {
    if (written.kind == Kind::choice) return enqueue(written, wanted, nullptr);
    const Node* const match = match_in(written, wanted);
    if (match == nullptr) return config_error(written.describe() + " cannot be read as " + wanted.describe());
    return enqueue(written, *match, match == &wanted ? nullptr : &wanted);
  }

  Status complete(Reading& reading) {
    const Node& written = *reading.written;
    const Node& wanted = *reading.wanted;
    if (written.kind == Kind::record) return complete_record(reading);
    if (written.item != nullptr) reading.item = PENSTOCK_TRY(reading_for(*written.item, *wanted.item));
    for (const Node* branch : written.branches) {
      const Result<const Reading*> found = reading_for(*branch, wanted);
      reading.branches.push_back(found.ok() ? *found : enqueue(*branch, *branch, nullptr, true));
    }
    if (written.kind != Kind::enumeration) return {};
    const Value fallback = wanted.json.find("default");
    for (const std::string_view symbol : written.symbols) {
      auto position = wanted.position_of(symbol);
      if (!position && fallback.is(Type::text)) position = wanted.position_of(fallback.chars());
      reading.symbols.push_back(position ? std::optional(wanted.symbols[*position]) : std::nullopt);
    }
    return {};
  }

  Status complete_record(Reading& reading) {
    const std::vector<Member>& written = reading.written->members;
    const std::vector<Member>& wanted = reading.wanted->members;
    std::unordered_map<std::string_view, std::size_t> slots;
    for (std::size_t slot = 0; slot < wanted.size(); ++slot) slots.emplace(wanted[slot].name, slot);
    for (std::size_t slot = 0; slot < wanted.size(); ++slot) {
      if (reading.written->position_of(wanted[slot].column)) continue;
      for (const std::string_view alias : wanted[slot].aliases) slots.emplace(alias, slot);
    }

    std::vector<bool> is_filled(wanted.size());
    for (const Member& member : written) {
      const auto found = slots.find(member.name);
      const bool is_wanted = found != slots.end() && !is_filled[found->second];
      const auto part = reading_for(*member.type, is_wanted ? *wanted[found->second].type : *member.type);
      if (!part.ok()) return part.error().within("field " + quoted(member.name));
      reading.parts.push_back({*part, is_wanted ? found->second : Reading::Part::skipped});
      if (is_wanted) is_filled[found->second] = true;
    }
    for (std::size_t slot = 0; slot < wanted.size(); ++slot) {
      if (!is_filled[slot]) reading.defaults.push_back(PENSTOCK_TRY(default_part(wanted[slot], slot)));
    }
    return {};
  }

  Result<Reading::Part> default_part(const Member& member, std::size_t slot) {
    const std::string field = "field " + quoted(member.name);
    if (member.default_value().is(Type::missing)) return config_error(field + " was not written and has no default");
    Buffer datum;
    const Status status = default_to_binary(member, datum);
    if (!status.ok()) return config_error(status.error().message).within(field);
    const Reading* const reading = PENSTOCK_TRY(reading_for(*member.type, *member.type));
    return Reading::Part{reading, slot, std::string(datum.view())};
  }

  std::deque<Reading>& readings_;
  std::map<std::tuple<const Node*, const Node*, const Node*, bool>, const Reading*> known_;
};

}  // namespace

Result<std::shared_ptr<const Resolution>> Resolution::make(SchemaRef writer, SchemaRef reader) {
  const auto made = std::make_shared<Resolution>();
  PENSTOCK_TRY(Resolver(made->readings_).resolve(writer->root(), reader->root()));
  made->writer_ = std::move(writer);
  made->reader_ = std::move(reader);
  return std::shared_ptr<const Resolution>(made);
}

}  // namespace penstock::avro
