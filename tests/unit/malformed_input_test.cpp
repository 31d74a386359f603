// Inputs of the kind that the fuzz targets make, each of which once crashed a parser or broke a promise.

#include <thrift/protocol/TProtocol.h>

#include "clients/odbc/sqlite_literal.hpp"
#include "clients/thrift/struct.hpp"
#include "connectors/postgres/row_reader.hpp"
#include "core/field_path.hpp"
#include "pipeline/load.hpp"
#include "support.hpp"

namespace penstock {
namespace {

using Kind = DeclaredType::Kind;

/// A line of COPY for a table of one column, as JSON.
std::string copied(const postgres::ColumnType& type, std::string_view text) {
  const auto schema = std::make_shared<const TableSchema>(TableSchema{{"public", "t"}, {{"a"}}});
  postgres::RowReader reader({schema, {type}});
  ValuePool values;
  EXPECT_TRUE(reader.use(values).ok());
  std::vector<char> line(text.begin(), text.end());
  return to_json(must(reader.read_copied(line, values)).items().front());
}

TEST(MalformedInput, PathWithAQuoteBeforeASlashIsReadBackAsPrinted) {
  const std::string printed = must(FieldPath::parse(R"(/"a\\'/"/"b'[")")).text();
  EXPECT_EQ(printed, R"(/'a\\\'/'/'b\'[')");
  EXPECT_EQ(must(FieldPath::parse(printed)).text(), printed);
}

TEST(MalformedInput, PostgresValueThatIsCutShortStaysText) {
  for (const Kind kind : {Kind::boolean, Kind::bigint, Kind::decimal, Kind::varbinary, Kind::date, Kind::time})
    EXPECT_EQ(copied({{kind}}, ""), R"("")");
  for (const Kind kind : {Kind::varbinary, Kind::date, Kind::time, Kind::timestamp, Kind::zoned_timestamp}) {
    for (const std::string text : {"2", "2024-03", "99999999999999999999-01-01 00:00:00"})
      EXPECT_EQ(copied({{kind}}, text), '"' + text + '"');
  }
  EXPECT_EQ(copied({{Kind::timestamp}}, "2024-03-01"), R"("2024-03-01")");
  EXPECT_EQ(copied({}, "a\\"), R"("a\\")");
}

TEST(MalformedInput, PostgresValuesAtTheServersBoundsAreRead) {
  ValuePool values;
  EXPECT_EQ(postgres::read_scalar("5874897-12-31", Kind::date, values).type(), Type::date);
  EXPECT_EQ(postgres::read_scalar("24:00:00", Kind::time, values).type(), Type::time);
  EXPECT_EQ(postgres::read_scalar("4714-11-24 00:00:00+00 BC", Kind::zoned_timestamp, values).type(),
            Type::zoned_timestamp);
  EXPECT_EQ(copied({{Kind::list}, {Kind::bigint}}, "{{{{{{1}}}}}}"), "[[[[[[1]]]]]]");
}

TEST(MalformedInput, PostgresArrayThatIsNotWholeStaysText) {
  for (const std::string text : {"", "1", "[1:1]=", "{1", "{1}}", "{\"1", "{{{{{{{1}}}}}}}"})
    EXPECT_EQ(copied({{Kind::list}, {Kind::bigint}}, text), to_json(Value::of_text(text)));
}

TEST(MalformedInput, ThriftSizePastTheEndIsRefusedAtOnce) {
  // Running out of bytes later on would be a transport's exception.
  using apache::thrift::protocol::TProtocolException;
  EXPECT_THROW(thrift::Struct::decode({"\x0B\0\1\x40\0\0\0a", 8}), TProtocolException);
  EXPECT_THROW(thrift::Struct::decode({"\x0F\0\1\x08\x40\0\0\0", 8}), TProtocolException);
}

TEST(MalformedInput, MisspeltConnectorsKeyWithAttributesIsReported) {
  const std::string connectors = R"(version: "2.2"
pipelines:
  - id: p
    conectors:
      - {id: a, type: source, plugin: file, settings: {path: a, format: csv}, attributes: [{name: A, type: DATE}]}
      - {id: b, type: destination, plugin: file, settings: {path: b}}
)";
  const std::string mapping =
      "    processors: [{id: e, plugin: expression, attributes: [{name: B, expression: '1'}]}]\n";
  for (const std::string& text : {connectors, connectors + mapping}) {
    Diagnostics diagnostics;
    EXPECT_TRUE(load_pipeline_text(std::make_shared<const SourceFile>("p.yaml", text), diagnostics).empty());
    EXPECT_EQ(diagnostics.sorted().at(0).code, "unknown-key");
  }
}

TEST(MalformedInput, MisspeltTypeKeyWithAttributesIsReported) {
  const auto file = std::make_shared<const SourceFile>("p.yaml", R"(version: "2.2"
pipelines:
  - id: p
    connectors:
      - {id: a, type: source, plugin: file, settings: {path: a, format: csv}, attributes: [{name: A, type: DATE}]}
      - {id: b, tipe: destination, plugin: file, settings: {path: b}, attributes: [{name: B, expression: a.A}]}
)");
  Diagnostics diagnostics;
  EXPECT_TRUE(load_pipeline_text(file, diagnostics).empty());
  EXPECT_EQ(diagnostics.sorted().at(0).code, "unknown-key");
}

TEST(MalformedInput, SqliteLiteralThatIsCutShortIsRefused) {
  ValuePool values;
  const auto read = [&](std::string_view literal) {
    return odbc::read_sqlite_literal(literal, must(odbc::ValueReader::make({}, values)), values);
  };
  for (const char* const literal : {"X", "X'", "X'00", "'", "'ab"})
    EXPECT_TRUE(contains(error_of(read(literal)), "only a part")) << literal;
  for (const char* const literal : {"X''", "''"}) EXPECT_EQ(must(read(literal)).chars(), "");
}

}  // namespace
}  // namespace penstock
