#include "clients/postgres/connection.hpp"

#include <libpq-fe.h>

#include <algorithm>
#include <array>

#include "clients/postgres/url.hpp"
#include "core/number.hpp"
#include "core/secrets.hpp"
#include "core/text.hpp"
#include "core/vitals.hpp"

namespace penstock::postgres {
namespace {

using namespace std::chrono_literals;

/// Whatever the database or role sets, values are printed and read in one way, and no time-out ends our work.
/// A setting that this version lacks is passed over.
constexpr const char* pin_settings = R"(
  SELECT pg_catalog.set_config(name, value, false) FROM pg_catalog.pg_settings JOIN (VALUES
    ('DateStyle', 'ISO, YMD'), ('IntervalStyle', 'iso_8601'), ('TimeZone', 'UTC'), ('bytea_output', 'hex'),
    ('extra_float_digits', '3'), ('lc_monetary', 'C'), ('xmloption', 'content'), ('array_nulls', 'on'),
    ('standard_conforming_strings', 'on'), ('quote_all_identifiers', 'off'), ('jit', 'off'),
    ('default_transaction_isolation', 'read committed'), ('statement_timeout', '0'), ('lock_timeout', '0'),
    ('transaction_timeout', '0'), ('idle_in_transaction_session_timeout', '0'), ('idle_session_timeout', '0'),
    ('client_connection_check_interval', '5s'), ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'),
    ('tcp_keepalives_count', '3')) AS pinned(name, value) USING (name))";

std::string one_line(std::string_view message) {
  std::vector<std::string> lines = split(trim(message), '\n');
  for (std::string& line : lines) line = std::string(trim(line));
  return redact(join(lines, " "));
}

Error::Kind kind_of(std::string_view sqlstate) {
  const auto is_among = [&](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return sqlstate.starts_with(prefix); });
  };
  // 25006 is a primary that has become a standby; 55006 a slot that a dead session still holds.
  if (sqlstate.empty() || is_among({"08", "40", "53", "57", "58030", "25006", "55006", "55P03"}))
    return Error::Kind::transient;
  return is_among({"21", "22", "23", "27", "44", "54000", "P0"}) ? Error::Kind::record : Error::Kind::fatal;
}

/// A data exception quotes the value, which must stay out of logs.
std::string without_value(std::string message) {
  const std::size_t first = message.find('"');
  if (first != std::string::npos) message.replace(first, message.rfind('"') - first + 1, "\"...\"");
  return message;
}

Status check_parts(const std::string& url) {
  const Error malformed = config_error(
      "this is not a PostgreSQL URL",
      "write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for @, %2F for / and %25 for % in the password");
  const std::optional<UrlParameters> parameters = url_parameters(url);
  if (!parameters) return malformed;
  for (const auto& [name, value] : *parameters) {
    if (name.ends_with("password")) register_secret(value);
    // Part of a password that was not escaped ends up in these, and the server's errors would show it.
    if ((name == "host" || name == "dbname") && value.find('@', 1) != std::string_view::npos) return malformed;
    if (name == "port" && value.find_first_not_of("0123456789,") != std::string_view::npos) return malformed;
  }
  return {};
}

std::vector<const char*> texts_of(const std::vector<std::string>& parameters) {
  std::vector<const char*> texts(parameters.size());
  std::ranges::transform(parameters, texts.begin(), &std::string::c_str);
  return texts;
}

/// `text[]` parameters in the binary format, as libpq takes them.
struct ArrayParameters {
  explicit ArrayParameters(std::span<const std::string_view> arrays)
      : count(static_cast<int>(arrays.size())), types(arrays.size(), text_array), formats(arrays.size(), 1) {
    for (const std::string_view array : arrays) {
      values.push_back(array.data());
      sizes.push_back(static_cast<int>(array.size()));
    }
  }

  int send_with(pg_conn* connection, const std::string& sql) const {
    return PQsendQueryParams(connection, sql.c_str(), count, types.data(), values.data(), sizes.data(), formats.data(),
                             0);
  }
  int send_to_prepared(pg_conn* connection, const std::string& name) const {
    return PQsendQueryPrepared(connection, name.c_str(), count, values.data(), sizes.data(), formats.data(), 0);
  }

