#include "plugin/message.hpp"

#include <mutex>
#include <set>

namespace penstock {

const WireSchema* intern_schema(WireSchema schema) {
  static std::mutex mutex;
  static std::set<WireSchema> schemas;
  const std::scoped_lock lock(mutex);
  return &*schemas.insert(std::move(schema)).first;
}

}  // namespace penstock
