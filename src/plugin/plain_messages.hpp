#pragma once

#include <memory>

#include "core/json_writer.hpp"
#include "plugin/format.hpp"

namespace penstock {

/// A raw key as it is, and a structured one as JSON with sorted names, so that a row keeps its partition.
class KeyWriter {
 public:
  Result<Message::Part> write(Value key, ValuePool& values);

 private:
  JsonWriter json_{JsonStyle::conduit};
};

/// Whether a record is a delete that a message with its key and no value can stand for.
inline bool can_be_tombstone(const Record& record) {
  return !record.is_marker() && record.operation == Operation::remove && !record.key.is(Type::null);
}

/// One message for each record, with the format's header and trailer around it. A delete that the format cannot say is
/// a tombstone; with `adds_tombstones`, one that it can is followed by one.
std::unique_ptr<MessageEncoder> make_plain_messages(std::unique_ptr<Encoder> format, bool adds_tombstones);

}  // namespace penstock
