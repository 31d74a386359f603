#include "clients/odbc/connection_string.hpp"

#include <array>

#include "core/secrets.hpp"
#include "core/text.hpp"

namespace penstock::odbc {
namespace {

/// Takes `{...}`, in which `}}` is a brace, or all up to a semicolon.
Result<std::string> take_value(std::string_view& rest) {
  rest = trim(rest);
  std::string value;
  if (!consume_prefix(rest, "{")) {
    value = trim(rest.substr(0, rest.find(';')));
  } else {
    for (bool goes_on = true; goes_on;) {
      const std::size_t end = rest.find('}');
      if (end == npos) return config_error("a brace is not closed");
      value.append(rest.substr(0, end));
      rest.remove_prefix(end + 1);
      goes_on = consume_prefix(rest, "}");
      if (goes_on) value += '}';
    }
  }
  rest.remove_prefix(std::min(rest.find(';'), rest.size()));
  return value;
}

std::string_view how_to_install(const std::string& driver) {
  static constexpr auto advice = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"postgres", "`apt-get install odbc-postgresql`, which is called `PostgreSQL Unicode`"},
      {"maria", "`apt-get install odbc-mariadb`, which is called `MariaDB Unicode`"},
      {"mysql", "`apt-get install odbc-mariadb`, which is called `MariaDB Unicode`"},
      {"sqlite", "`apt-get install libsqliteodbc`, which is called `SQLite3`"},
      {"sql server", "Microsoft's package msodbcsql18, which is called `ODBC Driver 18 for SQL Server`"},
      {"oracle", "Oracle Instant Client's Basic and ODBC packages, and their odbc_update_ini.sh"},
      {"db2", "IBM's Data Server Driver for ODBC and CLI, whose libdb2o.so must be the one in odbcinst.ini"},
      {"connx", "the CONNX client for Linux"},
  });
  const std::string name = to_lower(driver);
  for (const auto& [word, text] : advice) {
    if (name.find(word) != npos) return text;
  }
  return "the vendor's ODBC driver for Linux";
}

}  // namespace

Result<std::map<std::string, std::string>> parse_connection_string(std::string_view text) {
  std::map<std::string, std::string> keywords;
  while (!(text = trim(text)).empty()) {
    if (consume_prefix(text, ";")) continue;
    const std::size_t sign = text.find('=');
    if (sign == npos || text.find(';') < sign) {
      return config_error(
          "a part of it has no `=`",
          "write it as in Driver={SQLite3};Database=shop.db, with braces around a value that holds `;`");
    }
    std::string name = to_lower(trim(text.substr(0, sign)));
    text.remove_prefix(sign + 1);
    keywords.emplace(std::move(name), PENSTOCK_TRY(take_value(text)));
  }
  return keywords;
}

Status check_connection_string(const std::string& text) {
  const auto keywords = PENSTOCK_TRY(parse_connection_string(text));
  for (const auto& [name, value] : keywords) {
    if (names_a_secret(name)) register_secret(value);
  }
  if (keywords.contains("driver") || keywords.contains("dsn") || keywords.contains("filedsn")) return {};
  return config_error("it names no driver", "add Driver={NAME} or DSN=NAME; `odbcinst -q -d` lists the drivers");
}

Error missing_driver(const std::string& text) {
  auto keywords = parse_connection_string(text);
  if (!keywords.ok()) return keywords.error();
  if (!keywords->contains("driver")) {
    return config_error("the ODBC data source " + quoted((*keywords)["dsn"]) + " or its driver is not installed",
                        "define it in odbc.ini, or name a Driver; `odbcinst -j` shows where the files are");
  }
  const std::string& driver = keywords->at("driver");
  return config_error("the ODBC driver " + quoted(driver) + " is not installed",
                      "install " + std::string(how_to_install(driver)) + "; `odbcinst -q -d` lists those that are");
}

}  // namespace penstock::odbc
