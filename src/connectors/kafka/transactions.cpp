#include "connectors/kafka/transactions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/kafka/admin.hpp"
#include "core/bytes.hpp"
#include "core/fault_point.hpp"
#include "core/log.hpp"
#include "state/marks.hpp"

namespace penstock::kafka {
namespace {

constexpr std::uint64_t format_version = 1;
constexpr std::string_view commit_key = "commit";
constexpr int most_idle_waits = 3;

/// Readable, and with a hash, since two writers may differ only in what a topic's name cannot hold.
std::string id_for(std::string writer) {
  const std::uint64_t hash = bytes::hash(writer);
  std::ranges::replace_if(writer, [](char each) { return !is_ascii_word(each) && each != '-'; }, '.');
  return fmt::format("penstock.marks.{}.{:08x}", writer.substr(0, 200), hash >> 32);
}

Error as_error(const rd_kafka_error_t& error, std::string_view action) {
  const bool may_pass =
      rd_kafka_error_is_retriable(&error) != 0 || rd_kafka_error_code(&error) == RD_KAFKA_RESP_ERR__TIMED_OUT;
  return {may_pass ? Error::Kind::transient : Error::Kind::fatal,
          fmt::format("cannot {}: {}", action, rd_kafka_error_string(&error))};
}

}  // namespace

Transactions::Transactions(const std::string& writer, Properties consumer)
    : id_(id_for(writer)), consumer_(std::move(consumer)) {
  consumer_.erase("group.id");
  consumer_.insert_or_assign("enable.auto.commit", "false");
  consumer_.insert_or_assign("enable.partition.eof", "true");
  consumer_.insert_or_assign("isolation.level", "read_committed");
  consumer_.insert_or_assign("fetch.wait.max.ms", "10");
}

Result<std::map<std::string, std::string>> Transactions::read_topic() const {
  const std::unique_ptr<Client> client = PENSTOCK_TRY(Client::make(RD_KAFKA_CONSUMER, consumer_));
  const Owned<rd_kafka_topic_t> topic = client->topic(id_);
  // Started before it knows the leader, librdkafka would look for the first offset only half a second later.
  PENSTOCK_TRY(client->partition_count(id_));
  rd_kafka_consume_start(topic.get(), 0, RD_KAFKA_OFFSET_BEGINNING);
  std::map<std::string, std::string> entries;
  rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
  while (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
    const Owned<rd_kafka_message_t> message(rd_kafka_consume(topic.get(), 0, 2 * patience_ms));
    code = message ? message->err : RD_KAFKA_RESP_ERR__TIMED_OUT;
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) break;
    const std::string key(static_cast<const char*>(message->key), message->key_len);
    entries.erase(key);
    if (message->payload != nullptr) entries[key].assign(static_cast<const char*>(message->payload), message->len);
  }
  rd_kafka_consume_stop(topic.get(), 0);
  if (code != RD_KAFKA_RESP_ERR__PARTITION_EOF) return client->error("read topic " + quoted(id_), code);
  return entries;
}

Result<Marks> Transactions::open(Producer& producer) {
  PENSTOCK_TRY(
      ensure_topics(producer.client(), {{id_, 1}}, {{"cleanup.policy", "compact"}, {"segment.bytes", "16777216"}}));
  const Owned<rd_kafka_error_t> error(rd_kafka_init_transactions(producer.client().get(), 3 * patience_ms));
  if (error) return as_error(*error, "start transactions");

  Marks marks;
  std::uint64_t found = 0;
  for (const auto& [key, value] : PENSTOCK_TRY(read_topic())) {
    Unpacker in(value);
    if (const std::uint64_t version = in.number(); version > format_version)
      return fatal_error(fmt::format("topic {} has format version {}, and this Penstock knows only up to {}",
                                     quoted(id_), version, format_version),
                         "run the newer Penstock that wrote it");
    if (key == commit_key) {
      found = in.number();
    } else {
      const Mark mark = unpack_mark(in);
      marks[mark.key()] = mark;
    }
    PENSTOCK_TRY(in.finish());
  }
  if (is_open_ && found != committed_ && found != attempted_)
    return fatal_error(
        "another Penstock has written for this pipeline and destination, or the brokers have lost commits",
        "give each pipeline its own id");
  is_open_ = true;
  committed_ = found;
  return marks;
}

void Transactions::begin(Producer& producer) {
  has_sent_marks_ = must_abort_ = false;
  attempted_ = 0;
  idle_waits_ = 0;
  producer.reset();
  const Owned<rd_kafka_error_t> error(rd_kafka_begin_transaction(producer.client().get()));
  must_abort_ = error != nullptr;  // Which then tells what is wrong with the producer.
}

Status Transactions::send_marks(Producer& producer, const Marks& marks) {
  const auto send = [&](std::string_view key, std::optional<std::string_view> value) {
    const Message message{.topic = id_, .key = {key}, .value = {value}};
    const Outgoing outgoing{&message, 0};
    std::span rest(&outgoing, 1);
    return producer.send(rest);
  };
  for (const auto& [key, mark] : marks) {
    Packer packer;
    pack_mark(packer.number(format_version), mark);
    const std::string value = packer.take();
    PENSTOCK_TRY(send("mark/" + mark.source + "/" + mark.partition,
                      mark.retired ? std::nullopt : std::optional<std::string_view>(value)));
  }
  attempted_ = next_epoch(committed_);
  return send(commit_key, Packer().number(format_version).number(attempted_).take());
}

Result<Transactions::Outcome> Transactions::commit(Producer& producer, const Marks& marks) {
  if (!must_abort_ && !std::exchange(has_sent_marks_, true)) must_abort_ = !send_marks(producer, marks).ok();
  if (must_abort_) return abort(producer);
  fault_point("kafka.committing");
  const Owned<rd_kafka_error_t> error(rd_kafka_commit_transaction(producer.client().get(), patience_ms));
  if (!error) {
    committed_ = std::exchange(attempted_, 0);
    return Outcome::committed;
  }
  if (rd_kafka_error_txn_requires_abort(error.get()) != 0) return abort(producer);
  const Error failure = as_error(*error, "commit");
  if (failure.kind == Error::Kind::transient) return keep_waiting(producer, failure);
  log::debug(failure.message);
  return Outcome::producer_is_lost;
}

Result<Transactions::Outcome> Transactions::abort(Producer& producer) {
  must_abort_ = true;
  const Owned<rd_kafka_error_t> error(rd_kafka_abort_transaction(producer.client().get(), patience_ms));
  if (!error) return Outcome::aborted;
  const Error failure = as_error(*error, "abort a transaction");
  return failure.kind == Error::Kind::transient ? keep_waiting(producer, failure) : Outcome::producer_is_lost;
}

/// After a broker's restart, librdkafka may never finish a transaction, nor its abort. A new producer settles it.
Result<Transactions::Outcome> Transactions::keep_waiting(Producer& producer, const Error& cause) {
  const int before = std::exchange(unacknowledged_, rd_kafka_outq_len(producer.client().get()));
  idle_waits_ = unacknowledged_ < before ? 1 : idle_waits_ + 1;
  if (idle_waits_ < most_idle_waits) return cause;
  log::warn(fmt::format("transaction {} makes no progress; going on with a new producer", quoted(id_)));
  return Outcome::producer_is_lost;
}

}  // namespace penstock::kafka
