#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>

#include "connectors/file/content.hpp"
#include "core/text.hpp"
#include "plugin/source.hpp"

namespace penstock::file {

/// What all of a file source's parts go by.
struct Reading {
  Context context;
  std::string path;  ///< As configured.
  InputFormat format;
  std::string charset;
  /// How long a file must be quiet before its last line is delivered without a newline.
  Duration last_line_delay{};

  /// The bytes to ask for at a time, and so about the size of a batch: few enough to stay in a core's cache.
  [[nodiscard]] std::size_t read_bytes() const {
    return std::clamp<std::size_t>(context.batch_records * 512, std::size_t{4} << 10, std::size_t{256} << 10);
  }

  /// This object must outlive the content.
  [[nodiscard]] std::unique_ptr<Content> content_of(File file) const {
    const Compression compression = compression_of(file.name());
    return std::make_unique<Content>(std::move(file), compression, choose_charset(format, charset));
  }

  /// What the records of one batch share. `name` is the file that they came from.
  [[nodiscard]] Value metadata(const std::string& name, ValuePool& values) const {
    return values.map(
        {{metadata_key::source_connector, Value::of_text(context.id)},
         {"file.path", values.copy_text(is_utf8(name) ? name : printable(name))},
         {metadata_key::read_at, Value::of_text(values.digits(static_cast<std::uint64_t>(unix_nanos_now())))}});
  }
};

/// Follows the regular files that match a path or pattern.
std::unique_ptr<Source> make_files_source(Reading reading);
/// Reads standard input, a pipe or a device to its end. None of these can be read twice, so each run is a new epoch.
std::unique_ptr<Source> make_stream_source(Reading reading);

}  // namespace penstock::file
