#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <cerrno>
#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <span>

#include "core/file.hpp"
#include "state/folder_version.hpp"
#include "state/letter_row.hpp"
#include "state/store.hpp"

namespace penstock {
namespace {

/// Covers the tables and the layout of every value in them. docs/state.md describes each version.
constexpr int format_version = 1;

constexpr const char* create_tables = R"(
  CREATE TABLE entries (
    owner TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL,
    PRIMARY KEY (owner, key));
  CREATE TABLE dead_letters (
    id INTEGER PRIMARY KEY AUTOINCREMENT, pipeline TEXT NOT NULL, source TEXT NOT NULL, partition TEXT NOT NULL,
    epoch INTEGER NOT NULL, offset_first INTEGER NOT NULL, offset_second INTEGER NOT NULL,
    step TEXT NOT NULL, ordinal INTEGER NOT NULL, place TEXT NOT NULL, reason TEXT NOT NULL,
    record TEXT NOT NULL, original BLOB, failed_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    UNIQUE (pipeline, source, partition, epoch, offset_first, offset_second, step, ordinal));)";

struct Release {
  void operator()(sqlite3* database) const { sqlite3_close_v2(database); }
  void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
};

struct Blob {
  const std::optional<std::string>& bytes;
};

int bind_parameter(sqlite3_stmt* statement, int index, std::string_view text) {
  return sqlite3_bind_text64(statement, index, text.empty() ? "" : text.data(), text.size(), nullptr, SQLITE_UTF8);
}
int bind_parameter(sqlite3_stmt* statement, int index, std::uint64_t number) {
  return sqlite3_bind_int64(statement, index, static_cast<sqlite3_int64>(number));
}
int bind_parameter(sqlite3_stmt* statement, int index, Blob blob) {
  if (!blob.bytes) return sqlite3_bind_null(statement, index);
  return sqlite3_bind_blob64(statement, index, blob.bytes->data(), blob.bytes->size(), nullptr);
}

std::string column_bytes(sqlite3_stmt* statement, int column) {
  const auto* first = static_cast<const char*>(sqlite3_column_blob(statement, column));
  return {first, first + sqlite3_column_bytes(statement, column)};
}

StoredLetter letter_in(sqlite3_stmt* row) {
  const auto number = [&](int column) { return static_cast<std::uint64_t>(sqlite3_column_int64(row, column)); };
  const auto text = [&](int column) { return column_bytes(row, column); };
  return letter_of_row(number, text, text(1), sqlite3_column_type(row, 13) != SQLITE_NULL);
}

Status check_version(const std::string& path, int version) {
  if (version <= format_version) return {};
  return fatal_error(
      fmt::format("{} has format version {}, and this Penstock knows only up to {}", path, version, format_version),
      "run the newer Penstock that wrote it");
}

class SqliteStore final : public StateStore {
 public:
  SqliteStore(std::string path, File lock) : path_(std::move(path)), lock_(std::move(lock)) {}

