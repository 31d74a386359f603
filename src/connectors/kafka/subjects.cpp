#include "connectors/kafka/subjects.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace penstock::kafka {
namespace {

/// The class's name without its package.
std::string strategy_in(const registry::Properties& properties, const std::string& side) {
  const auto given = properties.find(side + ".subject.name.strategy");
  return given == properties.end() ? "TopicNameStrategy" : given->second.substr(given->second.rfind('.') + 1);
}

}  // namespace

Status Subjects::check(const registry::Properties& properties) {
  const std::vector<std::string> known{"TopicNameStrategy", "RecordNameStrategy", "TopicRecordNameStrategy"};
  for (const char* side : {"key", "value"}) {
    const std::string strategy = strategy_in(properties, side);
    if (std::ranges::count(known, strategy) == 0)
      return config_error("unknown subject name strategy " + quoted(strategy), suggest(strategy, known));
  }
  return {};
}

Result<std::int32_t> Subjects::id_of(const WireSchema& schema, const std::string& topic, bool is_key) const {
  const std::string side = is_key ? "key" : "value";
  const std::string strategy = strategy_in(properties_, side);
  const std::string subject = strategy == "RecordNameStrategy"
                                  ? schema.full_name
                                  : topic + "-" + (strategy == "TopicNameStrategy" ? side : schema.full_name);
  const auto registers = properties_.find("auto.register.schemas");
  const Result<std::int32_t> id = [&]() -> Result<std::int32_t> {
    if (registers == properties_.end() || to_lower(registers->second) != "false")
      return registry_->add(subject, schema.text);
    return PENSTOCK_TRY(registry_->find(subject, schema.text)).id;
  }();
  if (id.ok() || id.error().kind != Error::Kind::record) return id.ok() ? Result(*id) : id.error();
  return fatal_error(id.error().message,
                     "register the schema that `penstock preview` shows, or allow auto.register.schemas");
}

}  // namespace penstock::kafka
