#pragma once

#include <atomic>
#include <chrono>
#include <optional>

#include "connectors/postgres/change_decoder.hpp"
#include "connectors/postgres/feed.hpp"
#include "plugin/context.hpp"

namespace penstock::postgres {

/// Cuts the changes of a slot into batches that end, where they can, with a transaction.
class ChangeStream {
 public:
  /// All arguments must outlive it. With `end`, it stops at the first commit from there on.
  ChangeStream(Feed& feed, CapturedTables& tables, const Context& context, Offset position, std::optional<Lsn> end)
      : feed_(feed), tables_(tables), context_(context), decoder_(tables, context.id, position), end_(end) {}

  /// The batch stays empty if nothing comes for about a second.
  Status read(Batch& batch);

  [[nodiscard]] bool has_ended() const { return is_past_end() && decoder_.position().first == decoder_.reached(); }
  [[nodiscard]] bool is_inside_transaction() const { return decoder_.is_inside_transaction(); }
  [[nodiscard]] Lsn reached() const { return decoder_.reached(); }

 private:
  using Clock = std::chrono::steady_clock;

  Status fill(Batch& batch);
  Status add_markers(Batch& batch);
  [[nodiscard]] bool is_past_end() const { return end_ && !is_inside_transaction() && reached() >= *end_; }

  Feed& feed_;
  CapturedTables& tables_;
  const Context& context_;
  ChangeDecoder decoder_;
  std::optional<Lsn> end_;
  Clock::time_point last_batch_;
};

}  // namespace penstock::postgres
