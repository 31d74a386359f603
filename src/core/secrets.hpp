#pragma once

#include <string>
#include <string_view>

namespace penstock {

/// Whether a setting or variable of this name holds a secret, as `saslPassword` and `API_TOKEN` do.
bool names_a_secret(std::string_view name);

/// Whether this line of YAML has a key that names a secret.
bool has_secret_key(std::string_view line);

/// Makes `redact` hide this text, and each of its lines, wherever it appears from now on. Thread-safe.
void register_secret(std::string_view secret);
/// Registers the password of each URL in `text`.
void register_url_passwords(std::string_view text);

/// Hides registered secrets, passwords in URLs, and what follows a secret's name and `=` or `:`.
/// Logs, diagnostics and the reasons of dead letters all pass through here. Thread-safe.
std::string redact(std::string_view text);
/// Hides registered secrets alone, for records that a user asked to see. Thread-safe.
std::string hide_registered_secrets(std::string_view text);

}  // namespace penstock
