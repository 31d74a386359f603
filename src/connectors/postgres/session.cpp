#include "connectors/postgres/session.hpp"

#include <fcntl.h>

#include <array>
#include <filesystem>

#include "state/packing.hpp"

namespace penstock::postgres {

Result<Rows> Session::run(const std::string& sql, const std::vector<std::string>& parameters) {
  Rows rows = PENSTOCK_TRY(connection_->run(sql, parameters));
  PENSTOCK_TRY(append(Form::plain, sql, std::vector<std::string_view>(parameters.begin(), parameters.end())));
  return rows;
}

Result<Rows> Session::run_on_arrays(const std::string& sql, std::span<const std::string_view> arrays) {
  Rows rows = PENSTOCK_TRY(connection_->run_on_arrays(sql, arrays));
  PENSTOCK_TRY(append(Form::arrays, sql, arrays));
  return rows;
}

Status Session::copy_in(const std::string& sql, std::string_view header, const Connection::CopyInput& input) {
  const std::uint64_t start = size_;
  Status status = connection_->copy_in(sql, header, [&]() -> Result<std::string_view> {
    const std::string_view rows = PENSTOCK_TRY(input());
    if (!rows.empty()) PENSTOCK_TRY(append(Form::copy, sql, std::array{header, rows}));
    return rows;
  });
  if (!status.ok()) PENSTOCK_TRY(cut_to(start));
  return status;
}

Status Session::record(bool keeps) {
  is_recording_ = keeps;
  if (keeps && !file_.is_open()) {
    std::error_code ignored;  // Opening then fails, and says why.
    file_ =
        PENSTOCK_TRY(File::open(std::filesystem::temp_directory_path(ignored), O_TMPFILE | O_RDWR | O_APPEND, 0600));
  }
  return cut_to(kept_size_);
}

void Session::forget() {
  file_ = File();
  size_ = kept_size_ = 0;
}

Status Session::cut_to(std::uint64_t size) {
  size_ = size;
  return file_.is_open() ? file_.truncate(size) : Status();
}

Status Session::append(Form form, const std::string& sql, std::span<const std::string_view> parts) {
  if (!is_recording_) return {};
  Packer statement;
  statement.number(static_cast<std::uint64_t>(form)).text(sql);
  for (const std::string_view part : parts) statement.text(part);
  const std::string entry = Packer().text(statement.take()).take();
  std::string_view unwritten = entry;
  size_ += entry.size();
  return file_.write(unwritten);
}

Status Session::replay() {
  constexpr std::size_t size_bytes = 8;
  for (std::uint64_t at = 0; at < kept_size_;) {
    const std::uint64_t size = Unpacker(PENSTOCK_TRY(file_.read_at(at, size_bytes))).number();
    const std::string entry = PENSTOCK_TRY(file_.read_at(at + size_bytes, size));
    at += size_bytes + size;

    Unpacker statement(entry);
    const auto form = static_cast<Form>(statement.number());
    const std::string sql = statement.text();
    std::vector<std::string> parts;
    while (statement.has_more()) parts.push_back(statement.text());
    std::vector<std::string_view> views(parts.begin(), parts.end());
    if (form == Form::plain) PENSTOCK_TRY(connection_->run(sql, parts));
    if (form == Form::arrays) PENSTOCK_TRY(connection_->run_on_arrays(sql, views));
    if (form == Form::copy)
      PENSTOCK_TRY(connection_->copy_in(sql, views[0], [&] { return std::exchange(views[1], {}); }));
  }
  return {};
}

}  // namespace penstock::postgres
