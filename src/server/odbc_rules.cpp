#include "server/odbc_rules.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "clients/odbc/installed_drivers.hpp"
#include "core/text.hpp"

namespace penstock::server {
namespace {

struct Keyword {
  std::string name;  ///< In lower case.
  std::string value;
  bool has_braces = false;

  [[nodiscard]] bool is_password() const { return name == "pwd" || name == "password"; }
};

bool is_harmless(const std::string& name) {
  static const std::set<std::string> names{
      // Where, and as whom.
      "server", "servername", "host", "hostname", "address", "port", "protocol", "database", "db", "dbq", "uid", "user",
      "username", "currentschema", "app", "applicationintent", "multisubnetfailover", "failover_partner", "tcpip",
      // TLS, without files.
      "sslmode", "encrypt", "trustservercertificate", "hostnameincertificate", "sslverify", "forcetls", "tlsversion",
      "security",
      // Time-outs, and how values are fetched.
      "timeout", "conn_timeout", "read_timeout", "write_timeout", "connecttimeout", "connectretrycount",
      "connectretryinterval", "keepalive", "keepalivetime", "keepaliveinterval", "charset", "readonly", "fetch",
      "usedeclarefetch", "useserversideprepare", "boolsaschar", "byteaaslongvarbinary", "maxvarcharsize",
      "maxlongvarcharsize", "mars_connection", "no_cache", "forwardonly", "fbs", "bigint", "stepapi", "nocreat",
      "fksupport"};
  return names.contains(name);
}

bool names_credentials(const std::string& name) {
  static const std::set<std::string> names{"sslca",  "sslcapath",  "sslcert",           "sslkey",
                                           "sslcrl", "sslcrlpath", "servercertificate", "sslservercertificate"};
  return names.contains(name);
}

/// With repeats, since drivers differ on which counts. Nothing if a driver that does not know braces, or that goes on
/// right after one, would find other keywords.
std::optional<std::vector<Keyword>> keywords_in(const std::string& text) {
  static const RE2 pair(R"([\s;]*(\w+)=(?:(\{(?:\}\}|[^}])*\}) *|([^;]*))(?:;|$))");
  std::vector<Keyword> keywords;
  re2::StringPiece rest(text);
  for (std::string name, braced, plain; RE2::Consume(&rest, pair, &name, &braced, &plain);) {
    if (trim(plain).starts_with('{') || braced.find('=', braced.find(';')) != npos) return std::nullopt;
    keywords.push_back({to_lower(name), braced.empty() ? plain : braced.substr(1, braced.size() - 2), !braced.empty()});
  }
  const bool is_whole = std::ranges::all_of(rest, [](char byte) { return is_space(byte) || byte == ';'; });
  return is_whole && text.find('\0') == npos ? std::optional(keywords) : std::nullopt;
}

/// Oracle's descriptors and URIs have options of their own, and a driver may cut a long path short.
bool is_plain(const std::string& value) {
  static const RE2 plain(R"([\w\pL .,:@/\\$#+\[\]-]{0,255})");
  return RE2::FullMatch(value, plain);
}

/// The names and libraries of the drivers, in one text.
std::string check_drivers(std::span<const Keyword> keywords, OdbcUses& uses) {
  std::string found;
  const auto installed = odbc::installed_drivers();
  for (const Keyword& each : keywords) {
    if (each.name != "driver") continue;
    if (const auto driver = installed.find(to_lower(each.value)); driver != installed.end()) {
      found += driver->first + " " + driver->second + " ";
    } else {
      uses.forbidden.push_back("odbcinst.ini has no driver " + quoted(each.value) +
                               ", so it would be loaded as a library, which the API may not choose");
    }
  }
  return found;
}

void add_file(const Keyword& keyword, std::vector<std::string>& files, OdbcUses& uses) {
  if (keyword.value == ":memory:" || keyword.value.empty()) return;
  if (keyword.has_braces || keyword.value != trim(keyword.value) || keyword.value.find(':') != npos) {
    uses.forbidden.push_back("the API takes only a plain path for " + quoted(keyword.name));
  } else {
    files.push_back(keyword.value);
  }
}

}  // namespace

OdbcUses uses_of_connection(const std::string& text) {
  const std::optional<std::vector<Keyword>> keywords = keywords_in(text);
  if (!keywords) {
    return {.forbidden = {"the API takes a connection string only as KEYWORD=VALUE; or KEYWORD={VALUE}; with no blank "
                          "around the `=`, and no `;` before a `=` in braces"}};
  }
  OdbcUses uses;
  const std::string drivers = check_drivers(*keywords, uses);
  const auto is_driver = [&](std::string_view word) { return drivers.find(word) != npos; };
  const bool opens_files = std::ranges::any_of(std::array{"sqlite", "duck", "mdb", "fb"}, is_driver);
  for (const Keyword& each : *keywords) {
    if (each.name == "driver" || each.is_password()) continue;
    if (each.name == "dsn") {
      uses.forbidden.emplace_back("a DSN has a login and files of its own, which the API may not choose");
    } else if (!is_harmless(each.name) && !names_credentials(each.name)) {
      uses.forbidden.push_back("the keyword " + quoted(each.name) +
                               " is not known to be harmless, so the API may not set it");
    } else if (!is_plain(each.value)) {
      uses.forbidden.push_back("the API takes only a plain name, number or address for " + quoted(each.name));
    } else if (names_credentials(each.name)) {
      add_file(each, uses.credential_files, uses);
    } else if (opens_files && (each.name == "database" || each.name == "db" || each.name == "dbq")) {
      add_file(each, uses.data_files, uses);
    }
  }
  if (std::ranges::any_of(*keywords, &Keyword::is_password) && std::ranges::none_of(*keywords, [](const Keyword& each) {
        return each.is_password() && trim(each.value).empty();
      }))
    return uses;
  for (const auto& [word, variable] : {std::pair("psql", "PGPASSWORD"), std::pair("maodbc", "MYSQL_PWD")}) {
    if (is_driver(word) && std::getenv(variable) != nullptr) uses.variables.emplace_back(variable);
  }
  return uses;
}

std::optional<std::string> local_effect_in(std::string_view sql) {
  // SQLite runs in this process, and MariaDB's LOAD DATA LOCAL reads the client's files.
  static const RE2 word(R"((?i)\b(load_extension|fts3_tokenizer|attach|vacuum|pragma|infile)\b)");
  std::string found;
  return RE2::PartialMatch(sql, word, &found) ? std::optional(found) : std::nullopt;
}

}  // namespace penstock::server
