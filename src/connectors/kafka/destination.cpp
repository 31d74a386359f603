#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "connectors/kafka/admin.hpp"
#include "connectors/kafka/destination_settings.hpp"
#include "connectors/kafka/messages.hpp"
#include "connectors/kafka/subjects.hpp"
#include "connectors/kafka/table_homes.hpp"
#include "connectors/kafka/transactions.hpp"
#include "core/fault_point.hpp"
#include "core/log.hpp"
#include "core/number.hpp"
#include "plugin/mark_keeper.hpp"
#include "plugin/pipelined.hpp"
#include "plugin/tenure.hpp"
#include "state/marks.hpp"

namespace penstock::kafka {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A write of this many is taken for a part of a backlog.
constexpr std::size_t backlog_messages = 1000;

std::int32_t partitions_wanted(const Message& message) {
  return message.partitions == Message::all_partitions ? -1 : message.partitions;
}

class KafkaDestination final : public Destination, public Pipelined {
 public:
  KafkaDestination(DestinationSettings settings, Context context)
      : settings_(std::move(settings)),
        context_(std::move(context)),
        subjects_(settings_.own_registry ? settings_.own_registry : registry::shared(),
                  settings_.kcop.registry_properties),
        batch_bytes_(settings_.batch_bytes) {
    if (settings_.is_exactly_once) transactions_.emplace(context_.state_owner, settings_.properties({}));
  }

  Result<Marks> open() override {
    Marks held = PENSTOCK_TRY(connect(/*gives_up=*/context_.once));
    if (!transactions_) held = PENSTOCK_TRY(load_marks(context_.state, context_.state_owner));
    marks_ = MarkKeeper(held);
    return held;
  }

  /// A repeated call goes on where the last one was held up.
  Status write(std::span<const Delivery> deliveries) override {
    if (!is_writing_) PENSTOCK_TRY(prepare(deliveries));
    const Marks marks = marks_.with(deliveries);
    const bool has_work =
        !outgoing_.empty() || std::ranges::any_of(marks, [](const auto& each) { return each.second.retired; });
    Status status = !has_work ? Status() : transactions_ ? write_transaction(marks) : write_plainly(marks);
    // The marks of a write in flight are kept for a stop, which no `sync` precedes.
    const bool keeps_marks = is_in_flight_ && !deliveries.empty() && !deliveries.back().is_inside_transaction;
    if (status.ok()) marks_.accept(marks, has_work && !keeps_marks);
    is_writing_ = !status.ok() && status.error().kind == Error::Kind::transient;
    return status;
  }

  Status sync() override {
    if (is_in_flight_) PENSTOCK_TRY(producer_->flush());
    is_in_flight_ = false;
    return {};
  }

  [[nodiscard]] bool has_write_in_flight() const override { return is_in_flight_; }

 private:
  struct Topic {
    std::int32_t partitions = 0;
    std::size_t size_limit = 0;
    Clock::time_point next_look;
    std::map<std::pair<const WireSchema*, bool>, std::int32_t> ids;
    TableHomes homes;
  };

