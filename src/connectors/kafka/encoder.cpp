#include <fmt/core.h>

#include "connectors/kafka/destination_settings.hpp"
#include "connectors/kafka/messages.hpp"
#include "core/field.hpp"
#include "expr/coercion.hpp"
#include "expr/digest.hpp"
#include "plugin/plain_messages.hpp"

namespace penstock::kafka {
namespace {

std::string show_bytes(std::optional<std::string_view> bytes) {
  if (!bytes) return "(null)";
  if (is_utf8(*bytes) && bytes->find('\0') == std::string_view::npos) return std::string(*bytes);
  Arena arena;
  return "0x" + std::string(expr::to_hex(*bytes, arena));
}

std::string show_message(const Message& message) {
  std::string text = message.replaces_previous ? "replaces: the message of the record before\n" : "";
  text += fmt::format("topic: {}\nkey: {}\n", message.topic, show_bytes(message.key.bytes));
  for (const Value header : message.headers.is(Type::list) ? message.headers.items() : std::span<const Value>()) {
    const Value value = header.items()[1];
    text += fmt::format("header {}: {}\n", header.items()[0].chars(),
                        show_bytes(value.is(Type::null) ? std::nullopt : std::optional(value.chars())));
  }
  text += "value: " + show_bytes(message.value.bytes) + "\n";
  if (message.key.schema != nullptr) text += "key schema: " + message.key.schema->text + "\n";
  if (message.value.schema != nullptr) text += "value schema: " + message.value.schema->text + "\n";
  return text;
}

/// Leaves a record's messages in its batch, and writes where they are.
class MessagesEncoder final : public Encoder {
 public:
  MessagesEncoder(std::unique_ptr<MessageEncoder> format, std::optional<expr::Template> topic)
      : format_(std::move(format)), topic_(std::move(topic)) {}

  Status encode(const Record& record, ValuePool& values, Buffer& out) override {
    messages_.clear();
    PENSTOCK_TRY(format_->encode(record, values, messages_));
    if (messages_.empty()) return {};
    for (Message& message : messages_) {
      if (topic_ || message.topic.empty()) message.topic = PENSTOCK_TRY(topic_of(record, values));
      if (bytes::equal(message.topic, checked_topic_) && !checked_topic_.empty()) continue;
      PENSTOCK_TRY(check_topic_name(message.topic));
      checked_topic_ = message.topic;
    }
    const MessagesPlace place{values.arena().copy(std::span<const Message>(messages_)), table_of(record)};
    out.append({reinterpret_cast<const char*>(&place), sizeof place});
    return {};
  }

  [[nodiscard]] std::string show(std::string_view encoded) const override {
    std::string text;
    for (const Message& message : messages_at(encoded)) text += show_message(message);
    return text;
  }

 private:
  /// A step may drop the declared table, and then the metadata still tells.
  [[nodiscard]] std::string_view table_of(const Record& record) const {
    if (!record.metadata.is(Type::map)) return {};
    const bool is_named = record.table != nullptr && !record.table->qualified_name.empty();
    if (!is_named && !database_schema_.get(record.metadata).is(Type::text)) return {};
    const Value collection = collection_.get(record.metadata);
    return collection.is(Type::text) ? collection.chars() : "";
  }

  Result<std::string_view> topic_of(const Record& record, ValuePool& values) {
    if (topic_) {
      expr::Scope scope(record, values, facts_);
      const Result<Value> name = topic_->evaluate(scope);
      if (!name.ok()) return name.error().within("topic");
      return name->is(Type::unknown) ? scope.unknown_field("that `topic` reads") : expr::to_text(*name, values);
    }
    const Value collection = record.metadata.is(Type::map) ? collection_.get(record.metadata) : Value();
    if (collection.is(Type::text) && !collection.chars().empty()) return collection.chars();
    return record_error("the record names no topic", "set `topic`, or the metadata opencdc.collection");
  }

  std::unique_ptr<MessageEncoder> format_;
  std::optional<expr::Template> topic_;
  expr::PipelineFacts facts_;
  Field collection_{metadata_key::collection};
  Field database_schema_{metadata_key::database_schema};
  std::vector<Message> messages_;
  std::string checked_topic_;
};

}  // namespace

std::unique_ptr<Encoder> DestinationSettings::make_encoder() const {
  const MessageEncoderFactory& own = kcop.make_encoder ? kcop.make_encoder : format.format.make_message_encoder;
  return std::make_unique<MessagesEncoder>(
      own ? own() : make_plain_messages(format.format.make_encoder(), adds_tombstones), topic);
}

}  // namespace penstock::kafka
