#include <fmt/core.h>

#include <algorithm>

#include "connectors/postgres/capture_setup.hpp"
#include "connectors/postgres/fitness.hpp"
#include "connectors/postgres/slot_watch.hpp"

namespace penstock::postgres {
namespace {

using Kind = DeclaredType::Kind;

std::string_view made_up_text(Kind kind) {
  switch (kind) {
    case Kind::boolean: return "t";
    case Kind::varbinary: return "\\x31";
    case Kind::date: return "2000-01-01";
    case Kind::time: return "00:00:00";
    case Kind::timestamp:
    case Kind::zoned_timestamp: return "2000-01-01 00:00:00";
    case Kind::interval: return "PT0S";
    case Kind::list: return "{}";
    default: return "1";
  }
}

/// Whether a value can be so large that it is stored apart, and then is not logged while it stays the same.
bool can_be_large(const DeclaredType& type) {
  constexpr std::int32_t always_inline = 500;
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, type.native) > 0;
  };
  if (type.kind == Kind::list || type.kind == Kind::varbinary) return true;
  if (type.kind != Kind::varchar && type.kind != Kind::character) return false;
  return type.native.empty()
             ? type.precision.value_or(INT32_MAX) > always_inline
             : is_among({"json", "jsonb", "xml", "tsvector", "path", "polygon", "bit varying", "bpchar"});
}

Status add_probes(const SourceTable& table, const TableLayout& layout, const std::string& connector, Batch& batch) {
  ValuePool& values = batch.values;
  RowReader reader(layout);
  PENSTOCK_TRY(reader.use(values));
  const auto [whole, slots] = reader.new_row(values);
  for (std::size_t index = 0; index < slots.size(); ++index)
    slots[index] = reader.column(index).read(made_up_text(layout.types[index].declared.kind), values);
  const auto add = [&, row = whole](Operation operation, bool hides_all) {
    const auto [image, columns] = values.copy_map(row, 0);
    for (std::size_t index = 0; index < columns.size() && operation != Operation::create; ++index) {
      const bool is_key = std::ranges::count(layout.schema->key, index) > 0;
      if (!is_key && (hides_all || can_be_large(layout.types[index].declared))) columns[index] = Value::unknown();
    }
    if (operation != Operation::create && !has_unknown_column(image)) return;
    Record& record = batch.add({batch.records.size()});
    record.operation = operation;
    record.metadata = table_metadata(reader, connector, values);
    (operation == Operation::remove ? record.before : record.after) = image;
    record.key = reader.key_of(row, values);
    record.table = layout.schema.get();
  };
  add(Operation::create, false);
  if (table.identity == 'f') return {};
  add(Operation::update, false);
  add(Operation::remove, true);
  return {};
}

Status check_publishing(Connection& connection, const Survey& survey, Findings& findings) {
  const Publication& publication = survey.publication;
  std::vector<SourceTable> lacking;
  std::ranges::copy_if(survey.tables, std::back_inserter(lacking),
                       [&](const SourceTable& table) { return !publication.tables.contains(table.oid); });
  const std::string name = "publication " + quoted(publication.name);
  if (publication.exists && lacking.empty()) {
    findings.ok(name + " has the tables");
    return {};
  }
  const Rows right = PENSTOCK_TRY(connection.run(R"(
    SELECT NOT pg_is_in_recovery() AND coalesce((SELECT pg_has_role(pubowner, 'USAGE') FROM pg_catalog.pg_publication WHERE pubname = $1),
                                                has_database_privilege(current_database(), 'CREATE')))",
                                                 {publication.name}));
  if (right.front().flag(0) && std::ranges::all_of(lacking, &SourceTable::is_owned)) {
    findings.ok(name + (publication.exists ? " will be given " : " will be created for ") +
                describe_count(lacking.size(), "table"));
  } else {
    findings.fail(config_error("this user may not put the tables in " + name,
                               "have their owner run `" + publication.sql_to_publish(lacking) + "`"));
  }
  return {};
}

