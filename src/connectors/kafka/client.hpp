#pragma once

#include <librdkafka/rdkafka.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "connectors/kafka/client_settings.hpp"
#include "core/stop_signal.hpp"

namespace penstock::kafka {

struct Release {
  void operator()(rd_kafka_conf_t* each) const { rd_kafka_conf_destroy(each); }
  void operator()(rd_kafka_AdminOptions_t* each) const { rd_kafka_AdminOptions_destroy(each); }
  void operator()(rd_kafka_NewTopic_t* each) const { rd_kafka_NewTopic_destroy(each); }
  void operator()(rd_kafka_ConfigResource_t* each) const { rd_kafka_ConfigResource_destroy(each); }
  void operator()(rd_kafka_message_t* each) const { rd_kafka_message_destroy(each); }
  void operator()(rd_kafka_topic_t* each) const { rd_kafka_topic_destroy(each); }
  void operator()(rd_kafka_topic_partition_list_t* each) const { rd_kafka_topic_partition_list_destroy(each); }
  void operator()(rd_kafka_queue_t* each) const { rd_kafka_queue_destroy(each); }
  void operator()(rd_kafka_event_t* each) const { rd_kafka_event_destroy(each); }
  void operator()(rd_kafka_error_t* each) const { rd_kafka_error_destroy(each); }
  void operator()(const rd_kafka_metadata_t* each) const { rd_kafka_metadata_destroy(each); }
  void operator()(rd_kafka_t* each) const { rd_kafka_destroy_flags(each, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }
};
template <class T>
using Owned = std::unique_ptr<T, Release>;

using List = rd_kafka_topic_partition_list_t;
inline Owned<List> new_list() { return Owned<List>(rd_kafka_topic_partition_list_new(1)); }
inline std::span<rd_kafka_topic_partition_t> items(List& list) {
  return {list.elems, static_cast<std::size_t>(list.cnt)};
}

/// How long one call waits for the brokers before it fails as transient.
inline constexpr int patience_ms = 5000;

Status check_property(const std::string& name, const std::string& value);
/// Whether the code is one of those that a deleted topic gives.
bool means_no_topic(rd_kafka_resp_err_t code);

/// A producer or a consumer, and what it has heard of the brokers' troubles.
class Client {
 public:
  /// Both are called from within a poll.
  struct Callbacks {
    std::function<void(const rd_kafka_message_t&)> on_delivery;
    std::function<void(rd_kafka_resp_err_t, rd_kafka_topic_partition_list_t&)> on_rebalance;
  };

  static Result<std::unique_ptr<Client>> make(rd_kafka_type_t type, const Properties& properties,
                                              Callbacks callbacks = {});

  [[nodiscard]] rd_kafka_t* get() const { return handle_.get(); }

  /// Asks the brokers once. If they do not answer and `gives_up`, that is `busy`; a refused login is `config`.
  Status reach(bool gives_up, const StopSignal& stop);
  /// Nothing if there is no such topic. Never creates it.
  Result<std::optional<std::int32_t>> partition_count(const std::string& name);
  /// The same in one request. Those that do not exist are left out.
  Result<std::map<std::string, std::int32_t>> partition_counts(std::span<const std::string> names);
  /// Replaces each offset, RD_KAFKA_OFFSET_BEGINNING or _END, by where that is. Takes one request for each broker.
  [[nodiscard]] Status find_bounds(List& partitions, int timeout_ms = patience_ms) const;
  Owned<rd_kafka_topic_t> topic(const std::string& name) const;
  /// Makes a consumer's threads look at its queue. After finding it full, they would otherwise sleep for a second.
  void wake() const;

  /// Of the kind that the code calls for, with the last trouble that librdkafka logged.
  [[nodiscard]] Error error(std::string_view action, rd_kafka_resp_err_t code) const;
  [[nodiscard]] Status check(std::string_view action, rd_kafka_resp_err_t code) const {
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ? Status() : error(action, code);
  }

 private:
  static void take_log(const rd_kafka_t* handle, int level, const char* facility, const char* text);
  [[nodiscard]] std::optional<Error> refusal() const;

  Callbacks callbacks_;
  std::string user_;
  std::string password_;
  bool uses_scram_ = false;
  mutable std::mutex mutex_;
  std::string last_trouble_;
  Owned<rd_kafka_t> handle_;  // Last, since its threads use the rest.
};

}  // namespace penstock::kafka
