#pragma once

#include <memory>
#include <string_view>

#include "plugin/format.hpp"

namespace penstock {

/// Frames JSON lines, objects spread over many lines, and the items of top-level arrays.
std::unique_ptr<Framer> make_json_framer(std::string_view context);

/// Whether `text` starts a JSON object and ends before that object does.
bool is_unfinished_json_object(std::string_view text);

}  // namespace penstock
