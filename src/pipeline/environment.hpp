#pragma once

#include "core/diagnostic.hpp"
#include "plugin/settings.hpp"

namespace penstock {

/// Replaces `${NAME}` and `$NAME` in the keys and values of a parsed tree, so a variable can add no YAML structure.
/// An unset `${NAME}` becomes empty, with a warning; an unset `$NAME` stays. Registers the secrets that this brings in.
/// A `$name` that a Go template declares stays too.
/// A processor's settings are expanded only as far as their declarations allow, and an attribute's expression never.
void expand_environment(Node& tree, Diagnostics& diagnostics);

}  // namespace penstock
