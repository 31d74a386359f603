// Replication messages that no sound server sends.

#include "connectors/postgres/change_decoder.hpp"

#include "support.hpp"

namespace penstock::postgres {
namespace {

using namespace std::string_literals;

/// A stand-in for the catalogue, in which every column is text.
class TextTables final : public TableFacts {
 public:
  Result<std::optional<Relation>> relate(Oid oid, char /*identity*/,
                                         std::span<const Relation::SentColumn> sent) override {
    ++related;
    TableSchema schema{{"public", "t"}};
    TableLayout layout;
    std::vector<std::size_t> places;
    for (const Relation::SentColumn& each : sent) {
      places.push_back(places.size());
      schema.columns.push_back({each.column.name});
      layout.types.push_back({{DeclaredType::Kind::varchar}});
    }
    layout.schema = std::make_shared<const TableSchema>(schema);
    return std::optional(Relation{oid, RowReader(std::move(layout)), places, std::vector(sent.size(), true)});
  }
  [[nodiscard]] const TableState& state_of(Oid /*table*/) const override { return state_; }
  Result<Value> fetch_row(Relation& /*relation*/, std::span<const std::string> /*key*/,
                          ValuePool& /*values*/) override {
    return Value();
  }

  int related = 0;

 private:
  TableState state_;
};

const std::string table = "\0\0\0\x10"s;
const std::string relation = "R" + table + "public\0t\0f\0\1\1a\0\0\0\0\x19\0\0\0\0"s;
const std::string row = "\0\1t\0\0\0\1x"s;

class Replication : public testing::Test {
 protected:
  Status decode(std::string_view message) { return decoder_.decode(1, message, batch_); }

  void begin(const std::string& commit_time = std::string(8, '\0')) {
    ASSERT_TRUE(decode("B\0\0\0\0\0\0\0\5"s + commit_time + "\0\0\0\7"s).ok());
    ASSERT_TRUE(decode(relation).ok());
  }

  TextTables tables_;
  ChangeDecoder decoder_{tables_, "source", {}};
  Batch batch_;
};

TEST_F(Replication, RelationThatIsCutShortIsRefusedBeforeItIsLookedUp) {
  for (std::size_t size = 1; size < relation.size(); ++size)
    EXPECT_FALSE(decode(relation.substr(0, size)).ok()) << size;
  EXPECT_EQ(tables_.related, 0);
  EXPECT_TRUE(decode(relation).ok());
  EXPECT_EQ(tables_.related, 1);
}

TEST_F(Replication, DeleteWithNoOldRowIsRefused) {
  begin();
  EXPECT_FALSE(decode("D" + table + "N" + row).ok());
  EXPECT_TRUE(batch_.records.empty());
  ASSERT_TRUE(decode("D" + table + "O" + row).ok());
  EXPECT_EQ(to_json(batch_.records.at(0).before), R"({"a":"x"})");
}

/// The sanitizer's run is what would catch a signed overflow.
TEST_F(Replication, LargestCommitTimeWrapsAndItsRowIsRead) {
  begin("\x7F" + std::string(7, '\xFF'));
  ASSERT_TRUE(decode("I" + table + "N" + row).ok());
  EXPECT_EQ(to_json(batch_.records.at(0).after), R"({"a":"x"})");
  EXPECT_EQ(batch_.records.at(0).metadata.find(metadata_key::created_at).chars(), "946684799999999000");
}

}  // namespace
}  // namespace penstock::postgres
