#include "state/postgres/tables.hpp"

#include <fmt/core.h>

#include "clients/postgres/quoting.hpp"
#include "core/number.hpp"
#include "state/letter_row.hpp"

namespace penstock::postgres {
namespace {

/// Covers the tables and the layout of every value in them.
constexpr int format_version = 1;

/// The number spells "penstock".
constexpr std::string_view take_turn = "SELECT pg_advisory_xact_lock(8099000947049456491);";

// Whatever may hold a name or text from outside is `bytea`, since `text` takes neither NUL nor invalid UTF-8. Keys are
// indexed by their hash, since an index's entry must fit a third of a page.
constexpr std::string_view create_tables = R"(
  CREATE TABLE penstock_entries (owner bytea NOT NULL, key bytea NOT NULL, value bytea NOT NULL);
  CREATE UNIQUE INDEX ON penstock_entries (owner, sha256(key));
  ALTER TABLE penstock_entries REPLICA IDENTITY FULL;
  CREATE TABLE penstock_dead_letters (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, pipeline bytea NOT NULL, source bytea NOT NULL,
    partition bytea NOT NULL, epoch numeric NOT NULL, offset_first numeric NOT NULL, offset_second numeric NOT NULL,
    step bytea NOT NULL, ordinal bigint NOT NULL, place bytea NOT NULL, reason bytea NOT NULL, record bytea NOT NULL,
    original bytea, failed_at timestamptz NOT NULL DEFAULT now());
  CREATE UNIQUE INDEX ON penstock_dead_letters
    (pipeline, source, sha256(partition), epoch, offset_first, offset_second, step, ordinal);
  CREATE TABLE penstock_leases (
    pipeline text, seat bigint, epoch bigint NOT NULL, line text NOT NULL, holder text NOT NULL,
    expires_at timestamptz NOT NULL, PRIMARY KEY (pipeline, seat), UNIQUE (pipeline, seat, epoch));
  CREATE TABLE penstock_state (format int PRIMARY KEY);)";

std::string bytea_or_null(const std::optional<std::string>& bytes) { return bytes ? bytea(*bytes) : "NULL::bytea"; }

std::string row_of(const DeadLetter& letter) {
  const Mark& mark = letter.mark;
  return fmt::format("({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {})", bytea(letter.pipeline), bytea(mark.source),
                     bytea(mark.partition), mark.epoch, mark.offset.first, mark.offset.second, bytea(letter.step),
                     letter.ordinal, bytea(letter.place), bytea(letter.reason), bytea(letter.record),
                     bytea_or_null(letter.original));
}

StoredLetter letter_in(const Rows::Row& row) {
  const auto number = [&](int column) { return parse_number<std::uint64_t>(row[column]).value_or(0); };
  const auto text = [&](int column) { return bytes_of(row[column]); };
  return letter_of_row(number, text, row.text(1), !row[13].empty());
}

std::string sql_to_apply(std::span<const StateChanges::Entry> entries) {
  // One statement cannot change a row twice, and only the last change counts.
  std::map<std::pair<std::string_view, std::string_view>, const StateChanges::Entry*> last;
  for (const StateChanges::Entry& entry : entries) last[{entry.owner, entry.key}] = &entry;
  const std::string rows = list_of(last, [](const auto& each) {
    const auto& [owner, key, value] = *each.second;
    return fmt::format("({}, {}, {})", bytea(owner), bytea(key), bytea_or_null(value));
  });
  return fmt::format(R"(
    WITH given (owner, key, value) AS (VALUES {}),
    gone AS (DELETE FROM penstock_entries e USING given g
             WHERE g.value IS NULL AND e.owner = g.owner AND sha256(e.key) = sha256(g.key))
    INSERT INTO penstock_entries SELECT * FROM given WHERE value IS NOT NULL
    ON CONFLICT (owner, sha256(key)) DO UPDATE SET value = excluded.value;)",
                     rows);
}

}  // namespace

