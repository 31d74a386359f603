#include "connectors/postgres/slot_watch.hpp"

#include <fmt/core.h>

#include "core/log.hpp"
#include "core/text.hpp"

namespace penstock::postgres {

using namespace std::chrono_literals;

std::optional<Error> retention_warning(const std::string& name, const Slot& slot) {
  constexpr std::uint64_t much = std::uint64_t{1} << 30;
  const bool is_half_way = slot.headroom_bytes && std::cmp_less(*slot.headroom_bytes, slot.retained_bytes);
  if (slot.is_lost || (!is_half_way && slot.retained_bytes < much)) return std::nullopt;
  std::string message = fmt::format("slot {} retains {} of log", quoted(name), describe_bytes(slot.retained_bytes));
  if (slot.headroom_bytes) {
    message += fmt::format(", and after {} more the server may give it up",
                           describe_bytes(static_cast<std::uint64_t>(std::max<std::int64_t>(*slot.headroom_bytes, 0))));
  }
  return fatal_error(message, std::string("let the pipeline catch up") +
                                  (slot.headroom_bytes ? ", or raise max_slot_wal_keep_size" : ""));
}

void SlotWatch::watch() {
  constexpr auto interval = 3s;
  constexpr auto between_warnings = 1min;
  std::optional<Connection> connection;
  std::chrono::steady_clock::time_point next_warning;
  while (stop_.sleep_for(interval)) {
    if (!connection) {
      Result<Connection> opened = server_.connect(stop_);
      if (!opened.ok()) saw_server_leave_ = true;
      if (!opened.ok()) continue;
      connection = std::move(*opened);
      connection->set_patience(between_warnings);
    }
    const Result<std::optional<Slot>> slot = read_slot(*connection, slot_);
    saw_server_leave_ = !slot.ok();
    if (!slot.ok()) connection.reset();
    const std::optional<Error> warning = slot.ok() && *slot ? retention_warning(slot_, **slot) : std::nullopt;
    if (!warning || std::chrono::steady_clock::now() < next_warning) continue;
    log::warn(id_ + ": " + warning->text());
    next_warning = std::chrono::steady_clock::now() + between_warnings;
  }
}

}  // namespace penstock::postgres
