#include "pipeline/mapping/field_dropper.hpp"

#include <algorithm>

#include "core/reshaping.hpp"

namespace penstock::mapping {
namespace {

struct FieldDropper {
  FieldRemover remover;

  Status process(Record& record, ValuePool& values) {
    for (Value* image : {&record.before, &record.after}) {
      if (image->is(Type::map)) *image = remover.apply(*image, values);
    }
    return {};
  }

  [[nodiscard]] SchemaPtr output_schema(const SchemaPtr& input) const {
    TableSchema table = *input;
    std::erase_if(table.columns, [&](const Column& column) { return remover.removes(column.name); });
    for (std::size_t& index : table.key)
      index = static_cast<std::size_t>(table.find(input->columns[index].name) - table.columns.data());
    return std::make_shared<const TableSchema>(std::move(table));
  }
};

}  // namespace

ProcessorFactory make_field_dropper(const std::set<std::string>& names) {
  FieldDropper dropper;
  for (const std::string& name : names) dropper.remover.add(name);
  return ProcessorFactory::from(std::move(dropper));
}

}  // namespace penstock::mapping