  Result<Marks> connect(bool gives_up) {
    const std::string size = std::to_string(batch_bytes_);
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(settings_.delivery_timeout).count();
    Properties own{{"acks", settings_.acks == "one"    ? "1"
                            : settings_.acks == "none" ? "0"
                                                       : "all"},
                   {"enable.idempotence", settings_.acks == "all" ? "true" : "false"},
                   {"compression.codec", settings_.compression},
                   {"batch.size", size},
                   {"message.max.bytes", std::to_string(settings_.batch_bytes)},
                   {"allow.auto.create.topics", "false"},
                   // A batch leaves when it is full or its write ends, and one write bounds the queue.
                   {"linger.ms", std::to_string(timeout > 0 ? std::min<std::int64_t>(100, timeout / 2) : 100)},
                   {"batch.num.messages", "1000000"},
                   {"queue.buffering.max.messages", "10000000"}};
    if (transactions_) own["transactional.id"] = transactions_->id();
    if (!transactions_) own["message.timeout.ms"] = std::to_string(timeout);
    // A transaction retries a deleted topic without end, and only fresh metadata makes it fail.
    if (transactions_) own["topic.metadata.refresh.interval.ms"] = "10000";
    producer_.reset();
    std::unique_ptr<Producer> producer = PENSTOCK_TRY(Producer::make(settings_.properties(own)));
    PENSTOCK_TRY(producer->client().reach(gives_up, context_.stop));
    // Opening fences every other producer, and a successor's will fence this one. The first check spares a successor
    // that.
    PENSTOCK_TRY(confirm_tenure(context_));
    Marks held = transactions_ ? PENSTOCK_TRY(transactions_->open(*producer)) : Marks();
    PENSTOCK_TRY(confirm_tenure(context_));
    producer_ = std::move(producer);
    producers_batch_bytes_ = batch_bytes_;
    return held;
  }

  /// Does all that can refuse a record, so that nothing has been sent if one stops the pipeline.
  Status prepare(std::span<const Delivery> deliveries) {
    if (!producer_) PENSTOCK_TRY(connect(/*gives_up=*/false));
    outgoing_.clear();
    is_in_transaction_ = false;

    now_ = Clock::now();
    unsurveyed_ = deliveries;
    for (const Delivery& delivery : deliveries) {
      PENSTOCK_TRY(add(delivery));
    }
    if (!new_homes_.empty()) PENSTOCK_TRY(context_.state.commit(new_homes_));
    new_homes_ = {};
    unsent_ = outgoing_;
    // Batches must be cut to fit the smallest topic, and their size is fixed when a producer is made.
    if (batch_bytes_ == producers_batch_bytes_) return {};
    PENSTOCK_TRY(sync());
    PENSTOCK_TRY(connect(/*gives_up=*/false));
    return {};
  }

  Status add(const Delivery& delivery) {
    auto previous = std::ssize(outgoing_);  // Where the messages of the record before start.
    for (std::size_t record = 0; record < delivery.ends.size(); ++record) {
      const auto [messages, table] = place_at(delivery.record(record));
      const auto own = std::ssize(outgoing_);
      Status status = add(messages, table);
      if (status.ok() && !messages.empty() && messages.front().replaces_previous) {
        outgoing_.erase(outgoing_.begin() + previous, outgoing_.begin() + own);
        continue;
      }
      previous = own;
      if (status.ok()) continue;

      if (status.error().kind == Error::Kind::transient) return status;
      outgoing_.resize(static_cast<std::size_t>(own));
      if (const Status refusal = context_.refuse(delivery, record, status.error()); !refusal.ok())
        return stop_at(refusal.error());
    }
    return {};
  }

  /// If the refused record is the first of its write, no other write follows to complete the one in flight.
  Error stop_at(const Error& refusal) {
    is_stopping_ = true;
    unsent_ = {};
    if (!is_in_flight_) return refusal;
    if (const Status landed = write_plainly(marks_.with({})); !landed.ok())
      log::warn(context_.id + ": " + landed.error().message);
    return refusal;
  }

  Status add(std::span<const Message> messages, std::string_view table) {
    for (const Message& message : messages) {
      if (is_skipped(message)) continue;
      Topic& topic = *PENSTOCK_TRY(topic_for(message));
      if (message.needs_total_order && topic.partitions > 1 && settings_.on_truncate == "safe" &&
          !topic.homes.is_in_one_partition(table)) {
        return fatal_error(
            fmt::format("a truncate would lose its place among the rows in the {} partitions of topic {}",
                        topic.partitions, quoted(message.topic)),
            "use a topic with one partition, or set onTruncate to `force` or `skip`");
      }
      if (const std::size_t size = batch_size_of(message); size > topic.size_limit) {
        return record_error(fmt::format("the message has {}, and topic {} takes {}", describe_count(size, "byte"),
                                        quoted(message.topic), fmt::group_digits(topic.size_limit)),
                            "raise batchBytes and the topic's max.message.bytes");
      }
      PENSTOCK_TRY(fill_in_id(message.key, message.topic, topic, /*is_key=*/true));
      PENSTOCK_TRY(fill_in_id(message.value, message.topic, topic, /*is_key=*/false));
      if (message.partitions > topic.partitions) {
        return fatal_error(
            fmt::format("topic {} has {}, not {}", quoted(message.topic),
                        describe_count(static_cast<std::uint64_t>(topic.partitions), "partition"), message.partitions),
            "add partitions, or ask for fewer");
      }
      outgoing_.push_back({&message, partition_of(message, table, topic)});
    }
    return {};
  }

