#include "core/secrets.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <set>
#include <shared_mutex>

#include "core/text.hpp"

namespace penstock {
namespace {

constexpr std::string_view mask = "***";

struct LongestFirst {
  bool operator()(const std::string& left, const std::string& right) const {
    return left.size() != right.size() ? left.size() > right.size() : left < right;
  }
};

struct KnownSecrets {
  std::shared_mutex mutex;
  std::set<std::string, LongestFirst> values;  // One secret may hold another.
};

KnownSecrets& known() {
  static KnownSecrets secrets;
  return secrets;
}

void hide_registered(std::string& text) {
  const std::shared_lock lock(known().mutex);
  for (const std::string& secret : known().values) {
    for (std::size_t at = 0; (at = text.find(secret, at)) != std::string::npos; at += mask.size()) {
      text.replace(at, secret.size(), mask);
    }
  }
}

void hide_url_passwords(std::string& text) {
  for (std::size_t start = 0; (start = text.find("://", start)) != std::string::npos;) {
    start += 3;
    const std::size_t end = std::min(text.find_first_of(" \n", start), text.size());
    const std::string_view rest = std::string_view(text).substr(start, end - start);
    const std::size_t colon = rest.find(':');
    const std::size_t at = rest.rfind('@');
    if (at != std::string::npos && colon < at) {
      text.replace(start + colon + 1, at - colon - 1, mask);
    } else {
      start = end;
    }
  }
}

/// The end of the value that starts at `start`. In `a=b` it is one word; after `a: ` it may hold spaces.
std::size_t value_end(std::string_view text, std::size_t start, char separator) {
  const char first = text[start];
  if (first == '"' || first == '\'') {
    std::size_t end = start + 1;
    while (end < text.size() && text[end] != first) end += text[end] == '\\' ? 2U : 1U;
    return std::min(end + 1, text.size());
  }
  return std::min(text.find_first_of(separator == '=' ? " ;&\"\n" : "\n", start), text.size());
}

void hide_named_values(std::string& text) {
  for (std::size_t at = 0; (at = text.find_first_of("=:", at)) != std::string::npos; ++at) {
    // A word in a sentence or a path may look like a name, so `name:` counts only where YAML would have a key.
    std::size_t name = at;
    const auto in_name = [](char byte) { return is_ascii_word(byte) || byte == '.' || byte == '-' || byte == '"'; };
    while (name > 0 && in_name(text[name - 1])) --name;
    const std::string_view lead = trim_end(std::string_view(text).substr(0, name));
    const bool is_key = lead.empty() || std::string_view("{,-").find(lead.back()) != std::string::npos;
    if ((text[at] == ':' && !is_key) || !names_a_secret(text.substr(name, at - name))) continue;
    const std::size_t start = text.find_first_not_of(' ', at + 1);
    if (start != std::string::npos) text.replace(start, value_end(text, start, text[at]) - start, mask);
  }
}

}  // namespace

bool names_a_secret(std::string_view name) {
  static constexpr auto endings = std::to_array<std::string_view>(
      {"password", "passwd", "pwd", "passphrase", "secret", "token", "apikey", "accesskey", "secretkey", "privatekey",
       "clientkey", "credentials", "jaasconfig"});
  std::string letters = to_lower(name);
  std::erase_if(letters, [](char byte) { return !is_ascii_letter(byte); });
  return letters == "pw" || letters == "pass" ||
         std::ranges::any_of(endings, [&](std::string_view ending) { return letters.ends_with(ending); });
}

void register_secret(std::string_view secret) {
  // Hiding every `1` or `no` would garble messages and, by the gaps, reveal the value all the same.
  constexpr std::size_t min_size = 4;
  if (secret.size() < min_size) return;
  const std::scoped_lock lock(known().mutex);
  known().values.emplace(secret);
}

std::string redact(std::string_view text) {
  std::string safe(text);
  hide_registered(safe);
  hide_url_passwords(safe);
  hide_named_values(safe);
  return safe;
}

}  // namespace penstock
