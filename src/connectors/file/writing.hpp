#pragma once

#include <memory>
#include <string>

#include "plugin/destination.hpp"

namespace penstock::file {

/// Appends each record to a regular file exactly once. Every file starts with `preamble`.
std::unique_ptr<Destination> make_file_destination(const Context& context, std::string path, std::string_view preamble);
/// Writes each record at least once to standard output, a pipe or a device, after `preamble`.
std::unique_ptr<Destination> make_stream_destination(std::string path, std::string_view preamble);

}  // namespace penstock::file
