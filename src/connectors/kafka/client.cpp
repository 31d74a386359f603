#include "connectors/kafka/client.hpp"

#include <fmt/core.h>

#include <array>

#include "core/log.hpp"
#include "core/secrets.hpp"

namespace penstock::kafka {
namespace {

using Reason = std::array<char, 512>;

Status set_property(rd_kafka_conf_t* config, const std::string& name, const std::string& value) {
  Reason reason{};
  if (rd_kafka_conf_set(config, name.c_str(), value.c_str(), reason.data(), reason.size()) == RD_KAFKA_CONF_OK)
    return {};
  return config_error(redact(reason.data()), "librdkafka's CONFIGURATION.md lists its properties");
}

bool may_pass(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__RESOLVE:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__WAIT_COORD:
    case RD_KAFKA_RESP_ERR__WAIT_CACHE:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR__MAX_POLL_EXCEEDED:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_NOT_CONTROLLER:
    case RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT:
    case RD_KAFKA_RESP_ERR_CONCURRENT_TRANSACTIONS: return true;
    default: return false;
  }
}

}  // namespace

Status check_property(const std::string& name, const std::string& value) {
  return set_property(Owned<rd_kafka_conf_t>(rd_kafka_conf_new()).get(), name, value);
}

bool means_no_topic(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC ||
         code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
}

Result<std::unique_ptr<Client>> Client::make(rd_kafka_type_t type, const Properties& properties, Callbacks callbacks) {
  auto client = std::make_unique<Client>();
  client->callbacks_ = std::move(callbacks);
  client->uses_scram_ = properties.contains("sasl.mechanism") && properties.at("sasl.mechanism").starts_with("SCRAM");
  Owned<rd_kafka_conf_t> config(rd_kafka_conf_new());
  for (const auto& [name, value] : properties) PENSTOCK_TRY(set_property(config.get(), name, value));
  if (properties.contains("sasl.username")) client->user_ = properties.at("sasl.username");
  if (properties.contains("sasl.password")) client->password_ = properties.at("sasl.password");
  rd_kafka_conf_set_opaque(config.get(), client.get());
  rd_kafka_conf_set_log_cb(config.get(), take_log);
  if (client->callbacks_.on_delivery) {
    rd_kafka_conf_set_dr_msg_cb(config.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void* self) {
      static_cast<Client*>(self)->callbacks_.on_delivery(*message);
    });
  }
  if (client->callbacks_.on_rebalance) {
    rd_kafka_conf_set_rebalance_cb(
        config.get(), [](rd_kafka_t*, rd_kafka_resp_err_t event, rd_kafka_topic_partition_list_t* partitions,
                         void* self) { static_cast<Client*>(self)->callbacks_.on_rebalance(event, *partitions); });
  }
  Reason reason{};
  client->handle_.reset(rd_kafka_new(type, config.get(), reason.data(), reason.size()));
  if (!client->handle_) return config_error(redact(reason.data()));
  std::ignore = config.release();  // The client has it now.
  return client;
}

/// librdkafka has no call for this. Setting the same credentials again wakes every broker's thread, and does no more.
void Client::wake() const {
  Owned<rd_kafka_error_t>(rd_kafka_sasl_set_credentials(get(), user_.c_str(), password_.c_str())).reset();
}

void Client::take_log(const rd_kafka_t* handle, int /*level*/, const char* facility, const char* text) {
  log::debug(std::string("librdkafka: ") + text);
  if (std::string_view(facility) != "FAIL") return;
  auto* const self = static_cast<Client*>(rd_kafka_opaque(handle));
  std::string_view trouble = text;
  if (trouble.starts_with("[thrd:")) trouble.remove_prefix(std::min(trouble.find("]: ") + 3, trouble.size()));
  const std::scoped_lock lock(self->mutex_);
  self->last_trouble_ = redact(trouble);
}

