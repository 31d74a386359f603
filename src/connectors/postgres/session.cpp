#include "connectors/postgres/session.hpp"

#include <array>

#include "state/packing.hpp"

namespace penstock::postgres {

Connection& Session::connection() {
  if (const std::optional<std::uint64_t> start = std::exchange(unanswered_from_, std::nullopt)) {
    sent_outcome_ = connection_->await_sent();
    if (!sent_outcome_.ok()) journal_.cut_to(*start);
  }
  return *connection_;
}

void Session::disconnect() {
  connection_.reset();
  unanswered_from_.reset();
  sent_outcome_ = {};
}

Result<Rows> Session::run(const std::string& sql, const std::vector<std::string>& parameters) {
  Rows rows = PENSTOCK_TRY(connection().run(sql, parameters));
  PENSTOCK_TRY(append(Form::plain, sql, std::vector<std::string_view>(parameters.begin(), parameters.end())));
  return rows;
}

Result<Rows> Session::run_on_arrays(const std::string& sql, std::span<const std::string_view> arrays) {
  Rows rows = PENSTOCK_TRY(connection().run_on_arrays(sql, arrays));
  PENSTOCK_TRY(append(Form::arrays, sql, arrays));
  return rows;
}

Status Session::copy_in(const std::string& sql, std::string_view header, const Connection::CopyInput& input) {
  Connection& idle = connection();
  const std::uint64_t start = journal_.end();
  Status status = idle.copy_in(sql, header, [&]() -> Result<std::string_view> {
    const std::string_view rows = PENSTOCK_TRY(input());
    if (!rows.empty()) PENSTOCK_TRY(append(Form::copy, sql, std::array{header, rows}));
    return rows;
  });
  if (!status.ok()) journal_.cut_to(start);
  return status;
}

Status Session::send_on_arrays(const std::string& sql, std::span<const std::string_view> arrays, Connection::Plan plan,
                               std::string label) {
  if (!sent_outcome_.ok()) return sent_outcome_.error();
  if (!unanswered_from_) unanswered_from_ = journal_.end();
  PENSTOCK_TRY(connection_->send_on_arrays(sql, arrays, plan, std::move(label)));
  return append(Form::arrays, sql, arrays);
}

Status Session::await_sent() {
  connection();
  return std::exchange(sent_outcome_, {});
}

void Session::record(bool keeps) {
  is_recording_ = keeps;
  journal_.cut_to_kept();
}

Status Session::append(Form form, const std::string& sql, std::span<const std::string_view> parts) {
  if (!is_recording_) return {};
  Packer statement;
  statement.number(static_cast<std::uint64_t>(form)).text(sql);
  for (const std::string_view part : parts) statement.text(part);
  return journal_.append(statement.take());
}

Status Session::replay() {
  journal_.cut_to_kept();
  return journal_.replay([&](std::string_view entry, std::uint64_t /*place*/) -> Status {
    Unpacker statement(entry);
    const auto form = static_cast<Form>(statement.number());
    const std::string sql = statement.text();
    std::vector<std::string> parts;
    while (statement.has_more()) parts.push_back(statement.text());
    std::vector<std::string_view> views(parts.begin(), parts.end());
    if (form == Form::plain) return connection_->run(sql, parts).take_status();
    if (form == Form::arrays) return connection_->run_on_arrays(sql, views).take_status();
    return connection_->copy_in(sql, views[0], [&] { return std::exchange(views[1], {}); });
  });
}

}  // namespace penstock::postgres
