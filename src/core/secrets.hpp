#pragma once

#include <string>
#include <string_view>

namespace penstock {

/// Whether a setting or variable of this name holds a secret, as `saslPassword` and `API_TOKEN` do.
bool names_a_secret(std::string_view name);

/// Makes `redact` hide this text wherever it appears from now on. Thread-safe.
void register_secret(std::string_view secret);

/// Hides registered secrets, passwords in URLs, and what follows a secret's name and `=` or `:`.
/// Logs, diagnostics and the reasons of dead letters all pass through here. Thread-safe.
std::string redact(std::string_view text);

}  // namespace penstock
