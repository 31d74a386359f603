#include "plugin/plain_messages.hpp"

namespace penstock {
namespace {

class PlainMessages final : public MessageEncoder {
 public:
  PlainMessages(std::unique_ptr<Encoder> format, bool adds_tombstones)
      : format_(std::move(format)), adds_tombstones_(adds_tombstones) {}

  Status encode(const Record& record, ValuePool& values, std::vector<Message>& out) override {
    if (!record.is_change()) return {};
    const Message tombstone{.key = PENSTOCK_TRY(keys_.write(record.key, values)), .headers = record.headers};
    if (!can_be_tombstone(record) || format_->can_say_deleted()) {
      out.push_back(tombstone);
      out.back().value = PENSTOCK_TRY(value_of(record, values));
      out.back().needs_total_order = record.marker == Marker::truncate;
    }
    if (can_be_tombstone(record) && (adds_tombstones_ || !format_->can_say_deleted())) out.push_back(tombstone);
    return {};
  }

 private:
  Result<Message::Part> value_of(const Record& record, ValuePool& values) {
    value_.clear_and_trim();
    PENSTOCK_TRY(format_->encode(record, values, value_));
    const LayoutPtr& layout = format_->layout();
    if (!layout) return Message::part(value_, values);
    Buffer& whole = values.scratch();
    for (const std::string_view part :
         std::initializer_list<std::string_view>{layout->header, value_.view(), "\n", layout->trailer})
      whole.append(part);
    return Message::part(whole, values);
  }

  std::unique_ptr<Encoder> format_;
  bool adds_tombstones_;
  KeyWriter keys_;
  Buffer value_;
};

}  // namespace

Result<Message::Part> KeyWriter::write(Value key, ValuePool& values) {
  if (key.is(Type::null)) return Message::Part();
  if (key.is_text_or_bytes()) return Message::Part{key.chars()};
  Buffer& json = values.scratch();
  PENSTOCK_TRY(json_.write(key, json));
  return Message::part(json, values);
}

std::unique_ptr<MessageEncoder> make_plain_messages(std::unique_ptr<Encoder> format, bool adds_tombstones) {
  return std::make_unique<PlainMessages>(std::move(format), adds_tombstones);
}

}  // namespace penstock
