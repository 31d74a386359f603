#include <fcntl.h>

#include "core/file.hpp"
#include "formats/opencdc/envelope.hpp"
#include "plugin/destination.hpp"

namespace penstock {
namespace {

class JournalEncoder final : public Encoder {
 public:
  Status encode(const Record& record, ValuePool& values, Buffer& out) override {
    if (!record.is_change()) return {};
    PENSTOCK_TRY(writer_.write(record, values, out));
    out.append('\n');
    return {};
  }

 private:
  opencdc::EnvelopeWriter writer_;
};

class JournalDestination final : public Destination {
 public:
  explicit JournalDestination(std::string path) : path_(std::move(path)) {}

  Result<Marks> open() override {
    file_ = PENSTOCK_TRY(File::open(path_, O_WRONLY | O_CREAT | O_APPEND));
    PENSTOCK_TRY(sync_parent_folder(path_));
    return Marks();  // It keeps none, so delivery is at least once.
  }

  Status write(std::span<const Delivery> deliveries) override {
    // All that can fail comes first, so a call that is repeated accepts nothing twice.
    PENSTOCK_TRY(file_.write(unwritten_));
    accepted_.clear();
    for (const Delivery& delivery : deliveries) accepted_ += delivery.bytes;
    unwritten_ = accepted_;
    return {};
  }

  Status sync() override {
    PENSTOCK_TRY(file_.write(unwritten_));
    return file_.sync();
  }

 private:
  std::string path_;
  File file_;
  std::string accepted_;
  std::string_view unwritten_;  // The end of `accepted_`. File::write shortens it, also when it fails.
};

struct Journal {
  std::string path;

  static void describe(Spec<Journal>& spec) {
    spec.summary("Appends each change to a file, as a line of OpenCDC JSON.");
    spec.setting("path", &Journal::path, "The file.").required().names_file(FileUse::Access::writes);
    spec.example({.settings = "{path: changes.jsonl}"});
  }

  [[nodiscard]] static std::unique_ptr<Encoder> make_encoder() { return std::make_unique<JournalEncoder>(); }
  [[nodiscard]] std::unique_ptr<Destination> create(const Context& /*context*/) const {
    return std::make_unique<JournalDestination>(path);
  }
};
PENSTOCK_DESTINATION("journal", Journal);

}  // namespace
}  // namespace penstock