  Status open() {
    sqlite3* database = nullptr;
    const int code = sqlite3_open_v2(path_.c_str(), &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(database);
    PENSTOCK_TRY(check(code));
    sqlite3_busy_timeout(database, 5000);

    int version = 0;
    PENSTOCK_TRY(query([&](sqlite3_stmt* row) { version = sqlite3_column_int(row, 0); }, "PRAGMA user_version"));
    PENSTOCK_TRY(check_version(path_, version));
    PENSTOCK_TRY(script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8388608"));
    if (version != 0) return {};
    return script(fmt::format("BEGIN; {} PRAGMA user_version = {}; COMMIT", create_tables, format_version));
  }

  Result<std::map<std::string, std::string>> read(std::string_view owner, std::string_view prefix) override {
    const std::scoped_lock lock(mutex_);
    std::map<std::string, std::string> entries;
    PENSTOCK_TRY(query([&](sqlite3_stmt* row) { entries.emplace(column_bytes(row, 0), column_bytes(row, 1)); },
                       "SELECT key, value FROM entries WHERE owner = ?1 AND substr(key, 1, length(?2)) = ?2", owner,
                       prefix));
    return entries;
  }

  Result<std::vector<StoredLetter>> read_letters(std::string_view pipeline, std::uint64_t after_id,
                                                 std::size_t most) override {
    const std::scoped_lock lock(mutex_);
    std::vector<StoredLetter> letters;
    PENSTOCK_TRY(query([&](sqlite3_stmt* row) { letters.push_back(letter_in(row)); },
                       "SELECT id, failed_at, pipeline, source, partition, epoch, offset_first, offset_second, step,"
                       " ordinal, place, reason, record, original FROM dead_letters"
                       " WHERE id > ?2 AND ?1 IN ('', pipeline) ORDER BY id LIMIT ?3",
                       pipeline, after_id, most));
    return letters;
  }

  Status commit(const StateChanges& changes) override {
    if (changes.empty()) return {};
    Commit own{changes};
    std::unique_lock lock(queue_mutex_);
    queue_.push_back(&own);
    queue_changed_.wait(lock, [&] { return own.is_done || !is_committing_; });
    if (own.is_done) return std::move(own.status);

    // A sync takes as long for many commits as for one, so this thread makes all that have gathered.
    const std::vector<Commit*> group = std::exchange(queue_, {});
    is_committing_ = true;
    lock.unlock();
    commit_group(group);
    lock.lock();
    is_committing_ = false;
    for (Commit* each : group) each->is_done = true;
    queue_changed_.notify_all();
    return std::move(own.status);
  }

 private:
  struct Commit {
    const StateChanges& changes;
    Status status;
    bool is_done = false;
  };

  /// One that cannot be made must not fail the others, so after a failure each is tried alone.
  void commit_group(std::span<Commit* const> group) {
    const std::scoped_lock lock(mutex_);
    if (group.size() > 1 && transact(group).ok()) return;
    for (Commit* const& each : group) each->status = transact({&each, 1});
  }

  Status transact(std::span<Commit* const> commits) {
    Status status = execute("BEGIN IMMEDIATE");
    for (const Commit* each : commits) {
      if (status.ok()) status = apply(each->changes);
    }
    if (status.ok()) status = execute("COMMIT");
    if (!status.ok() && sqlite3_get_autocommit(database_.get()) == 0) std::ignore = execute("ROLLBACK");
    return status;
  }

  Status apply(const StateChanges& changes) {
    for (const auto& [owner, key, value] : changes.entries) {
      PENSTOCK_TRY(value ? execute("REPLACE INTO entries VALUES (?, ?, ?)", owner, key, Blob{value})
                         : execute("DELETE FROM entries WHERE owner = ? AND key = ?", owner, key));
    }
    for (const std::uint64_t id : changes.removed_letters)
      PENSTOCK_TRY(execute("DELETE FROM dead_letters WHERE id = ?", id));
    for (const DeadLetter& letter : changes.dead_letters) {
      const Mark& mark = letter.mark;
      PENSTOCK_TRY(
          execute("INSERT INTO dead_letters (pipeline, source, partition, epoch, offset_first, offset_second, step,"
                  " ordinal, place, reason, record, original) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                  " ON CONFLICT DO NOTHING",
                  letter.pipeline, mark.source, mark.partition, mark.epoch, mark.offset.first, mark.offset.second,
                  letter.step, letter.ordinal, letter.place, letter.reason, letter.record, Blob{letter.original}));
    }
    return {};
  }

  /// `sql` must be a literal: its address names the prepared statement.
  template <class OnRow, class... Parameters>
  Status query(OnRow on_row, const char* sql, const Parameters&... parameters) {
    auto& prepared = statements_[sql];
    sqlite3_stmt* statement = prepared.get();
    if (statement == nullptr) {
      PENSTOCK_TRY(check(sqlite3_prepare_v2(database_.get(), sql, -1, &statement, nullptr)));
      prepared.reset(statement);
    }
    int code = SQLITE_OK;
    [[maybe_unused]] int index = 0;
    ((code = code == SQLITE_OK ? bind_parameter(statement, ++index, parameters) : code), ...);
    if (code == SQLITE_OK) {
      while ((code = sqlite3_step(statement)) == SQLITE_ROW) on_row(statement);
    }
    Status status = check(code);
    sqlite3_reset(statement);
    return status;
  }

  Status execute(const char* sql, const auto&... parameters) {
    return query([](sqlite3_stmt*) {}, sql, parameters...);
  }

  Status script(const std::string& sql) {
    return check(sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  Status check(int code) const {
    if (code == SQLITE_OK || code == SQLITE_DONE) return {};
    std::string message = fmt::format("cannot use the state in {}: {}", path_, sqlite3_errmsg(database_.get()));
    const int cause = code == SQLITE_IOERR ? sqlite3_system_errno(database_.get()) : 0;
    if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT) {
      return Error{Error::Kind::transient, std::move(message), "free some space"};
    }
    if (code == SQLITE_BUSY) return Error{Error::Kind::transient, std::move(message), "close other programs using it"};
    const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    return fatal_error(std::move(message), damaged ? "restore the state folder from a backup" : "");
  }

  std::string path_;
  File lock_;

  std::mutex queue_mutex_;
  std::condition_variable queue_changed_;
  std::vector<Commit*> queue_;
  bool is_committing_ = false;

  std::mutex mutex_;  // For all below.
  std::unique_ptr<sqlite3, Release> database_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, Release>> statements_;
};

Result<std::unique_ptr<StateStore>> open_store(std::string path, File lock) {
  auto store = std::make_unique<SqliteStore>(std::move(path), std::move(lock));
  PENSTOCK_TRY(store->open());
  return std::unique_ptr<StateStore>(std::move(store));
}

Result<File> lock_folder(const std::filesystem::path& folder) {
  File lock = PENSTOCK_TRY(File::open(folder / "lock", O_RDWR | O_CREAT, 0600));
  if (!PENSTOCK_TRY(lock.try_lock())) {
    const std::string holder = PENSTOCK_TRY(lock.read_at(0, 20));
    return Error{Error::Kind::busy, fmt::format("the state folder {} is in use by process {}", folder.string(), holder),
                 "stop that process, or give this one its own folder with --state"};
  }
  const std::string own_id = std::to_string(getpid());
  std::string_view unwritten = own_id;
  PENSTOCK_TRY(lock.truncate(0));
  PENSTOCK_TRY(lock.write(unwritten));
  return lock;
}

}  // namespace

Result<std::unique_ptr<StateStore>> open_state_folder(const std::string& folder) {
  namespace fs = std::filesystem;
  std::error_code failure;
  const fs::path absolute = fs::weakly_canonical(fs::absolute(folder, failure), failure);
  if (!failure && fs::create_directories(absolute, failure)) {
    fs::permissions(absolute, fs::perms::owner_all, failure);
    PENSTOCK_TRY(sync_parent_folder(absolute));
  }
  if (failure) {
    errno = failure.value();
    return system_error("create the state folder", folder);
  }
  const fs::path path = absolute / "state.db";
  PENSTOCK_TRY(check_version(path, peek_format_version(path)));  // Before the lock, which is written to.
  File lock = PENSTOCK_TRY(lock_folder(folder));
  // Dead letters hold users' data. SQLite gives its side files the mode of this one.
  PENSTOCK_TRY(File::open(path, O_RDWR | O_CREAT, 0600));
  return open_store(path, std::move(lock));
}

Result<std::unique_ptr<StateStore>> visit_state_folder(const std::string& folder) {
  const std::filesystem::path path = std::filesystem::path(folder) / "state.db";
  if (!PENSTOCK_TRY(inspect_path(path))) {
    return config_error("there is no state in " + folder, "name the folder that the pipeline runs with, by --state");
  }
  PENSTOCK_TRY(check_version(path, peek_format_version(path)));
  return open_store(path, File());
}

Result<std::unique_ptr<StateStore>> open_state_in_memory() { return open_store(":memory:", File()); }

}  // namespace penstock
