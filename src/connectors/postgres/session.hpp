#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clients/postgres/connection.hpp"
#include "core/file.hpp"

namespace penstock::postgres {

/// A connection whose open transaction can be built again on a new one. A source's transaction may be far larger than
/// memory, and its batches are gone once they are written, so the statements are kept in a temporary file.
class Session {
 public:
  [[nodiscard]] bool is_connected() const { return connection_.has_value(); }
  /// For what changes nothing. Requires a connection.
  Connection& connection() { return *connection_; }
  void attach(Connection connection) { connection_ = std::move(connection); }
  void disconnect() { connection_.reset(); }

  // As in Connection.
  Result<Rows> run(const std::string& sql, const std::vector<std::string>& parameters = {});
  Result<Rows> run_on_arrays(const std::string& sql, std::span<const std::string_view> arrays);
  Status copy_in(const std::string& sql, std::string_view header, const Connection::CopyInput& input);

  /// Whether the statements from here on are kept. Those since the last `keep` are dropped.
  Status record(bool keeps);
  void keep() { kept_size_ = size_; }
  /// After a commit.
  void forget();
  [[nodiscard]] bool has_kept() const { return kept_size_ > 0; }
  Status replay();

 private:
  enum class Form : std::uint8_t { plain, arrays, copy };

  Status append(Form form, const std::string& sql, std::span<const std::string_view> parts);
  Status cut_to(std::uint64_t size);

  std::optional<Connection> connection_;
  bool is_recording_ = false;
  File file_;
  std::uint64_t size_ = 0;
  std::uint64_t kept_size_ = 0;
};

}  // namespace penstock::postgres
