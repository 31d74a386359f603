#include "clients/postgres/quoting.hpp"

namespace penstock::postgres {
namespace {

std::string enclosed(std::string_view text, char quote, std::string_view special, char escape) {
  std::string result(1, quote);
  for (const char byte : text) {
    if (special.find(byte) != std::string_view::npos) result += escape;
    result += byte;
  }
  return result + quote;
}

}  // namespace

std::string identifier(std::string_view name) { return enclosed(name, '"', "\"", '"'); }

std::string identifier(std::string_view schema, std::string_view name) {
  return schema.empty() ? identifier(name) : identifier(schema) + "." + identifier(name);
}

std::string literal(std::string_view text) { return enclosed(text, '\'', "'", '\''); }

std::string array_item(std::string_view text) { return enclosed(text, '"', "\"\\", '\\'); }

}  // namespace penstock::postgres
