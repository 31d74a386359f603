#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "engine/preview.hpp"

namespace penstock {

/// Whether each value also comes as an `sdc` field.
enum class SdcFields : bool { null, given };

/// All of a pipeline's preview, with every number as text.
std::string preview_json(std::string_view pipeline, const Preview& preview, SdcFields sdc = SdcFields::given);

using TextSink = std::function<void(std::string_view)>;
/// The same in pieces, so that it need not fit in memory.
void write_preview_json(std::string_view pipeline, const Preview& preview, SdcFields sdc, const TextSink& sink);

/// `value` as an `sdc` field, with registered secrets hidden. Fails where that format cannot hold it.
Result<std::string> field_json(Value value, ValuePool& values);

}  // namespace penstock
