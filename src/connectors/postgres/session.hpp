#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clients/postgres/connection.hpp"
#include "sql/journal.hpp"

namespace penstock::postgres {

/// A connection whose open transaction can be built again on a new one.
class Session {
 public:
  [[nodiscard]] bool is_connected() const { return connection_.has_value(); }
  /// For what changes nothing. Requires a connection.
  Connection& connection();
  void attach(Connection connection) { connection_ = std::move(connection); }
  void disconnect();

  // As in Connection.
  Result<Rows> run(const std::string& sql, const std::vector<std::string>& parameters = {});
  Result<Rows> run_on_arrays(const std::string& sql, std::span<const std::string_view> arrays);
  Status copy_in(const std::string& sql, std::string_view header, const Connection::CopyInput& input);
  /// Any call may follow. If the statement fails, so do later ones, and `await_sent` gives the cause.
  Status send_on_arrays(const std::string& sql, std::span<const std::string_view> arrays, Connection::Plan plan,
                        std::string label);
  Status await_sent();

  /// Whether the statements from here on are kept. Those since the last `keep` are dropped.
  void record(bool keeps);
  void keep() { journal_.keep(); }
  /// After a commit.
  void forget() { journal_.clear(); }
  [[nodiscard]] bool has_kept() const { return journal_.has_kept(); }
  Status replay();

 private:
  enum class Form : std::uint8_t { plain, arrays, copy };

  Status append(Form form, const std::string& sql, std::span<const std::string_view> parts);

  std::optional<Connection> connection_;
  bool is_recording_ = false;
  sql::Journal journal_;
  std::optional<std::uint64_t> unanswered_from_;  // In the journal.
  Status sent_outcome_;
};

}  // namespace penstock::postgres
