#pragma once

#include <vector>

#include "connectors/postgres/publication.hpp"

// What stands in the way of a capture, each with the SQL that removes it. A run and `doctor` ask the same.
namespace penstock::postgres {

Result<std::vector<Error>> server_problems(Connection& connection);
std::vector<Error> publication_problems(const Publication& publication);
/// Those that would lose changes, or make the application's own updates fail once the table is published.
std::vector<Error> capture_problems(const SourceTable& table, const Publication& publication, int server_version);
std::vector<Error> snapshot_problems(const SourceTable& table, const std::string& user);

/// As an identifier.
Result<std::string> current_user(Connection& connection);
/// All of them as one error; success if there are none.
Status refuse_any(const std::vector<Error>& problems);

}  // namespace penstock::postgres
