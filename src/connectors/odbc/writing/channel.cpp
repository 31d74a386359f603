#include "connectors/odbc/writing/channel.hpp"

#include <algorithm>

#include "clients/odbc/errors.hpp"
#include "core/number.hpp"
#include "core/text.hpp"
#include "expr/coercion.hpp"

namespace penstock::odbc::writing {
namespace {

/// Servers quote the value that they refuse, or add it after the reason.
std::string without_values(const Error& error) {
  const std::size_t codes = std::min(error.message.rfind(" (SQLSTATE "), error.message.size());
  std::string text = error.message.substr(0, codes);
  for (const char* more :
       {" DETAIL:", " CONTEXT:", "; Error while", " The duplicate key value", " Truncated value", " ORA-03301"})
    text.resize(std::min(text.find(more), text.size()));
  if (has_state(error, "22") || text.starts_with("Duplicate entry")) {
    const std::size_t first = text.find_first_of("'\"");
    const std::size_t place = text.rfind("' for ");
    const std::size_t last = place != npos && place > first ? place : text.find_last_of("'\"");
    // MariaDB's "Out of range value for column 'n'" has none.
    if (first != npos && !text.substr(0, first).ends_with(" column "))
      text.replace(first + 1, last > first ? last - first - 1 : npos, "...");
  }
  return text + error.message.substr(codes);
}

}  // namespace

Result<std::unique_ptr<Channel>> Channel::open(const std::string& text, const StopSignal& stop) {
  auto channel = std::make_unique<Channel>(PENSTOCK_TRY(Connection::open(text, stop)));
  PENSTOCK_TRY(channel->set_up());
  return channel;
}

Status Channel::set_up() {
  PENSTOCK_TRY(execute_lines(profile_.session));
  const auto ask = [&](std::string_view sql) -> Result<std::string> {
    const std::vector<Texts> rows = sql.empty() ? std::vector<Texts>() : PENSTOCK_TRY(select(sql));
    return rows.empty() ? std::string() : rows.front().front();
  };
  if (const std::string charset = PENSTOCK_TRY(ask(profile_.catalog.narrow_charset)); !charset.empty()) {
    return config_error(
        "the database's character set is " + charset + ", so it would replace the characters that it lacks",
        "write to a database whose character set is AL32UTF8");
  }
  current_schema_ = PENSTOCK_TRY(ask(profile_.catalog.current_schema));
  largest_request_ = parse_number<std::size_t>(PENSTOCK_TRY(ask(profile_.catalog.largest_request))).value_or(SIZE_MAX);
  return {};
}

Status Channel::execute_lines(std::string_view lines) {
  for (const std::string& sql : split(lines, '\n')) PENSTOCK_TRY(execute(sql));
  return {};
}

Result<Statement*> Channel::prepare(const std::string& sql) {
  constexpr std::size_t most_prepared = 128;
  if (const auto known = prepared_.find(sql); known != prepared_.end()) return &known->second;
  if (prepared_.size() >= most_prepared) forget_statements();
  Result<Statement> statement = connection_.prepare(sql);
  if (!statement.ok()) return judged(statement.error());
  return &prepared_.emplace(sql, std::move(*statement)).first->second;
}

Result<std::int64_t> Channel::change(const std::string& sql, std::span<const Value> parameters) {
  Result<std::int64_t> count = PENSTOCK_TRY(prepare(sql))->execute(parameters);
  if (!count.ok()) return judged(count.error());
  return count;
}

Status Channel::change_each(const std::string& sql, std::span<const Value> parameters, std::size_t width) {
  return judged(PENSTOCK_TRY(prepare(sql))->execute_each(parameters, width));
}

Result<std::vector<Channel::Texts>> Channel::select(std::string_view sql, std::span<const Value> parameters) {
  return read(connection_.query(sql, parameters));
}

Result<std::vector<Channel::Texts>> Channel::list(Connection::Listing listing, const sql::TableName& name) {
  return read(connection_.list(listing, name.schema, name.name));
}

Result<std::vector<Channel::Texts>> Channel::read(Result<Statement> result) const {
  if (!result.ok()) return judged(result.error());
  ValuePool values;
  std::vector<Texts> rows;
  for (const Value row : PENSTOCK_TRY(result->fetch_all(values))) {
    Texts& texts = rows.emplace_back();
    for (const Value field : row.items())
      texts.emplace_back(field.is(Type::null) ? "" : PENSTOCK_TRY(expr::to_text(field, values)));
  }
  return rows;
}

Result<bool> Channel::finds(std::string_view sql) {
  Result<Statement> result = connection_.query(sql);
  if (!result.ok()) return judged(result.error());
  ValuePool values;
  std::vector<Row> rows;
  PENSTOCK_TRY(result->fetch(values, 1, rows));
  return !rows.empty();
}

Status Channel::judged(Status status) const {
  if (status.ok()) return status;
  Error error = status.error();
  const auto has_any = [&](const std::vector<std::int32_t>& codes) {
    return std::ranges::any_of(codes, [&](std::int32_t code) { return has_code(error, code); });
  };
  // Past a limit, against a view's check, and a trigger's refusal.
  const bool is_refusal = has_state(error, "54000") || has_state(error, "44") || has_state(error, "P0001");
  if (has_any(profile_.transient_codes)) error.kind = Error::Kind::transient;
  if (has_any(profile_.record_codes) || is_refusal) error.kind = Error::Kind::record;
  if (error.kind == Error::Kind::record) error.message = without_values(error);
  return error;
}

}  // namespace penstock::odbc::writing
