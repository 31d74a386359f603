#pragma once

#include <cstddef>

#include "core/diagnostic.hpp"
#include "plugin/settings.hpp"

// Finds the secrets in a YAML file and registers them, so that no message or excerpt shows one.
namespace penstock {

/// The values of keys that name a secret, and the passwords in URLs.
void register_secrets_in(const Node& tree);

/// If `key` names a secret: the lines below it, up to `last_line`. Folding and escapes make them differ from the value.
void register_continued_secret(const Node& key, std::size_t last_line);

/// For a file that cannot be parsed: the line, if by its indentation it may continue a secret.
void register_possible_secret(const SourceFile& file, std::size_t line);

}  // namespace penstock
