#include "connectors/odbc/writing/profile.hpp"

#include <map>

namespace penstock::odbc::writing {
namespace {

using Unit = Profile::Unit;
using Upsert = Profile::Upsert;

Profile postgresql() {
  return {
      .name = "PostgreSQL",
      .longest_name = 63,
      .session =
          "SET TIME ZONE 'UTC'\n"
          "SELECT set_config('synchronous_commit', 'local', false) WHERE current_setting('synchronous_commit') = 'off'",
      .types = {.boolean = "boolean",
                .decimal_digits = 1000,
                .decimal_scale = 1000,
                .any_decimal = "numeric",
                .longest_varchar = 10'485'760,
                .text = "text",
                .blob = "bytea",
                .time = "time({})",
                .time_digits = 6,
                .timestamp = "timestamp({})",
                .zoned_timestamp = "timestamptz({})"},
      .ddl = {.is_transactional = true,
              .add_filled = "ALTER TABLE {table} ADD {column} {type} DEFAULT {value}\n"
                            "ALTER TABLE {table} ALTER COLUMN {column} DROP DEFAULT",
              .retype = "ALTER TABLE {table} ALTER COLUMN {column} TYPE {type} USING {column}::{type}"},
      .rows = {.are_listed = true,
               .upsert = Upsert::on_conflict,
               .overriding = " OVERRIDING SYSTEM VALUE",
               .remove_one = "DELETE FROM {table} WHERE (tableoid, ctid) = (SELECT tableoid, ctid FROM {table} WHERE "
                             "{condition} LIMIT 1)",
               .first = "SELECT 1 WHERE row_security_active({name}) OR EXISTS (SELECT FROM {table})"},
      .transactions = {.savepoint = "SAVEPOINT part",
                       .check_deferred =
                           "SAVEPOINT trial\nSET CONSTRAINTS ALL IMMEDIATE\nROLLBACK TO trial\nRELEASE trial"},
      .catalog = {.current_schema = "SELECT current_schema()",
                  .find_schema = "SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = ?",
                  .columns = R"(
        WITH RECURSIVE typed AS (
          SELECT attnum, attname, attnotnull, attgenerated, attidentity, atttypid, atttypmod FROM pg_catalog.pg_attribute
          WHERE attrelid = to_regclass(quote_ident(?) || '.' || quote_ident(?)) AND attnum > 0 AND NOT attisdropped
          UNION ALL SELECT attnum, attname, attnotnull, attgenerated, attidentity, typbasetype, typtypmod
          FROM typed JOIN pg_catalog.pg_type t ON t.oid = atttypid WHERE typbasetype <> 0)
        SELECT attname, format_type(atttypid, atttypmod), CASE WHEN NOT attnotnull THEN 'YES' END AS nullable,
               CASE WHEN attgenerated <> '' THEN 'generated' WHEN attidentity = 'a' THEN 'identity' END
        FROM typed JOIN pg_catalog.pg_type t ON t.oid = atttypid WHERE typbasetype = 0 ORDER BY attnum)",
                  // Foreign keys are triggers too.
                  .entanglements = R"(
        SELECT 1 FROM to_regclass(quote_ident(?) || '.' || quote_ident(?)) AS whole, pg_catalog.pg_class c
        WHERE (c.oid = whole OR c.oid IN (SELECT relid FROM pg_partition_tree(whole))) AND (relhasrules
          OR EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid)
          OR EXISTS (SELECT FROM pg_catalog.pg_index WHERE indrelid = c.oid AND
                     (indisexclusion OR indisunique AND indexprs IS NOT NULL))))"},
      .values = {.are_spelled = true, .has_nan = true, .has_nul = false, .compares_end_blanks = true}};
}

