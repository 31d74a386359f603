#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/json_text.hpp"
#include "state/store.hpp"

// Reading and removing stored dead letters. All of it may be done beside a running pipeline.
namespace penstock {

/// A part that is empty leaves none out.
struct LetterChoice {
  std::string pipeline;
  std::vector<std::uint64_t> ids;
  std::string step;  ///< With or without the pipeline's id before it.
  std::uint64_t after_id = 0;
};

/// Calls `visit` in the order of ids, until it gives false. Each letter has the reason of its latest failure.
/// An id that names no letter is a config error, once the ones before it have been visited.
Status visit_letters(StateStore& state, const LetterChoice& choice, const std::function<bool(StoredLetter&)>& visit);
/// The same with the reason of each one's first failure, which spares reading all the later ones.
Status scan_letters(StateStore& state, const LetterChoice& choice, const std::function<bool(StoredLetter&)>& visit);
/// With the reason of its first failure.
Result<std::optional<StoredLetter>> find_letter(StateStore& state, const std::string& pipeline, std::uint64_t id);

/// Finds letters as `find_letter` does, but reads those that lie close together with one request.
class LetterReader {
 public:
  LetterReader(StateStore& state, std::string pipeline) : state_(state), pipeline_(std::move(pipeline)) {}

  /// Gives the first of `ids`, which go on with those that will be asked for next.
  Result<std::optional<StoredLetter>> take(std::span<const std::uint64_t> ids);

 private:
  StateStore& state_;
  std::string pipeline_;
  std::vector<StoredLetter> page_;
};

/// Removes all of them or none, and gives their number.
Result<std::size_t> drop_letters(StateStore& state, const LetterChoice& choice);

void remove_letter(StateChanges& changes, std::uint64_t id);
/// For a letter that failed again. It keeps its id, and so its place among the others.
void restate_reason(StateChanges& changes, std::uint64_t id, std::string_view reason);
/// As a letter's reason is stored.
std::string reason_of(const Error& error);

/// With none of the record's values.
JsonObject letter_summary_json(const StoredLetter& stored);
JsonObject letter_json(const StoredLetter& stored);

}  // namespace penstock
