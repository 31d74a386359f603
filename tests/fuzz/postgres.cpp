#include "postgres.hpp"

#include "connectors/postgres/change_decoder.hpp"
#include "core/json_writer.hpp"
#include "echo_store.hpp"

namespace penstock::postgres {
namespace {

using Kind = DeclaredType::Kind;

/// Odd numbers are arrays.
ColumnType type_numbered(std::size_t number) {
  static constexpr std::array kinds{
      Kind::varchar,   Kind::boolean, Kind::bigint, Kind::real,      Kind::double_precision, Kind::decimal,
      Kind::varbinary, Kind::date,    Kind::time,   Kind::timestamp, Kind::zoned_timestamp,  Kind::interval};
  const DeclaredType type{kinds[number / 2 % kinds.size()]};
  return number % 2 == 0 ? ColumnType{type} : ColumnType{{Kind::list}, type};
}

TableLayout layout_of(std::span<const Relation::SentColumn> sent) {
  TableLayout layout;
  TableSchema schema{{"public", "t"}};
  for (const auto& [column, is_identity] : sent) {
    if (is_identity) schema.key.push_back(schema.columns.size());
    schema.columns.push_back({column.name, {}, !is_identity});
    layout.types.push_back(type_numbered(column.type));
  }
  layout.schema = std::make_shared<const TableSchema>(schema);
  return layout;
}

}  // namespace

// Stand-ins for the two functions through which the decoder asks the server.

Result<std::optional<Relation>> CapturedTables::relate(Oid oid, char /*identity*/,
                                                       std::span<const Relation::SentColumn> sent) {
  Relation relation{.table = oid / 2, .reader = RowReader(layout_of(sent)), .is_partitioned = oid % 2 == 1};
  state_.tables[relation.table].overlap_end = oid;
  for (const Relation::SentColumn& column : sent) {
    relation.places.push_back(relation.places.size());
    relation.is_identity.push_back(column.is_identity);
  }
  return std::optional(std::move(relation));
}

Result<Value> CapturedTables::fetch_row(Relation& /*relation*/, std::span<const std::string> /*key*/,
                                        ValuePool& /*values*/) {
  return Value();
}

}  // namespace penstock::postgres

namespace penstock::fuzz {
namespace {

using namespace postgres;
using namespace std::string_literals;

/// Something to refer to in the place of a connection, which is never used.
union Unopened {
  Unopened() {}
  ~Unopened() {}  // NOLINT(modernize-use-equals-default): a default one would be deleted.
  Connection connection;
};

/// Each message follows a byte with its size.
void replication_stream(std::string_view input) {
  EchoStore store("");
  Unopened server;
  CaptureState state;
  const CaptureStore capture_store(store, "owner");
  const Publication publication;
  CapturedTables tables("source", server.connection, state, capture_store, publication);
  ChangeDecoder decoder(tables, "source", {});
  Batch batch;
  for (WireReader messages(input); !messages.rest().empty();) {
    if (!decoder.decode(1, messages.take(messages.number<std::uint8_t>()), batch).ok()) break;
  }
  for (const Record& record : batch.records) use(to_json(record.image()));
}

/// The first byte picks the type of the first column, and the rest is a line of COPY.
void copied_row(std::string_view input) {
  if (input.empty()) return;
  const std::array<Relation::SentColumn, 2> columns{{{{"a", static_cast<unsigned char>(input[0])}}, {{"b", 0}}}};
  RowReader reader(layout_of(columns));
  ValuePool values;
  require(reader.use(values).ok());
  std::vector<char> line(input.begin() + 1, input.end());
  if (const Result<Value> row = reader.read_copied(line, values); row.ok()) use(to_json(*row));
}

Seeds copied_rows() {
  Seeds seeds;
  char type = 0;
  for (const std::string text : {"a\\tb", "t", "-12", "1.5", "NaN", "1.10", "\\\\x00ff", "0044-03-15 BC", "09:30:00.5",
                                 "2024-03-01 09:30:00.123456", "2024-03-01 09:30:00+00", "P1Y2M3DT4H5M6.5S"}) {
    seeds.push_back(type++ + text + "\t\\N");
    seeds.push_back(type++ + ("[2:2][1:2]={{\"" + text + "\",NULL}}\tb"));
  }
  return seeds;
}

std::string transaction() {
  const std::string table = "\0\0\0\x10"s;
  const std::string row = "\0\2t\0\0\0\0017t\0\0\0\3{a}"s;
  const std::string key = "\0\2t\0\0\0\0018n"s;
  const std::string lsn = "\0\0\0\0\0\0\0\5"s;
  const Seeds messages{"B" + lsn + lsn + table,
                       "R" + table + "s\0t\0d\0\2\1id\0\0\0\0\4\0\0\0\0\0v\0\0\0\0\1\0\0\0\0"s,
                       "I" + table + "N" + row,
                       "U" + table + "K" + key + "N" + row,
                       "U" + table + "N\0\2t\0\0\0\0017u"s,
                       "D" + table + "O" + row,
                       "T\0\0\0\1\0"s + table,
                       "C\0"s + lsn + lsn + lsn};
  std::string stream;
  for (const std::string& message : messages) {
    stream.append(1, static_cast<char>(message.size())).append(message);
  }
  return stream;
}

}  // namespace

std::vector<Parser> postgres_parsers() {
  return {{"replication-stream", replication_stream, {transaction()}, Parser::Takes::bytes},
          {"copied-row", copied_row, copied_rows()}};
}

}  // namespace penstock::fuzz