Profile mariadb() {
  return {.name = "MariaDB",
          .longest_name = 64,
          .name_unit = Unit::character,
          .session =
              "SET SESSION time_zone = '+00:00', sql_mode = "
              "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'\n"
              "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
          // Its FLOAT is shown with six digits, and its other collations take "a", "A" and "a " for one key.
          .types = {.boolean = "BOOLEAN",
                    .real = "",
                    .decimal_digits = 65,
                    .decimal_scale = 30,
                    .varchar = "VARCHAR({}) COLLATE utf8mb4_nopad_bin",
                    .longest_varchar = 750,
                    .longest_key = 750,
                    .longest_row = 65'535,
                    .longest_row_in_page = 8126,
                    .text = "LONGTEXT COLLATE utf8mb4_nopad_bin",
                    .varbinary = "VARBINARY({})",
                    .longest_varbinary = 3000,
                    .blob = "LONGBLOB",
                    .time = "TIME({})",
                    .time_digits = 6,
                    .timestamp = "DATETIME({})"},
          .ddl = {.table_options = " ENGINE = InnoDB",
                  .retype = "ALTER TABLE {table} MODIFY {column} {type} {null}",
                  .allow_null = "ALTER TABLE {table} MODIFY {column} {type} NULL"},
          .rows = {.are_listed = true,
                   .upsert = Upsert::on_duplicate_key,
                   .remove_one = "DELETE FROM {table} WHERE {condition} LIMIT 1",
                   .same_text = "CONVERT({column} USING utf8mb4) COLLATE utf8mb4_nopad_bin = {value}",
                   .first = "SELECT 1 FROM {table} LIMIT 1"},
          .transactions = {.savepoint = "SAVEPOINT part"},
          .catalog = {.current_schema = "SELECT DATABASE()",
                      .find_schema = "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?",
                      .columns = R"(
        SELECT column_name, CONCAT_WS(' COLLATE ', column_type, collation_name), is_nullable, IF(is_generated = 'ALWAYS', 'generated', '')
        FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position)",
                      .entanglements = R"(
        SELECT 1 FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ?
        UNION SELECT 1 FROM information_schema.referential_constraints WHERE constraint_schema = ? AND table_name = ?
        UNION SELECT 1 FROM information_schema.referential_constraints WHERE constraint_schema = ? AND referenced_table_name = ?
        UNION SELECT 1 FROM information_schema.statistics WHERE table_schema = ? AND table_name = ? AND NOT non_unique AND sub_part > 0)",
                      .lacks_rollback = R"(
        SELECT 1 FROM information_schema.tables JOIN information_schema.engines USING (engine)
        WHERE table_schema = ? AND table_name = ? AND savepoints <> 'YES')",
                      .largest_request = "SELECT @@max_allowed_packet"},
          .values = {.are_spelled = true, .compares_end_blanks = true},
          // Truncated, wrong characters, no default, a wrong value, a trigger's SIGNAL.
          .record_codes = {1265, 1267, 1364, 1366, 1644},
          // A full disk or table, a lock's time-out.
          .transient_codes = {1021, 1114, 1205}};
}

Profile sqlite() {
  // It cannot alter a column.
  constexpr std::string_view replace_column =
      "ALTER TABLE {table} ADD penstock_new {type}\nUPDATE {table} SET penstock_new = {column}\n"
      "ALTER TABLE {table} DROP COLUMN {column}\nALTER TABLE {table} RENAME COLUMN penstock_new TO {column}";
  return {.name = "SQLite",
          .longest_name = 255,
          .session = "PRAGMA synchronous = FULL",
          // Only in a TEXT column does a decimal keep its digits.
          .types = {.boolean = "BOOLEAN",
                    .smallint = "",
                    .integer = "",
                    .real = "",
                    .decimal_digits = 0,
                    .varchar = "",
                    .longest_varchar = 0,
                    .text = "TEXT",
                    .date = "",
                    .time = "",
                    .timestamp = ""},
          .ddl = {.is_transactional = true,
                  .copies_not_null = false,
                  .retype = replace_column,
                  .allow_null = replace_column},
          .rows = {.are_listed = true,
                   .upsert = Upsert::on_conflict,
                   .remove_one =
                       "DELETE FROM {table} WHERE _rowid_ = (SELECT _rowid_ FROM {table} WHERE {condition} LIMIT 1)",
                   .same_text = "{column} = {value} COLLATE BINARY",
                   .first = "SELECT 1 FROM {table} LIMIT 1"},
          .transactions = {.savepoint = "SAVEPOINT part", .reopen = "BEGIN"},
          .catalog = {.has_schemas = false,
                      .columns = R"(
        SELECT name, type, iif("notnull", '', 'YES'), iif(hidden, 'generated', '') FROM pragma_table_xinfo(?) ORDER BY cid)",
                      .entanglements = R"(
        SELECT 1 FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE
        UNION SELECT 1 FROM sqlite_master m, pragma_foreign_key_list(m.name) k
        WHERE (SELECT * FROM pragma_foreign_keys) AND m.type = 'table' AND ? COLLATE NOCASE IN (m.name, k."table"))"},
          .values = {.are_spelled = true, .has_nul = false, .compares_end_blanks = true},
          // Too big, a constraint, a wrong type.
          .record_codes = {18, 19, 20},
          // Busy, locked, a full disk.
          .transient_codes = {5, 6, 13}};
}

