#include "plugin/source.hpp"

namespace penstock {
namespace {

class CounterSource final : public Source {
 public:
  CounterSource(std::uint32_t last, Context context) : last_(last), context_(std::move(context)) {}

  Status open(const std::vector<Resume>& partitions) override {
    // An offset always stands for the same row, so the first run's epoch holds for ever.
    epoch_ = partitions.empty() ? next_epoch() : partitions.front().furthest.epoch;
    if (!partitions.empty() && partitions.front().position) count_ = partitions.front().position->offset.first;
    return {};
  }

  Result<Read> read(Batch& batch) override {
    if (count_ >= last_ && context_.once) return Read::ended;
    if (count_ >= last_) context_.stop.sleep_for(StopSignal::forever);
    if (context_.stop.raised()) return Read::more;

    batch.epoch = epoch_;
    const TableSchema* table = batch.values.pin(table_);
    while (count_ < last_ && batch.records.size() < context_.batch_records) {
      Record& record = batch.add({++count_});
      record.table = table;
      record.key = record.after = batch.values.map({{"n", Value::of_unsigned(count_)}});
    }
    return Read::more;
  }

 private:
  std::uint64_t last_;
  Context context_;
  SchemaPtr table_ = std::make_shared<const TableSchema>(
      TableSchema{.qualified_name = {"numbers"}, .columns = {{"n", {DeclaredType::Kind::bigint}}}, .key = {0}});
  std::uint64_t epoch_ = 0;
  std::uint64_t count_ = 0;
};

struct Counter {
  std::uint32_t last = 0;

  static void describe(Spec<Counter>& spec) {
    spec.summary("Gives a row for each number from 1 on.");
    spec.setting("last", &Counter::last, "The last number.").required();
    spec.example({.settings = "{last: 100}"});
  }

  [[nodiscard]] std::unique_ptr<Source> create(const Context& context) const {
    return std::make_unique<CounterSource>(last, context);
  }
};
PENSTOCK_SOURCE("counter", Counter);

}  // namespace
}  // namespace penstock
