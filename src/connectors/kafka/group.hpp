#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "connectors/kafka/admin.hpp"
#include "connectors/kafka/committer.hpp"
#include "connectors/kafka/partitions.hpp"
#include "connectors/kafka/source_settings.hpp"

namespace penstock::kafka {

/// A source's membership of its consumer group: where each partition starts, and handing partitions over whole.
class Group {
 public:
  /// All arguments must outlive it. `on_revoked` is told each partition that is about to go, from within `poll`.
  Group(const SourceSettings& settings, const Context& context, Partitions& partitions,
        std::function<void(const std::string&)> on_revoked)
      : settings_(settings), context_(context), partitions_(partitions), on_revoked_(std::move(on_revoked)) {}
  ~Group();

  /// For a sample, it takes every partition from its beginning, and joins nothing.
  Status join();
  /// Null if nothing came in time. A message may be an error.
  Result<Owned<rd_kafka_message_t>> poll(int timeout_ms);
  /// Fails, once, for a topic that we have read and that is gone. The next run takes it for a new one.
  Status check_topics();
  /// Does not wait. Thread-safe.
  void commit(const std::string& partition, std::int64_t offset) { committer_->add(partition, offset); }

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] Client& client() const { return *client_; }
  /// Whether a partition's offsets may rightly start again, as a sample's do, or after a reset that the user allows.
  [[nodiscard]] bool may_go_back() const { return may_go_back_; }
  /// For a single pass: where each of our partitions ended at the start, as long as it has not been read that far.
  /// Nothing while no partitions have been dealt out.
  std::optional<std::map<std::string, std::int64_t>>& unread() { return unread_; }

 private:
  Status choose_id();
  Result<bool> has_begun(const std::string& topic, std::int32_t partitions);
  Status find_ends(const PartitionCounts& topics);
  Status survey(List& all);
  Error note_deleted(const std::string& topic);
  void rebalance(rd_kafka_resp_err_t event, List& partitions);
  [[nodiscard]] bool must_claim() const;
  Status claim(List& partitions);
  void give_up(List& partitions);
  /// Until it succeeds, fails for good, or the stop.
  Status insist(const std::function<Status()>& call) const;
  Status check_landmarks(List& committed);
  Status place(List& partitions);
  rd_kafka_resp_err_t commit_and_wait(List& offsets);
  void release(List& partitions);

  const SourceSettings& settings_;
  const Context& context_;
  Partitions& partitions_;
  std::function<void(const std::string&)> on_revoked_;
  std::string id_;
  std::map<std::string, std::int64_t> first_offsets_;  // Where partitions ended when a group that skips the past began.
  std::map<std::string, std::int64_t> ends_;           // At the start of this run, where they are needed.
  std::optional<std::map<std::string, std::int64_t>> unread_;
  std::optional<Error> failure_;
  std::size_t taken_bytes_ = 0;  // Since the fetchers were last told that there is room.
  bool may_go_back_ = false;
  bool is_member_ = false;
  bool is_deposed_ = false;  // The group went on without us before it knew where we begin.
  bool is_leaving_ = false;
  std::unique_ptr<Client> client_;
  std::optional<Committer> committer_;
};

}  // namespace penstock::kafka
