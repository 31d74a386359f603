#include "state/postgres/lease_keeper.hpp"

#include <fmt/core.h>

#include "core/log.hpp"
#include "state/shared_store.hpp"

namespace penstock::postgres {
namespace {

using namespace std::chrono_literals;

constexpr auto renewal_interval = 1s;

}  // namespace

LeaseKeeper::Clock::duration LeaseKeeper::Tenancy::time_left() {
  const Clock::duration left = deadline.load() - Clock::now();
  if (left <= 0s) has_ended = true;
  return has_ended ? 0s : left;
}

/// By the server's clock, so that those of the instances need not agree.
std::string LeaseKeeper::next_expiry() {
  return fmt::format("clock_timestamp() + interval '{} s'", Lease::length.count());
}

void LeaseKeeper::keep(Tenancy& tenancy) {
  const std::scoped_lock lock(mutex_);
  tenancies_.push_back(&tenancy);
  if (thread_.joinable()) return;
  thread_ = std::jthread([this] {
    while (closing_.sleep_for(renewal_interval)) renew_all();
  });
}

void LeaseKeeper::give_back(Tenancy& tenancy) {
  tenancy.has_ended = true;
  const std::scoped_lock lock(mutex_);
  if (std::erase(tenancies_, &tenancy) == 0 || Clock::now() >= tenancy.deadline.load()) return;
  // If this fails, it runs out by itself.
  std::ignore = link_.run("UPDATE penstock_leases SET expires_at = '-infinity' WHERE " + tenancy.condition());
}

void LeaseKeeper::renew_all() {
  const std::scoped_lock lock(mutex_);
  std::vector<Tenancy*> live;
  std::string rows;
  for (Tenancy* tenancy : tenancies_) {
    if (tenancy->time_left() == 0s) continue;
    rows += fmt::format("{}({}, {})", live.empty() ? "" : ", ", live.size(), tenancy->key);
    live.push_back(tenancy);
  }
  if (live.empty()) return;

  const Clock::time_point asked_at = Clock::now();
  const Result<Rows> renewed = link_.run(fmt::format(R"(
    UPDATE penstock_leases AS lease SET expires_at = {} FROM (VALUES {}) AS own (number, pipeline, seat, epoch)
    WHERE (lease.pipeline, lease.seat, lease.epoch) = (own.pipeline, own.seat, own.epoch) RETURNING own.number)",
                                                     next_expiry(), rows));
  if (!renewed.ok()) return log::warn("a lease was not renewed: " + renewed.error().message);
  for (const Rows::Row row : *renewed)
    std::exchange(live.at(static_cast<std::size_t>(row.number(0))), nullptr)->deadline = asked_at + Lease::length;
  for (Tenancy* taken_over : live) {
    if (taken_over != nullptr) taken_over->has_ended = true;
  }
}

}  // namespace penstock::postgres
