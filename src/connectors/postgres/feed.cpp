#include "connectors/postgres/feed.hpp"

#include <array>

#include "connectors/postgres/wire.hpp"
#include "core/temporal.hpp"

namespace penstock::postgres {
namespace {

using namespace std::chrono_literals;

constexpr Duration report_interval = 1s;

Error stream_ended() { return transient_error("the server ended the stream of changes"); }

}  // namespace

Feed::Feed(Connection connection, const std::atomic<Lsn>& durable, const SlotWatch& watch, Duration timeout)
    : connection_(std::move(connection)), durable_(durable), watch_(watch), timeout_(timeout), thread_([this] {
        keep_alive();
      }) {}

Feed::~Feed() {
  ended_.raise();
  thread_.join();
  if (connection_ && send_status(durable_, false).ok()) connection_->end_replication();
}

std::unique_lock<std::mutex> Feed::lock() {
  std::unique_lock held(mutex_);
  last_read_ = Clock::now();
  // A failure shows in the next read.
  if (connection_) std::ignore = report(/*asks_for_reply=*/!has_heard_ && last_read_ - last_heard_ > timeout_ / 4);
  return held;
}

Result<std::optional<Feed::Message>> Feed::take() {
  if (!connection_) return stream_ended();
  const Result<std::optional<std::string_view>> taken = connection_->take_copied();
  if (!taken.ok()) [[unlikely]] {
    if (connection_->sqlstate() != "42704") return taken.error();
    return fatal_error(taken.error().message + " as of changes that the slot still holds",
                       "drop the slot and set `logrepl.onLostSlot: snapshot`, or go back to the old publication");
  }
  const std::optional<std::string_view>& copied = *taken;
  if (!copied) return stream_ended();
  if (copied->empty()) return std::optional<Message>();
  has_heard_ = true;

  WireReader reader(*copied);
  const char kind = reader.letter();
  const auto lsn = reader.number<Lsn>();
  reader.take(kind == 'w' ? 16 : 8);
  if (kind == 'w') return std::optional(Message{lsn, reader.rest()});
  received_ = std::max(received_, lsn);
  // A server that shuts down waits until all is flushed, or written if nothing is said to be flushed. It must not wait
  // for our destinations.
  if (reader.letter() != 0) PENSTOCK_TRY(send_status(0, false));
  return std::optional(Message{lsn});
}

Status Feed::wait(Duration longest) {
  if (!connection_) return stream_ended();
  const Clock::time_point now = Clock::now();
  if (std::exchange(has_heard_, false)) last_heard_ = now;
  if (now - last_heard_ > timeout_) {
    connection_.reset();
    return transient_error("the server has not answered for " + SettingType<Duration>::print(timeout_));
  }
  PENSTOCK_TRY(report(/*asks_for_reply=*/now - last_heard_ > timeout_ / 4));
  std::ignore = connection_->wait_for_input(std::min({longest, report_interval, timeout_ / 4}));
  return {};
}

Status Feed::report(bool asks_for_reply) {
  asks_for_reply = asks_for_reply && Clock::now() - last_question_ >= timeout_ / 4;
  if (asks_for_reply) last_question_ = Clock::now();
  if (!asks_for_reply && durable_ == reported_ && Clock::now() - last_report_ < report_interval * 0.9) return {};
  reported_ = durable_;
  last_report_ = Clock::now();
  return send_status(reported_, asks_for_reply);
}

Status Feed::send_status(Lsn flushed, bool asks_for_reply) {
  std::array<char, 34> message{'r'};
  char* to = put_number(message.data() + 1, std::max(received_, flushed));
  to = put_number(put_number(to, flushed), flushed);
  *put_number(to, static_cast<std::uint64_t>(unix_nanos_now() / 1000 - unix_micros_at_server_epoch)) =
      asks_for_reply ? 1 : 0;
  return connection_->send_copied({message.data(), message.size()});
}

void Feed::keep_alive() {
  while (ended_.sleep_for(report_interval / 2)) {
    const std::scoped_lock lock(mutex_);
    if (!connection_) return;
    // A server cannot shut down while it is still trying to send to us.
    const bool is_in_the_way = watch_.saw_server_leave() && Clock::now() - last_read_ > report_interval * 2;
    if (is_in_the_way || !report(false).ok()) connection_.reset();
  }
}

}  // namespace penstock::postgres
