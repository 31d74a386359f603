#include "connectors/odbc/lookup/query.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace penstock::lookup {
namespace {

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool in_word(char byte) { return is_ascii_word(byte) || !is_ascii(byte); }

/// Copies the SQL token by token, with a `?` for each value that has an expression in it.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) { query_.text = text; }

  Result<Query> scan() {
    while (at_ < text_.size()) PENSTOCK_TRY(token());
    if (!has_begun_) return config_error("it has no SELECT");
    return std::move(query_);
  }

 private:
  [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }
  [[nodiscard]] Error fault(std::string message, std::string remedy, std::size_t size = 1) const {
    return config_error(std::move(message), std::move(remedy)).at({at_, size});
  }
  [[nodiscard]] Error names_by_expression(std::size_t size) const {
    return fault("an expression can only stand for a value, not for a name or a part of the SQL",
                 "write the name out, with a lookup for each table", size);
  }
  void copy(std::size_t size) {
    query_.sql += rest().substr(0, size);
    at_ = std::min(at_ + size, text_.size());
  }

  Status token() {
    const char byte = text_[at_];
    if (is_space(byte)) return copy(1), Status();
    if (rest().starts_with("--") || rest().starts_with("/*")) return comment();
    if (has_ended_) return fault("a lookup takes one statement", "remove what follows the semicolon");
    if (in_word(byte)) return word();
    if (rest().starts_with("${")) return bare_expression();
    if (byte == '\'') return literal();
    if (byte == '"' || byte == '`') return quoted_name();
    return sign(byte);
  }

  Status comment() {
    const bool is_line = rest().starts_with("--");
    const std::size_t end = rest().find(is_line ? "\n" : "*/", 2);
    if (end == npos && !is_line) return fault("this comment is not closed", "add */", 2);
    const std::string_view content = rest().substr(2, end - 2);
    if (!is_line && (content.starts_with('!') || content.starts_with("M!") || content.find("/*") != npos))
      return fault("servers differ on what this comment hides", "remove it", 2);
    at_ = end == npos ? text_.size() : at_ + end + (is_line ? 0 : 2);
    // An optimiser's hint stays. Some drivers would take a `?` or a quote in any other comment for SQL.
    query_.sql += !is_line && content.starts_with('+') ? "/*" + std::string(content) + "*/" : " ";
    return {};
  }

  Status word() {
    const auto size = static_cast<std::size_t>(std::ranges::find_if_not(rest(), in_word) - rest().begin());
    const std::string word = to_lower(rest().substr(0, size));
    const bool is_call = trim(rest().substr(size)).starts_with('(');
    // SQL Server needs no semicolon before a further statement.
    const bool writes = is_any_of(word, {"update", "delete", "merge", "into", "create", "alter", "drop", "grant",
                                         "revoke", "commit", "exec", "execute"}) ||
                        (!is_call && is_any_of(word, {"insert", "truncate"}));
    if (has_begun_ ? writes && !query_.sql.ends_with('.') : !is_any_of(word, {"select", "with", "values"})) {
      return fault("a lookup only reads, so its query is a SELECT that has no " + quoted(word),
                   "if that is a name, put it in quotes", size);
    }
    has_begun_ = true;
    word_before_last_ = std::exchange(last_word_, word);
    copy(size);
    return {};
  }

  Status sign(char byte) {
    if (byte == '?') return fault("nothing gives this parameter a value", "write an expression, as in ${id}");
    if (byte == '(') calls_.push_back(last_word_);
    if (byte == ')' && !calls_.empty()) calls_.pop_back();
    last_word_.clear();
    has_ended_ = byte == ';';
    has_ended_ ? void(++at_) : copy(1);
    return {};
  }

  Status quoted_name() {
    const std::size_t end = rest().find(text_[at_], 1);
    if (end == npos) return fault("this quote is not closed", "");
    if (rest().substr(0, end).find("${") != npos) {
      return fault("an expression cannot be a name", "around a value, use single quotes or none", end + 1);
    }
    last_word_.clear();
    copy(end + 1);
    return {};
  }

  Result<expr::Expression> expression() {
    return parse_expression_at(text_, std::exchange(at_, at_ + expression_size(rest())));
  }

  [[nodiscard]] bool needs_name() const {
    if (last_word_ != "from") return is_any_of(last_word_, {"join", "by", "as"});
    return word_before_last_ != "distinct" &&
           (calls_.empty() || !is_any_of(calls_.back(), {"extract", "substring", "trim", "overlay"}));
  }

  Status bare_expression() {
    const std::size_t size = expression_size(rest());
    const auto joins = [](char byte) { return in_word(byte) || byte == '.' || byte == '$' || byte == '?'; };
    if (needs_name() || (!query_.sql.empty() && joins(query_.sql.back())) ||
        (size < rest().size() && joins(rest()[size])))
      return names_by_expression(size);
    Parameter parameter;
    parameter.pieces.emplace_back(PENSTOCK_TRY(expression()));
    add(std::move(parameter));
    return {};
  }

  Status literal() {
    const std::size_t start = at_++;
    Parameter parameter{.is_quoted = true};
    std::string text;
    bool has_backslash = false;
    const auto end_text = [&] {
      if (!text.empty()) parameter.pieces.emplace_back(std::exchange(text, {}));
    };
    while (!rest().starts_with('\'') || rest().starts_with("''")) {
      if (rest().empty()) return config_error("this quote is not closed").at({start, 1});
      if (rest().starts_with("\\'"))
        return fault("servers differ on a backslash before a quote", "double the quote, or escape with another sign",
                     2);
      if (rest().starts_with("${")) {
        end_text();
        parameter.pieces.emplace_back(PENSTOCK_TRY(expression()));
        continue;
      }
      has_backslash = has_backslash || text_[at_] == '\\';
      text += text_[at_];
      at_ += text_[at_] == '\'' ? 2U : 1U;
    }
    const std::size_t size = ++at_ - start;
    if (parameter.pieces.empty()) {
      query_.sql += text_.substr(start, size);
      last_word_.clear();
      return {};
    }
    end_text();
    if (const Status status = take_prefix(has_backslash); !status.ok()) return status.error().at({start, size});
    add(std::move(parameter));
    return {};
  }

  /// Checks what stands before a literal that becomes a parameter.
  Status take_prefix(bool has_backslash) {
    if (needs_name()) return names_by_expression(0);
    if (has_backslash) {
      return config_error("servers differ on a backslash in a literal", "put it into the expression, as in ${'\\\\'}");
    }
    const bool touches_word = !last_word_.empty() && in_word(query_.sql.back());
    if (touches_word && last_word_ == "n") return query_.sql.pop_back(), Status();
    if ((touches_word && last_word_.size() == 1) || is_any_of(last_word_, {"date", "time", "timestamp", "interval"}))
      return config_error("a typed literal cannot hold an expression", "write it as in CAST(${day} AS DATE)");
    if (touches_word) query_.sql += ' ';
    return {};
  }

  void add(Parameter parameter) {
    query_.parameters.push_back(std::move(parameter));
    query_.sql += '?';
    last_word_.clear();
  }

  std::string_view text_;
  std::size_t at_ = 0;
  Query query_;
  std::string last_word_;  // In lower case; empty if the last token was none.
  std::string word_before_last_;
  std::vector<std::string> calls_;  // The word before each open parenthesis.
  bool has_begun_ = false;
  bool has_ended_ = false;
};

}  // namespace

Result<Query> Query::parse(std::string_view text) { return Scanner(text).scan(); }

}  // namespace penstock::lookup
