#include "sql/reading/offset_query.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "core/text.hpp"

namespace penstock::sql {
namespace {

bool is_offset(std::string_view text) { return text == "${OFFSET}" || text == "${offset}"; }
bool is_word(char byte) { return is_ascii_word(byte) || !is_ascii(byte); }

/// A comment, a text or name in quotes, a variable, a word, or one other character.
std::string_view first_token(std::string_view text) {
  static constexpr auto pairs = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"--", "\n"}, {"/*", "*/"}, {"'", "'"}, {"\"", "\""}, {"`", "`"}, {"${", "}"}});
  for (const auto& [opening, closing] : pairs) {
    if (!text.starts_with(opening)) continue;
    const std::size_t end = text.find(closing, opening.size());
    return end == npos ? text : text.substr(0, end + closing.size());
  }
  return {text.begin(), std::max(text.begin() + 1, std::ranges::find_if_not(text, is_word))};
}

std::string_view first_google_token(std::string_view text) {
  if (text.starts_with('#')) return text.substr(0, text.find('\n'));
  for (const std::string_view quote : {"'''", R"(""")", "'", "\"", "`"}) {
    if (!text.starts_with(quote)) continue;
    std::size_t end = quote.size();
    while (end < text.size() && !text.substr(end).starts_with(quote)) end += text[end] == '\\' ? 2U : 1U;
    return text.substr(0, end + quote.size());
  }
  return first_token(text);
}

/// In lower case, without quotes or white space.
std::string bare(std::string_view token) {
  std::string name = to_lower(token);
  std::erase_if(name, [](char byte) { return is_space(byte) || std::string_view("\"`[]").find(byte) != npos; });
  return name;
}

bool starts_limit(const std::string& word, const std::string& next) {
  if (word == "limit" || word == "top") return is_digit(next[0]) || next == "(";
  return word == "fetch" ? next == "first" || next == "next" : word == "rownum" && next == "<";
}

/// Not a hint, nor one that MariaDB runs, nor one that a server may take to be nested.
bool is_plain_comment(std::string_view token) {
  if (token.starts_with("--")) return true;
  return consume_prefix(token, "/*") && token.ends_with("*/") && token.find("/*") == npos && !token.starts_with('+') &&
         !token.starts_with('!') && !token.starts_with("M!");
}

}  // namespace

Result<OffsetQuery> OffsetQuery::parse(std::string_view text, Syntax syntax) {
  const bool is_google = syntax == Syntax::google;
  OffsetQuery query;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view token = (is_google ? first_google_token : first_token)(text.substr(at));
    const TextRange range{std::exchange(at, at + token.size()), token.size()};
    const bool is_quoted = token.size() > 2 && (token[0] == '\'' || token[0] == '"') && token.back() == token[0];
    if (is_offset(is_quoted ? token.substr(1, token.size() - 2) : token)) {
      query.is_quoted_ = is_quoted;
      query.pieces_.emplace_back();
      query.tokens_.emplace_back("?");
      continue;
    }
    // Some drivers would take a `?` in a comment for a parameter.
    if (is_plain_comment(token) || (is_google && token.starts_with('#'))) {
      query.pieces_.back() += '\n';
      continue;
    }
    query.pieces_.back() += token;
    if (token.starts_with("/*") || is_space(token[0])) continue;
    if (token == "?") return config_error("it has a parameter that nothing fills", "write ${OFFSET}").at(range);
    if (to_lower(token).find("${offset}") != npos) {
      return config_error("the offset is a parameter, and so cannot be part of a longer text",
                          "write ${OFFSET} by itself, and join it to the rest in SQL")
          .at(range);
    }
    if (token.find("${") != npos)
      return config_error("a variable in it is not set", "set it in the environment").at(range);
    query.tokens_.emplace_back(token);
  }
  return query;
}

std::string OffsetQuery::sql(std::string_view placeholder) const { return join(pieces_, placeholder); }

std::string OffsetQuery::outline() const { return join(tokens_, " "); }

bool OffsetQuery::is_select() const {
  const auto first = std::ranges::find_if(tokens_, [](const std::string& token) { return token != "("; });
  return first != tokens_.end() && (bare(*first) == "select" || bare(*first) == "with");
}

bool OffsetQuery::filters_and_orders_by(std::string_view column) const {
  // A name in brackets may be several tokens.
  const std::string name = bare(first_token(column));
  const auto names_it = [&](const std::string& token) { return bare(token) == name || bare(token) == bare(column); };
  const auto ordering = std::ranges::find_end(tokens_, std::array{"order", "by"}, {}, bare);
  const auto where = std::ranges::find(tokens_.begin(), ordering.begin(), "where", bare);
  int depth = 0;
  const std::span first_term(ordering.end(), std::find_if(ordering.end(), tokens_.end(), [&](const std::string& token) {
                               depth += token == "(" ? 1 : token == ")" ? -1 : 0;
                               return depth == 0 && token == ",";
                             }));
  return std::any_of(where, ordering.begin(), names_it) && std::ranges::any_of(first_term, names_it) &&
         std::ranges::count(first_term, "desc", to_lower) == 0;
}

bool OffsetQuery::limits_rows() const {
  struct Level {
    bool has_offset = false;
    bool has_limit = false;
  };
  std::vector<Level> levels(1);
  for (auto token = tokens_.begin(); token != tokens_.end(); ++token) {
    if (*token == "(") levels.emplace_back();
    if (*token == ")" && levels.size() > 1) {
      const bool had_offset = levels.back().has_offset;
      levels.pop_back();
      levels.back().has_offset |= had_offset;
    }
    levels.back().has_offset |= *token == "?";
    levels.back().has_limit |= token + 1 != tokens_.end() && starts_limit(to_lower(token[0]), to_lower(token[1]));
    if (levels.back().has_offset && levels.back().has_limit) return true;
  }
  return false;
}

}  // namespace penstock::sql
