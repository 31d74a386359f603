#include "plugin/message.hpp"

#include <endian.h>

#include <mutex>
#include <set>

namespace penstock {

const WireSchema* intern_schema(WireSchema schema) {
  static std::mutex mutex;
  static std::set<WireSchema> schemas;
  const std::scoped_lock lock(mutex);
  return &*schemas.insert(std::move(schema)).first;
}

std::int32_t frame_id(std::string_view framed) {
  return static_cast<std::int32_t>(be32toh(bytes::load<std::uint32_t>(framed.data() + 1)));
}

void set_frame_id(char* frame, std::int32_t id) {
  const std::uint32_t big_endian = htobe32(static_cast<std::uint32_t>(id));
  std::memcpy(frame + 1, &big_endian, sizeof big_endian);
}

}  // namespace penstock
