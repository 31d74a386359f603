#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

// An Avro record's schema in the form that rules edit.
namespace penstock::kcop {

struct Attribute {
  std::string name;
  std::string json;
  bool operator==(const Attribute&) const = default;
};

struct FieldSchema {
  std::string name;
  std::string type;    ///< As JSON.
  std::string column;  ///< What the source calls it.
  std::optional<std::string> doc;
  std::optional<std::string> default_json;
  std::vector<std::string> aliases;
  std::vector<Attribute> attributes;

  bool operator==(const FieldSchema&) const = default;
};

struct RecordSchema {
  std::string name;
  std::string name_space;
  std::vector<FieldSchema> fields;
  bool is_error = false;
  std::optional<std::string> doc;
  std::vector<Attribute> attributes;
  std::vector<std::string> aliases;

  [[nodiscard]] std::string full_name() const { return name_space.empty() ? name : name_space + "." + name; }
  /// With its members in the order of Java's printer, since a registry may take other text for a new version.
  [[nodiscard]] std::string json() const;
  /// Refuses two fields of one name, and an alias that is another field's name.
  Status check_names() const;

  bool operator==(const RecordSchema&) const = default;
};

/// Refuses what Avro does not take for the name of a field or a part of a namespace.
Status check_name(std::string_view name);
/// Also refuses the name of a primitive type.
Status check_record_name(std::string_view name);

}  // namespace penstock::kcop
