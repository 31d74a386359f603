#include "connectors/file/reading.hpp"
#include "connectors/file/writing.hpp"
#include "core/file.hpp"

namespace penstock::file {
namespace {

using namespace std::chrono_literals;

bool is_stream(const std::string& path) {
  // These names lead to whatever the shell attached, which may be a regular file that it has just emptied.
  if (path == "-" || path.starts_with("/dev/std") || path.starts_with("/dev/fd/")) return true;
  const Result<std::optional<FileFacts>> facts = inspect_path(path);
  return facts.ok() && *facts && (*facts)->kind == FileFacts::Kind::stream;
}

Status refuse_compressed(const std::string& path) {
  if (!path.ends_with(".gz") && !path.ends_with(".zst")) return {};
  return config_error("compressed files are not supported",
                      R"(use `path: "-"` and pipe the data through gzip or zstd)");
}

struct FileSourceSettings {
  std::string path;
  ChosenFormat<InputFormat> format{"lines"};
  std::optional<Duration> last_line_delay;

  static void describe(Spec<FileSourceSettings>& spec) {
    spec.summary("Reads files and follows them as they grow, or reads standard input.");
    spec.details(
        "Follows rotation and truncation, and goes on where the last run ended. Each record has the metadata "
        "`file.path`, and its position is the byte offset of its end. See [Files](files.md).");
    spec.setting("path", &FileSourceSettings::path,
                 "A file, a pattern such as `logs/*.jsonl`, or `-` for standard input.")
        .required()
        .check(refuse_compressed)
        .names_file(FileUse::Access::reads);
    declare_format(spec, &FileSourceSettings::format, "How bytes become records.");
    spec.setting("lastLineDelay", &FileSourceSettings::last_line_delay,
                 "How long a file must be unchanged before a last line with no newline is delivered. By default 5s, "
                 "or 500ms with `--once`.");
  }

  [[nodiscard]] std::unique_ptr<Source> create(const Context& context) const {
    Reading reading{context, path, format.format, last_line_delay.value_or(context.once ? 500ms : 5000ms)};
    return is_stream(path) ? make_stream_source(std::move(reading)) : make_files_source(std::move(reading));
  }
};
PENSTOCK_SOURCE("file", FileSourceSettings);

/// Ends each record with a newline.
class LineEncoder final : public Encoder {
 public:
  explicit LineEncoder(std::unique_ptr<Encoder> format) : format_(std::move(format)) {}

  Status encode(const Record& record, ValuePool& values, Buffer& out) override {
    const std::size_t start = out.size();
    PENSTOCK_TRY(format_->encode(record, values, out));
    if (!record.is_marker() || out.size() > start) out.append('\n');
    return {};
  }

 private:
  std::unique_ptr<Encoder> format_;
};

struct FileDestinationSettings {
  std::string path;
  ChosenFormat<OutputFormat> format{"opencdc"};

  static void describe(Spec<FileDestinationSettings>& spec) {
    spec.summary("Appends records to a file, one a line, or writes them to standard output.");
    spec.details(
        "A regular file gets each record exactly once, even across a crash; a pipe or device at least once. See "
        "[Files](files.md).");
    spec.setting("path", &FileDestinationSettings::path,
                 "The file, which is created if its folder exists, or `-` for standard output.")
        .required()
        .check(refuse_compressed)
        .names_file(FileUse::Access::writes);
    declare_format(spec, &FileDestinationSettings::format, "How records become bytes.");
  }

  [[nodiscard]] std::unique_ptr<Destination> create(const Context& context) const {
    const std::string_view preamble = format.format.preamble;
    return is_stream(path) ? make_stream_destination(path, preamble) : make_file_destination(context, path, preamble);
  }
  [[nodiscard]] std::unique_ptr<Encoder> make_encoder() const {
    return std::make_unique<LineEncoder>(format.format.make_encoder());
  }
};
PENSTOCK_DESTINATION("file", FileDestinationSettings);

}  // namespace
}  // namespace penstock::file
