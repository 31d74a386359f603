#include "core/vitals.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace penstock::vitals {
namespace {

struct Board {
  std::mutex mutex;
  // Both by component. A list stays once it is empty, since the next call is soon to come.
  std::map<std::string, std::list<const Call*>, std::less<>> calls;
  std::map<std::string, std::list<const Readings*>, std::less<>> readings;
};

/// Never destroyed, since a thread that hangs may outlast `main`.
Board& board() {
  static auto* const only = new Board;
  return *only;
}

thread_local Call* innermost_call = nullptr;
thread_local Waiting::For waiting_for = Waiting::For::answer;

}  // namespace

Call::Call(std::string component, const StopSignal* abandoned)
    : component_(std::move(component)), abandoned_(abandoned), outer_(std::exchange(innermost_call, this)) {
  const std::scoped_lock lock(board().mutex);
  std::list<const Call*>& calls = board().calls[component_];
  place_ = calls.insert(calls.end(), this);
}

Call::~Call() {
  innermost_call = outer_;
  const std::scoped_lock lock(board().mutex);
  board().calls[component_].erase(place_);
}

std::string Call::current_component() { return innermost_call == nullptr ? "" : innermost_call->component_; }

Clock::duration Call::longest(std::string_view component) {
  const Clock::time_point now = Clock::now();
  Clock::time_point oldest = now;
  const std::scoped_lock lock(board().mutex);
  const auto calls = board().calls.find(component);
  if (calls == board().calls.end()) return {};
  for (const Call* call : calls->second) {
    const bool is_abandoned = call->abandoned_ != nullptr && call->abandoned_->raised();
    if (!is_abandoned) oldest = std::min(oldest, call->busy_since_.load());
  }
  return now - oldest;
}

Rest::Rest(bool applies) : call_(applies ? innermost_call : nullptr) {
  if (call_ != nullptr) call_->busy_since_ = Clock::time_point::max();
}

Rest::~Rest() {
  if (call_ != nullptr) call_->busy_since_ = Clock::now();
}

Waiting::Waiting(For what) : outer_(std::exchange(waiting_for, what)) {}

Waiting::~Waiting() { waiting_for = outer_; }

bool Waiting::is_for_news() { return waiting_for == For::news; }

Readings::Readings(std::string component) : component_(std::move(component)) {
  const std::scoped_lock lock(board().mutex);
  std::list<const Readings*>& readings = board().readings[component_];
  place_ = readings.insert(readings.end(), this);
}

Readings::~Readings() {
  const std::scoped_lock lock(board().mutex);
  board().readings[component_].erase(place_);
}

void Readings::show(std::vector<Reading> readings) {
  const std::scoped_lock lock(board().mutex);
  readings_ = std::move(readings);
}

std::vector<Reading> Readings::of(std::string_view component) {
  const std::scoped_lock lock(board().mutex);
  const auto found = board().readings.find(component);
  if (found == board().readings.end() || found->second.empty()) return {};
  return found->second.front()->readings_;
}

}  // namespace penstock::vitals
