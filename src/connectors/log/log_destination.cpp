#include "core/log.hpp"
#include "formats/opencdc/envelope.hpp"
#include "plugin/destination.hpp"

namespace penstock {
namespace {

class LogDestination final : public Destination {
 public:
  LogDestination(log::Level level, std::string message, std::string id)
      : level_(level), message_(std::move(message)), id_(std::move(id)) {}

  Result<Marks> open() override { return Marks(); }

  Status write(std::span<const Delivery> deliveries) override {
    if (!log::enabled(level_)) return {};
    for (const Delivery& delivery : deliveries) {
      for (std::size_t index = 0; index < delivery.ends.size(); ++index) {
        log::write(level_, message_,
                   {{"connector_id", id_},
                    {"plugin_name", "builtin:log"},
                    {.name = "record", .value = delivery.record(index), .is_json = true}});
      }
    }
    return {};
  }

  /// Each entry is written through, so nothing is held back.
  Status sync() override { return {}; }

 private:
  log::Level level_;
  std::string message_;
  std::string id_;
};

struct LogEncoder final : Encoder {
  opencdc::EnvelopeWriter writer;

  Status encode(const Record& record, ValuePool& values, Buffer& out) override {
    return writer.write(record, values, out);
  }
};

struct Log {
  std::string level = "info";
  std::string message;

  static void describe(Spec<Log>& spec) {
    spec.summary("Writes each record to Penstock's own log, as OpenCDC JSON.");
    spec.details("An entry below `log.level` is not shown, and its record still counts as delivered.");
    spec.setting("level", &Log::level, "The level of the entries.")
        .one_of({log::level_names.begin(), log::level_names.end()});
    spec.setting("message", &Log::message, "Text to put in each entry.");
  }

  [[nodiscard]] std::unique_ptr<Destination> create(const Context& context) const {
    const auto index = std::ranges::find(log::level_names, level) - log::level_names.begin();
    return std::make_unique<LogDestination>(static_cast<log::Level>(index), message, context.id);
  }

  static std::unique_ptr<Encoder> make_encoder() { return std::make_unique<LogEncoder>(); }
};
PENSTOCK_DESTINATION("log", Log);

}  // namespace
}  // namespace penstock
