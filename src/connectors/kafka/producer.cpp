#include "connectors/kafka/producer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/bytes.hpp"

namespace penstock::kafka {
namespace {

std::span<const Value> headers_of(const Message& message) {
  return message.headers.is(Type::list) ? message.headers.items() : std::span<const Value>();
}

/// librdkafka tells null from empty by the address.
void* address_of(std::optional<std::string_view> bytes) {
  return bytes ? const_cast<char*>(bytes->empty() ? "" : bytes->data()) : nullptr;
}

rd_kafka_headers_t* make_headers(std::span<const Value> pairs) {
  rd_kafka_headers_t* const headers = rd_kafka_headers_new(pairs.size());
  for (const Value header : pairs) {
    const std::string_view name = header.items()[0].chars();
    const auto value = header.items()[1].is(Type::null) ? std::nullopt : std::optional(header.items()[1].chars());
    rd_kafka_header_add(headers, name.empty() ? "" : name.data(), std::ssize(name), address_of(value),
                        std::ssize(value.value_or("")));
  }
  return headers;
}

bool is_refusal(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_INVALID_RECORD || code == RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP ||
         code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED || code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
         code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE || means_no_topic(code);
}

}  // namespace

Error deletion_of(std::string_view topic) {
  return fatal_error("topic " + quoted(topic) + " was deleted while it was being written to",
                     "run again: the topic is created if need be, and gets the records that were not written");
}

Result<std::unique_ptr<Producer>> Producer::make(const Properties& properties) {
  auto producer = std::make_unique<Producer>();
  const auto on_delivery = [self = producer.get()](const rd_kafka_message_t& message) {
    *static_cast<std::size_t*>(message._private) -= message.key_len + message.len;
    if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    // A refusal is the cause of the failures around it, whichever is reported first.
    if (self->failure_ && (self->was_refused_ || !is_refusal(message.err))) return;
    self->was_refused_ = is_refusal(message.err);
    self->failure_ = fatal_error(fmt::format("a message for topic {} was not written: {}",
                                             quoted(rd_kafka_topic_name(message.rkt)), rd_kafka_err2str(message.err)),
                                 message.err == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE
                                     ? "lower batchBytes to the topic's max.message.bytes"
                                     : "the next run sends it again");
    if (means_no_topic(message.err)) self->failure_ = deletion_of(rd_kafka_topic_name(message.rkt));
  };
  producer->client_ = PENSTOCK_TRY(Client::make(RD_KAFKA_PRODUCER, properties, {.on_delivery = on_delivery}));
  producer->batch_bytes_ = parse_number<std::size_t>(properties.at("batch.size")).value_or(0);
  return producer;
}

Status Producer::send(std::span<const Outgoing>& rest) {
  constexpr std::size_t longest_run = 512;
  while (!rest.empty()) {
    const Message& first = *rest.front().message;
    auto topic = topics_.find(first.topic);
    if (topic == topics_.end()) topic = topics_.emplace(first.topic, client_->topic(std::string(first.topic))).first;
    run_.clear();
    std::size_t* queued = nullptr;
    for (const auto& [message, partition] :
         rest.first(headers_of(first).empty() ? std::min(rest.size(), longest_run) : 1)) {
      if (!run_.empty() && (!bytes::equal(message->topic, first.topic) || !headers_of(*message).empty())) break;
      if (run_.empty() || run_.back().partition != partition) queued = &queued_[{topic->second.get(), partition}];
      run_.push_back({.partition = partition,
                      .payload = address_of(message->value.bytes),
                      .len = message->value.bytes.value_or("").size(),
                      .key = address_of(message->key.bytes),
                      .key_len = message->key.bytes.value_or("").size(),
                      ._private = queued});
    }
    const std::size_t accepted = produce_run(topic->second.get(), headers_of(first));
    for (const rd_kafka_message_t& each : run_) {
      if (each.err == RD_KAFKA_RESP_ERR_NO_ERROR) *static_cast<std::size_t*>(each._private) += each.key_len + each.len;
    }
    rest = rest.subspan(accepted);
    if (accepted == run_.size()) continue;
    if (run_[accepted].err == RD_KAFKA_RESP_ERR__QUEUE_FULL) return transient_error("the producer's queue is full");
    if (means_no_topic(run_[accepted].err)) {
      was_refused_ = true;
      return failure_.emplace(deletion_of(first.topic));
    }
    return client_->error("write to topic " + quoted(first.topic), run_[accepted].err);
  }
  return {};
}

/// librdkafka takes a batch far more cheaply than single messages, but not with headers.
std::size_t Producer::produce_run(rd_kafka_topic_t* topic, std::span<const Value> headers) {
  if (headers.empty()) {
    rd_kafka_produce_batch(topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY | RD_KAFKA_MSG_F_PARTITION, run_.data(),
                           static_cast<int>(run_.size()));
  } else {
    rd_kafka_message_t& only = run_.front();
    rd_kafka_headers_t* const list = make_headers(headers);
    only.err = rd_kafka_producev(client_->get(), RD_KAFKA_V_RKT(topic), RD_KAFKA_V_PARTITION(only.partition),
                                 RD_KAFKA_V_KEY(only.key, only.key_len), RD_KAFKA_V_VALUE(only.payload, only.len),
                                 RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_OPAQUE(only._private),
                                 RD_KAFKA_V_HEADERS(list), RD_KAFKA_V_END);
    if (only.err != RD_KAFKA_RESP_ERR_NO_ERROR) rd_kafka_headers_destroy(list);
  }
  const auto is_refused = [](const rd_kafka_message_t& each) { return each.err != RD_KAFKA_RESP_ERR_NO_ERROR; };
  return static_cast<std::size_t>(std::ranges::find_if(run_, is_refused) - run_.begin());
}

/// In a flush, librdkafka's thread spins for as long as a partition has a batch waiting behind another.
void Producer::await_full_batches() {
  const auto has_several = [&](const auto& partition) { return partition.second > batch_bytes_; };
  while (std::ranges::any_of(queued_, has_several) && rd_kafka_poll(client_->get(), 20) > 0) {
  }
}

bool Producer::has_thin_batches() {
  constexpr std::size_t many_partitions = 16;
  constexpr std::size_t most_bytes = std::size_t{8} << 20;
  constexpr std::size_t message_overhead = 200;
  rd_kafka_poll(client_->get(), 0);
  std::size_t partitions = 0;
  std::size_t bytes = static_cast<std::size_t>(rd_kafka_outq_len(client_->get())) * message_overhead;
  for (const auto& [partition, queued] : queued_) {
    partitions += queued > 0 ? 1 : 0;
    bytes += queued;
  }
  return !failure_ && partitions >= many_partitions && bytes < most_bytes;
}

Status Producer::flush() {
  await_full_batches();
  // The outage is only reported once nothing moves.
  for (int left = rd_kafka_outq_len(client_->get());
       rd_kafka_flush(client_->get(), patience_ms) != RD_KAFKA_RESP_ERR_NO_ERROR && !failure_;) {
    const int before = std::exchange(left, rd_kafka_outq_len(client_->get()));
    if (left >= before) return client_->error("write to the brokers", RD_KAFKA_RESP_ERR__TIMED_OUT);
  }
  return failure_ ? Status(*failure_) : Status();
}

std::int32_t partition_for(std::string_view key, std::int32_t partitions) {
  return rd_kafka_msg_partitioner_murmur2(nullptr, key.data(), key.size(), partitions, nullptr, nullptr);
}

std::size_t batch_size_of(const Message& message) {
  constexpr std::size_t batch_and_record_fields = 61 + 36;
  constexpr std::size_t header_fields = 10;
  std::size_t size =
      batch_and_record_fields + message.key.bytes.value_or("").size() + message.value.bytes.value_or("").size();
  for (const Value header : headers_of(message)) {
    size += header_fields;
    for (const Value part : header.items()) size += part.is(Type::null) ? 0 : part.chars().size();
  }
  return size;
}

}  // namespace penstock::kafka
