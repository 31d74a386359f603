#pragma once

#include <string>

#include "clients/odbc/connection.hpp"

namespace penstock::sql {

/// Tells with one small query whether a database has been left alone, which spares polling each of its tables.
class CommitWatch {
 public:
  static bool works_for(odbc::Vendor vendor);

  /// False only if nothing has been committed since the last call. All calls must have the same connection.
  Result<bool> has_news(odbc::Connection& connection);

 private:
  std::string stamp_;
};

}  // namespace penstock::sql
