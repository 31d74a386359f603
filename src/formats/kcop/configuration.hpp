#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/kcop/audit.hpp"
#include "formats/kcop/encodings.hpp"
#include "formats/kcop/rule_set.hpp"
#include "formats/kcop/time_formats.hpp"

namespace penstock::kcop {

/// One of IBM's seven classes.
struct Flavour {
  /// What a message holds.
  enum class Body : std::uint8_t {
    row,          ///< The row as it now is; a delete is a tombstone.
    audited_row,  ///< One image and the audit fields; an update is two messages.
    envelope,     ///< Both images as records, and the audit fields.
    flat,         ///< The columns of both images, and the audit fields.
    line,         ///< Four audit fields and both images, delimited.
  };

  std::string_view short_name;
  std::string_view class_name;
  Body body = Body::row;
  Encoding encoding = Encoding::binary;
  std::string_view topic_suffix;

  /// By its short name, or its class with or without the package.
  static Result<Flavour> named(std::string_view name);
};

/// Where the messages of a table go. The first two maps are by base topic, in lower case.
struct Routing {
  std::string instance;
  std::string subscription;
  std::string suffix;
  std::string topic_for_all;
  std::string topic_for_rest;
  std::map<std::string, std::string> topics;
  std::map<std::string, Property> header_columns;

  std::map<std::string, std::int32_t> partitions;
  bool uses_all_partitions = false;
  std::int32_t default_partitions = 1;
};

/// All that the settings and the properties file say.
struct Configuration {
  Flavour flavour;
  Routing routing;
  expr::Zone zone;
  TimeFormats time_formats;
  Delimiters delimiters;

  std::vector<AuditField> audit_fields = *parse_audit_fields("ENTTYP,TIMSTAMP,USER,JOBUSER");
  std::vector<AuditField> audit_headers;
  bool updates_carry_before = true;
  std::string before_prefix;
  std::string after_prefix;
  std::string envelope_name = "AuditRecord";
  std::string before_field = "beforeImage";
  std::string after_field = "afterImage";

  std::shared_ptr<const RuleSet> rules;
  std::map<std::string, std::string> registry_properties;

  /// Reports each bad property, and each that is not known.
  static Configuration read(const Flavour& flavour, const std::vector<Property>& properties, Diagnostics& diagnostics);
};

inline constexpr std::size_t max_topic_size = 249;
bool is_topic_character(char byte);

}  // namespace penstock::kcop
