#pragma once

#include <span>
#include <string_view>

#include "core/bytes.hpp"
#include "plugin/message.hpp"

namespace penstock::kafka {

/// What the destination's encoder writes for a record that has messages.
struct MessagesPlace {
  std::span<const Message> messages;
  std::string_view table;  ///< Empty unless the record is a change of a database's table.
};

/// Takes what that encoder wrote for one record. Each message has a topic.
inline MessagesPlace place_at(std::string_view encoded) {
  return encoded.empty() ? MessagesPlace() : bytes::load<MessagesPlace>(encoded.data());
}
inline std::span<const Message> messages_at(std::string_view encoded) { return place_at(encoded).messages; }

}  // namespace penstock::kafka