  static constexpr Oid text_array = 1009;
  int count;
  std::vector<Oid> types;
  std::vector<int> formats;
  std::vector<const char*> values;
  std::vector<int> sizes;
};

Error stopped() { return transient_error("stopped while waiting for the server"); }

}  // namespace

std::string_view Rows::Row::operator[](int column) const {
  return {PQgetvalue(result_, index_, column), static_cast<std::size_t>(PQgetlength(result_, index_, column))};
}

std::optional<std::string> Rows::Row::text_or_null(int column) const {
  return PQgetisnull(result_, index_, column) != 0 ? std::nullopt : std::optional(text(column));
}

std::int64_t Rows::Row::number(int column) const { return parse_number<std::int64_t>((*this)[column]).value_or(0); }

Rows::Rows(pg_result* result) : result_(result, PQclear) {}

Rows::Row Rows::end() const { return {result_.get(), PQntuples(result_.get())}; }

std::uint64_t Rows::affected() const { return parse_number<std::uint64_t>(PQcmdTuples(result_.get())).value_or(0); }

Status check_url(const std::string& url) {
  Status status = check_parts(url);
  if (!status.ok()) register_secret(url);  // There is no telling which part of it is a password.
  return status;
}

void Connection::Release::operator()(pg_conn* connection) const { PQfinish(connection); }
void Connection::Release::operator()(char* message) const { PQfreemem(message); }

Result<Connection> Connection::open(const std::string& url, Mode mode, const StopSignal& stop) {
  // The URL overrides what stands before it, and not what follows.
  const auto names =
      std::to_array<const char*>({"connect_timeout", "keepalives_idle", "keepalives_interval", "keepalives_count",
                                  "fallback_application_name", "dbname", "client_encoding", "replication", nullptr});
  const auto values = std::to_array<const char*>(
      {"10", "30", "10", "3", "penstock", url.c_str(), "UTF8", mode == Mode::sql ? "false" : "database", nullptr});
  const auto connect = [&] { return Connection(PQconnectdbParams(names.data(), values.data(), 1), stop); };
  const auto failed = [](const Connection& attempt) { return PQstatus(attempt.connection_.get()) != CONNECTION_OK; };

  Connection made = connect();
  // libpq gives no SQLSTATE here. A server that answers a ping and still refuses has something against us.
  const bool is_up = !failed(made) || PQpingParams(names.data(), values.data(), 1) == PQPING_OK;
  if (failed(made) && is_up) made = connect();
  if (failed(made)) {
    const std::string reason = one_line(PQerrorMessage(made.connection_.get()));
    const bool may_pass =
        !is_up || std::ranges::any_of(std::array{"too many", "reserved", "exceeds", "the database system is"},
                                      [&](const char* words) { return reason.find(words) != std::string::npos; });
    return may_pass ? Error{Error::Kind::busy, reason} : config_error(reason, "check `url`");
  }
  PQsetNoticeReceiver(made.connection_.get(), [](void*, const PGresult*) {}, nullptr);
  PQsetnonblocking(made.connection_.get(), 1);
  made.set_patience(30s);
  PENSTOCK_TRY(made.run(pin_settings));
  made.set_patience(StopSignal::forever);
  return made;
}

int Connection::version() const { return PQserverVersion(connection_.get()); }
int Connection::backend_id() const { return PQbackendPID(connection_.get()); }
std::string Connection::database() const { return PQdb(connection_.get()); }

Status Connection::check(int succeeded) const {
  return succeeded > 0 ? Status() : transient_error(one_line(PQerrorMessage(connection_.get())));
}

Error Connection::error_in(const pg_result* result) {
  const auto field = [&](int code) {
    const char* text = PQresultErrorField(result, code);
    return std::string(text == nullptr ? "" : text);
  };
  sqlstate_ = field(PG_DIAG_SQLSTATE);
  if (sqlstate_.empty()) return transient_error(one_line(PQresultErrorMessage(result)));
  const std::string message = one_line(field(PG_DIAG_MESSAGE_PRIMARY));
  return {kind_of(sqlstate_), (sqlstate_.starts_with("22") && sqlstate_ != "22P05" ? without_value(message) : message) +
                                  " (SQLSTATE " + sqlstate_ + ")"};
}

