#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "clients/odbc/connection.hpp"

namespace penstock::odbc::writing {

/// What one vendor does otherwise than plain SQL, which is what the defaults are. Empty text says that it has no such
/// thing.
struct Profile {
  /// What the length of a text counts.
  enum class Unit : std::uint8_t { character, utf16, byte };
  enum class Upsert : std::uint8_t { look_first, on_conflict, on_duplicate_key };

  /// For tables that we create. `{}` is a figure.
  struct Types {
    std::string_view boolean;
    std::string_view smallint = "SMALLINT";
    std::string_view integer = "INTEGER";
    std::string_view bigint = "BIGINT";
    std::string_view real = "REAL";
    std::string_view double_precision = "DOUBLE PRECISION";
    std::int32_t decimal_digits = 18;
    std::int32_t decimal_scale = 18;
    std::string_view any_decimal;
    std::string_view varchar = "VARCHAR({})";
    Unit unit = Unit::character;
    std::int32_t longest_varchar = 4000;
    std::int32_t longest_key = 0;  ///< All its parts together; 0 if any column may be in a key.
    /// In bytes, with no large objects; 0 if the server moves what is too much out of the row by itself.
    std::int32_t longest_row = 0;
    std::int32_t longest_row_in_page = 0;
    std::string_view text = "CLOB";
    std::string_view varbinary;
    std::int32_t longest_varbinary = 0;
    std::string_view blob = "BLOB";
    std::string_view date = "DATE";
    std::string_view time = "TIME";
    std::int32_t time_digits = 0;
    std::string_view timestamp = "TIMESTAMP";
    std::string_view zoned_timestamp;
    std::int32_t timestamp_digits = 6;
    bool allows_zoned_key = true;
  };

  /// With `{table}`, `{column}`, `{type}`, `{null}` and `{value}`, and `{name}`, which is the table as a string. A line
  /// is a statement.
  struct Ddl {
    bool is_transactional = false;
    bool copies_not_null = true;
    std::string_view table_options;
    std::string_view add = "ALTER TABLE {table} ADD {column} {type}";
    std::string_view add_filled = "ALTER TABLE {table} ADD {column} {type} DEFAULT {value}";
    std::string_view retype = "ALTER TABLE {table} ALTER COLUMN {column} SET DATA TYPE {type}";
    std::string_view allow_null = "ALTER TABLE {table} ALTER COLUMN {column} DROP NOT NULL";
    std::string_view drop = "ALTER TABLE {table} DROP COLUMN {column}";
    std::string_view string_prefix;
  };

  struct Rows {
    /// Many rows in one statement are quicker than arrays of parameters.
    bool are_listed = false;
    Upsert upsert = Upsert::look_first;
    std::string_view overriding;       ///< Lets an INSERT write an identity column.
    std::string_view identity_switch;  ///< The same as a statement, with the table and ON or OFF.
    std::string_view remove_one;       ///< With `{table}` and `{condition}`.
    /// These two have `{column}` and `{value}`, and hold whatever the column's collation.
    std::string_view same_text;
    std::string_view same_large;
    std::string_view first = "SELECT 1 FROM {table}";  ///< Gives a row unless it is surely empty.
  };

  struct Transactions {
    std::string_view savepoint;
    std::string_view roll_back = "ROLLBACK TO SAVEPOINT part";
    std::string_view release = "RELEASE SAVEPOINT part";
    std::string_view reopen;          ///< For a driver that cannot roll back a transaction that the server has ended.
    std::string_view check_deferred;  ///< A line is a statement.
  };

  /// The parameters of a query about a table are its schema and name in turn; with no schemas, its name.
  struct Catalog {
    bool has_schemas = true;
    std::string_view current_schema;
    std::string_view find_schema;  ///< Only where we create a schema that is missing.
    /// Name, type, `YES` if nullable, and role: `generated`, `identity` or other. In the table's order.
    std::string_view columns;
    /// Name and role, where the driver describes the rest.
    std::string_view roles;
    std::string_view entanglements;    ///< A row if triggers or foreign keys can tell in which order rows change.
    std::string_view lacks_rollback;   ///< A row if the table's engine has no transactions.
    std::string_view largest_request;  ///< In bytes.
    std::string_view narrow_charset;   ///< A row with its name if the database's character set lacks part of Unicode.
  };

  struct Values {
    /// Decimals and times go as text, which the server reads more exactly than the driver.
    bool are_spelled = false;
    bool has_nan = false;
    bool has_nul = true;  ///< U+0000 in text.
    bool has_empty_text = true;
    bool compares_end_blanks = false;
  };

  std::string_view name = "this database";
  std::size_t longest_name = 30;
  Unit name_unit = Unit::byte;
  std::string_view session;  ///< A line is a statement.
  Types types;
  Ddl ddl;
  Rows rows;
  Transactions transactions;
  Catalog catalog;
  Values values;
  /// The vendor's numbers for failures whose SQLSTATE does not tell their kind.
  std::vector<std::int32_t> record_codes;
  std::vector<std::int32_t> transient_codes;
};

const Profile& profile_of(Vendor vendor);

}  // namespace penstock::odbc::writing
