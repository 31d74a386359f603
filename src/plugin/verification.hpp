#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/batch.hpp"
#include "plugin/diagnosis.hpp"

// What connectors contribute to `penstock verify`.
namespace penstock {

/// Has a server sum up some columns of a table. A row's *address* is the SHA-256 of its key's text, in hex, so that
/// chunks need no order that two servers would have to agree on. With no key, all columns are the key.
class Digester {
 public:
  struct Sum {
    std::uint64_t rows = 0;
    std::string checksum;
    bool operator==(const Sum&) const = default;
  };
  struct Row {
    std::string key;  ///< For people.
    std::vector<std::string> column_checksums;
    std::uint64_t copies = 1;
  };

  virtual ~Digester() = default;

  /// Both look only at addresses that start with one of `prefixes`, which are equally long.
  /// By the first `length` characters of the address.
  virtual Result<std::map<std::string, Sum>> sums(const std::vector<std::string>& prefixes, std::size_t length) = 0;
  /// By address.
  virtual Result<std::multimap<std::string, Row>> rows(const std::vector<std::string>& prefixes) = 0;
};

/// Columns by name. `all` has the key's too.
struct ComparedColumns {
  std::vector<std::string> key;
  std::vector<std::string> all;
};

/// The tables of a source as they are at one moment.
class VerifiedSource {
 public:
  virtual ~VerifiedSource() = default;

  [[nodiscard]] virtual std::size_t table_count() const = 0;
  /// Adds the table's schema marker.
  virtual Status declare(std::size_t table, Batch& batch) = 0;
  virtual std::unique_ptr<Digester> digester(std::size_t table, ComparedColumns columns) = 0;
  /// Adds the table's next rows, as a snapshot would. False with the last. Read one table to its end before another.
  virtual Result<bool> read(std::size_t table, Batch& batch) = 0;
};

/// A table of a destination, and what it is to be compared with.
struct Comparison {
  struct Unchecked {
    std::string column;
    std::string reason;
  };

  std::string table;
  ComparedColumns columns;
  std::vector<Unchecked> unchecked;
  std::vector<std::string> problems;  ///< Differences that are found before any checksum, such as a missing column.
  /// Another source writes it too, so rows beyond those expected are no difference.
  bool is_shared = false;
  std::unique_ptr<Digester> actual;  ///< Null if there is nothing to sum up.
  /// Either the rows that were expected, on the same connection; or else what `columns` are called in the source.
  std::unique_ptr<Digester> expected;
  ComparedColumns source_columns;
};

class VerifiedDestination {
 public:
  virtual ~VerifiedDestination() = default;

  /// Given a schema marker: the comparison, if the table is a plain copy that both servers would spell alike.
  virtual Result<std::optional<Comparison>> compare_directly(const Arrival& marker) = 0;
  /// Otherwise it is told the source table's own schema marker, and then the rows that the steps make of it.
  /// `is_certain` says that all its rows come here, under that name.
  virtual Status expect_table(const Arrival& marker, bool is_certain) = 0;
  virtual Status expect_rows(std::span<const Arrival> rows) = 0;
  /// For all that was expected. The fields in `varying` came out differently when they were computed twice.
  virtual Result<std::vector<Comparison>> compare_expected(const std::set<std::string>& varying) = 0;
};

}  // namespace penstock
