#include "engine/letter_box.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base64.hpp"
#include "core/secrets.hpp"
#include "core/text.hpp"
#include "engine/letter_content.hpp"

namespace penstock {
namespace {

constexpr const char* reasons_owner = "/dead-letters";
/// Small, since a letter may be as large as a record.
constexpr std::size_t page_size = 32;

std::string reason_key(std::uint64_t id) { return fmt::format("reason/{}", id); }

bool is_of_step(const DeadLetter& letter, const std::string& step) {
  return step.empty() || letter.step == step || letter.step == letter.pipeline + ":" + step;
}

}  // namespace

Result<std::optional<StoredLetter>> find_letter(StateStore& state, const std::string& pipeline, std::uint64_t id) {
  std::vector<StoredLetter> next = PENSTOCK_TRY(state.read_letters(pipeline, id - 1, 1));
  if (next.empty() || next.front().id != id) return std::optional<StoredLetter>();
  return std::optional(std::move(next.front()));
}

Result<std::optional<StoredLetter>> LetterReader::take(std::span<const std::uint64_t> ids) {
  const std::uint64_t id = ids.front();
  if (std::ranges::count(page_, id, &StoredLetter::id) == 0) {
    const auto is_close = [&](std::uint64_t next) { return next >= id && next - id < page_size; };
    const auto close = std::ranges::count_if(ids.first(std::min(ids.size(), page_size)), is_close);
    page_ = PENSTOCK_TRY(state_.read_letters(pipeline_, id - 1, static_cast<std::size_t>(close)));
  }
  const auto found = std::ranges::find(page_, id, &StoredLetter::id);
  if (found == page_.end()) return std::optional<StoredLetter>();
  return std::optional(std::exchange(*found, {}));
}

Status visit_letters(StateStore& state, const LetterChoice& choice, const std::function<bool(StoredLetter&)>& visit) {
  const std::string wanted = choice.ids.size() == 1 ? reason_key(choice.ids.front()) : "reason/";
  const auto reasons = PENSTOCK_TRY(state.read(reasons_owner, wanted));
  return scan_letters(state, choice, [&](StoredLetter& stored) {
    if (const auto latest = reasons.find(reason_key(stored.id)); latest != reasons.end())
      stored.letter.reason = latest->second;
    return visit(stored);
  });
}

Status scan_letters(StateStore& state, const LetterChoice& choice, const std::function<bool(StoredLetter&)>& visit) {
  const auto goes_on_after = [&](StoredLetter& stored) {
    return !is_of_step(stored.letter, choice.step) || visit(stored);
  };
  for (const std::uint64_t id : std::set(choice.ids.begin(), choice.ids.end())) {
    std::optional<StoredLetter> stored = PENSTOCK_TRY(find_letter(state, choice.pipeline, id));
    if (!stored) {
      const std::string where = choice.pipeline.empty() ? "" : " in pipeline " + quoted(choice.pipeline);
      return config_error(fmt::format("there is no dead letter {}{}", id, where), "`penstock dlq list` has their ids");
    }
    if (!goes_on_after(*stored)) return {};
  }
  for (std::uint64_t after_id = choice.after_id; choice.ids.empty();) {
    std::vector<StoredLetter> page = PENSTOCK_TRY(state.read_letters(choice.pipeline, after_id, page_size));
    for (StoredLetter& stored : page) {
      after_id = stored.id;
      if (!goes_on_after(stored)) return {};
    }
    if (page.size() < page_size) break;
  }
  return {};
}

Result<std::size_t> drop_letters(StateStore& state, const LetterChoice& choice) {
  StateChanges changes;
  PENSTOCK_TRY(scan_letters(state, choice, [&](const StoredLetter& stored) {
    remove_letter(changes, stored.id);
    return true;
  }));
  PENSTOCK_TRY(state.commit(changes));
  return changes.removed_letters.size();
}

void remove_letter(StateChanges& changes, std::uint64_t id) {
  changes.removed_letters.push_back(id);
  changes.erase(reasons_owner, reason_key(id));
}

void restate_reason(StateChanges& changes, std::uint64_t id, std::string_view reason) {
  changes.put(reasons_owner, reason_key(id), std::string(reason));
}

std::string reason_of(const Error& error) { return printable(redact(error.text())); }

JsonObject letter_summary_json(const StoredLetter& stored) {
  const DeadLetter& letter = stored.letter;
  return JsonObject()
      .number("id", stored.id)
      .text("pipeline", letter.pipeline)
      .text("step", letter.step)
      .text("place", letter.place)
      .text("reason", letter.reason)
      .text("failedAt", stored.failed_at);
}

JsonObject letter_json(const StoredLetter& stored) {
  const std::optional<std::string>& original = stored.letter.original;
  Buffer encoded;
  if (original) base64::encode(*original, encoded);
  return letter_summary_json(stored)
      .json("record", shown_record(stored.letter.record))
      .text("original", original ? std::optional(encoded.view()) : std::nullopt);
}

}  // namespace penstock
