#include "expr/go_template/url.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "expr/text_scan.hpp"

namespace penstock::expr::go {
namespace {

/// Servers and clients resolve these away, and so reach another resource.
bool is_empty_or_dots(std::string_view segment) {
  for (int dots = 0; dots < 2; ++dots) {
    if (!consume_prefix(segment, ".") && !consume_prefix(segment, "%2e") && !consume_prefix(segment, "%2E")) break;
  }
  return segment.empty();
}

Status check_segments(std::string_view up_to_query, std::span<const std::size_t> insertions) {
  std::size_t end = 0;
  for (const std::size_t place : insertions) {
    if (place > up_to_query.size()) break;
    if (place <= end) continue;
    const std::size_t start = up_to_query.rfind('/', place - 1) + 1;
    end = std::min(up_to_query.find('/', place), up_to_query.size());
    if (is_empty_or_dots(up_to_query.substr(start, end - start))) {
      return record_error("record text makes a segment of the URL's path empty, `.` or `..`",
                          "filter such records out, or end the action with `| verbatim` if that is meant");
    }
  }
  return {};
}

}  // namespace

void append_percent_encoded(Buffer& out, std::string_view bytes) {
  for (const char byte : bytes) {
    is_ascii_word(byte) || byte == '-' || byte == '.' || byte == '~' ? out.append(byte)
                                                                     : append_percent_escape(out, byte);
  }
}

std::size_t authority_end(std::string_view url) {
  const std::size_t first = url.find_first_of("/?#");
  const bool opens_authority = first != std::string_view::npos && url.substr(first).starts_with("//");
  return opens_authority ? url.find_first_of("/?#", first + 2) : first;
}

Error record_text_in_authority() {
  return record_error("record text would choose the URL's scheme, host or port",
                      "put it after a `/`, or end the action with `| verbatim` if the record may choose the server");
}

Status finish_url(Buffer& out, std::string_view url, std::span<const std::size_t> insertions) {
  const std::size_t path = std::min(authority_end(url), url.size());
  if (!insertions.empty() && insertions.front() <= path) return record_text_in_authority();
  if (!is_utf8(url.substr(0, path)))
    return record_error("the URL's host is not UTF-8 text", "check where it comes from");
  PENSTOCK_TRY(check_segments(url.substr(0, url.find_first_of("?#", path)), insertions));
  out.append(url.substr(0, path));
  for (const char byte : url.substr(path)) {
    is_ascii(byte) && byte > ' ' && byte != '\x7F' ? out.append(byte) : append_percent_escape(out, byte);
  }
  return {};
}

}  // namespace penstock::expr::go
