#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sql/reading/progress.hpp"
#include "sql/reading/record_maker.hpp"
#include "sql/reading/subject.hpp"

namespace penstock::sql {

/// Turns the polls of one subject into batches, and keeps its place between them. For one thread at a time.
class Poller {
 public:
  enum class Next : std::uint8_t {
    more,      ///< Call again with the same connection.
    delay,     ///< Call again after `delay`.
    writers,   ///< Call again soon: rows that may be lower than others are not yet committed.
    interval,  ///< This poll is complete.
  };

  /// The settings and the context must outlive it. A sample has `most_rows`.
  Poller(std::unique_ptr<Subject> subject, const PollingSettings& settings, const Context& context,
         std::optional<std::size_t> most_rows);

  Status resume(std::span<const Resume> partitions);
  [[nodiscard]] Subject& subject() const { return *subject_; }
  /// Whether a poll can find nothing unless a `CommitWatch` has news.
  [[nodiscard]] bool changes_only_by_commits() const { return changes_only_by_commits_; }
  /// Whether it has an offset to go on from, which fits.
  [[nodiscard]] bool goes_on(const Subject::Outline& outline) const;

  /// Fills the empty batch, or leaves it empty. After a failure it goes on from its last batch, on any connection.
  Result<Next> read(odbc::Connection& connection, std::size_t thread, Batch& batch);
  /// Its table is gone, and one that takes its name is another.
  void forget() { place_ = {}; }
  /// Lets go of the connection.
  void interrupt() { scan_.reset(); }

 private:
  /// What is saved.
  struct Place {
    std::string fingerprint;
    std::string bookmark;
    bool is_copied = false;

    [[nodiscard]] std::string packed() const;
    bool operator==(const Place&) const = default;
  };

  Result<Next> step(odbc::Connection& connection, std::size_t thread, Batch& batch);
  Result<Next> start_poll(odbc::Connection& connection, std::size_t thread);
  /// Notes a ceiling, and gives `more` once no row below it is expected to commit.
  Result<Next> settle(odbc::Connection& connection);
  Result<Writers> find_writers(odbc::Connection& connection, std::string_view ceiling);
  Status prepare_records(std::size_t thread);
  Result<Next> read_rows(Batch& batch);
  void add_marker(Marker marker, Batch& batch);

  std::unique_ptr<Subject> subject_;
  const PollingSettings& settings_;
  const Context& context_;
  std::optional<std::size_t> most_rows_;
  Progress progress_;
  Place place_;
  bool has_given_rows_ = false;
  bool changes_only_by_commits_ = false;

  Subject::Manner manner_ = Subject::Manner::incremental;
  std::optional<std::string> ceiling_;
  std::string settled_ceiling_;                                        // That of the last complete poll.
  std::optional<std::chrono::steady_clock::time_point> tick_ends_at_;  // Until writers have been looked for.
  Sight sight_ = Sight::needless;
  std::chrono::steady_clock::time_point look_again_at_;
  Writers writers_;  // Those that were open once the ceiling was noted, and still are.
  std::optional<std::chrono::steady_clock::time_point> warn_at_;
  std::unique_ptr<Scan> scan_;
  Scan::Rows fetched_;
  std::optional<RecordMaker> maker_;
  std::size_t thread_ = 0;
  bool owes_schema_ = false;
  bool owes_truncate_ = false;
};

}  // namespace penstock::sql
