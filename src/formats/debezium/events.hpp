#pragma once

#include <array>
#include <memory>
#include <span>
#include <unordered_map>

#include "formats/debezium/envelope.hpp"
#include "formats/debezium/table_plan.hpp"

namespace penstock::debezium {

/// One of Debezium's change events, not yet encoded.
struct Event {
  const TablePlan* plan = nullptr;
  Value key;
  Envelope::Fields envelope;
  bool is_delete = false;
  /// It is the delete or the create that an update of a key is told as.
  bool changes_key = false;

  [[nodiscard]] Value value() const { return Value::of_list(envelope); }
};

/// Turns records into events. For one thread; a copy starts with no plans.
class EventMaker {
 public:
  EventMaker() = default;
  EventMaker(const EventMaker& /*other*/) {}
  EventMaker& operator=(const EventMaker&) = delete;

  /// None, one or two, which hold until the next call. Requires the same options each time.
  Result<std::span<const Event>> events_of(const Record& record, const Options& options, ValuePool& values);

 private:
  struct KnownTable {
    std::unique_ptr<TablePlan> plan;
    std::uint64_t checked_in = 0;  // A pool's generation. In another batch, the address may be another table's.
  };

  Result<TablePlan*> plan_for(const TableSchema* table, const Options& options, const ValuePool& values);

  std::unordered_map<const TableSchema*, KnownTable> tables_;
  Field key_change_{metadata_key::key_change};
  Envelope envelope_;
  std::array<Event, 2> events_;
};

}  // namespace penstock::debezium