  std::int32_t partition_of(const Message& message, std::string_view table, Topic& topic) {
    const std::int32_t count = message.partitions == Message::all_partitions ? topic.partitions : message.partitions;
    if (const auto hashed = message.partition_key ? message.partition_key : message.key.bytes) {
      if (!table.empty() && count > 1) topic.homes.note_spread(table, new_homes_);
      return partition_for(*hashed, count);
    }
    if (message.is_pinned) return 0;
    return table.empty() ? RD_KAFKA_PARTITION_UA : topic.homes.place(table, count, new_homes_);
  }

  Result<Topic*> topic_for(const Message& message) {
    if (last_topic_ != nullptr && bytes::equal(last_topic_->first, message.topic) &&
        now_ < last_topic_->second.next_look)
      return &last_topic_->second;
    if (!knows(message.topic) && !unsurveyed_.empty()) {
      // What is wrong with one topic is left for its own record to meet.
      const Status all = learn(unknown_topics(std::exchange(unsurveyed_, {})));
      if (!all.ok() && all.error().kind == Error::Kind::transient) return all.error();
    }
    if (!knows(message.topic)) PENSTOCK_TRY(learn({{std::string(message.topic), partitions_wanted(message)}}));
    last_topic_ = &*topics_.find(message.topic);
    return &last_topic_->second;
  }

  [[nodiscard]] bool knows(std::string_view topic) const {
    const auto known = topics_.find(topic);
    return known != topics_.end() && now_ < known->second.next_look;
  }

  [[nodiscard]] bool is_skipped(const Message& message) const {
    return message.needs_total_order && settings_.on_truncate == "skip";
  }

  [[nodiscard]] PartitionCounts unknown_topics(std::span<const Delivery> deliveries) const {
    PartitionCounts unknown;
    for (const Delivery& delivery : deliveries) {
      for (std::size_t record = 0; record < delivery.ends.size(); ++record) {
        for (const Message& message : messages_at(delivery.record(record))) {
          if (!is_skipped(message) && !knows(message.topic))
            unknown.try_emplace(std::string(message.topic), partitions_wanted(message));
        }
      }
    }
    return unknown;
  }

  Status learn(const PartitionCounts& wanted) {
    const PartitionCounts found = PENSTOCK_TRY(ensure_topics(producer_->client(), wanted));
    auto limits = PENSTOCK_TRY(topic_settings(producer_->client(), names_in(wanted), "max.message.bytes"));
    for (const auto& [name, partitions] : found) {
      if (!topics_.contains(name)) {
        topics_.emplace(name, Topic{.homes = PENSTOCK_TRY(TableHomes::load(context_, name))});
        if (wanted.at(name) == 1 && partitions > 1)
          log::warn(fmt::format("{}: topic {} has {} partitions, and only the first is written", context_.id,
                                quoted(name), partitions));
      }
      Topic& topic = topics_[name];
      topic.partitions = partitions;
      topic.size_limit = std::min(settings_.batch_bytes, parse_number<std::size_t>(limits[name]).value_or(SIZE_MAX));
      topic.next_look = now_ + 5min;  // As often as Kafka's Java client looks for new partitions.
      batch_bytes_ = std::min(batch_bytes_, topic.size_limit);
    }
    return {};
  }