Profile sqlserver() {
  constexpr std::string_view alter_column = "ALTER TABLE {table} ALTER COLUMN {column} {type} {null}";
  return {
      .name = "SQL Server",
      .longest_name = 128,
      .name_unit = Unit::utf16,
      .session = "SET NOCOUNT OFF\nSET XACT_ABORT OFF\nSET ANSI_WARNINGS ON",
      .types = {.boolean = "BIT",
                .decimal_digits = 38,
                .decimal_scale = 38,
                .varchar = "NVARCHAR({}) COLLATE Latin1_General_100_BIN2",
                .unit = Unit::utf16,
                .longest_key = 430,
                .text = "NVARCHAR(MAX) COLLATE Latin1_General_100_BIN2",
                .varbinary = "VARBINARY({})",
                .longest_varbinary = 8000,
                .blob = "VARBINARY(MAX)",
                .time = "TIME({})",
                .time_digits = 7,
                .timestamp = "DATETIME2({})",
                .zoned_timestamp = "DATETIMEOFFSET({})",
                .timestamp_digits = 7},
      .ddl = {.is_transactional = true,
              .add = "ALTER TABLE {table} ADD {column} {type} NULL",
              .add_filled = "ALTER TABLE {table} ADD {column} {type} NULL\nUPDATE {table} SET {column} = {value}",
              .retype = alter_column,
              .allow_null = alter_column,
              .string_prefix = "N"},
      .rows = {.identity_switch = "SET IDENTITY_INSERT {} {}",
               .remove_one = "DELETE TOP (1) FROM {table} WHERE {condition}",
               // `=` ignores blanks at the end.
               .same_text = "CAST({column} AS NVARCHAR(MAX)) + '|' = "
                            "CAST({value} AS NVARCHAR(MAX)) + '|' COLLATE Latin1_General_100_BIN2",
               .first = "SELECT TOP (1) 1 FROM {table}"},
      .transactions = {.savepoint = "SAVE TRANSACTION part", .roll_back = "ROLLBACK TRANSACTION part", .release = ""},
      .catalog = {.current_schema = "SELECT SCHEMA_NAME()",
                  .find_schema = "SELECT 1 FROM sys.schemas WHERE name = ?",
                  .roles = R"(
        SELECT c.name, CASE WHEN c.is_computed = 1 OR c.system_type_id = 189 THEN 'generated' WHEN c.is_identity = 1 THEN 'identity' END
        FROM sys.columns c JOIN sys.tables t ON t.object_id = c.object_id JOIN sys.schemas s ON s.schema_id = t.schema_id
        WHERE s.name = ? AND t.name = ?)",
                  .entanglements = R"(
        SELECT 1 FROM sys.tables t JOIN sys.schemas s ON s.schema_id = t.schema_id WHERE s.name = ? AND t.name = ? AND (
          EXISTS (SELECT 1 FROM sys.triggers g WHERE g.parent_id = t.object_id) OR
          EXISTS (SELECT 1 FROM sys.foreign_keys k WHERE t.object_id IN (k.parent_object_id, k.referenced_object_id))))"},
      // A row or a key that is too long, a cut text, a failed conversion, a trigger's RAISERROR.
      .record_codes = {511, 1946, 2628, 8152, 8114, 8169, 50'000},
      // No space, a lock's time-out, a full log.
      .transient_codes = {1105, 1222, 9002}};
}

