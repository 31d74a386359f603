#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/arena.hpp"
#include "core/result.hpp"
#include "core/value.hpp"

namespace penstock::expr::go {

struct Token {
  enum class Kind : std::uint8_t { text, open, close, word, field, variable, dot, literal, sign, end_of_input };

  Kind kind = Kind::end_of_input;
  std::string_view spelling;  ///< A view of the template.
  Value value;                ///< Of a literal.
  bool follows_space = false;
};

/// Applies trim markers and drops comments. Each `open` has its `close`, and the last token is `end_of_input`.
/// Literals live in `constants` or in `text`.
Result<std::vector<Token>> tokenize(std::string_view text, Arena& constants);

/// Where `part`, a view of `text`, lies in it.
inline TextRange range_in(std::string_view text, std::string_view part) {
  return {static_cast<std::size_t>(part.data() - text.data()), part.size()};
}

}  // namespace penstock::expr::go
