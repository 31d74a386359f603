#include "state/postgres/link.hpp"

#include <fmt/core.h>

#include <random>

#include "clients/postgres/succession.hpp"
#include "core/text.hpp"

namespace penstock::postgres {
namespace {

constexpr std::string_view division_by_zero = "22012";
constexpr std::string_view context = "cannot use the state in PostgreSQL";

}  // namespace

StateLink::StateLink(std::string url, StopSignal::Duration patience)
    : url_(std::move(url)), patience_(patience), line_(new_line()) {}

Status StateLink::connect() {
  Result<Connection> opened = Connection::open(url_, Connection::Mode::sql, never_);
  if (!opened.ok()) {
    if (connections_ > 0) return transient_error(opened.error().message);
    return Error{opened.error().kind, opened.error().message, "check db.postgres.connection-string"};
  }
  opened->set_patience(patience_);
  // A request that was given up must not be carried out after a later one.
  PENSTOCK_TRY(succeed(*opened, line_, ++connections_, never_));
  PENSTOCK_TRY(make_commits_durable(*opened));
  connection_ = std::move(*opened);
  return {};
}

Result<std::optional<Rows>> StateLink::attempt(const std::string& sql) {
  const std::scoped_lock lock(mutex_);
  if (const Status status = connection_ ? Status() : connect(); !status.ok()) return status.error().within(context);
  connection_->set_patience(patience_ + std::chrono::seconds(sql.size() >> 20));
  Result<Rows> rows = connection_->run(sql);
  if (rows.ok()) return std::optional(std::move(*rows));
  if (connection_->sqlstate() == division_by_zero) return std::optional<Rows>();
  if (rows.error().kind != Error::Kind::transient) return fatal_error(rows.error().message).within(context);
  connection_.reset();
  return rows.error().within(context);
}

Result<Rows> StateLink::run(const std::string& sql) {
  std::optional<Rows> rows = PENSTOCK_TRY(attempt(sql));
  if (!rows) return fatal_error("division by zero").within(context);
  return std::move(*rows);
}

std::string require(std::string_view condition) { return fmt::format("SELECT 1 / ({})::int;", condition); }

std::string bytea(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = "'\\x";
  for (const char byte : bytes) {
    text += digits[static_cast<unsigned char>(byte) >> 4];
    text += digits[static_cast<unsigned char>(byte) & 15];
  }
  return text += "'::bytea";
}

std::string bytes_of(std::string_view field) {
  const auto value_of = [](char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; };
  consume_prefix(field, "\\x");
  std::string bytes(field.size() / 2, '\0');
  for (std::size_t at = 0; at < bytes.size(); ++at)
    bytes[at] = static_cast<char>(value_of(field[2 * at]) << 4 | value_of(field[2 * at + 1]));
  return bytes;
}

std::string new_line() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace penstock::postgres
