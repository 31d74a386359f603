#include "connectors/postgres/digester.hpp"

#include <fmt/core.h>

#include "clients/postgres/quoting.hpp"
#include "core/text.hpp"

namespace penstock::postgres {
namespace {

std::string column_sql(const std::string& name) { return "t." + identifier(name); }

/// A row's text tells null from every value, and where each column ends.
std::string hash_of(const std::vector<std::string>& columns) {
  return "sha256(convert_to(ROW(" + list_of(columns, column_sql) + ")::text, 'UTF8'))";
}

class TableDigester final : public Digester {
 public:
  TableDigester(Connection& connection, std::string rows, ComparedColumns columns)
      : connection_(connection), rows_(std::move(rows)), columns_(std::move(columns)) {
    if (columns_.key.empty()) columns_.key = columns_.all;
    address_ = "encode(" + hash_of(columns_.key) + ", 'hex')";
  }

  Result<std::map<std::string, Sum>> sums(const std::vector<std::string>& prefixes, std::size_t length) override {
    std::map<std::string, Sum> sums;
    const std::string sql = fmt::format(
        R"(SELECT left({}, {}) COLLATE "C", count(*), sum(('x' || encode({}, 'hex'))::bit(64)::bigint) {} GROUP BY 1)",
        address_, length, hash_of(columns_.all), within(prefixes));
    for (const Rows::Row row : PENSTOCK_TRY(connection_.run(sql)))
      sums[row.text(0)] = {static_cast<std::uint64_t>(row.number(1)), row.text(2)};
    return sums;
  }

  Result<std::multimap<std::string, Row>> rows(const std::vector<std::string>& prefixes) override {
    const auto shown = [](const std::string& name) {
      return fmt::format("{} || coalesce(left({}::text, 200), 'NULL')", literal(name + "="), column_sql(name));
    };
    const auto checksum = [](const std::string& name) { return "left(encode(" + hash_of({name}) + ", 'hex'), 16)"; };
    const std::string sql = fmt::format(
        R"(SELECT {}, array_to_string(ARRAY[{}], ','), min(array_to_string(ARRAY[{}], ', ') COLLATE "C"), count(*) {} GROUP BY 1, 2)",
        address_, list_of(columns_.all, checksum), list_of(columns_.key, shown), within(prefixes));
    std::multimap<std::string, Row> found;
    for (const Rows::Row row : PENSTOCK_TRY(connection_.run(sql)))
      found.emplace(row[0], Row{row.text(2), split(row[1], ','), static_cast<std::uint64_t>(row.number(3))});
    return found;
  }

 private:
  [[nodiscard]] std::string within(const std::vector<std::string>& prefixes) const {
    if (prefixes.front().empty()) return "FROM " + rows_ + " t";
    return fmt::format("FROM {} t WHERE left({}, {}) IN (SELECT unnest({}::text[]))", rows_, address_,
                       prefixes.front().size(), literal(array_of(prefixes, std::identity())));
  }

  Connection& connection_;
  std::string rows_;
  ComparedColumns columns_;
  std::string address_;
};

}  // namespace

std::unique_ptr<Digester> make_digester(Connection& connection, std::string rows, ComparedColumns columns) {
  return std::make_unique<TableDigester>(connection, std::move(rows), std::move(columns));
}

}  // namespace penstock::postgres
