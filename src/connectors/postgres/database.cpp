#include "connectors/postgres/database.hpp"

#include <fmt/core.h>

#include "clients/postgres/quoting.hpp"
#include "connectors/postgres/bookkeeping.hpp"
#include "connectors/postgres/dialect.hpp"
#include "connectors/postgres/row_statements.hpp"
#include "connectors/postgres/server.hpp"
#include "sql/commits.hpp"
#include "sql/tables.hpp"

namespace penstock::postgres {
namespace {

using namespace std::chrono_literals;
using sql::Alteration;
using sql::Target;
using RowSpan = std::span<const sql::Row>;

class Database final : public sql::Database {
 public:
  Database(const DestinationSettings& settings, Context context)
      : context_(std::move(context)),
        server_(settings.url, context_),
        books_(settings.state_schema, context_.state_owner, settings.route()) {}

  Result<Marks> open() override {
    PENSTOCK_TRY(connect());
    PENSTOCK_TRY(books_.create(session_.connection()));
    Marks marks = PENSTOCK_TRY(books_.load_marks(session_.connection()));
    PENSTOCK_TRY(commits_.start(PENSTOCK_TRY(books_.last_commit(session_.connection())), books_.sql_to_forget_marks()));
    return marks;
  }

  Result<bool> start_write(bool will_commit) override {
    if (!session_.is_connected() && !PENSTOCK_TRY(recover())) return false;
    will_commit_ = will_commit;
    session_.record(/*keeps=*/!will_commit);
    PENSTOCK_TRY(session_.run(session_.has_kept() ? "SAVEPOINT write" : "BEGIN"));
    return true;
  }

  Status end_write(const Marks& marks) override {
    if (!will_commit_) {
      if (session_.has_kept()) PENSTOCK_TRY(session_.run("RELEASE write"));
      session_.keep();
      return {};
    }
    PENSTOCK_TRY(books_.save_marks(session_, marks, commits_.attempt()));
    if (const Result<Rows> done = session_.run("COMMIT"); !done.ok()) {
      if (done.error().kind != Error::Kind::transient) session_.disconnect();  // What was kept went with it.
      return done.error();
    }
    commits_.confirm();
    session_.forget();
    return {};
  }

  void undo_write(const Error& cause) override {
    if (!session_.is_connected()) return;
    const char* const undo = session_.has_kept() ? "ROLLBACK TO write; RELEASE write" : "ROLLBACK";
    if (cause.kind == Error::Kind::transient || !session_.connection().run(undo).ok()) session_.disconnect();
  }

  Status set_savepoint() override {
    written_.clear();
    return session_.run("SAVEPOINT part").take_status();
  }
  Status release_savepoint(bool roll_back) override {
    if (!roll_back) PENSTOCK_TRY(check_written());
    return session_.run(roll_back ? "ROLLBACK TO part; RELEASE part" : "RELEASE part").take_status();
  }
  Status check_deferred() override {
    return session_.run("SAVEPOINT trial; SET CONSTRAINTS ALL IMMEDIATE; ROLLBACK TO trial; RELEASE trial")
        .take_status();
  }

  [[nodiscard]] const sql::Dialect& dialect() const override { return dialect_; }

  Result<std::optional<Target>> describe(const sql::TableName& name) override {
    std::optional<TargetTable> table = PENSTOCK_TRY(describe_target(session_.connection(), types_, name));
    if (!table) return std::optional<Target>();
    Target target = table->target;
    PENSTOCK_TRY(books_.load_origins(session_.connection(), table->oid, target));
    tables_[target.name] = std::move(*table);
    return std::optional(std::move(target));
  }

  Result<bool> has_rows(const Target& target) override {
    return may_have_rows(session_.connection(), table_of(target).sql_name);
  }

  Status create(const sql::TableName& name, const TableSchema& schema) override {
    const Rows place =
        PENSTOCK_TRY(session_.connection().run("SELECT coalesce(nullif($1, ''), current_schema()), NOT EXISTS (SELECT "
                                               "FROM pg_catalog.pg_namespace WHERE nspname = $1)",
                                               {name.schema}));
    if (!name.schema.empty() && place.front().flag(1))
      PENSTOCK_TRY(session_.run("CREATE SCHEMA " + identifier(name.schema)));
    std::string parts = list_of(schema.columns, [](const Column& column) {
      return fmt::format("{} {}{}", identifier(column.name), type_sql(column.type), column.nullable ? "" : " NOT NULL");
    });
    if (!schema.key.empty())
      parts += ", PRIMARY KEY (" +
               list_of(schema.key, [&](std::size_t index) { return identifier(schema.columns[index].name); }) + ")";
    const Result<Rows> made =
        session_.run(fmt::format("CREATE TABLE {} ({})", identifier(name.schema, name.name), parts));
    // Another destination was quicker.
    const std::string& state = session_.connection().sqlstate();
    if (!made.ok()) return state == "23505" || state == "42P07" ? transient_error(made.error().message) : made.error();
    if (PENSTOCK_TRY(books_.forget_table(session_, {place.front().text(0), name.name})))
      sql::warn_of_recreation(context_.id, name);
    return {};
  }

