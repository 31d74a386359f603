#include "processors/edited_schema.hpp"

#include <algorithm>

namespace penstock {
namespace {

using Root = Reference::Root;

/// A schema under edit, which is copied at most once.
class SchemaDraft {
 public:
  explicit SchemaDraft(SchemaPtr input) : result_(std::move(input)) {}

  /// `change` gets the column's index, which is past the end if there is no such column. False means that rows will
  /// fail.
  SchemaDraft& edit(const Reference& field, auto change) {
    if (result_ != nullptr && !is_stated_after(field, change)) result_ = nullptr;
    return *this;
  }
  [[nodiscard]] const SchemaPtr& result() const { return result_; }

 private:
  bool is_stated_after(const Reference& field, auto change) {
    if (field.root() != Root::after) return field.root() != Root::key && field.root() != Root::payload;
    if (field.is_root()) return false;

    if (copy_ == nullptr) result_ = copy_ = std::make_shared<TableSchema>(*result_);
    const auto column = std::ranges::find(copy_->columns, field.path().front().name(), &Column::name);
    const auto index = static_cast<std::size_t>(column - copy_->columns.begin());
    if (std::ranges::count(copy_->key, index) > 0) return false;
    if (field.path().size() == 1) return change(*copy_, index);
    if (column == copy_->columns.end()) return false;
    column->lineage = {};
    return true;
  }

  SchemaPtr result_;
  std::shared_ptr<TableSchema> copy_;
};

}  // namespace

SchemaPtr with_field_set(const SchemaPtr& input, const Reference& field, const DeclaredType& type) {
  const auto set = [&](TableSchema& table, std::size_t index) {
    if (index == table.columns.size()) table.columns.emplace_back();
    table.columns[index] = {field.path().front().name(), type};
    return true;
  };
  return SchemaDraft(input).edit(field, set).result();
}

SchemaPtr with_field_converted(const SchemaPtr& input, const Reference& field, const DeclaredType& type) {
  const auto convert = [&](TableSchema& table, std::size_t index) {
    if (index == table.columns.size()) return true;
    Column& column = table.columns[index];
    column = {column.name, type, column.nullable};
    return true;
  };
  return SchemaDraft(input).edit(field, convert).result();
}

SchemaPtr with_fields_removed(const SchemaPtr& input, std::span<const Reference> fields) {
  SchemaDraft draft(input);
  for (const Reference& field : fields) {
    draft.edit(field, [](TableSchema& table, std::size_t index) {
      if (index == table.columns.size()) return true;
      table.columns.erase(table.columns.begin() + static_cast<std::ptrdiff_t>(index));
      for (std::size_t& place : table.key) place -= place > index ? 1 : 0;
      return true;
    });
  }
  return draft.result();
}

SchemaPtr with_fields_renamed(const SchemaPtr& input, std::span<const Renaming> renamings) {
  SchemaDraft draft(input);
  for (const Renaming& renaming : renamings) {
    draft.edit(renaming.field, [&](TableSchema& table, std::size_t index) {
      if (index == table.columns.size()) return true;
      if (table.find(renaming.name) != nullptr) return false;
      table.columns[index].name = renaming.name;
      return true;
    });
  }
  return draft.result();
}

bool may_name_table(const Reference& field) {
  if (field.root() != Root::metadata) return false;
  return field.is_root() || field.path().front().name() == metadata_key::collection ||
         field.path().front().name() == metadata_key::database_schema;
}

}  // namespace penstock
