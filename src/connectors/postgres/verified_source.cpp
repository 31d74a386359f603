#include "connectors/postgres/digester.hpp"
#include "connectors/postgres/fitness.hpp"
#include "connectors/postgres/source_settings.hpp"
#include "connectors/postgres/table_copy.hpp"

namespace penstock::postgres {
namespace {

class SourceTables final : public VerifiedSource {
 public:
  SourceTables(Connection connection, Context context)
      : connection_(std::move(connection)), context_(std::move(context)) {}

  Status open(const SourceSettings& settings) {
    PENSTOCK_TRY(connection_.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL row_security = off"));
    const Selection selection = PENSTOCK_TRY(select_tables(connection_, settings.tables));
    PENSTOCK_TRY(refuse_any(selection.missing));
    tables_ = PENSTOCK_TRY(describe_tables(connection_, selection.tables));
    const Publication publication = PENSTOCK_TRY(Publication::read(connection_, settings.publication));
    TypeCatalog types;
    for (const SourceTable& table : tables_)
      layouts_.push_back(
          PENSTOCK_TRY(TableLayout::make(table.name, publication.columns_of(table), table.key, types, connection_)));
    return {};
  }

  [[nodiscard]] std::size_t table_count() const override { return tables_.size(); }

  Status declare(std::size_t table, Batch& batch) override {
    return add_table_marker(Marker::schema, layouts_[table], {}, context_.id, batch);
  }

  std::unique_ptr<Digester> digester(std::size_t table, ComparedColumns columns) override {
    return make_digester(connection_, tables_[table].own_rows(), std::move(columns));
  }

  Result<bool> read(std::size_t table, Batch& batch) override {
    if (!copy_) PENSTOCK_TRY(copy_.emplace(connection_, layouts_[table], context_).start(tables_[table].own_rows()));
    if (PENSTOCK_TRY(copy_->read(batch))) return true;
    copy_.reset();
    return false;
  }

 private:
  Connection connection_;
  Context context_;
  std::vector<SourceTable> tables_;
  std::vector<TableLayout> layouts_;
  std::optional<TableCopy> copy_;
};

}  // namespace

Result<std::unique_ptr<VerifiedSource>> SourceSettings::open_for_verify(const Context& context) const {
  auto source =
      std::make_unique<SourceTables>(PENSTOCK_TRY(Connection::open(url, Connection::Mode::sql, context.stop)), context);
  PENSTOCK_TRY(source->open(*this));
  return std::unique_ptr<VerifiedSource>(std::move(source));
}

}  // namespace penstock::postgres