std::optional<Error> Client::refusal() const {
  const std::scoped_lock lock(mutex_);
  const auto has = [&](const char* words) { return last_trouble_.find(words) != std::string::npos; };
  if (has("certificate verify failed")) return config_error(last_trouble_, "set caCert to the brokers' authority");
  if (has("alert bad certificate") || has("alert certificate ") || has("alert unknown ca"))
    return config_error(last_trouble_, "set clientCert and clientKey to a pair that the brokers trust");
  if (!has("SASL authentication error") && !has("mechanism handshake failed")) return std::nullopt;
  constexpr int first_with_plain_nonce = 0x02060100;
  if (!uses_scram_ || rd_kafka_version() >= first_with_plain_nonce)
    return config_error(last_trouble_, "check the sasl settings");
  return config_error(last_trouble_,
                      fmt::format("if the password is right, the cause is librdkafka {}, whose SCRAM Kafka 4 refuses: "
                                  "build against 2.6.1 or later as docs/kafka.md shows, or use PLAIN over TLS",
                                  rd_kafka_version_str()));
}

Error Client::error(std::string_view action, rd_kafka_resp_err_t code) const {
  std::string message = fmt::format("cannot {}: {}", action, rd_kafka_err2str(code));
  if (!may_pass(code)) return fatal_error(message);
  const std::scoped_lock lock(mutex_);
  return transient_error(
      code < RD_KAFKA_RESP_ERR__END && !last_trouble_.empty() ? message + " (last: " + last_trouble_ + ")" : message);
}

Status Client::reach(bool gives_up, const StopSignal& stop) {
  constexpr int step_ms = 500;
  rd_kafka_resp_err_t code{};
  for (int waited = 0; waited < patience_ms; waited += step_ms) {
    const rd_kafka_metadata_t* metadata = nullptr;
    code = rd_kafka_metadata(get(), 0, nullptr, &metadata, step_ms);
    if (const Owned<const rd_kafka_metadata_t> owned(metadata); owned) return {};
    if (const std::optional<Error> refused = refusal()) return *refused;
    if (stop.raised()) return error("reach the brokers", code);
  }
  Error failure = error("reach the brokers", code);
  if (gives_up) failure.kind = Error::Kind::busy;
  return failure;
}

Owned<rd_kafka_topic_t> Client::topic(const std::string& name) const {
  return Owned<rd_kafka_topic_t>(rd_kafka_topic_new(get(), name.c_str(), nullptr));
}

Result<std::optional<std::int32_t>> Client::partition_count(const std::string& name) {
  const auto counts = PENSTOCK_TRY(partition_counts({&name, 1}));
  return counts.empty() ? std::nullopt : std::optional(counts.begin()->second);
}

Result<std::map<std::string, std::int32_t>> Client::partition_counts(std::span<const std::string> names) {
  std::map<std::string, std::int32_t> counts;
  if (names.empty()) return counts;
  // Asked for no topic in particular, librdkafka asks for all that have a handle.
  std::map<std::string_view, Owned<rd_kafka_topic_t>> handles;
  for (const std::string& name : names) handles[name] = topic(name);
  rd_kafka_topic_t* const only = handles.size() == 1 ? handles.begin()->second.get() : nullptr;
  const rd_kafka_metadata_t* metadata = nullptr;
  PENSTOCK_TRY(
      check("look up topic " + quoted(names.front()), rd_kafka_metadata(get(), 0, only, &metadata, patience_ms)));
  const Owned<const rd_kafka_metadata_t> owned(metadata);
  for (const rd_kafka_metadata_topic& each :
       std::span(metadata->topics, static_cast<std::size_t>(metadata->topic_cnt))) {
    if (!handles.contains(each.topic) || each.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
    PENSTOCK_TRY(check("look up topic " + quoted(each.topic), each.err));
    counts[each.topic] = each.partition_cnt;
  }
  return counts;
}

Status Client::find_bounds(List& partitions, int timeout_ms) const {
  if (partitions.cnt == 0) return {};
  const std::string action = "ask where the partitions begin and end";
  PENSTOCK_TRY(check(action, rd_kafka_offsets_for_times(get(), &partitions, timeout_ms)));
  for (const rd_kafka_topic_partition_t& each : items(partitions)) PENSTOCK_TRY(check(action, each.err));
  return {};
}

}  // namespace penstock::kafka
