#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

// What connectors contribute to `penstock doctor`.
namespace penstock {

struct Finding {
  enum class Level : std::uint8_t { ok, warning, failure };

  Level level = Level::ok;
  std::string message;
  std::string remedy;
};

class Findings {
 public:
  void ok(std::string message) { all_.push_back({Finding::Level::ok, std::move(message)}); }
  void warn(const Error& problem) { all_.push_back({Finding::Level::warning, problem.message, problem.remedy}); }
  void fail(const Error& problem) { all_.push_back({Finding::Level::failure, problem.message, problem.remedy}); }

  [[nodiscard]] const std::vector<Finding>& all() const { return all_; }

 private:
  std::vector<Finding> all_;
};

/// One record as a destination's encoder wrote it.
struct Arrival {
  std::string source;  ///< As in Mark::source.
  std::string_view encoded;
};

}  // namespace penstock
