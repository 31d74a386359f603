#include "core/secrets.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <functional>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <unordered_map>
#include <vector>

#include "core/text.hpp"

namespace penstock {
namespace {

/// Hiding every `1` or `no` would garble messages and, by the gaps, reveal the value all the same.
constexpr std::size_t min_secret_size = 4;

struct Stretch {
  std::size_t start;
  std::size_t end;
};
using Stretches = std::vector<Stretch>;

/// Indexed by their first bytes, so that a search does not slow down with their number.
class KnownSecrets {
 public:
  void add(std::string_view secret) {
    if (secret.size() < min_secret_size) return;
    const std::scoped_lock lock(mutex_);
    const std::string_view kept = *values_.emplace(secret).first;
    sizes_by_start_[kept.substr(0, min_secret_size)].insert(kept.size());
    first_pairs_.set(pair_at(kept, 0));
    has_any_ = true;
  }

  void find_in(std::string_view text, Stretches& found) {
    if (!has_any_) return;
    const std::shared_lock lock(mutex_);
    for (std::size_t at = 0; at + min_secret_size <= text.size(); ++at) {
      if (!first_pairs_[pair_at(text, at)]) continue;
      const auto sizes = sizes_by_start_.find(text.substr(at, min_secret_size));
      if (sizes == sizes_by_start_.end()) continue;
      for (const std::size_t size : sizes->second) {
        if (at + size <= text.size() && values_.contains(text.substr(at, size))) found.push_back({at, at + size});
      }
    }
  }

 private:
  static std::size_t pair_at(std::string_view text, std::size_t at) {
    return std::size_t{static_cast<unsigned char>(text[at])} << 8 | static_cast<unsigned char>(text[at + 1]);
  }

  std::atomic<bool> has_any_ = false;
  std::shared_mutex mutex_;
  std::bitset<std::size_t{1} << 16> first_pairs_;  // Spares nearly every byte a hash.
  std::set<std::string, std::less<>> values_;
  std::unordered_map<std::string_view, std::set<std::size_t>> sizes_by_start_;
};

KnownSecrets& known() {
  static KnownSecrets secrets;
  return secrets;
}

void find_url_passwords(std::string_view text, Stretches& found) {
  for (std::size_t start = 0; (start = text.find("://", start)) != npos;) {
    start += 3;
    const std::string_view rest = text.substr(start, text.find_first_of(" \n", start) - start);
    const std::size_t colon = rest.find(':');
    const std::size_t at = rest.rfind('@');
    if (at != npos && colon < at) found.push_back({start + colon + 1, start + at});
    start += rest.size();
  }
}

/// The end of the value that starts at `start`. In `a=b` it is one word or quotation; after `a: ` it is the line.
std::size_t value_end(std::string_view text, std::size_t start, char separator) {
  const char first = text[start];
  if (separator == '=' && (first == '"' || first == '\'')) {
    std::size_t end = start + 1;
    while (end < text.size() && text[end] != first) end += text[end] == '\\' ? 2U : 1U;
    return std::min(end + 1, text.size());
  }
  return std::min(text.find_first_of(separator == '=' ? " ;&\"\n" : "\n", start), text.size());
}

/// Whether the `=` or `:` at `at` follows a secret's name.
bool follows_secret_name(std::string_view text, std::size_t at) {
  const std::string_view before = trim_end(text.substr(0, at));
  const auto in_name = [](char byte) { return is_ascii_word(byte) || std::string_view(".-\"'").find(byte) != npos; };
  const auto name = std::find_if_not(before.rbegin(), before.rend(), in_name).base();
  // A word in a sentence or a path may look like a name, so `name:` counts only where YAML would have a key.
  const std::string_view lead = trim_end({before.begin(), name});
  const bool is_key = lead.empty() || std::string_view("{[,-").find(lead.back()) != npos;
  return (text[at] == '=' || is_key) && names_a_secret({name, before.end()});
}

void find_named_values(std::string_view text, Stretches& found) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if ((text[at] != '=' && text[at] != ':') || !follows_secret_name(text, at)) continue;
    const std::size_t start = text.find_first_not_of(' ', at + 1);
    if (start == npos) return;
    found.push_back({start, value_end(text, start, text[at])});
    at = found.back().end - 1;
  }
}

std::string with_hidden(std::string_view text, Stretches hidden) {
  if (hidden.empty()) return std::string(text);
  std::ranges::sort(hidden, {}, &Stretch::start);
  std::string safe;
  std::size_t done = 0;
  for (const auto [start, end] : hidden) {
    if (start > done || safe.empty()) safe.append(text.substr(done, start - done)).append("***");
    done = std::max(done, end);
  }
  return safe.append(text.substr(done));
}

}  // namespace

bool names_a_secret(std::string_view name) {
  static constexpr auto endings = std::to_array<std::string_view>(
      {"password", "passwd", "pwd", "passphrase", "secret", "token", "apikey", "accesskey", "secretkey", "privatekey",
       "clientkey", "credentials", "jaasconfig", "authorization", "cookie", "appid"});
  // Every key of a file comes here, so only the last letters are gathered, with no allocation.
  std::array<char, 13> last{};
  std::size_t count = 0;
  std::size_t in_last_word = npos;
  for (auto byte = name.rbegin(); byte != name.rend() && count < last.size(); ++byte) {
    if (is_ascii_letter(*byte)) last[last.size() - ++count] = static_cast<char>(*byte | 0x20);
    if (*byte == '.' || *byte == '_' || *byte == '-') in_last_word = std::min(in_last_word, count);
  }
  const std::string_view letters(last.end() - count, last.end());
  const std::string_view last_word = letters.substr(count - std::min(in_last_word, count));
  return last_word == "pw" || last_word == "pass" || std::ranges::any_of(endings, [&](std::string_view ending) {
           return ending.back() == last.back() && letters.ends_with(ending);
         });
}

bool has_secret_key(std::string_view line) {
  for (std::size_t at = 0; (at = line.find(':', at)) != npos; ++at) {
    if (follows_secret_name(line, at)) return true;
  }
  return false;
}

void register_secret(std::string_view secret) {
  for (const std::string& line : split(secret, '\n')) known().add(trim(line));
}

void register_url_passwords(std::string_view text) {
  Stretches passwords;
  find_url_passwords(text, passwords);
  for (const auto [start, end] : passwords) known().add(text.substr(start, end - start));
}

std::string redact(std::string_view text) {
  // All are found in the untouched text: one secret may hold another, or the name that gives another away.
  Stretches hidden;
  known().find_in(text, hidden);
  find_url_passwords(text, hidden);
  find_named_values(text, hidden);
  return with_hidden(text, std::move(hidden));
}

std::string hide_registered_secrets(std::string_view text) {
  Stretches hidden;
  known().find_in(text, hidden);
  return with_hidden(text, std::move(hidden));
}

}  // namespace penstock
