#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "connectors/generator/collection.hpp"
#include "plugin/source.hpp"

namespace penstock::generator {

/// When records are made. Zero means no limit, and no pauses.
struct Schedule {
  std::uint64_t record_count = 0;
  double per_second = 0;
  Duration generate_time{};
  Duration sleep_time{};
};

/// Requires at least one collection.
std::unique_ptr<Source> make_source(std::vector<Collection> collections, Schedule schedule, const Context& context);

}  // namespace penstock::generator
