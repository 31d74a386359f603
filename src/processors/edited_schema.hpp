#pragma once

#include <string>

#include "core/reference.hpp"

// What becomes of a declared table when a step edits the part of its records that a reference names. Each function
// takes and gives null where no schema can be stated, as after an edit of the key or of a whole row.
namespace penstock {

struct Renaming {
  Reference field;
  std::string name;
};

SchemaPtr with_field_set(const SchemaPtr& input, const Reference& field, const DeclaredType& type);
/// The same, but a column that is not there is not added.
SchemaPtr with_field_converted(const SchemaPtr& input, const Reference& field, const DeclaredType& type);
SchemaPtr with_fields_removed(const SchemaPtr& input, std::span<const Reference> fields);
SchemaPtr with_fields_renamed(const SchemaPtr& input, std::span<const Renaming> renamings);

/// Whether editing it may give a record the metadata of another table.
bool may_name_table(const Reference& field);

}  // namespace penstock
