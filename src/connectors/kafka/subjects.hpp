#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "plugin/message.hpp"
#include "registry/confluent.hpp"

namespace penstock::kafka {

/// Gets schemas their ids, under the subjects that Confluent's serializers would use.
class Subjects {
 public:
  static Status check(const registry::Properties& properties);
  Subjects(std::shared_ptr<registry::Registry> registry, registry::Properties properties)
      : registry_(std::move(registry)), properties_(std::move(properties)) {}

  /// Asks the registry each time. No error is of kind `record`, so nothing is skipped.
  [[nodiscard]] Result<std::int32_t> id_of(const WireSchema& schema, const std::string& topic, bool is_key) const;

 private:
  std::shared_ptr<registry::Registry> registry_;
  registry::Properties properties_;
};

}  // namespace penstock::kafka
