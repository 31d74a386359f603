#include <unordered_map>
#include <vector>

#include "expr/function_binding.hpp"

// The `record:d...` functions, for a row of CSV held as a list of {header, value} maps.
namespace penstock::expr {
namespace {

using Text = std::string_view;
using Cells = std::span<const Value>;

Cells cells_of(const Scope& scope) { return scope.image.is(Type::list) ? scope.image.items() : Cells(); }

Value member_of(Value cell, Text name) {
  const Value member = cell.is(Type::map) ? cell.find(name) : Value();
  return member.is(Type::missing) ? Value() : member;
}

/// -1 if no cell from `start` on has this header.
std::int32_t index_of(Cells cells, Text header, std::int32_t start = 0) {
  const auto found = std::find_if(cells.begin() + start, cells.end(), [&](Value cell) {
    return identical(member_of(cell, "header"), Value::of_text(header));
  });
  return found == cells.end() ? -1 : static_cast<std::int32_t>(found - cells.begin());
}

Result<Value> value_at(Scope& scope, std::int64_t index) {
  const Cells cells = cells_of(scope);
  const Value value =
      index >= 0 && index < std::ssize(cells) ? member_of(cells[static_cast<std::size_t>(index)], "value") : Value();
  return value.is(Type::unknown) ? scope.unknown_field("value") : Result(value);
}

Result<Value> as_map(Scope& scope) {
  std::unordered_map<Text, std::size_t> places;
  std::vector<Text> names;
  std::vector<Value> values;
  std::uint64_t position = 0;
  for (const Value cell : cells_of(scope)) {
    const Value header = member_of(cell, "header");
    const Text name = header.is(Type::text) ? header.chars() : scope.values.digits(position);
    ++position;
    if (places.try_emplace(name, names.size()).second) names.push_back(name);
    values.resize(names.size());
    values[places[name]] = member_of(cell, "value");
  }
  return scope.values.map(*PENSTOCK_TRY(scope.values.shape(names)), values);
}

void declare_delimited_functions(Library& library) {
  const std::string row = R"([{"header":"a","value":"1"},{"header":"a","value":"2"}])";
  library
      .add("record:dValue", "header", "In a list of `{header, value}` maps, the first value with that header; or null.",
           [](Scope& scope, Text header) { return value_at(scope, index_of(cells_of(scope), header)); })
      .example("${record:dValue('a')}", R"("1")", row);
  library
      .add("record:dValueAt", "index", "In such a list, the value at that index; or null.",
           [](Scope& scope, std::int64_t index) { return value_at(scope, index); })
      .example("${record:dValueAt(1)}", R"("2")", row);
  library
      .add("record:dExists", "header", "Whether such a list has that header.",
           [](Scope& scope, Text header) { return index_of(cells_of(scope), header) >= 0; })
      .example("${record:dExists('a')}", "true", row);
  library
      .add("record:dIndex", "header", "Where such a list first has that header; or -1.",
           [](Scope& scope, Text header) { return index_of(cells_of(scope), header); })
      .example("${record:dIndex('a')}", "0", row);
  library
      .add("record:dIsDupHeader", "header", "Whether such a list has that header more than once.",
           [](Scope& scope, Text header) {
             return index_of(cells_of(scope), header, index_of(cells_of(scope), header) + 1) >= 0;
           })
      .example("${record:dIsDupHeader('a')}", "true", row);
  library
      .add("record:dHasDupHeaders", "", "Whether such a list has any header more than once.",
           [](Scope& scope) -> Result<bool> {
             return PENSTOCK_TRY(as_map(scope)).items().size() < cells_of(scope).size();
           })
      .example("${record:dHasDupHeaders()}", "true", row);
  library
      .add("record:dToMap", "", "Such a list as a map. The last of a header wins, and a missing one is the index.",
           [](Scope& scope) { return as_map(scope); })
      .returns(DeclaredType::Kind::row)
      .example("${record:dToMap()}", R"({"a":"2"})", row);
}
PENSTOCK_FUNCTIONS(expression, declare_delimited_functions);

}  // namespace
}  // namespace penstock::expr