  Status alter(const Target& target, const Alteration& alteration) override {
    PENSTOCK_TRY(check_written());
    return session_.run(dialect_.sql_for(target, alteration)).take_status();
  }
  Status save_origin(const Target& target, const std::string& origin) override {
    return books_.save_origin(session_, target, origin);
  }
  Result<std::vector<sql::TableName>> targets_of(const std::string& origin) override {
    return books_.targets_of(session_.connection(), origin);
  }

  Status load(const Target& target, RowSpan rows) override {
    // A COPY takes two round trips.
    constexpr std::size_t rows_worth_copying = 16;
    return rows.size() < rows_worth_copying ? rows_.insert(to_write(target), rows) : rows_.load(to_write(target), rows);
  }
  Status upsert(const Target& target, const sql::ColumnSet& key, RowSpan rows) override {
    return rows_.upsert(to_write(target), key, rows);
  }
  Status insert_missing(const Target& target, const sql::ColumnSet& key, RowSpan rows) override {
    return rows_.insert_missing(to_write(target), key, rows);
  }
  Result<std::uint64_t> update(const Target& target, RowSpan keys, RowSpan rows) override {
    return rows_.update(to_write(target), keys, rows);
  }
  Status remove(const Target& target, RowSpan keys) override { return rows_.remove(to_write(target), keys); }
  Status remove_one_each(const Target& target, RowSpan rows) override {
    return rows_.remove_one_each(to_write(target), rows);
  }

  /// TRUNCATE would lock readers out, and show an empty table to those with an older snapshot.
  Status empty(std::span<const sql::TableName> names) override {
    std::size_t count = 0;
    const auto deletion = [&](const sql::TableName& name) {
      return fmt::format("d{} AS (DELETE FROM {})", ++count, tables_.at(name).own_rows());
    };
    return session_.run("WITH " + list_of(names, deletion) + " SELECT").take_status();
  }

  Status await_changes() override { return session_.await_sent(); }

 private:
  [[nodiscard]] const TargetTable& table_of(const Target& target) const { return tables_.at(target.name); }
  const TargetTable& to_write(const Target& target) { return **written_.insert(&table_of(target)).first; }

  /// Values were fitted to the columns as they were described. One that has been retyped since would round them, or in
  /// a binary COPY take a date's bytes for an integer. Writing has locked the tables against a later change.
  Status check_written() {
    if (written_.empty()) return {};
    const TargetTable* const altered = PENSTOCK_TRY(find_altered(session_.connection(), std::exchange(written_, {})));
    if (altered == nullptr) return {};
    return transient_error("its columns were altered, so they are read again")
        .within("table " + quoted(altered->target.name.label()));
  }

  Status connect() {
    session_.disconnect();
    Connection connection = PENSTOCK_TRY(server_.connect(context_.stop));
    // The source is told that a commit is durable.
    PENSTOCK_TRY(make_commits_durable(connection));
    // Once we have the lock, no earlier session can still commit.
    for (int tries = 0;; ++tries) {
      const std::int64_t holder = PENSTOCK_TRY(books_.lock(connection));
      if (holder == 0) break;
      if (holder == backend_id_) PENSTOCK_TRY(connection.run(fmt::format("SELECT pg_terminate_backend({})", holder)));
      if (tries == 100 || !context_.stop.sleep_for(20ms)) {
        return transient_error(
            fmt::format("server process {} is writing for a pipeline and destination of the same ids", holder),
            "stop the other Penstock, or give this pipeline another id");
      }
    }
    backend_id_ = connection.backend_id();
    dialect_ = Dialect(connection.version());
    types_ = {};
    session_.attach(std::move(connection));
    return {};
  }

  /// False if the commit that the last connection died in went through.
  Result<bool> recover() {
    Result<bool> must_write = [&]() -> Result<bool> {
      PENSTOCK_TRY(connect());
      const std::uint64_t found = PENSTOCK_TRY(books_.last_commit(session_.connection()));
      if (PENSTOCK_TRY(commits_.went_through(found))) {
        session_.forget();
        return false;
      }
      PENSTOCK_TRY(session_.replay());
      return true;
    }();
    if (!must_write.ok()) session_.disconnect();
    return must_write;
  }

  Context context_;
  Server server_;
  Bookkeeping books_;
  Session session_;
  RowStatements rows_{session_};
  TypeCatalog types_;
  std::map<sql::TableName, TargetTable> tables_;
  std::set<const TargetTable*> written_;  // Since the savepoint, and not yet checked.
  Dialect dialect_{0};
  int backend_id_ = 0;
  bool will_commit_ = true;
  sql::Commits commits_{context_};
};

}  // namespace

std::unique_ptr<sql::Database> make_database(const DestinationSettings& settings, const Context& context) {
  return std::make_unique<Database>(settings, context);
}

}  // namespace penstock::postgres
