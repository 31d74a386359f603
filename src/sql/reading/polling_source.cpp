#include <algorithm>
#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "core/log.hpp"
#include "core/vitals.hpp"
#include "sql/reading/catalog.hpp"
#include "sql/reading/commit_watch.hpp"
#include "sql/reading/poller.hpp"

namespace penstock::sql {
namespace {

using Clock = std::chrono::steady_clock;
using Next = Poller::Next;

constexpr auto time_to_end = std::chrono::seconds(2);

/// Each thread has a connection, takes the job that has been due the longest, and hands its batches to `read`.
/// A table that only a commit can change lies dormant after its poll, until the job that looks for tables sees one.
class Polls : public std::enable_shared_from_this<Polls> {
 public:
  using Read = Source::Read;

  Polls(PollingSettings settings, Context context) : settings_(std::move(settings)), context_(std::move(context)) {}

  Status open(const std::vector<Resume>& partitions) {
    if (!watcher_.joinable()) watcher_ = std::jthread([this] { watch(); });
    partitions_ = partitions;
    odbc::Connection connection = PENSTOCK_TRY(connect_to_read(settings_.connection, ended_));
    std::vector<std::unique_ptr<Subject>> subjects = PENSTOCK_TRY(find_subjects(settings_, connection));
    // What is wrong with any table shows before a row is read. A sample may be full long before the last.
    const std::size_t inspected =
        context_.is_sample ? std::min(subjects.size(), context_.batch_records) : subjects.size();
    for (const auto& subject : std::span(subjects).first(inspected)) {
      const Result<Subject::Outline> outline = subject->inspect(connection);
      if (!outline.ok()) return outline.error().within(subject->label());
    }
    PENSTOCK_TRY(add_jobs(std::move(subjects)));
    const bool has_tables = settings_.query.empty();
    if (has_tables && !is_single_pass()) schedule(jobs_.emplace_back(), Clock::now() + settings_.interval);

    std::optional first(std::move(connection));
    const std::size_t threads = has_tables && !context_.is_sample ? settings_.threads : 1;
    for (std::size_t thread = 0; thread < threads; ++thread)
      workers_.emplace_back(
          [self = shared_from_this(), thread, own = std::exchange(first, {})]() mutable { self->work(thread, own); });
    return {};
  }

  Result<Read> read(Batch& batch) {
    const vitals::Rest rest;  // The workers make the calls.
    std::unique_lock lock(mutex_);
    // The engine has backed off since the failure.
    if (std::exchange(is_failure_reported_, false)) {
      failure_.reset();
      changed_.notify_all();
    }
    changed_.wait(lock, [&] { return ended_.raised() || !ready_.empty() || failure_ || has_recovered_ || is_done(); });
    has_recovered_ = false;
    if (ended_.raised()) return Read::more;
    if (!ready_.empty()) {
      std::swap(batch, *ready_.front());
      ready_.pop_front();
      changed_.notify_all();
      return Read::more;
    }
    is_failure_reported_ = failure_.has_value();
    if (failure_) return *failure_;
    return is_done() ? Read::ended : Read::more;
  }

  void acknowledge(const Mark& mark) {
    const std::scoped_lock lock(mutex_);
    if (awaited_.erase(mark.partition) > 0) changed_.notify_all();
  }

  /// No cancel reaches a server that has gone silent, so a thread that waits for one is left behind. Should its call
  /// ever return, it finds the source ended.
  void end() {
    ended_.raise();
    if (watcher_.joinable()) watcher_.join();
    std::unique_lock lock(mutex_);
    const bool have_ended = changed_.wait_for(lock, time_to_end, [&] { return workers_ended_ == workers_.size(); });
    lock.unlock();
    if (!have_ended) log::warn(context_.id + ": the database does not answer, so its connection is abandoned");
    for (std::jthread& worker : workers_) have_ended ? worker.join() : worker.detach();
  }

 private:
  struct Job {
    std::unique_ptr<Poller> poller;  // With none, the job is to look for new tables.
    /// `news_seen_` as it was before the poll that is under way.
    std::optional<std::uint64_t> news_at_start;
  };
  using Agenda = std::multimap<Clock::time_point, Job*>;

  void schedule(Job& job, Clock::time_point due) { agenda_.emplace(due, &job); }

  [[nodiscard]] bool is_single_pass() const { return context_.once || context_.is_sample; }
  [[nodiscard]] bool is_done() const { return is_single_pass() && jobs_over_ == jobs_.size(); }

  [[nodiscard]] Duration pause_before(Next next) const {
    if (next == Next::writers) return std::chrono::milliseconds(100);
    return next == Next::delay ? settings_.delay.value_or(Duration()) : settings_.interval;
  }

  void watch() {
    context_.stop.wait_readable(ended_.descriptor(), StopSignal::forever);
    const std::scoped_lock lock(mutex_);
    ended_.raise();
    changed_.notify_all();
  }

  Status add_jobs(std::vector<std::unique_ptr<Subject>> subjects) {
    std::optional<std::size_t> share;
    if (context_.is_sample) share = (context_.batch_records + subjects.size() - 1) / subjects.size();
    const std::scoped_lock lock(mutex_);
    for (auto& subject : subjects) {
      if (!known_.insert(subject->partition()).second) continue;
      auto poller = std::make_unique<Poller>(std::move(subject), settings_, context_, share);
      PENSTOCK_TRY(poller->resume(partitions_));
      schedule(jobs_.emplace_back(Job{std::move(poller)}), Clock::now());
    }
    return {};
  }