Result<bool> open_state_tables(StateLink& link, bool creates) {
  // Unlike `to_regclass`, this sees a table that was committed while the request waited for its turn.
  const std::string exists =
      "EXISTS (SELECT FROM pg_catalog.pg_tables WHERE tablename = 'penstock_state' AND schemaname = "
      "ANY (current_schemas(false)))";
  if (!PENSTOCK_TRY(link.run("SELECT " + exists)).front().flag(0)) {
    if (!creates) return false;
    PENSTOCK_TRY(link.attempt(fmt::format("{} {} {} INSERT INTO penstock_state VALUES ({})", take_turn,
                                          require("NOT " + exists), create_tables, format_version)));
  }
  const std::int64_t version = PENSTOCK_TRY(link.run("SELECT max(format) FROM penstock_state")).front().number(0);
  if (version <= format_version) return true;
  return fatal_error(fmt::format("the state in PostgreSQL has format version {}, and this Penstock knows only up to {}",
                                 version, format_version),
                     "run the newer Penstock that wrote it");
}

Result<std::map<std::string, std::string>> read_entries(StateLink& link, std::string_view owner,
                                                        std::string_view prefix) {
  const Rows rows = PENSTOCK_TRY(
      link.run(fmt::format("SELECT key, value FROM penstock_entries WHERE owner = {} AND substr(key, 1, {}) = {}",
                           bytea(owner), prefix.size(), bytea(prefix))));
  std::map<std::string, std::string> entries;
  for (const Rows::Row row : rows) entries.emplace(bytes_of(row[0]), bytes_of(row[1]));
  return entries;
}

Result<std::vector<StoredLetter>> read_dead_letters(StateLink& link, std::string_view pipeline, std::uint64_t after_id,
                                                    std::size_t most) {
  // Until the server has analysed a rush of letters, it would sort all of a pipeline's for each page.
  const Rows rows =
      PENSTOCK_TRY(link.run(fmt::format(R"(
    SET LOCAL enable_sort = off;
    SELECT id, to_char(failed_at, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'), pipeline, source, partition, epoch, offset_first,
           offset_second, step, ordinal, place, reason, record, original
    FROM penstock_dead_letters WHERE id > {} AND {} IN ('', pipeline) ORDER BY id LIMIT {})",
                                        after_id, bytea(pipeline), std::min<std::size_t>(most, INT64_MAX))));
  std::vector<StoredLetter> letters;
  for (const Rows::Row row : rows) letters.push_back(letter_in(row));
  return letters;
}

std::string sql_to_expect(std::span<const StateChanges::Entry> expected) {
  if (expected.empty()) return {};
  const auto holds = [](const StateChanges::Entry& entry) {
    return fmt::format(
        "(SELECT value FROM penstock_entries WHERE owner = {} AND sha256(key) = sha256({})) IS NOT DISTINCT FROM {}",
        bytea(entry.owner), bytea(entry.key), bytea_or_null(entry.value));
  };
  return std::string(take_turn) + require(list_of(expected, holds, " AND "));
}

std::string sql_to_apply(const StateChanges& changes) {
  std::string sql = changes.entries.empty() ? "" : sql_to_apply(changes.entries);
  if (!changes.removed_letters.empty()) {
    sql += "DELETE FROM penstock_dead_letters WHERE id IN (" +
           list_of(changes.removed_letters, [](std::uint64_t id) { return std::to_string(id); }) + ");";
  }
  if (!changes.dead_letters.empty()) {
    sql +=
        "INSERT INTO penstock_dead_letters (pipeline, source, partition, epoch, offset_first, offset_second, step,"
        " ordinal, place, reason, record, original) VALUES " +
        list_of(changes.dead_letters, row_of) + " ON CONFLICT DO NOTHING;";
  }
  return sql;
}

}  // namespace penstock::postgres
