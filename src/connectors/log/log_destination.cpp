#include "core/log.hpp"
#include "formats/opencdc/envelope.hpp"
#include "plugin/destination.hpp"

namespace penstock {
namespace {

class LogDestination final : public Destination {
 public:
  LogDestination(log::Level level, std::string message, std::string id, bool is_json)
      : level_(level), message_(std::move(message)), id_(std::move(id)), is_json_(is_json) {}

  Result<Marks> open() override { return Marks(); }

  Status write(std::span<const Delivery> deliveries) override {
    if (!log::enabled(level_)) return {};
    for (const Delivery& delivery : deliveries) {
      for (std::size_t index = 0; index < delivery.ends.size(); ++index) {
        log::write(level_, message_,
                   {{"connector_id", id_},
                    {"plugin_name", "builtin:log"},
                    {.name = "record", .value = delivery.record(index), .is_json = is_json_}});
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
  bool is_json_;
};

/// Also shows a record that the opencdc format refuses because it would not read back, such as one that is a list.
class LenientEnvelopes final : public Encoder {
 public:
  explicit LenientEnvelopes(std::unique_ptr<Encoder> strict) : strict_(std::move(strict)) {}

  Status encode(const Record& record, ValuePool& values, Buffer& out) override {
    const std::size_t start = out.size();
    if (strict_->encode(record, values, out).ok()) return {};
    out.truncate(start);
    return writer_.write(record, values, out);
  }

 private:
  std::unique_ptr<Encoder> strict_;
  opencdc::EnvelopeWriter writer_;
};

/// Hides a format's layout and blocks, which belong to a file and would shift where each record ends.
class BareRecords final : public Encoder {
 public:
  explicit BareRecords(std::unique_ptr<Encoder> format) : format_(std::move(format)) {}

  Status encode(const Record& record, ValuePool& values, Buffer& out) override {
    return format_->encode(record, values, out);
  }
  [[nodiscard]] bool can_say_deleted() const override { return format_->can_say_deleted(); }
  [[nodiscard]] std::string show(std::string_view encoded) const override { return format_->show(encoded); }

 private:
  std::unique_ptr<Encoder> format_;
};

struct Log {
  std::string level = "info";
  std::string message;
  ChosenFormat<OutputFormat> format{"opencdc"};

  static void describe(Spec<Log>& spec) {
    spec.summary("Writes each record to Penstock's own log.");
    spec.details("An entry below `log.level` is not shown, and its record still counts as delivered.");
    spec.setting("level", &Log::level, "The level of the entries.")
        .one_of({log::level_names.begin(), log::level_names.end()});
    spec.setting("message", &Log::message, "Text to put in each entry.");
    declare_format(spec, &Log::format, "How an entry shows its record. Line ends within it are escaped.");
  }

  [[nodiscard]] std::unique_ptr<Destination> create(const Context& context) const {
    const auto index = std::ranges::find(log::level_names, level) - log::level_names.begin();
    const bool is_json = format.name == "opencdc" || format.name == "debezium/json" || format.name == "json";
    return std::make_unique<LogDestination>(static_cast<log::Level>(index), message, context.id, is_json);
  }

  [[nodiscard]] std::unique_ptr<Encoder> make_encoder() const {
    if (format.name != "opencdc") return std::make_unique<BareRecords>(format.format.make_encoder());
    return std::make_unique<LenientEnvelopes>(format.format.make_encoder());
  }
};
PENSTOCK_DESTINATION("log", Log);

}  // namespace
}  // namespace penstock