  void work(std::size_t thread, std::optional<odbc::Connection>& connection) {
    Batch batch;
    CommitWatch commits;
    bool has_failed = false;
    while (Job* const job = take_job()) {
      const vitals::Call call(context_.id, &ended_);
      const Result<Next> next = run(*job, thread, connection, commits, batch);
      if (!next.ok()) {
        connection.reset();
        commits = {};
      }
      const std::scoped_lock lock(mutex_);
      if (!next.ok()) {
        if (!failure_ || failure_->kind == Error::Kind::transient) failure_ = next.error();
        schedule(*job, Clock::now());
      } else if (*next == Next::interval && is_single_pass()) {
        ++jobs_over_;
      } else {
        schedule_again(*job, *next);
      }
      if (std::exchange(has_failed, !next.ok()) && next.ok()) has_recovered_ = true;
      changed_.notify_all();
    }
    connection.reset();
    const std::scoped_lock lock(mutex_);
    ++workers_ended_;
    changed_.notify_all();
  }

  void schedule_again(Job& job, Next next) {
    const bool has_seen_all = next == Next::interval && std::exchange(job.news_at_start, std::nullopt) == news_seen_;
    const bool may_rest = has_seen_all && job.poller && job.poller->changes_only_by_commits();
    (may_rest ? dormant_ : agenda_).emplace(Clock::now() + pause_before(next), &job);
  }

  void wake_dormant() {
    const std::scoped_lock lock(mutex_);
    ++news_seen_;
    agenda_.merge(dormant_);
    changed_.notify_all();
  }

  /// Null once the source has ended.
  Job* take_job() {
    std::unique_lock lock(mutex_);
    while (!ended_.raised()) {
      if (failure_ || agenda_.empty()) {
        changed_.wait(lock);
      } else if (const Clock::time_point due = agenda_.begin()->first; due > Clock::now()) {
        changed_.wait_until(lock, due);
      } else {
        Job* const job = agenda_.extract(agenda_.begin()).mapped();
        if (!job->news_at_start) job->news_at_start = news_seen_;
        return job;
      }
    }
    return nullptr;
  }

  Result<Next> run(Job& job, std::size_t thread, std::optional<odbc::Connection>& connection, CommitWatch& commits,
                   Batch& batch) {
    if (!connection) connection = PENSTOCK_TRY(connect_to_read(settings_.connection, ended_));
    if (!job.poller) return look_for_tables(*connection, commits);
    while (true) {
      batch.clear();
      Result<Next> next = job.poller->read(*connection, thread, batch);
      if (!next.ok()) {
        if (!was_dropped(*job.poller, next.error(), *connection)) return next;
        job.poller->forget();
        return Next::interval;
      }
      if (!batch.records.empty() && !hand_over(batch)) {
        job.poller->interrupt();
        return Next::interval;
      }
      if (*next != Next::more) return next;
    }
  }

  Result<Next> look_for_tables(odbc::Connection& connection, CommitWatch& commits) {
    if (!PENSTOCK_TRY(commits.has_news(connection))) return Next::interval;
    wake_dormant();
    Result<std::vector<std::unique_ptr<Subject>>> subjects = find_subjects(settings_, connection);
    // A table that is gone is its own job's to report.
    if (!subjects.ok() && subjects.error().kind != Error::Kind::config) return subjects.error();
    if (subjects.ok()) PENSTOCK_TRY(add_jobs(std::move(*subjects)));
    return Next::interval;
  }

  /// A table that only a pattern names may go, as it may come.
  bool was_dropped(const Poller& poller, const Error& error, odbc::Connection& connection) const {
    const TableName table = poller.subject().table();
    const auto names_it = [&](const std::string& each) { return !has_wildcard(each) && names_table(each, table); };
    if (error.kind != Error::Kind::fatal || table.name.empty() || std::ranges::any_of(settings_.tables, names_it))
      return false;
    const Result<std::vector<ListedTable>> listed = list_tables(connection);
    return listed.ok() && std::ranges::count(*listed, table, &ListedTable::name) == 0;
  }

  /// Returns once the batch is taken, or if it is awaited, durable. False if the source ended first.
  bool hand_over(Batch& batch) {
    const vitals::Rest rest;
    std::unique_lock lock(mutex_);
    const std::string partition = batch.partition;
    if (batch.is_awaited) awaited_.insert(partition);
    ready_.push_back(&batch);
    changed_.notify_all();
    changed_.wait(lock, [&] {
      return ended_.raised() || (std::ranges::count(ready_, &batch) == 0 && !awaited_.contains(partition));
    });
    return !ended_.raised();
  }

  const PollingSettings settings_;
  const Context context_;
  std::vector<Resume> partitions_;
  StopSignal ended_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Job> jobs_;  // One that is taken, or over, is on neither agenda.
  Agenda agenda_;
  Agenda dormant_;
  std::uint64_t news_seen_ = 0;
  std::set<std::string> known_;
  std::size_t jobs_over_ = 0;
  std::size_t workers_ended_ = 0;
  std::deque<Batch*> ready_;
  std::set<std::string> awaited_;  // Partitions.
  std::optional<Error> failure_;
  bool is_failure_reported_ = false;
  bool has_recovered_ = false;

  std::vector<std::jthread> workers_;
  std::jthread watcher_;
};

class PollingSource final : public Source {
 public:
  explicit PollingSource(std::shared_ptr<Polls> polls) : polls_(std::move(polls)) {}
  ~PollingSource() override { polls_->end(); }

  Status open(const std::vector<Resume>& partitions) override { return polls_->open(partitions); }
  Result<Read> read(Batch& batch) override { return polls_->read(batch); }
  void acknowledge(const Mark& mark) override { polls_->acknowledge(mark); }

 private:
  std::shared_ptr<Polls> polls_;
};

}  // namespace

std::unique_ptr<Source> PollingSettings::create(const Context& context) const {
  return std::make_unique<PollingSource>(std::make_shared<Polls>(*this, context));
}

}  // namespace penstock::sql
