#include "formats/debezium/envelope.hpp"

#include <charconv>

#include "core/number.hpp"

namespace penstock::debezium {
namespace {

using enum ConnectType;

/// The release whose messages these are.
constexpr std::string_view debezium_version = "3.7.1.Final";

ConnectSchema source_schema() {
  ConnectSchema snapshot{.name = "io.debezium.data.Enum", .version = 1, .default_datum = Value::of_text("false")};
  snapshot.parameters.emplace_back(
      "allowed", "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental");
  const ConnectSchema text{string};
  const ConnectSchema number = optional({int64});
  return {.type = structure,
          .name = "io.debezium.connector.postgresql.Source",
          .version = 1,
          .members = {field("version", text), field("connector", text), field("name", text), field("ts_ms", {int64}),
                      field("snapshot", optional(snapshot)), field("db", text), field("sequence", optional(text)),
                      field("ts_us", number), field("ts_ns", number), field("schema", text), field("table", text),
                      field("txId", number), field("lsn", number), field("xmin", number),
                      field("origin", optional(text)), field("origin_lsn", number)}};
}

ConnectSchema transaction_schema() {
  return {.type = structure,
          .name = "event.block",
          .version = 1,
          .members = {field("id", {string}), field("total_order", {int64}), field("data_collection_order", {int64})}};
}

Value integer_or_null(std::optional<std::int64_t> number) { return number ? Value::of_integer(*number) : Value(); }

/// From `0/16B3748`.
std::optional<std::int64_t> parse_lsn(std::string_view text) {
  std::uint32_t high = 0;
  std::uint32_t low = 0;
  const char* const slash = std::from_chars(text.begin(), text.end(), high, 16).ptr;
  if (slash == text.end() || std::from_chars(slash + 1, text.end(), low, 16).ec != std::errc()) return std::nullopt;
  return static_cast<std::int64_t>(std::uint64_t{high} << 32 | low);
}

/// A JSON array, as text, by which changes sort in the order of their commits.
Value sequence_of(std::optional<std::int64_t> commit, std::optional<std::int64_t> change, Arena& arena) {
  if (!commit || !change) return {};
  char* const first = arena.allocate<char>(2 * max_integer_chars + std::size(R"(["",""])"));
  return Value::of_text({first, fmt::format_to(first, FMT_COMPILE(R"(["{}","{}"])"), *commit, *change)});
}

}  // namespace

ConnectSchema envelope_schema(const std::string& topic, const ConnectSchema& row) {
  const ConnectSchema number = optional({int64});
  return {.type = structure,
          .name = topic + ".Envelope",
          .version = 2,
          .members = {field("before", optional(row)), field("after", optional(row)), field("source", source_schema()),
                      field("transaction", optional(transaction_schema())), field("op", {string}),
                      field("ts_ms", number), field("ts_us", number), field("ts_ns", number)}};
}

void Envelope::start(const Record& record, const Options& options, ValuePool& values) {
  now_ = unix_nanos_now();
  const std::int64_t changed = parse_number<std::int64_t>(metadata_text(record, created_at_)).value_or(now_);
  const std::optional<std::int64_t> lsn = parse_lsn(metadata_text(record, lsn_));
  const std::vector<std::string>& name = record.table->qualified_name;
  source_ = {Value::of_text(debezium_version),
             Value::of_text("postgresql"),
             Value::of_text(options.topic_prefix),
             Value::of_integer(changed / 1'000'000),
             Value::of_text(record.operation == Operation::snapshot ? "true" : "false"),
             Value::of_text(options.database.empty() ? metadata_text(record, database_) : options.database),
             sequence_of(parse_lsn(metadata_text(record, commit_lsn_)), lsn, values.arena()),
             Value::of_integer(changed / 1'000),
             Value::of_integer(changed),
             Value::of_text(name.size() < 2 ? std::string_view() : name[name.size() - 2]),
             Value::of_text(name.empty() ? std::string_view() : name.back()),
             integer_or_null(parse_number<std::int64_t>(metadata_text(record, transaction_))),
             integer_or_null(lsn)};
}

Envelope::Fields Envelope::around(std::string_view operation, Value before, Value after) const {
  return {before,
          after,
          Value::of_list(source_),
          Value(),
          Value::of_text(operation),
          Value::of_integer(now_ / 1'000'000),
          Value::of_integer(now_ / 1'000),
          Value::of_integer(now_)};
}

}  // namespace penstock::debezium
