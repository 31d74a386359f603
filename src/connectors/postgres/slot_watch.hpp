#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "connectors/postgres/server.hpp"
#include "connectors/postgres/slot.hpp"

namespace penstock::postgres {

/// Says that a slot holds back much log, or is about to be given up; nothing while it is healthy.
std::optional<Error> retention_warning(const std::string& name, const Slot& slot);

/// Looks at a slot on a thread of its own, since the log piles up just when the source's thread is held up.
class SlotWatch {
 public:
  SlotWatch(Server& server, std::string slot, std::string id)
      : server_(server), slot_(std::move(slot)), id_(std::move(id)), thread_([this] { watch(); }) {}
  ~SlotWatch() { stop_.raise(); }

  /// Whether its last look failed, as it does while the server shuts down. Thread-safe.
  [[nodiscard]] bool saw_server_leave() const { return saw_server_leave_; }

 private:
  void watch();

  Server& server_;
  std::string slot_;
  std::string id_;
  StopSignal stop_;
  std::atomic<bool> saw_server_leave_ = false;
  std::jthread thread_;
};

}  // namespace penstock::postgres
