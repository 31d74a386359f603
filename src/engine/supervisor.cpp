#include "engine/supervisor.hpp"

#include <algorithm>
#include <utility>

#include "core/log.hpp"
#include "core/text.hpp"
#include "engine/candidacy.hpp"

namespace penstock {
namespace {

using namespace std::chrono_literals;

void abandon_needless_wait(PipelineRun* run) {
  if (run == nullptr || !run->waits_needlessly()) return;
  log::warn(run->status().id + ": not waiting for the outage to end; the next run delivers what is left");
  run->abandon();
}

}  // namespace

Status Supervisor::start(PipelinePlan plan) {
  const std::scoped_lock lock(mutex_);
  if ((is_closing_ && !is_starting_) || ended_.raised()) return transient_error("the process is ending");
  const auto earlier = find(plan.id);
  if (earlier != entries_.end() && (*earlier)->report.is_running)
    return config_error("pipeline " + quoted(plan.id) + " is running already");

  const auto entry = std::make_shared<Entry>();
  RunReport& report = entry->report;
  report.plan = std::make_shared<const PipelinePlan>(std::move(plan));
  report.is_running = true;
  if (is_closing_) entry->drain();
  if (SharedStore::of(state_) == nullptr) {
    prepare_run(*entry, state_, nullptr);
  } else {
    report.status.id = report.plan->id;
    report.meters = std::make_shared<Meters>(*report.plan, inspector_);
  }
  if (!options_.once) log::info(report.plan->id + ": running");
  entry->thread = std::jthread([this, &own = *entry] { run_to_end(own); });
  (earlier == entries_.end() ? entries_.emplace_back() : *earlier) = entry;
  return {};
}

void Supervisor::start_unless_stopped(std::vector<PipelinePlan> plans) {
  for (PipelinePlan& plan : plans) {
    if (plan.stopped) {
      log::info(plan.id + ": not started, since its status is stopped");
    } else if (const Status status = start(std::move(plan)); !status.ok()) {
      log::error(status.error().text());
    }
  }
}

void Supervisor::Entry::drain() {
  dismissed.raise();
  if (run) run->drain();
}

void Supervisor::prepare_run(Entry& entry, StateStore& state, const Term* term) {
  const auto meters = std::make_shared<Meters>(*entry.report.plan, inspector_);
  entry.report.meters = meters;
  entry.report.is_standby = false;
  entry.run = std::make_unique<PipelineRun>(*entry.report.plan, state, workers_, options_, *meters, term);
  if (entry.dismissed.raised()) entry.run->drain();
}

std::optional<Error> Supervisor::finish_run(Entry& entry) {
  entry.run->run();
  const PipelineStatus status = entry.run->status();
  std::unique_lock lock(mutex_);
  entry.report.status = status;
  std::unique_ptr<PipelineRun> run = std::move(entry.run);
  lock.unlock();
  run.reset();  // Gives up its files and connections, which the next run may need.
  return status.failure;
}

void Supervisor::run_among_others(Entry& entry, SharedStore& store) {
  RunReport& report = entry.report;
  const auto serve = [&](Term& term) {
    std::unique_lock lock(mutex_);
    prepare_run(entry, term.lease(), &term);
    lock.unlock();
    return finish_run(entry);
  };
  const auto interrupt = [&] {
    const std::scoped_lock lock(mutex_);
    if (entry.run) entry.run->abandon();
  };
  const auto stand_by = [&](std::optional<std::string> trouble) {
    const std::scoped_lock lock(mutex_);
    // What the last run left in flight would look stuck.
    if (!std::exchange(report.is_standby, true)) report.meters = std::make_shared<Meters>(*report.plan, inspector_);
    report.status = {.id = report.plan->id, .trouble = std::move(trouble)};
  };
  std::optional<Error> failure =
      Candidacy{*report.plan, store, options_, entry.dismissed, serve, interrupt, stand_by}.run();
  const std::scoped_lock lock(mutex_);
  report.status.failure = std::move(failure);
  report.is_standby = false;
}

void Supervisor::run_to_end(Entry& entry) {
  auto* const shared = SharedStore::of(state_);
  shared == nullptr ? void(finish_run(entry)) : run_among_others(entry, *shared);
  std::unique_lock lock(mutex_);
  if (ends_on_failure_ && entry.report.status.failure) {
    lock.unlock();
    drain_all();
    lock.lock();
  }
  entry.report.is_running = false;
  changed_.notify_all();
  raise_if_ended();
}

Status Supervisor::stop(const std::string& id, bool force) {
  std::unique_lock lock(mutex_);
  const auto found = find(id);
  if (found == entries_.end() || (!(*found)->report.is_running && !(*found)->report.status.failure))
    return config_error("pipeline " + quoted(id) + " is not running");
  std::shared_ptr<Entry> entry = *found;  // A copy, since the list may change while we wait.
  const auto has_ended = [&] { return !entry->report.is_running; };
  entry->report.was_stopped = true;
  const bool had_failed = (entry->run ? entry->run->status() : entry->report.status).failure.has_value();
  entry->drain();
  const auto deadline = std::chrono::steady_clock::now() + (force ? 0s : drain_limit);
  changed_.wait_for(lock, force ? 0s : outage_limit, has_ended);
  for (; !has_ended() && std::chrono::steady_clock::now() < deadline; changed_.wait_for(lock, 100ms, has_ended))
    abandon_needless_wait(entry->run.get());
  if (entry->run) entry->run->abandon();
  if (!changed_.wait_for(lock, abandon_limit, has_ended))
    return transient_error("a destination of " + quoted(id) + " is still blocked", "it stops once that ends");
  if (had_failed) entry->report.status.failure.reset();
  log::info(id + ": stopped");
  return {};
}

void Supervisor::forget(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = find(id); found != entries_.end() && !(*found)->report.is_running) entries_.erase(found);
}

void Supervisor::finish_starting() {
  const std::scoped_lock lock(mutex_);
  is_starting_ = false;
  raise_if_ended();
}

void Supervisor::stay_up() {
  const std::scoped_lock lock(mutex_);
  stays_up_ = true;
}

void Supervisor::drain_all() {
  const std::scoped_lock lock(mutex_);
  is_closing_ = true;
  for (const auto& entry : entries_) entry->drain();
  raise_if_ended();
}

void Supervisor::abandon_needless_waits() {
  const std::scoped_lock lock(mutex_);
  for (const auto& entry : entries_) abandon_needless_wait(entry->run.get());
}

void Supervisor::abandon_all() {
  const std::scoped_lock lock(mutex_);
  for (const auto& entry : entries_) {
    if (entry->run) entry->run->abandon();
  }
}

std::vector<RunReport> Supervisor::reports() const {
  const std::scoped_lock lock(mutex_);
  std::vector<RunReport> reports;
  for (const auto& entry : entries_) {
    reports.push_back(entry->report);
    if (entry->run) reports.back().status = entry->run->status();
  }
  return reports;
}

std::vector<std::shared_ptr<Supervisor::Entry>>::iterator Supervisor::find(const std::string& id) {
  return std::ranges::find(entries_, id, [](const auto& entry) { return entry->report.plan->id; });
}

void Supervisor::raise_if_ended() {
  if (is_starting_ || (stays_up_ && !is_closing_)) return;
  if (std::ranges::none_of(entries_, [](const auto& entry) { return entry->report.is_running; })) ended_.raise();
}

}  // namespace penstock
