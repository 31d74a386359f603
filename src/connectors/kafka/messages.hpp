#pragma once

#include <span>
#include <string_view>

#include "core/bytes.hpp"
#include "plugin/message.hpp"

namespace penstock::kafka {

/// What the destination's encoder writes for a record that has messages.
struct MessagesPlace {
  std::span<const Message> messages;
};

/// Takes what that encoder wrote for one record. Each message has a topic.
inline std::span<const Message> messages_at(std::string_view encoded) {
  if (encoded.empty()) return {};
  return bytes::load<MessagesPlace>(encoded.data()).messages;
}

}  // namespace penstock::kafka
