#include "connectors/kafka/source_settings.hpp"

#include "connectors/kafka/message_reader.hpp"

namespace penstock::kafka {

void SourceSettings::describe(Spec<SourceSettings>& spec) {
  using Self = SourceSettings;
  spec.summary("Reads Kafka topics as a member of a consumer group.");
  spec.details(
      "Only committed messages are read, and an offset is committed once its record is durable. See "
      "[Kafka](kafka.md).");
  ClientSettings::declare(spec);
  spec.setting("topics", &Self::topics, "The topics to read.")
      .required()
      .alias("topic")
      .check([](const std::vector<std::string>& names) -> Status {
        for (const std::string& name : names) {
          if (const Status status = check_topic_name(trim(name)); !status.ok())
            return config_error(status.error().message, status.error().remedy);
        }
        return {};
      });
  spec.setting("groupID", &Self::group_id,
               "Instances with the same one share the partitions. By default one is made up, and kept in the state.");
  spec.setting("readFromBeginning", &Self::reads_from_beginning,
               "Where a new group starts: at the oldest message, or else at the end.");
  declare_format(spec, &Self::format, "How messages become records. `lines` leaves key and value raw.");
  spec.accept("retryGroupJoinErrors", "They always are.");
  spec.accept("commitOffsetsSize", "Offsets are committed whenever the position is saved.");
  spec.accept("commitOffsetsDelay", "The same.");
  spec.check([](Self& settings, GivenSettings& /*given*/) {
    for (std::string& name : settings.topics) name = std::string(trim(name));
    settings.format.format.decoder = decoder_for_messages(settings.format.format);
  });
}

PENSTOCK_SOURCE("kafka", SourceSettings);

}  // namespace penstock::kafka
