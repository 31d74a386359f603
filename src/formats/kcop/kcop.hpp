#pragma once

#include <map>
#include <string>

#include "plugin/message.hpp"
#include "plugin/spec.hpp"

namespace penstock::kcop {

/// IBM's Kafka formats, as settings of a connector.
struct Kcop {
  std::string class_name;
  std::string properties;
  std::string instance;
  std::string subscription;
  std::string charset;
  std::string time_zone;

  /// Null unless a `kcop.*` setting asks for one of the formats.
  MessageEncoderFactory make_encoder;
  /// `schema.registry.url` and each `serializer.property.*`, without that prefix, for
  /// registry::Options::from_properties.
  std::map<std::string, std::string> registry_properties;

  static void describe(Spec<Kcop>& spec);
};

}  // namespace penstock::kcop