Profile oracle() {
  return {.name = "Oracle",
          .longest_name = 128,
          // Its DATE has a time of day.
          .types = {.smallint = "",
                    .integer = "",
                    .bigint = "",
                    .real = "BINARY_FLOAT",
                    .double_precision = "BINARY_DOUBLE",
                    .decimal_digits = 38,
                    .decimal_scale = 38,
                    .varchar = "VARCHAR2({} CHAR)",
                    .longest_varchar = 1000,
                    .longest_key = 1000,
                    .varbinary = "RAW({})",
                    .longest_varbinary = 2000,
                    .date = "",
                    .time = "",
                    .timestamp = "TIMESTAMP({})",
                    .zoned_timestamp = "TIMESTAMP({}) WITH TIME ZONE",
                    .timestamp_digits = 9,
                    .allows_zoned_key = false},
          .ddl = {.retype = "ALTER TABLE {table} MODIFY ({column} {type})",
                  .allow_null = "ALTER TABLE {table} MODIFY ({column} NULL)"},
          .rows = {.remove_one = "DELETE FROM {table} WHERE {condition} AND ROWNUM = 1",
                   .same_large = "DBMS_LOB.COMPARE({column}, {value}) = 0",
                   .first = "SELECT 1 FROM {table} WHERE ROWNUM = 1"},
          .transactions = {.savepoint = "SAVEPOINT part",
                           .release = "",
                           .check_deferred = "SET CONSTRAINTS ALL IMMEDIATE\nSET CONSTRAINTS ALL DEFERRED"},
          .catalog = {.current_schema = "SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM DUAL",
                      .roles = R"(
        SELECT column_name, CASE WHEN virtual_column = 'YES' THEN 'generated' END FROM all_tab_cols WHERE owner = ? AND table_name = ?)",
                      .entanglements = R"(
        SELECT 1 FROM all_triggers WHERE table_owner = ? AND table_name = ?
        UNION SELECT 1 FROM all_constraints c WHERE c.owner = ? AND c.table_name = ? AND (c.constraint_type = 'R' OR
          EXISTS (SELECT 1 FROM all_constraints r WHERE r.r_owner = c.owner AND r.r_constraint_name = c.constraint_name)))",
                      .narrow_charset = R"(
        SELECT value FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET' AND value NOT IN ('AL32UTF8', 'UTF8'))"},
          .values = {.has_empty_text = false, .compares_end_blanks = true},
          // Constraints, at once or at the commit, and values that are too large.
          .record_codes = {1, 1400, 1407, 1426, 1438, 1461, 2091, 2290, 2291, 2292, 12899},
          // Busy, a deadlock, no space.
          .transient_codes = {54, 60, 1653, 1654, 30036}};
}

Profile db2() {
  return {.name = "Db2",
          .longest_name = 128,
          .types = {.decimal_digits = 31,
                    .decimal_scale = 31,
                    .unit = Unit::byte,
                    .longest_key = 960,
                    .text = "CLOB(1G)",
                    .varbinary = "VARCHAR({}) FOR BIT DATA",
                    .longest_varbinary = 4000,
                    .blob = "BLOB(1G)",
                    .timestamp = "TIMESTAMP({})",
                    .timestamp_digits = 12},
          // After these a table takes no rows until it is reorganised, which commits.
          .ddl = {.retype = "ALTER TABLE {table} ALTER COLUMN {column} SET DATA TYPE {type}\n"
                            "CALL SYSPROC.ADMIN_CMD('REORG TABLE ' || {name})",
                  .allow_null = "ALTER TABLE {table} ALTER COLUMN {column} DROP NOT NULL\n"
                                "CALL SYSPROC.ADMIN_CMD('REORG TABLE ' || {name})",
                  .drop = "ALTER TABLE {table} DROP COLUMN {column}\nCALL SYSPROC.ADMIN_CMD('REORG TABLE ' || {name})"},
          .rows = {.remove_one = "DELETE FROM (SELECT * FROM {table} WHERE {condition} FETCH FIRST 1 ROW ONLY)",
                   .first = "SELECT 1 FROM {table} FETCH FIRST 1 ROW ONLY"},
          .transactions = {.savepoint = "SAVEPOINT part ON ROLLBACK RETAIN CURSORS"},
          .catalog = {.current_schema = "SELECT RTRIM(CURRENT SCHEMA) FROM SYSIBM.SYSDUMMY1",
                      .roles = R"(
        SELECT colname, CASE WHEN generated = 'A' AND identity = 'N' THEN 'generated' WHEN generated = 'A' THEN 'identity' END
        FROM syscat.columns WHERE tabschema = ? AND tabname = ?)",
                      .entanglements = R"(
        SELECT 1 FROM syscat.triggers WHERE tabschema = ? AND tabname = ?
        UNION SELECT 1 FROM syscat.references WHERE (tabschema = ? AND tabname = ?) OR (reftabschema = ? AND reftabname = ?))"},
          // A full table space, a lock's time-out, a full log.
          .transient_codes = {-289, -913, -964}};
}

}  // namespace

const Profile& profile_of(Vendor vendor) {
  static const std::map<Vendor, Profile> profiles{
      {Vendor::other, {.types = {.longest_varchar = 2000, .longest_key = 250}}},
      {Vendor::postgresql, postgresql()},
      {Vendor::mariadb, mariadb()},
      {Vendor::sqlite, sqlite()},
      {Vendor::sqlserver, sqlserver()},
      {Vendor::oracle, oracle()},
      {Vendor::db2, db2()}};
  const auto found = profiles.find(vendor);
  return found == profiles.end() ? profiles.at(Vendor::other) : found->second;
}

}  // namespace penstock::odbc::writing
