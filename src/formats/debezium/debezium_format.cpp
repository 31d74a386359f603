#include "core/text.hpp"
#include "formats/debezium/events.hpp"
#include "formats/debezium/message_encoder.hpp"
#include "plugin/format.hpp"

namespace penstock::debezium {
namespace {

Status check_topic_prefix(const std::string& prefix) {
  const auto is_allowed = [](char byte) { return is_ascii_word(byte) || byte == '.' || byte == '-'; };
  if (!prefix.empty() && std::ranges::all_of(prefix, is_allowed)) return {};
  return config_error(quoted(prefix) + " cannot start a topic's name", "use letters, digits, `_`, `.` and `-`");
}

class DebeziumOutput final : public Encoder, public Options {
 public:
  static void describe(Spec<DebeziumOutput>& spec) {
    using Self = DebeziumOutput;
    spec.summary("The change events of Debezium's PostgreSQL connector.");
    spec.details("A file gets the values, one a line. See [Debezium](debezium.md).");
    spec.setting<std::string>("topicPrefix", &Self::topic_prefix, "Starts the names of topics and schemas.")
        .check(check_topic_prefix);
    spec.setting<std::string>(
            "encoding", &Self::encoding,
            "As Connect's JsonConverter writes it, or for messages as Confluent's AvroConverter does.")
        .one_of({"json", "avro"});
    spec.setting<bool>("schemas", &Self::schemas, "Whether JSON carries its `schema`, beside a `payload`.");
    spec.setting<bool>("tombstones", &Self::tombstones, "Whether a message with no value follows each delete.");
    spec.setting<bool>("truncates", &Self::truncates, "Whether a truncate is sent. Otherwise it is skipped.");
    spec.setting<std::string>("decimals", &Self::decimals, "Decimals as Connect's bytes, or as text that may be NaN.")
        .one_of({"precise", "string"});
    spec.setting<std::string>("intervals", &Self::intervals,
                              "Intervals as microseconds, or as text that keeps months and days apart.")
        .one_of({"numeric", "string"});
    spec.setting<bool>(
        "replaceNullWithDefault", &Self::replaces_null_with_default,
        "Whether a null is sent as its column's default, as Connect's converters do unless told not to.");
    spec.setting<std::string>("database", &Self::database, "What `source.db` says, in place of the source's database.");
  }

  Status encode(const Record& record, ValuePool& values, Buffer& out) override {
    if (is_avro()) return config_error("only messages can have `debezium.encoding: avro`", "use `json` here");
    const std::span<const Event> events = PENSTOCK_TRY(events_.events_of(record, *this, values));
    for (const Event& event : events) {
      if (&event != events.data()) out.append('\n');
      event.plan->envelopes().append(out, event.value());
    }
    return {};
  }

  [[nodiscard]] std::unique_ptr<MessageEncoder> make_message_encoder() const {
    return debezium::make_message_encoder(*this);
  }

 private:
  EventMaker events_;
};
PENSTOCK_OUTPUT_FORMAT("debezium", DebeziumOutput);

}  // namespace
}  // namespace penstock::debezium
