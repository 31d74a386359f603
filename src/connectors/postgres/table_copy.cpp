#include "connectors/postgres/table_copy.hpp"

#include <fmt/core.h>

#include <charconv>

#include "core/json_writer.hpp"

namespace penstock::postgres {

Status TableCopy::start(const std::string& from) {
  position_head_ = R"({"type":1,"table":)" + to_json(reader_.table_name()) + R"(,"ctid":")";
  return connection_.start_copy(
      fmt::format("COPY (SELECT ctid, {} FROM {}) TO STDOUT", reader_.layout().select_list(), from));
}

Result<bool> TableCopy::read(Batch& batch) {
  constexpr std::size_t batch_bytes = std::size_t{256} << 10;
  PENSTOCK_TRY(reader_.use(batch.values));
  const Value metadata = table_metadata(reader_, context_.id, batch.values);
  for (std::size_t bytes = 0; bytes < batch_bytes && batch.records.size() < context_.batch_records;) {
    const std::optional<std::string_view> line = PENSTOCK_TRY(connection_.take_copied());
    if (!line) {
      batch.add(end_of_copy).marker = Marker::snapshot_end;
      return false;
    }
    if (line->empty() && !connection_.wait_for_input(StopSignal::forever)) return transient_error("stopped");
    if (!line->empty()) PENSTOCK_TRY(add_row(*line, metadata, batch));
    bytes += line->size();
  }
  return true;
}

Status TableCopy::add_row(std::string_view line, Value metadata, Batch& batch) {
  Offset place;
  const char* const comma = std::from_chars(line.begin() + 1, line.end(), place.first).ptr;
  const char* const tab = std::from_chars(comma + 1, line.end(), place.second).ptr + 1;
  const std::string_view ctid(line.begin(), tab);

  // The position, and right behind it the row.
  char* const first = batch.values.arena().allocate<char>(position_head_.size() + line.size() + 1);
  char* const position_end =
      std::ranges::copy(std::string_view("\"}"),
                        std::ranges::copy(ctid, std::ranges::copy(position_head_, first).out).out)
          .out;
  char* const row_end = std::copy(tab + 1, line.end() - 1, position_end);

  Record& record = batch.add(place);
  record.operation = Operation::snapshot;
  record.position = Value::of_bytes({first, position_end});
  record.metadata = metadata;
  record.after = PENSTOCK_TRY(reader_.read_copied({position_end, row_end}, batch.values));
  record.key = reader_.key_of(record.after, batch.values);
  reader_.finish(record, line.size(), batch);
  return {};
}

}  // namespace penstock::postgres
