#pragma once

#include <memory>
#include <string>

#include "core/transcoding.hpp"
#include "plugin/destination.hpp"

namespace penstock::file {

/// What a file destination goes by.
struct Writing {
  std::string path;
  OutputFormat format;
  Compression compression = Compression::none;

  /// A header or trailer as it stands in the file.
  [[nodiscard]] std::string stored(std::string_view bytes) const {
    Buffer out;
    if (!bytes.empty()) compress(compression, bytes, out);
    return std::string(out.view());
  }
};

/// Appends each record to a regular file exactly once, and goes on in a new file when the layout changes.
std::unique_ptr<Destination> make_file_destination(const Context& context, Writing writing);
/// Writes each record at least once to standard output, a pipe or a device.
std::unique_ptr<Destination> make_stream_destination(Writing writing);

}  // namespace penstock::file