Status check_capacity(Connection& connection, bool has_slot, Findings& findings) {
  const Rows rows = PENSTOCK_TRY(connection.run(R"(
    SELECT current_setting('max_replication_slots')::int, count(*), current_setting('max_slot_wal_keep_size') = '-1'
    FROM pg_catalog.pg_replication_slots)"));
  const std::int64_t free = rows.front().number(0) - rows.front().number(1) - (has_slot ? 0 : 1);
  const std::string remedy = fmt::format(
      "drop a slot that nothing reads, or run `ALTER SYSTEM SET max_replication_slots = {}` and restart the server",
      rows.front().number(0) + 2);
  if (free < 0) findings.fail(config_error("all replication slots are in use", remedy));
  if (free == 0)
    findings.warn(config_error("no slot is spare, and a resumed or later snapshot needs one while it runs", remedy));
  if (rows.front().flag(2)) {
    findings.warn(
        config_error("while Penstock is stopped, its slot keeps the log without limit",
                     "run `ALTER SYSTEM SET max_slot_wal_keep_size = '50GB'`, with a size that the disk has room for, "
                     "and then `SELECT pg_reload_conf()`"));
  }
  return {};
}

Status check_slot(Connection& connection, const Publication& publication, const SourceSettings& settings,
                  const Context& context, const CaptureState& state, const Progress& progress, Findings& findings) {
  const std::optional<Slot> slot = PENSTOCK_TRY(read_slot(connection, settings.slot));
  PENSTOCK_TRY(check_capacity(connection, slot.has_value(), findings));
  Result<Connection> replication = Connection::open(settings.url, Connection::Mode::replication, context.stop);
  const Result<bool> has_gap =
      replication.ok() ? judge_slot(*replication, slot, publication, settings, state, progress) : replication.error();
  const std::string name = "slot " + quoted(settings.slot);
  if (!has_gap.ok()) {
    findings.fail(has_gap.error());
  } else if (!slot || *has_gap) {
    findings.ok(name + " will be created");
  } else if (const std::optional<Error> warning = retention_warning(settings.slot, *slot)) {
    findings.warn(*warning);
  } else {
    findings.ok(fmt::format("{} {}retains {} of log", name, slot->holder != 0 ? "is being read, and " : "",
                            describe_bytes(slot->retained_bytes)));
  }
  return {};
}

}  // namespace

Status SourceSettings::diagnose(const Context& context, const std::vector<Resume>& partitions, Findings& findings,
                                Batch& probes) const {
  Connection connection = PENSTOCK_TRY(Connection::open(url, Connection::Mode::sql, context.stop));
  findings.ok(fmt::format("connected to PostgreSQL {} as {}", connection.version() / 10'000,
                          PENSTOCK_TRY(current_user(connection))));
  const std::vector<Error> of_server = PENSTOCK_TRY(server_problems(connection));
  if (of_server.empty()) findings.ok("the server can stream changes to this user");

  const CaptureState state = PENSTOCK_TRY(CaptureStore(context.state, context.state_owner).load());
  const Survey survey = PENSTOCK_TRY(Survey::take(connection, *this, state));
  for (const std::vector<Error>* problems : {&of_server, &survey.missing, &survey.problems, &survey.passed_over}) {
    for (const Error& problem : *problems) findings.fail(problem);
  }
  TypeCatalog types;
  for (const SourceTable& table : survey.tables) {
    findings.ok(table.name.label() + (table.key.empty() ? " has no key, and logs whole old rows"
                                                        : " has the key (" + join(table.key, ", ") + ")"));
    if (table.is_partitioned && table.identity == 'f') {
      findings.warn(
          config_error("a new partition of " + table.sql_name() + " will not inherit its REPLICA IDENTITY FULL",
                       "set it in the transaction that creates the partition"));
    }
    const TableLayout layout =
        PENSTOCK_TRY(TableLayout::make(table.name, survey.publication.columns_of(table), table.key, types, connection));
    PENSTOCK_TRY(add_probes(table, layout, context.id, probes));
  }
  PENSTOCK_TRY(check_publishing(connection, survey, findings));
  return of_server.empty()
             ? check_slot(connection, survey.publication, *this, context, state, Progress(partitions), findings)
             : Status();
}

}  // namespace penstock::postgres
