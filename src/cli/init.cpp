#include "cli/init.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/report.hpp"
#include "core/file.hpp"
#include "core/text.hpp"

namespace penstock::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view pipeline_name = "pipeline.yaml";

constexpr std::string_view json_pipeline = R"(version: "2.2"
pipelines:
  - id: orders
    connectors:
      - id: in
        type: source
        plugin: file
        settings:
          path: orders.jsonl
          format: json
      - id: out
        type: destination
        plugin: file
        settings:
          path: "-"     # Standard output. Name a file to get each record there exactly once.
          format: json  # Rows. Without this line, whole OpenCDC records.
)";

constexpr std::string_view json_input = R"({"id":9007199254740993,"item":"valve","price":19.90}
{"id":9007199254740994,"item":"turbine","price":1250000.00}
)";

constexpr std::string_view unwrap_pipeline = R"(version: "2.2"
pipelines:
  - id: unwrap
    connectors:
      - id: in
        type: source
        plugin: file
        settings:
          path: wrapped.jsonl  # One OpenCDC record on each line.
      - id: out
        type: destination
        plugin: file
        settings:
          path: "-"  # Standard output. Name a file to get each record there exactly once.
          format: json
          json.operationField: op
    processors:
      - id: unwrap
        plugin: unwrap.opencdc
)";

constexpr std::string_view unwrap_input =
    R"({"operation":"create","metadata":{},"key":{"id":1},"payload":{"after":{"id":1,"price":19.90}}}
{"operation":"update","metadata":{},"key":{"id":1},"payload":{"after":{"id":1,"price":21.50}}}
{"operation":"delete","metadata":{},"key":{"id":1},"payload":{"before":{"id":1,"price":21.50}}}
)";

constexpr std::string_view generator_pipeline = R"(version: "2.2"
pipelines:
  - id: generate
    connectors:
      - id: in
        type: source
        plugin: generator
        settings:
          recordCount: 5
          format.type: structured
          format.options:
            id: int
            name: string
      - id: out
        type: destination
        plugin: file
        settings:
          path: "-"  # Standard output.
          format: json
)";

struct TemplateFile {
  std::string_view name;
  std::string_view text;
};

struct Template {
  std::string name;
  std::vector<TemplateFile> files;
};

const std::vector<Template> templates{{"json", {{pipeline_name, json_pipeline}, {"orders.jsonl", json_input}}},
                                      {"unwrap", {{pipeline_name, unwrap_pipeline}, {"wrapped.jsonl", unwrap_input}}},
                                      {"generator", {{pipeline_name, generator_pipeline}}}};

Status write_template(const fs::path& folder, const std::string& name) {
  const auto chosen = std::ranges::find(templates, name, &Template::name);
  if (chosen == templates.end()) {
    return config_error("unknown template " + quoted(name), suggest(name, template_names()));
  }
  std::error_code error;
  for (const TemplateFile& file : chosen->files) {
    const std::string path = folder / file.name;
    if (fs::exists(fs::symlink_status(path, error))) {
      return config_error(quoted(path) + " already exists", "name another folder: penstock init FOLDER");
    }
  }
  fs::create_directories(folder, error);
  if (error) return config_error("cannot create " + quoted(folder.string()) + ": " + error.message());
  for (auto [file_name, text] : chosen->files) {
    const File file = PENSTOCK_TRY(File::open(folder / file_name, O_WRONLY | O_CREAT | O_EXCL));
    PENSTOCK_TRY(file.write(text));
    fmt::print(stderr, "Wrote {}\n", printable(file.name()));
  }
  return {};
}

/// As `cd` must be given it in a shell.
std::string shell_folder(const std::string& folder) {
  const std::string path = folder.starts_with('-') ? "./" + folder : folder;
  const auto is_plain = [](char byte) { return is_ascii_word(byte) || byte == '.' || byte == '/' || byte == '-'; };
  return std::ranges::all_of(path, is_plain) ? path : "'" + join(split(path, '\''), R"('\'')") + "'";
}

}  // namespace

std::vector<std::string> template_names() {
  std::vector<std::string> names(templates.size());
  std::ranges::transform(templates, names.begin(), &Template::name);
  return names;
}

ExitCode init_folder(const std::string& folder, const std::string& template_name) {
  if (const Status written = write_template(folder, template_name); !written.ok()) {
    print_error(written.error());
    return written.error().kind == Error::Kind::config ? ExitCode::bad_usage : ExitCode::failed;
  }
  const std::string enter = folder == "." ? "" : "cd " + printable(shell_folder(folder)) + " && ";
  fmt::print(stderr, "Next: {}penstock run {} --once\n", enter, pipeline_name);
  return ExitCode::done;
}

}  // namespace penstock::cli