  Status fill_in_id(const Message::Part& part, std::string_view name, Topic& topic, bool is_key) {
    if (part.schema == nullptr) return {};
    auto known = topic.ids.find({part.schema, is_key});
    if (known == topic.ids.end())
      known = topic.ids
                  .emplace(std::pair(part.schema, is_key),
                           PENSTOCK_TRY(subjects_.id_of(*part.schema, std::string(name), is_key)))
                  .first;
    // The frame is this destination's own copy.
    set_frame_id(const_cast<char*>(part.bytes->data()), known->second);
    return {};
  }

  Status write_plainly(const Marks& marks) {
    Status sending = producer_->send(unsent_);
    fault_point("kafka.sent");
    // The source's position does not cover what is written ahead of a stop, so each new start would send that again.
    StateChanges changes;
    for (const auto& [key, mark] : marks) {
      if (is_stopping_ || mark.retired) save_mark(changes, context_.state_owner, mark);
    }
    // Each partition's share is a request of its own, and under a backlog the next write is near.
    is_in_flight_ = sending.ok() && !is_stopping_ && changes.empty() && outgoing_.size() >= backlog_messages &&
                    producer_->has_thin_batches();
    if (!is_in_flight_) PENSTOCK_TRY(producer_->flush());
    PENSTOCK_TRY(std::move(sending));
    return changes.empty() ? Status() : context_.state.commit(changes);
  }

  /// A transaction on a deleted topic may abort with no message failing, and would do so for ever.
  Status check_topics_exist() {
    std::set<std::string_view> names;
    for (const Outgoing& each : outgoing_) names.insert(each.message->topic);
    for (const std::string_view name : names) {
      const auto partitions = producer_->client().partition_count(std::string(name));
      if (!partitions.ok()) return {};  // The brokers are away, which is waited out.
      if (!*partitions) return deletion_of(name);
    }
    return {};
  }

  Status write_transaction(const Marks& marks) {
    if (!producer_) {
      PENSTOCK_TRY(connect(/*gives_up=*/false));
      if (transactions_->has_last_attempt()) return {};
    }
    if (!std::exchange(is_in_transaction_, true)) {
      transactions_->begin(*producer_);
      unsent_ = outgoing_;
      sending_ = producer_->send(unsent_);
    }
    using enum Transactions::Outcome;
    const Transactions::Outcome outcome =
        PENSTOCK_TRY(sending_.ok() ? transactions_->commit(*producer_, marks) : transactions_->abort(*producer_));
    is_in_transaction_ = false;
    if (outcome == committed) return {};
    const Status delivery = outcome == aborted ? producer_->flush() : Status();
    if (producer_->was_refused()) return producer_->flush();
    PENSTOCK_TRY(check_topics_exist());
    if (outcome == producer_is_lost) producer_.reset();
    const Status& cause = sending_.ok() ? delivery : sending_;
    return transient_error("a transaction did not go through" + (cause.ok() ? "" : ": " + cause.error().message));
  }

  DestinationSettings settings_;
  Context context_;
  Subjects subjects_;
  std::optional<Transactions> transactions_;
  MarkKeeper marks_;
  std::size_t batch_bytes_;
  std::size_t producers_batch_bytes_ = 0;
  std::unique_ptr<Producer> producer_;
  std::map<std::string, Topic, std::less<>> topics_;
  std::pair<const std::string, Topic>* last_topic_ = nullptr;
  StateChanges new_homes_;  // Not yet stored.
  bool is_in_flight_ = false;
  bool is_stopping_ = false;  // At a refused record.

  // For the write in work.
  bool is_writing_ = false;
  Clock::time_point now_;
  std::span<const Delivery> unsurveyed_;
  std::vector<Outgoing> outgoing_;
  std::span<const Outgoing> unsent_;
  bool is_in_transaction_ = false;
  Status sending_;
};

}  // namespace

std::unique_ptr<Destination> DestinationSettings::create(const Context& context) const {
  return std::make_unique<KafkaDestination>(*this, context);
}

}  // namespace penstock::kafka
