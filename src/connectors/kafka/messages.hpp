#pragma once

#include <span>
#include <string_view>

#include "core/bytes.hpp"
#include "plugin/message.hpp"

namespace penstock::kafka {

/// Takes what the destination's encoder wrote for one record. Each message has a topic.
inline std::span<const Message> messages_at(std::string_view encoded) {
  if (encoded.empty()) return {};
  return bytes::load<std::span<const Message>>(encoded.data());
}

}  // namespace penstock::kafka
