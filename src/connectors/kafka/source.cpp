#include <fmt/core.h>

#include <mutex>
#include <utility>

#include "connectors/kafka/group.hpp"
#include "connectors/kafka/lag_watch.hpp"
#include "connectors/kafka/message_reader.hpp"
#include "plugin/tenure.hpp"

namespace penstock::kafka {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t batch_bytes = std::size_t{256} << 10;
/// After this long with no message, the brokers are asked whether they are there.
constexpr auto quiet_before_asking = 10s;

class KafkaSource final : public Source, public Divisible {
 public:
  KafkaSource(SourceSettings settings, Context context)
      : settings_(std::move(settings)), context_(std::move(context)) {}

  Status open(const std::vector<Resume>& resumes) override {
    partitions_.restore(resumes);
    PENSTOCK_TRY(group_.emplace(settings_, context_, partitions_, std::bind_front(&KafkaSource::drop, this)).join());
    reader_.emplace(settings_.format.format, context_.id, group_->id());
    if (!context_.once && !context_.is_sample) lag_watch_.emplace(settings_, partitions_, context_.id);
    return {};
  }

  Result<Read> read(Batch& batch) override {
    filling_ = &batch;
    Status status = fill(batch);
    filling_ = nullptr;
    // What was read before a failure is given first, since librdkafka will not give it again.
    if (!status.ok() && batch.records.empty()) return status.error();
    if (!status.ok() && status.error().kind != Error::Kind::transient) failure_ = status.error();
    if (!batch.records.empty()) partitions_.give(batch, fingerprints_);
    return has_ended() ? Read::ended : Read::more;
  }

  void acknowledge(const Mark& mark) override {
    const std::scoped_lock lock(commit_order_);
    if (const auto offset = partitions_.acknowledge(mark)) group_->commit(mark.partition, *offset);
  }

  [[nodiscard]] bool is_divided() const override { return !settings_.group_id.empty(); }

 private:
  [[nodiscard]] bool has_ended() { return context_.once && !failure_ && group_->unread() && group_->unread()->empty(); }

  Status fill(Batch& batch) {
    if (failure_) return *failure_;
    const std::size_t most = std::min(context_.batch_records, batch.advised_records);
    for (std::size_t bytes = 0;
         !context_.stop.raised() && !has_ended() && bytes < batch_bytes && batch.records.size() < most;) {
      if (!next_) next_ = PENSTOCK_TRY(group_->poll(batch.records.empty() ? 200 : 0));
      if (!next_) return batch.records.empty() ? check_if_quiet() : Status();
      const rd_kafka_message_t& message = *next_;
      if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
        if (!batch.records.empty()) return {};  // An event speaks of all before it, so that must be given first.
        PENSTOCK_TRY(take_event(*std::exchange(next_, nullptr)));
        continue;
      }
      if (batch.records.empty()) {
        fingerprints_.clear();
        batch.partition = partition_name(rd_kafka_topic_name(message.rkt), message.partition);
        partition_ = {message.rkt, message.partition};
        // Before 2.4, librdkafka may fetch from an earlier offset after a cooperative rebalance.
        if (!group_->may_go_back() && !partitions_.awaits(batch.partition, message.offset)) {
          next_.reset();
          continue;
        }
      } else if (!continues(batch, message)) {
        return {};
      }
      if (!reader_->add(message, batch)) return {};
      fingerprints_.resize(batch.records.size(), fingerprint_of(message));
      bytes += message.len + message.key_len;
      quiet_since_.reset();
      if (context_.once) note_reached(batch.partition, message.offset + 1);
      next_.reset();
    }
    return {};
  }

  [[nodiscard]] bool continues(const Batch& batch, const rd_kafka_message_t& message) const {
    return partition_ == std::pair(message.rkt, message.partition) &&
           std::cmp_greater(message.offset, batch.offsets.back().first);
  }

  void note_reached(const std::string& partition, std::int64_t offset) {
    auto& unread = group_->unread();
    if (!unread) return;
    if (const auto end = unread->find(partition); end != unread->end() && offset >= end->second) unread->erase(end);
  }

  Status take_event(const rd_kafka_message_t& event) {
    const std::string partition =
        event.rkt == nullptr ? "" : partition_name(rd_kafka_topic_name(event.rkt), event.partition);
    if (event.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      note_reached(partition, INT64_MAX);
      // Or retention would one day remove the marker that ends a transaction, which looks like a gap.
      const std::scoped_lock lock(commit_order_);
      if (const auto offset = partitions_.reach_end(partition, event.offset)) group_->commit(partition, *offset);
      return {};
    }
    if (event.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
      return fatal_error(
          fmt::format("{} no longer has the messages after the saved position: {}", partition,
                      rd_kafka_message_errstr(&event)),
          "to go on from its oldest message and accept the gap, set `properties.auto.offset.reset: earliest`");
    }
    if (means_no_topic(event.err)) return group_->check_topics();
    // librdkafka mends the passing ones itself.
    const Error error = group_->client().error("read " + (partition.empty() ? "the topics" : partition), event.err);
    return error.kind == Error::Kind::transient ? Status()
                                                : fatal_error(error.message + ": " + rd_kafka_message_errstr(&event));
  }

  Status check_if_quiet() {
    if (!quiet_since_) quiet_since_ = Clock::now();
    if (Clock::now() - *quiet_since_ < quiet_before_asking) return {};
    PENSTOCK_TRY(group_->client().reach(/*gives_up=*/false, context_.stop));
    quiet_since_.reset();
    return {};
  }

  /// Records of a partition that we are losing, and that have not been given yet, are the next member's to read.
  void drop(const std::string& partition) {
    if (filling_ != nullptr && filling_->partition == partition) filling_->clear();
  }

  SourceSettings settings_;
  Context context_;
  Partitions partitions_;
  std::mutex commit_order_;  // Two threads commit, and the earlier offset must not come last.
  std::optional<Group> group_;
  std::optional<MessageReader> reader_;
  std::optional<LagWatch> lag_watch_;
  Owned<rd_kafka_message_t> next_;  // After the group, which must outlive it.
  std::pair<rd_kafka_topic_t*, std::int32_t> partition_;
  Batch* filling_ = nullptr;
  std::vector<std::uint64_t> fingerprints_;  // For each of its records.
  std::optional<Clock::time_point> quiet_since_;
  std::optional<Error> failure_;
};

}  // namespace

std::unique_ptr<Source> SourceSettings::create(const Context& context) const {
  return std::make_unique<KafkaSource>(*this, context);
}

}  // namespace penstock::kafka
