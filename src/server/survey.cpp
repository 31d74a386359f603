#include "server/survey.hpp"

#include <fmt/format.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>

#include "core/secrets.hpp"
#include "core/text.hpp"
#include "pipeline/yaml.hpp"

namespace penstock::server {
namespace {

/// The rules tell a name by its end, and keeping all of a deep one for each entry would take too much memory.
constexpr std::size_t max_name_bytes = 512;

bool names_an_address(std::string_view name) {
  static const RE2 telling_word(
      "(^|[._-])(url|uri|servers?|brokers?|hosts?|port|address|connection|endpoint|proxy|tls|ssl|security|mechanisms?)"
      "($|[._A-Z-])|(Url|Host|Cert|Verify|Mechanism)$|^kcop\\.properties$");
  return name.find('/') == npos && RE2::PartialMatch(name, telling_word);
}

bool holds_only_a_secret(std::string_view name) {
  return names_a_secret(name) || name.ends_with("ssl.key.pem") || name.ends_with("oauthbearer.config") ||
         name.ends_with("user.info");
}

/// A variable or an expression, but not one with a shell's default, which would be the secret.
bool only_refers(std::string_view text) {
  text = trim(text);
  if (text.starts_with("${"))
    return text.find('}') == text.size() - 1 && text.find(":-") == npos && text.find(":=") == npos;
  return consume_prefix(text, "$") && std::getenv(std::string(text).c_str()) != nullptr;
}

/// Replaces the second group of each match, if the first group passes `is_secret`.
std::string replace_matches(const std::string& text, const RE2& pattern, std::string_view mask,
                            bool (*is_secret)(std::string_view)) {
  std::string safe;
  const char* done = text.data();
  re2::StringPiece rest(text);
  for (re2::StringPiece name, secret; RE2::FindAndConsume(&rest, pattern, &name, &secret);) {
    if (!is_secret({name.data(), name.size()}) || only_refers({secret.data(), secret.size()})) continue;
    safe.append(done, secret.data()).append(mask);
    done = secret.data() + secret.size();
  }
  return safe.append(done, text.data() + text.size());
}

/// A slip in the key is reported, and then stands in for it.
bool may_be_settings(const Node& member) {
  static const std::string wanted = "settings";
  return member.kind == Node::Kind::map && nearest(member.key, {&wanted, 1});
}

}  // namespace

ParsedText parse_text(const std::string& text) {
  Diagnostics diagnostics;
  ParsedText parsed{parse_yaml(std::make_shared<const SourceFile>("", text), diagnostics)};
  if (diagnostics.error_count() == 0) return parsed;
  const Diagnostic first = diagnostics.sorted().front();
  parsed.error = config_error(fmt::format("line {}: {}", first.span.line, first.message), first.remedy);
  return parsed;
}

std::string fingerprint(std::string_view text) {
  using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;
  static const Digest key = [] {
    Digest random{};
    if (RAND_bytes(random.data(), random.size()) != 1) throw std::runtime_error("the system gave no random bytes");
    return random;
  }();
  Digest digest{};
  HMAC(EVP_sha256(), key.data(), key.size(), reinterpret_cast<const unsigned char*>(text.data()), text.size(),
       digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(std::span(digest).first(16), ""));
}

std::optional<std::string> without_secrets(std::string_view name, const std::string& value, std::string_view mask) {
  if (trim(value).empty()) return std::nullopt;
  if (holds_only_a_secret(name)) return only_refers(value) ? std::nullopt : std::optional(std::string(mask));
  if (value.find_first_of("@=") == npos) return std::nullopt;

  static const RE2 whole_url(R"(^\s*[\w+.:-]+://)");
  static const RE2 at_only_in_query(R"(^\s*\w+://(?:[^:/@]*@)?[^:/@]*:\d+/[^@]*\?)");
  static const RE2 in_whole_url(R"((://)[^:/]*:(.+)@)");  // libpq takes blanks in a password.
  static const RE2 in_url(R"((://)[^\s:/]*:([^\s]+)@)");
  static const RE2 in_query(R"([?&]([\w.-]+)=([^&\s]+))");
  static const RE2 in_libpq_text(R"((\w+)\s*=\s*('(?:\\.|[^'\\])*'|(?:\\.|\S)+))");
  static const RE2 in_odbc_text(R"(([\w.-]+)\s*=\s*(\{(?:\}\}|[^}])*\}?[^;]*|[^;]+))");
  static const RE2 in_libpq_options(R"((?is)(pqopt\s*=\s*\{[^}]*?password)\s*=\s*(\$\{[^}]*\}|[^}]+))");
  static const RE2 in_oracle_login(R"((?i)((?:^|;)\s*uid\s*=)[^;/]*/([^;@]+))");
  const auto always = [](std::string_view) { return true; };
  // Masking with another text tells a secret that is `***` already from none.
  const auto masked_with = [&](std::string_view with) {
    const bool is_url = RE2::PartialMatch(value, whole_url);
    std::string safe = value;
    if (!is_url && names_an_address(name))
      safe = replace_matches(safe, name == "url" ? in_libpq_text : in_odbc_text, with, names_a_secret);
    if (!is_url && name.ends_with("connection"))
      safe = replace_matches(replace_matches(safe, in_libpq_options, with, always), in_oracle_login, with, always);
    if (safe.find("://") == npos) return safe;
    if (!RE2::PartialMatch(safe, at_only_in_query))
      safe = replace_matches(safe, is_url ? in_whole_url : in_url, with, always);
    return replace_matches(safe, in_query, with, names_a_secret);
  };
  std::string safe = masked_with(mask);
  return safe == value && masked_with("?") == value ? std::nullopt : std::optional(std::move(safe));
}

std::string Survey::Entry::use_of(std::string_view text) const {
  return fmt::format("{} {} {} {} {}", owner->address, is_setting, name.size(), name, text);
}

std::string Survey::Entry::describe() const { return printable(owner->id.empty() ? name : owner->id + ": " + name); }

Survey::Survey(const std::vector<Node>& documents) {
  Component& top = components_.emplace_back();
  for (const Node& document : documents) add(document, top, "", false);
  for (Component& component : components_) component.address = fingerprint(component.address);
}

void Survey::add(const Node& node, Component& owner, const std::string& name, bool is_setting) {
  entries_.push_back({&node, &owner, name, is_setting});
  const bool is_address = is_setting ? names_an_address(name) : owner.node && (name == "plugin" || name == "type");
  if (is_address && node.kind == Node::Kind::scalar) {
    const std::string shown = without_secrets(name, node.text).value_or(node.text);
    owner.address += fmt::format("{} {} {} {}", name.size(), shown.size(), name, shown);
  }

  Component* own = nullptr;
  const bool has_identity = !is_setting && (node.find("plugin") != nullptr || node.find("id") != nullptr);
  if (node.kind == Node::Kind::map && (has_identity || std::ranges::any_of(node.children, may_be_settings))) {
    const std::string id = (node.find("id") != nullptr ? node.find("id")->text : node.key).substr(0, max_name_bytes);
    own = &components_.emplace_back(Component{&node, id, fingerprint(owner.full_id + id)});
  }
  for (const Node& child : node.children) {
    const std::string key(trim(child.key));
    if (own != nullptr && may_be_settings(child)) {
      add(child, *own, "", true);
    } else if (own != nullptr && !is_setting) {
      add(child, *own, key, false);
    } else {
      const std::string inner = node.kind == Node::Kind::list ? name
                                : name.empty()                ? key
                                                              : fmt::format("{}.{}", name, key);
      add(child, owner, inner.substr(inner.size() - std::min(inner.size(), max_name_bytes)), is_setting);
    }
  }
}

}  // namespace penstock::server