bool Connection::wait_for_input(StopSignal::Duration timeout) const {
  const vitals::Waiting waiting(vitals::Waiting::For::answer);
  return stop_->wait_readable(PQsocket(connection_.get()), timeout);
}

Status Connection::flush() {
  const vitals::Waiting waiting(vitals::Waiting::For::answer);
  unflushed_bytes_ = 0;
  for (int left = 0; (left = PQflush(connection_.get())) != 0;) {
    PENSTOCK_TRY(check(left));
    if (!stop_->wait_usable(PQsocket(connection_.get()), StopSignal::forever)) return stopped();
    PENSTOCK_TRY(check(PQconsumeInput(connection_.get())));
  }
  return {};
}

Result<Rows> Connection::finish() {
  PENSTOCK_TRY(flush());
  Rows last(nullptr);
  std::optional<Error> failure;
  while (true) {
    while (PQisBusy(connection_.get()) != 0) {
      if (!wait_for_input(patience_))
        return stop_->raised() ? stopped() : transient_error("the server has not answered a query in time");
      const Status status = check(PQconsumeInput(connection_.get()));
      if (!status.ok()) return failure ? transient_error(failure->message) : status.error();
    }
    PGresult* const result = PQgetResult(connection_.get());
    if (result == nullptr) return failure ? Result<Rows>(*failure) : last;
    last = Rows(result);
    const ExecStatusType status = PQresultStatus(result);
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH) return last;
    if (status == PGRES_FATAL_ERROR && !failure) failure = error_in(result);
  }
}

Result<Rows> Connection::run(const std::string& sql, const std::vector<std::string>& parameters) {
  sqlstate_.clear();
  const std::vector<const char*> values = texts_of(parameters);
  PENSTOCK_TRY(check(values.empty() ? PQsendQuery(connection_.get(), sql.c_str())
                                    : PQsendQueryParams(connection_.get(), sql.c_str(), static_cast<int>(values.size()),
                                                        nullptr, values.data(), nullptr, nullptr, 0)));
  return finish();
}

Result<Rows> Connection::run_on_arrays(const std::string& sql, std::span<const std::string_view> arrays) {
  sqlstate_.clear();
  PENSTOCK_TRY(check(ArrayParameters(arrays).send_with(connection_.get(), sql)));
  return finish();
}

Result<const std::string*> Connection::prepare(const std::string& sql, std::span<const Oid> types,
                                               const std::string& label) {
  // A plan takes about a hundred times the memory of its SQL.
  constexpr std::size_t most_prepared_bytes = std::size_t{1} << 20;
  if (const auto known = prepared_.find(sql); known != prepared_.end()) return &known->second;
  if (prepared_bytes_ >= most_prepared_bytes) return nullptr;
  prepared_bytes_ += sql.size();
  const auto& [kept_sql, name] = *prepared_.emplace(sql, "penstock_" + std::to_string(prepared_bytes_)).first;
  sent_.push_back({label, &kept_sql});
  PENSTOCK_TRY(
      check(PQsendPrepare(connection_.get(), name.c_str(), sql.c_str(), static_cast<int>(types.size()), types.data())));
  return &name;
}

Result<Rows> Connection::run_often(const std::string& sql, const std::vector<std::string>& parameters) {
  sqlstate_.clear();
  const std::string* const name = PENSTOCK_TRY(prepare(sql, {}, ""));
  if (name == nullptr) return run(sql, parameters);
  if (const bool is_new = !std::exchange(sent_, {}).empty(); is_new) {
    if (const Result<Rows> prepared = finish(); !prepared.ok()) {
      prepared_.erase(sql);
      return prepared.error();
    }
  }
  const std::vector<const char*> values = texts_of(parameters);
  PENSTOCK_TRY(check(PQsendQueryPrepared(connection_.get(), name->c_str(), static_cast<int>(values.size()),
                                         values.data(), nullptr, nullptr, 0)));
  return finish();
}

