#include "pipeline/yaml.hpp"
#include "plugin/processor.hpp"
#include "support.hpp"

namespace penstock {
namespace {

/// The new and changed columns that an `expression` step with these fields gives, for a table of id, cost and name.
std::string derived(const std::string& fields) {
  const auto table = std::make_shared<const TableSchema>(
      TableSchema{.qualified_name = {"shop", "items"},
                  .columns = {{"id", must(parse_sql_type("int")), false},
                              {"cost", must(parse_sql_type("Numeric (10, 2)")), false, "0"},
                              {"name", must(parse_sql_type("VARCHAR(20)"))}},
                  .key = {0}});
  Diagnostics diagnostics;
  const auto file = std::make_shared<const SourceFile>("settings", "fields: " + fields);
  const Node settings = parse_yaml(file, diagnostics).at(0);
  const SchemaPtr output = configure<ProcessorFactory>("expression", settings).value().create()->output_schema(table);
  if (!output) return "no schema";
  std::vector<std::string> columns;
  for (const Column& column : output->columns) {
    const Column* original = table->find(column.name);
    if (original != nullptr && *original == column) continue;
    columns.push_back(column.name + " " + sql_name(column.type) + (column.nullable ? "" : " NOT NULL"));
  }
  return join(columns, ", ");
}

TEST(DerivedSchema, ArithmeticGivesFiguresThatHoldEveryResult) {
  EXPECT_EQ(derived(R"({/x: "${cost * 1.25}"})"), "x DECIMAL(13,4)");
  EXPECT_EQ(derived(R"({/x: "${cost + 0.001}"})"), "x DECIMAL(12,3)");
  EXPECT_EQ(derived(R"({/x: "${cost * id}"})"), "x DECIMAL(20,2)");
  EXPECT_EQ(derived(R"({/x: "${-cost}", /y: "${x - x}"})"), "x DECIMAL(10,2), y DECIMAL(11,2)");
  EXPECT_EQ(derived(R"({/x: "${cost / 3}"})"), "x DECIMAL");
  EXPECT_EQ(derived(R"({/x: "${id + 1}", /y: "${id / 2}"})"), "x BIGINT, y DOUBLE");
}

TEST(DerivedSchema, CopiesFunctionsAndChoicesHaveTypes) {
  EXPECT_EQ(derived(R"({/x: "${record:value('/name')}", /y: "${id}-${name}"})"), "x VARCHAR(20), y VARCHAR");
  EXPECT_EQ(derived(R"({/x: "${id > 1}", /y: "${str:length(name)}"})"), "x BOOLEAN, y INTEGER");
  EXPECT_EQ(derived(R"({/x: "${sql:cast(name, 'DECIMAL(5,1)')}"})"), "x DECIMAL(5,1)");
  EXPECT_EQ(derived(R"({/x: "${id > 1 ? cost : null}", /y: "${record:valueOrDefault('/cost', 0)}"})"),
            "x DECIMAL(10,2), y DECIMAL");
  EXPECT_EQ(derived(R"({/x: fixed})"), "x VARCHAR NOT NULL");
}

TEST(DerivedSchema, WhatCannotBeKnownIsNotGuessed) {
  EXPECT_EQ(derived(R"({/x: "${name + 1}", /y: "${id > 1 ? id : name}"})"), "x , y ");
  EXPECT_EQ(derived(R"({/: "${name}"})"), "no schema");
}

TEST(DerivedSchema, AnOverwrittenColumnKeepsItsPlaceAndItsPartInTheKey) {
  EXPECT_EQ(derived(R"({/id: "n${id}", /cost: "${null}"})"), "id VARCHAR NOT NULL, cost DECIMAL(10,2)");
  EXPECT_EQ(derived(R"({/n*: "${true}"})"), "name BOOLEAN NOT NULL");
}

}  // namespace
}  // namespace penstock
