#include "connectors/postgres/sample_source.hpp"

#include <fmt/core.h>

#include "connectors/postgres/fitness.hpp"
#include "connectors/postgres/table_copy.hpp"

namespace penstock::postgres {
namespace {

class SampleSource final : public Source {
 public:
  SampleSource(SourceSettings settings, Context context)
      : settings_(std::move(settings)), context_(std::move(context)) {}

  Status open(const std::vector<Resume>& /*partitions*/) override {
    connection_ = PENSTOCK_TRY(Connection::open(settings_.url, Connection::Mode::sql, context_.stop));
    const Selection selection = PENSTOCK_TRY(select_tables(*connection_, settings_.tables));
    PENSTOCK_TRY(refuse_any(selection.missing));
    tables_ = PENSTOCK_TRY(describe_tables(*connection_, selection.tables));
    publication_ = PENSTOCK_TRY(Publication::read(*connection_, settings_.publication));
    wanted_ = context_.batch_records;
    return {};
  }

  Result<Read> read(Batch& batch) override {
    if (next_ == tables_.size() || wanted_ == 0) return Read::ended;
    // Each table gets its share of what is still wanted.
    const std::size_t share = std::max<std::size_t>(wanted_ / (tables_.size() - next_), 1);
    const SourceTable& table = tables_[next_++];
    const TableLayout layout =
        PENSTOCK_TRY(TableLayout::make(table.name, publication_.columns_of(table), table.key, types_, *connection_));
    Context unbounded = context_;
    unbounded.batch_records = SIZE_MAX;
    TableCopy copy(*connection_, layout, unbounded);
    PENSTOCK_TRY(copy.start(fmt::format("{} LIMIT {}", table.own_rows(), share)));
    while (PENSTOCK_TRY(copy.read(batch))) {
    }
    batch.records.pop_back();
    batch.offsets.pop_back();
    wanted_ -= batch.records.size();
    return Read::more;
  }

 private:
  SourceSettings settings_;
  Context context_;
  std::optional<Connection> connection_;
  std::vector<SourceTable> tables_;
  Publication publication_;
  TypeCatalog types_;
  std::size_t next_ = 0;
  std::size_t wanted_ = 0;
};

}  // namespace

std::unique_ptr<Source> make_sample_source(const SourceSettings& settings, const Context& context) {
  return std::make_unique<SampleSource>(settings, context);
}

}  // namespace penstock::postgres
