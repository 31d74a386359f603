#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "core/stop_signal.hpp"
#include "state/store.hpp"

namespace penstock {

/// State that other processes change too. A commit that fails as transient may have been made, so repeat it.
class ContendedStore : public StateStore {
 public:
  /// Commits only if each of these entries has that value, or is absent if it has none. Such commits take turns.
  virtual Result<bool> commit_if(std::span<const StateChanges::Entry> expected, const StateChanges& changes) = 0;
};

/// The right to fill one seat of a pipeline, renewed in the background and given back on destruction. As a store, it
/// commits only while nobody has taken the seat since.
class Lease : public ContendedStore {
 public:
  static constexpr std::chrono::seconds length{5};

  struct Holding {
    std::uint64_t seat = 0;
    std::uint64_t epoch = 0;  ///< Above those of the seat's earlier leases.
    std::string line;         ///< Letters and digits that all leases of the seat have, and no other.
  };

  [[nodiscard]] virtual const Holding& holding() const = 0;
  /// Asks the store. Success means that the next lease of the seat had not begun when this was called.
  virtual Status confirm() = 0;
  /// How long it lasts if it is not renewed. Once that is zero, it stays so.
  [[nodiscard]] virtual StopSignal::Duration time_left() = 0;
  /// Stops renewing it, and counts it as lost.
  virtual void resign() = 0;
};

/// The state of several instances.
class SharedStore : public ContendedStore {
 public:
  /// Null if this process has the state to itself.
  static SharedStore* of(StateStore& state) { return dynamic_cast<SharedStore*>(&state); }

  /// Null while another lease of that seat lasts. It must not outlive the store.
  virtual Result<std::unique_ptr<Lease>> take_lease(const std::string& pipeline, std::uint64_t seat) = 0;
};

/// Null if the database holds no state and `creates` is false. Fails as `busy` if the server is out of reach.
Result<std::unique_ptr<SharedStore>> open_state_in_postgres(const std::string& url, bool creates);

}  // namespace penstock
