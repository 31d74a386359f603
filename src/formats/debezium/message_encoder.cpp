#include "formats/debezium/message_encoder.hpp"

#include "formats/debezium/events.hpp"
#include "formats/debezium/json_converter.hpp"

namespace penstock::debezium {
namespace {

class EventMessages final : public MessageEncoder {
 public:
  explicit EventMessages(Options options) : options_(std::move(options)) {}

  Status encode(const Record& record, ValuePool& values, std::vector<Message>& out) override {
    for (const Event& event : PENSTOCK_TRY(events_.events_of(record, options_, values))) {
      Message message{.topic = values.arena().copy(std::string_view(event.plan->topic())),
                      .key = event.plan->keys().part(event.key, values),
                      .value = event.plan->envelopes().part(event.value(), values),
                      .headers = event.changes_key ? with_other_key(event, record, values) : record.headers};
      out.push_back(message);
      // With no key there is nothing for compaction to remove.
      if (event.is_delete && options_.tombstones && message.key.bytes) {
        message.value = {};
        out.push_back(message);
      }
    }
    return {};
  }

 private:
  /// The delete of a key change, while its create is still to come.
  struct Departure {
    std::uint64_t generation = 0;
    std::uint32_t origin = 0;
    Value old_key;
    Value* new_key = nullptr;  // In its header.
  };

  /// Each half of a key change names the other's key. That is taken from the other event, so that what the steps did to
  /// it holds here too.
  Value with_other_key(const Event& event, const Record& record, ValuePool& values) {
    Buffer& text = values.scratch();
    append_json(text, event.plan->keys().schema(), event.key);
    const Value key = values.copy_text(text.view());
    if (event.is_delete) {
      const std::span<Value> header = new_header("__debezium.newkey", Value(), values);
      departure_ = {values.generation(), record.origin, key, &header.back()};
      return with_header(record.headers, header, values);
    }
    const Departure departure = std::exchange(departure_, {});
    if (departure.generation != values.generation() || record.origin - departure.origin > 1) return record.headers;
    *departure.new_key = key;
    return with_header(record.headers, new_header("__debezium.oldkey", departure.old_key, values), values);
  }

  static std::span<Value> new_header(std::string_view name, Value value, ValuePool& values) {
    return values.arena().copy<Value>(std::array{Value::of_text(name), value});
  }

  static Value with_header(Value headers, std::span<const Value> header, ValuePool& values) {
    const std::span<const Value> others = headers.is(Type::list) ? headers.items() : std::span<const Value>();
    const std::span all(values.arena().allocate<Value>(others.size() + 1), others.size() + 1);
    *std::ranges::copy(others, all.begin()).out = Value::of_list(header);
    return Value::of_list(all);
  }

  Options options_;
  EventMaker events_;
  Departure departure_;
};

}  // namespace

std::unique_ptr<MessageEncoder> make_message_encoder(const Options& options) {
  return std::make_unique<EventMessages>(options);
}

}  // namespace penstock::debezium
