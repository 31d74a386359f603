#include "connectors/postgres/fitness.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clients/postgres/quoting.hpp"
#include "core/text.hpp"

namespace penstock::postgres {
namespace {

Error fixed_by(std::string problem, const std::string& sql, std::string_view more = {}) {
  return config_error(std::move(problem), fmt::format("run `{}`{}", sql, more));
}

std::optional<Error> identity_problem(const SourceTable& table, const std::string& holder, char identity,
                                      bool has_index) {
  const std::string make_full = "ALTER TABLE " + holder + " REPLICA IDENTITY FULL";
  if (identity == 'f') return std::nullopt;
  if (!has_index || identity == 'n') {
    return fixed_by(holder + " has no replica identity, so its updates and deletes would fail once it is published",
                    make_full, identity == 'd' ? ", or add a primary key" : "");
  }
  if (table.identity != 'f') return std::nullopt;
  return fixed_by(fmt::format("partition {} lacks the REPLICA IDENTITY FULL of {}, so old values would be missing",
                              holder, table.sql_name()),
                  make_full);
}

}  // namespace

Result<std::vector<Error>> server_problems(Connection& connection) {
  const Rows rows = PENSTOCK_TRY(connection.run(R"(
    SELECT current_setting('server_version'), current_setting('wal_level'), current_setting('max_wal_senders'),
           current_setting('max_replication_slots'), pg_is_in_recovery(), quote_ident(rolname),
           rolsuper OR rolreplication OR EXISTS (
             SELECT FROM pg_catalog.pg_roles r WHERE rolname = 'rds_replication' AND pg_has_role(r.oid, 'MEMBER')),
           current_setting('synchronous_standby_names') LIKE '%*%'
    FROM pg_catalog.pg_roles WHERE rolname = current_user)"));
  const Rows::Row row = rows.front();
  constexpr const char* restart = ", and restart the server";
  std::vector<Error> problems;
  if (connection.version() < 130'000)
    problems.push_back(config_error("the server has version " + row.text(0), "upgrade it to 13 or later"));
  if (row[1] != "logical")
    problems.push_back(fixed_by("wal_level is " + row.text(1), "ALTER SYSTEM SET wal_level = logical", restart));
  if (row.number(2) == 0)
    problems.push_back(fixed_by("max_wal_senders is 0", "ALTER SYSTEM SET max_wal_senders = 10", restart));
  if (row.number(3) == 0)
    problems.push_back(fixed_by("max_replication_slots is 0", "ALTER SYSTEM SET max_replication_slots = 10", restart));
  if (row.flag(4) && connection.version() < 160'000)
    problems.push_back(config_error("the server is a standby, which before version 16 cannot decode changes",
                                    "connect to the primary"));
  if (row.flag(7)) {
    problems.push_back(config_error(
        "synchronous_standby_names has *, so the application's commits could come to wait for this pipeline",
        "name the real standbys in that setting"));
  }
  if (!row.flag(6))
    problems.push_back(
        fixed_by("user " + row.text(5) + " may not replicate", "ALTER ROLE " + row.text(5) + " REPLICATION"));
  return problems;
}

std::vector<Error> publication_problems(const Publication& publication) {
  if (publication.has_all_operations) return {};
  return {fixed_by(
      "publication " + quoted(publication.name) + " leaves out some kinds of change",
      "ALTER PUBLICATION " + identifier(publication.name) + " SET (publish = 'insert, update, delete, truncate')")};
}

std::vector<Error> capture_problems(const SourceTable& table, const Publication& publication, int server_version) {
  std::vector<Error> problems;
  const std::string name = table.sql_name();
  const std::string alter_publication = "ALTER PUBLICATION " + identifier(publication.name);
  if (table.is_partitioned) {
    if (auto problem = identity_problem(table, name, table.identity, !table.key.empty())) problems.push_back(*problem);
    if (!publication.publishes_roots) {
      problems.push_back(
          fixed_by("publication " + quoted(publication.name) + " does not send partitions under the name of " + name,
                   alter_publication + " SET (publish_via_partition_root = true)"));
    }
  }
  for (const Leaf& leaf : table.leaves) {
    const auto is_logged = [&](const std::string& column) {
      return std::ranges::count(leaf.identity_columns, column) > 0;
    };
    if (!leaf.is_logged) {
      problems.push_back(fixed_by("the changes of partition " + leaf.sql_name + " are not logged",
                                  "ALTER TABLE " + leaf.sql_name + " SET LOGGED", ", or detach it"));
    } else if (auto problem = identity_problem(table, leaf.sql_name, leaf.identity, !leaf.identity_columns.empty())) {
      problems.push_back(*problem);
    } else if (leaf.identity != 'f' && !std::ranges::all_of(table.key, is_logged)) {
      problems.push_back(
          fixed_by(fmt::format("the replica identity of partition {} lacks the key of {}", leaf.sql_name, name),
                   "ALTER TABLE " + leaf.sql_name + " REPLICA IDENTITY FULL"));
    }
  }
  if (publication.renamed_tables.contains(table.oid)) {
    problems.push_back(config_error(
        "publication " + quoted(publication.name) + " sends the changes of " + name + " under another table's name",
        "capture either a partitioned table or its partitions"));
  }
  if (publication.filtered_tables.contains(table.oid)) {
    problems.push_back(
        config_error("publication " + quoted(publication.name) + " sends only some rows or columns of " + name,
                     "choose another logrepl.publicationName, and filter with a step"));
  }
  const std::vector<SourceColumn> sent = publication.columns_of(table);
  for (const SourceColumn& column : table.columns) {
    const bool is_in_identity =
        std::ranges::count(table.key, column.name) > 0 || (table.identity == 'f' && server_version >= 180'000);
    if (!is_in_identity || std::ranges::count(sent, column) > 0) continue;
    const std::string problem = fmt::format(
        "the replica identity of {} has generated column {}, which is not published", name, identifier(column.name));
    problems.push_back(column.generation == 's' && server_version >= 180'000
                           ? fixed_by(problem, alter_publication + " SET (publish_generated_columns = stored)")
                           : fixed_by(problem, "ALTER TABLE " + name + " REPLICA IDENTITY USING INDEX ...",
                                      " with a unique index on other columns"));
  }
  return problems;
}

std::vector<Error> snapshot_problems(const SourceTable& table, const std::string& user) {
  std::vector<Error> problems;
  for (const Leaf& leaf : table.leaves) {
    if (!leaf.can_select) {
      problems.push_back(fixed_by(fmt::format("user {} may not read {}", user, leaf.sql_name),
                                  fmt::format("GRANT USAGE ON SCHEMA {0} TO {2}; GRANT SELECT ON {1} TO {2}",
                                              leaf.sql_schema, leaf.sql_name, user)));
    }
    if (leaf.hides_rows)
      problems.push_back(fixed_by("row security would hide rows of " + leaf.sql_name + " from the snapshot",
                                  "ALTER ROLE " + user + " BYPASSRLS"));
  }
  return problems;
}

Result<std::string> current_user(Connection& connection) {
  return PENSTOCK_TRY(connection.run("SELECT quote_ident(current_user)")).front().text(0);
}

Status refuse_any(const std::vector<Error>& problems) {
  if (problems.empty()) return {};
  Error first = problems.front();
  if (problems.size() > 1) first.remedy += fmt::format("; `penstock doctor` lists {} more", problems.size() - 1);
  return first;
}

}  // namespace penstock::postgres
