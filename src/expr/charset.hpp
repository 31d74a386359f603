#pragma once

#include <memory>
#include <string_view>

#include "core/arena.hpp"
#include "core/result.hpp"

struct UConverter;

namespace penstock::expr {

/// A character encoding. What it cannot hold is an error, never a `?`. For one thread at a time.
class Charset {
 public:
  static Result<Charset> parse(std::string_view name);

  /// Each result is its argument, or lives in `arena`.
  [[nodiscard]] Result<std::string_view> encode(std::string_view text, Arena& arena) const;
  [[nodiscard]] Result<std::string_view> decode(std::string_view bytes, Arena& arena) const;

 private:
  std::shared_ptr<UConverter> converter_;  // Null for UTF-8.
};

}  // namespace penstock::expr
