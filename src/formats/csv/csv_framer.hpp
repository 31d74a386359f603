#pragma once

#include <memory>
#include <string_view>

#include "formats/csv/settings.hpp"
#include "plugin/format.hpp"

namespace penstock::csv {

/// Takes all up to the first record as one frame, after which the context is a packed Dialect.
std::unique_ptr<Framer> make_csv_framer(const Hints& hints, bool removes_guards, std::string_view context);

}  // namespace penstock::csv
