#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "clients/postgres/quoting.hpp"
#include "connectors/postgres/capture_state.hpp"
#include "connectors/postgres/value_reader.hpp"
#include "connectors/postgres/value_writer.hpp"
#include "sql/drift.hpp"
#include "state/packing.hpp"

namespace penstock {
namespace {

using Kind = DeclaredType::Kind;

std::string any_name() {
  return *rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::elementOf(std::string("aB .\"'\\{},"))));
}

RC_GTEST_PROP(TableName, QuotedPartsReadBackAsTheyWere, ()) {
  const sql::TableName name{any_name(), any_name()};
  RC_ASSERT(sql::parse_table_name(postgres::identifier(name.schema, name.name), true) == name);
}

TEST(TableName, FoldsOnlyWhatIsNotQuoted) {
  EXPECT_EQ(sql::parse_table_name(R"(Sales."Orders")", true), (sql::TableName{"sales", "Orders"}));
  for (const char* bad : {"", "a.", ".b", "a.b.c", "\"a", "\"a\"b"})
    EXPECT_FALSE(sql::parse_table_name(bad, true)) << bad;
}

TEST(Widest, HoldsEveryValueOfBoth) {
  const auto widest = [](const char* one, const char* other) {
    const std::optional<DeclaredType> type = sql::widest(*parse_sql_type(one), *parse_sql_type(other));
    EXPECT_EQ(type, sql::widest(*parse_sql_type(other), *parse_sql_type(one)));
    return type ? sql_name(*type) : "none";
  };
  EXPECT_EQ(widest("SMALLINT", "BIGINT"), "BIGINT");
  EXPECT_EQ(widest("INTEGER", "DECIMAL(6,2)"), "DECIMAL(12,2)");
  EXPECT_EQ(widest("DECIMAL(10,2)", "DECIMAL(6,4)"), "DECIMAL(12,4)");
  EXPECT_EQ(widest("DECIMAL(10,2)", "DECIMAL"), "DECIMAL");
  EXPECT_EQ(widest("VARCHAR(5)", "TEXT"), "VARCHAR");
  EXPECT_EQ(widest("TIMESTAMP(3)", "TIMESTAMP(6)"), "TIMESTAMP(6)");
  EXPECT_EQ(widest("BIGINT", "DOUBLE"), "none");
  EXPECT_EQ(widest("TIMESTAMP", "TIMESTAMPTZ"), "none");
}

RC_GTEST_PROP(PostgresValues, AnArrayOfTextReadsBackAsItWasWritten, ()) {
  ValuePool values;
  std::vector<Value> items(*rc::gen::inRange<std::size_t>(0, 5));
  for (Value& item : items) {
    if (*rc::gen::arbitrary<bool>()) item = values.copy_text(*rc::gen::element<std::string>("", "NULL", any_name()));
  }
  const postgres::ColumnType type{.declared = {Kind::list}, .element = {Kind::varchar}};
  Buffer text;
  RC_ASSERT(postgres::ValueWriter().write(Value::of_list(items), type, values, text).ok());
  RC_ASSERT(identical(postgres::ValueReader::make(type, values)->read(text.view(), values), Value::of_list(items)));
}

RC_GTEST_PROP(PostgresValues, ATimestampOfAnyYearReadsBackAsItWasWritten, ()) {
  const auto seconds = *rc::gen::resize(100, rc::gen::inRange<std::int64_t>(-210'000'000'000, 900'000'000'000));
  const Value value = Value::of_timestamp({seconds, *rc::gen::inRange<std::int64_t>(0, 1'000'000) * 1'000'000});
  ValuePool values;
  Buffer text;
  RC_ASSERT(postgres::ValueWriter().write(value, {.declared = {Kind::timestamp, 6}}, values, text).ok());
  RC_ASSERT(identical(postgres::read_scalar(text.view(), Kind::timestamp, values), value));
}

// The layout that docs/state.md gives, spelled out apart from the code that writes it.
TEST(CaptureStore, OpensFormatVersion1) {
  const std::unique_ptr<StateStore> store = std::move(*open_state_in_memory());
  StateChanges changes;
  changes.put("p/in/postgres", "slot", Packer().text("shop").text("7001").number(2).number(3).number(4).take());
  Packer table;
  table.number(16'400).text("sales").text("orders").number(0).number(10).number(11).number(12).number(1).number(13);
  table.number(16'500).number(2).number(7).number(1).number(7).text("id").number(1).number(16'401).number(8);
  changes.put("p/in/postgres", "table/16400", table.number(16'401).number(16'402).number(5).number(6).take());
  changes.put("p/in/postgres", "request/16400", "1");
  ASSERT_TRUE(store->commit(changes).ok());

  const postgres::CaptureState state = *postgres::CaptureStore(*store, "p/in/postgres").load();
  const postgres::SlotState& slot = *state.slot;
  EXPECT_EQ(std::tie(slot.name, slot.system_id, slot.timeline, slot.epoch, slot.start),
            std::tuple("shop", "7001", 2U, 3U, 4U));
  const postgres::TableState& orders = state.tables.at(16'400);
  EXPECT_EQ(orders.table.name.label(), "sales.orders");
  EXPECT_EQ(std::tie(orders.from, orders.overlap_end, orders.epoch, orders.truncates, orders.columns_hash),
            std::tuple(10U, 11U, 12U, true, 13U));
  EXPECT_EQ(orders.premises, (postgres::Premises{16'500, std::vector<std::uint64_t>{7}, {{"id", 7}}, {{16'401, 8}}}));
  const postgres::Chunk& chunk = orders.chunks.at(0);
  EXPECT_EQ(std::tie(chunk.leaf, chunk.file, chunk.first_page, chunk.end_page), std::tuple(16'401U, 16'402U, 5U, 6U));
  EXPECT_EQ(state.requests, std::set<postgres::Oid>{16'400});
}

}  // namespace
}  // namespace penstock