Status Connection::send_on_arrays(const std::string& sql, std::span<const std::string_view> arrays, Plan plan,
                                  std::string label) {
  constexpr std::size_t most_unflushed_bytes = std::size_t{256} << 10;
  PENSTOCK_TRY(check(PQenterPipelineMode(connection_.get())));
  const ArrayParameters parameters(arrays);
  const std::string* const name = plan == Plan::kept ? PENSTOCK_TRY(prepare(sql, parameters.types, label)) : nullptr;
  sent_.push_back({std::move(label)});
  PENSTOCK_TRY(check(name != nullptr ? parameters.send_to_prepared(connection_.get(), *name)
                                     : parameters.send_with(connection_.get(), sql)));
  for (const std::string_view array : arrays) unflushed_bytes_ += array.size();
  return unflushed_bytes_ > most_unflushed_bytes ? flush() : Status();
}

Status Connection::await_sent() {
  if (sent_.empty()) return {};
  const std::vector<Sent> sent = std::exchange(sent_, {});
  sqlstate_.clear();
  PENSTOCK_TRY(check(PQpipelineSync(connection_.get())));
  Status outcome;
  for (const auto& [label, prepared_sql] : sent) {
    if (const Result<Rows> answer = finish(); !answer.ok()) {
      outcome = answer.error().within(label);
      if (answer.error().kind == Error::Kind::transient) return outcome;
    }
    if (!outcome.ok() && prepared_sql != nullptr) prepared_.erase(prepared_.find(*prepared_sql));
  }
  PENSTOCK_TRY(finish());
  PENSTOCK_TRY(check(PQexitPipelineMode(connection_.get())));
  return outcome;
}

Status Connection::start_copy(const std::string& sql) { return run(sql).take_status(); }

Status Connection::copy_in(const std::string& sql, std::string_view header, const CopyInput& input) {
  PENSTOCK_TRY(start_copy(sql));
  if (!header.empty()) PENSTOCK_TRY(send_copied(header));
  Result<std::string_view> rows = input();
  for (; rows.ok() && !rows->empty(); rows = input()) {
    PENSTOCK_TRY(send_copied(*rows));
    PENSTOCK_TRY(flush());
  }
  PENSTOCK_TRY(check(PQputCopyEnd(connection_.get(), rows.ok() ? nullptr : "withdrawn")));
  Status status = finish().take_status();
  return rows.ok() ? std::move(status) : rows.error();
}

Result<std::optional<std::string_view>> Connection::take_copied() {
  char* message = nullptr;
  copied_.reset();
  int size = PQgetCopyData(connection_.get(), &message, 1);
  if (size == 0) {
    PENSTOCK_TRY(check(PQconsumeInput(connection_.get())));
    size = PQgetCopyData(connection_.get(), &message, 1);
  }
  copied_.reset(message);
  if (size >= 0) return std::optional(std::string_view(message, static_cast<std::size_t>(size)));
  PENSTOCK_TRY(check(size == -1 ? 1 : 0));
  PENSTOCK_TRY(finish());
  return std::optional<std::string_view>();
}

Status Connection::send_copied(std::string_view message) {
  PENSTOCK_TRY(check(PQputCopyData(connection_.get(), message.data(), static_cast<int>(message.size()))));
  return check(PQflush(connection_.get()) + 1);
}

void Connection::end_replication() {
  if (PQputCopyEnd(connection_.get(), nullptr) <= 0 || PQflush(connection_.get()) != 0) return;
  // Closing with unread input would reset the connection, and the server might then miss our last message.
  const StopSignal never;
  for (const auto deadline = std::chrono::steady_clock::now() + 1s; std::chrono::steady_clock::now() < deadline;) {
    char* message = nullptr;
    const int size = PQgetCopyData(connection_.get(), &message, 1);
    copied_.reset(message);
    if (size < 0) return;
    if (size > 0) continue;
    never.wait_readable(PQsocket(connection_.get()), 100ms);
    if (PQconsumeInput(connection_.get()) == 0) return;
  }
}

}  // namespace penstock::postgres
