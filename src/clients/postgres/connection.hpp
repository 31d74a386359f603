#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/result.hpp"
#include "core/stop_signal.hpp"

struct pg_conn;
struct pg_result;

namespace penstock::postgres {

using Oid = std::uint32_t;

/// The answer to a statement, as text.
class Rows {
 public:
  class Row {
   public:
    Row(const pg_result* result, int index) : result_(result), index_(index) {}

    /// Empty for null.
    std::string_view operator[](int column) const;
    [[nodiscard]] std::string text(int column) const { return std::string((*this)[column]); }
    [[nodiscard]] std::optional<std::string> text_or_null(int column) const;
    [[nodiscard]] bool flag(int column) const { return (*this)[column] == "t"; }
    [[nodiscard]] std::int64_t number(int column) const;
    [[nodiscard]] Oid oid(int column) const { return static_cast<Oid>(number(column)); }

    // A row is its own iterator.
    const Row& operator*() const { return *this; }
    void operator++() { ++index_; }
    bool operator==(const Row&) const = default;

   private:
    const pg_result* result_;
    int index_;
  };

  explicit Rows(pg_result* result);

  [[nodiscard]] Row begin() const { return {result_.get(), 0}; }
  [[nodiscard]] Row end() const;
  [[nodiscard]] bool empty() const { return begin() == end(); }
  [[nodiscard]] Row front() const { return begin(); }
  /// How many rows the statement changed.
  [[nodiscard]] std::uint64_t affected() const;

 private:
  std::shared_ptr<pg_result> result_;
};

/// Checks a URL or `key=value` string, and registers its passwords as secrets. Errors quote none of it.
Status check_url(const std::string& url);

/// A libpq connection with fixed formats for every type. For one thread at a time. Errors take their kind from the
/// SQLSTATE, and a wait that the stop signal ends is a transient one.
class Connection {
 public:
  enum class Mode : std::uint8_t { sql, replication };
  /// Whether the server may keep a statement's plan for its next run.
  enum class Plan : std::uint8_t { anew, kept };
  /// Gives whole rows for COPY, and at the end nothing.
  using CopyInput = std::function<Result<std::string_view>()>;

  /// Fails as `busy` if the server is out of reach or full, and as `config` if it turns us away.
  static Result<Connection> open(const std::string& url, Mode mode, const StopSignal& stop);

  /// From now on, a statement fails as transient if the server stays silent for this long.
  void set_patience(StopSignal::Duration patience) { patience_ = patience; }

  /// With no parameters, `sql` may be several statements, and the last one's answer is given.
  Result<Rows> run(const std::string& sql, const std::vector<std::string>& parameters = {});
  /// For one statement that will be run for many tables, and takes longer to plan than to run.
  Result<Rows> run_often(const std::string& sql, const std::vector<std::string>& parameters);
  /// Each parameter is a `text[]` in the binary format.
  Result<Rows> run_on_arrays(const std::string& sql, std::span<const std::string_view> arrays);
  Status copy_in(const std::string& sql, std::string_view header, const CopyInput& input);

  /// As `run_on_arrays`, but waits for no answer. Only more of these may come before `await_sent`. A failure is
  /// reported there, within `label`.
  Status send_on_arrays(const std::string& sql, std::span<const std::string_view> arrays, Plan plan, std::string label);
  /// Gives the first failure among them, after which none was run. A transient one leaves the connection useless.
  Status await_sent();

  /// Sends a statement that puts the connection in copy mode, for the three functions below.
  Status start_copy(const std::string& sql);
  /// The next row or message, valid until the next call. Never waits: it is empty if none has come yet. Nothing at the
  /// end of the copy.
  Result<std::optional<std::string_view>> take_copied();
  /// False if nothing came before the time-out or the stop.
  [[nodiscard]] bool wait_for_input(StopSignal::Duration timeout) const;
  /// Never waits.
  Status send_copied(std::string_view message);
  /// Tells the server that we are done with a replication stream, and gives it a moment to agree.
  void end_replication();

  /// As in 150004.
  [[nodiscard]] int version() const;
  [[nodiscard]] int backend_id() const;
  [[nodiscard]] std::string database() const;
  /// Of the last statement that failed.
  [[nodiscard]] const std::string& sqlstate() const { return sqlstate_; }

 private:
  struct Release {
    void operator()(pg_conn* connection) const;
    void operator()(char* message) const;
  };

  /// A request whose answer is still to come.
  struct Sent {
    std::string label;
    const std::string* prepared_sql = nullptr;  // If it prepares a statement.
  };

  Connection(pg_conn* connection, const StopSignal& stop) : connection_(connection), stop_(&stop) {}

  Status flush();
  /// The statement's name on the server; null once that has enough of them.
  Result<const std::string*> prepare(const std::string& sql, std::span<const Oid> types, const std::string& label);
  /// Takes results up to the statement's end, or to the start of a copy.
  Result<Rows> finish();
  [[nodiscard]] Status check(int succeeded) const;
  Error error_in(const pg_result* result);

  std::unique_ptr<pg_conn, Release> connection_;
  const StopSignal* stop_;
  std::unique_ptr<char, Release> copied_;
  std::string sqlstate_;
  std::vector<Sent> sent_;
  std::size_t unflushed_bytes_ = 0;
  std::unordered_map<std::string, std::string> prepared_;  // Names, by SQL.
  std::size_t prepared_bytes_ = 0;
  StopSignal::Duration patience_ = StopSignal::forever;
};

}  // namespace penstock::postgres
