#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "state/postgres/link.hpp"

namespace penstock::postgres {

/// Renews all leases of a process with one statement a second. It has a connection of its own, so that a long commit
/// cannot cost a lease. Thread-safe.
class LeaseKeeper {
 public:
  using Clock = std::chrono::steady_clock;

  /// One lease, as this process knows it.
  struct Tenancy {
    std::string key;  ///< Its pipeline, seat and epoch, as a list of SQL literals.
    std::atomic<Clock::time_point> deadline;
    std::atomic<bool> has_ended = false;

    /// Picks its row of `penstock_leases`.
    [[nodiscard]] std::string condition() const { return "(pipeline, seat, epoch) = (" + key + ")"; }
    /// Once that is zero, it stays so.
    Clock::duration time_left();
  };

  explicit LeaseKeeper(std::string url) : link_(std::move(url), std::chrono::seconds(2)) {}
  LeaseKeeper(const LeaseKeeper&) = delete;
  LeaseKeeper& operator=(const LeaseKeeper&) = delete;
  ~LeaseKeeper() { closing_.raise(); }

  /// Renews it until it ends. It must live until `give_back`.
  void keep(Tenancy& tenancy);
  /// Ends it, and frees its seat at once if the server can be told. May be repeated.
  void give_back(Tenancy& tenancy);

  /// The SQL for when a lease runs out that is taken or renewed now.
  static std::string next_expiry();

 private:
  void renew_all();

  StateLink link_;
  std::mutex mutex_;  // Held across requests, so that no renewal can follow a lease's return.
  std::vector<Tenancy*> tenancies_;
  StopSignal closing_;
  std::jthread thread_;  // Started with the first lease, by when the process has blocked its signals.
};

}  // namespace penstock::postgres
