#include "connectors/kafka/destination_settings.hpp"

#include "connectors/kafka/subjects.hpp"
#include "registry/confluent.hpp"

namespace penstock::kafka {
namespace {

using Self = DestinationSettings;

Status check_topic(const std::optional<expr::Template>& topic) {
  if (topic->text().find("{{") != std::string::npos) return {};
  const Status status = check_topic_name(topic->text());
  return status.ok() ? Status() : config_error(status.error().message, status.error().remedy);
}

void take_kcop(Self& settings, GivenSettings& given) {
  settings.kcop = Spec<kcop::Kcop>::get().read(given).value_or(kcop::Kcop());
  const registry::Properties& properties = settings.kcop.registry_properties;
  if (const Status status = Subjects::check(properties); !status.ok()) given.refuse("kcop.properties", status.error());
  if (!properties.contains("schema.registry.url")) return;
  const auto registry = registry::make_confluent(properties);
  if (!registry.ok()) return given.refuse("kcop.properties", registry.error());
  settings.own_registry = *registry;
}

void check_together(const Self& settings, GivenSettings& given) {
  if (settings.is_exactly_once && settings.acks != "all") given.refuse("acks", config_error("exactlyOnce needs `all`"));
  if (!settings.kcop.make_encoder) return;
  if (settings.topic)
    given.refuse("topic", config_error("a KCOP names its own topics", "use MAP_ALL in its properties"));
  if (settings.format.name != "opencdc")
    given.refuse("format", config_error("a KCOP is a format of its own", "remove `format`"));
}

}  // namespace

void DestinationSettings::describe(Spec<Self>& spec) {
  spec.summary("Writes records to Kafka topics, in any format or as one of IBM's KCOPs.");
  spec.details("Keys are spread as Kafka's Java client spreads them. See [Kafka](kafka.md) and [KCOPs](kcop.md).");
  ClientSettings::declare(spec);
  spec.setting("topic", &Self::topic,
               "A name or a template. By default the format's, or else the record's `opencdc.collection`.")
      .check(check_topic);
  declare_format(spec, &Self::format, "How records become messages.");
  spec.setting("tombstones", &Self::adds_tombstones,
               "Follow each delete of the `opencdc` or `sdc` format with a tombstone, for a compacted topic.");
  spec.setting("onTruncate", &Self::on_truncate,
               "For the `opencdc` and `sdc` formats. `safe` stops if the table's rows are in several partitions, as a "
               "reader "
               "could then apply the truncate out of order.")
      .one_of({"safe", "force", "skip"});
  spec.setting("exactlyOnce", &Self::is_exactly_once, "Write in transactions that also hold the source's position.");
  spec.setting("acks", &Self::acks,
               "Which replicas must have a message. Only `all` is idempotent, and keeps order through retries.")
      .one_of({"all", "one", "none"});
  spec.setting("compression", &Self::compression, "Of each batch.").one_of({"none", "gzip", "snappy", "lz4", "zstd"});
  spec.setting("batchBytes", &Self::batch_bytes, "The most bytes in a batch, and so in a message.")
      .at_least(1000)
      .at_most(1'000'000'000);
  spec.setting("deliveryTimeout", &Self::delivery_timeout,
               "Stop the pipeline if a message is not written in this time. 0 waits for ever.");
  spec.list_also(Spec<kcop::Kcop>::get());
  spec.then_take(take_kcop);
  spec.check(check_together);
}

PENSTOCK_DESTINATION("kafka", DestinationSettings);

}  // namespace penstock::kafka
