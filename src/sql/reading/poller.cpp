#include "sql/reading/poller.hpp"

#include <algorithm>

#include "core/log.hpp"
#include "core/temporal_parsing.hpp"
#include "core/text.hpp"
#include "sql/reading/catalog.hpp"
#include "sql/reading/offsets.hpp"
#include "state/packing.hpp"

namespace penstock::sql {
namespace {

using Manner = Subject::Manner;

/// Tells it from the bookmarks of a plugin's other modes too.
constexpr std::string_view place_version = "poll 1";
constexpr std::chrono::seconds long_wait{5};
constexpr int rest_per_look = 2;

/// The offsets of MariaDB and SQLite hold a time as the server's text.
std::optional<Timestamp> time_in(Value offset) {
  if (offset.is(Type::timestamp)) return offset.timestamp();
  if (offset.is(Type::zoned_timestamp)) return offset.zoned_timestamp().utc;
  if (!offset.is(Type::text)) return std::nullopt;
  if (const auto zoned = parse_iso_zoned_timestamp(offset.chars())) return zoned->utc;
  return parse_iso_timestamp(offset.chars());
}

/// For how long a clock may go on giving new rows this offset, judged by its digits.
Result<Duration> tick_of(std::string_view ceiling) {
  using namespace std::chrono_literals;
  ValuePool values;
  const std::vector<Value> parts = PENSTOCK_TRY(unpack_values(ceiling, values));
  const std::optional<Timestamp> time = parts.empty() ? std::nullopt : time_in(parts.front());
  // No zone's clock is a day away from ours.
  if (!time || std::abs(time->seconds - unix_nanos_now() / 1'000'000'000) > seconds_per_day) return Duration();
  if (time->picos == 0) return Duration(1s);
  // Clocks that show milliseconds move in steps of up to 16.
  return Duration(time->picos % (picos_per_second / 1000) == 0 ? 16ms : 0ms);
}

}  // namespace

std::string Poller::Place::packed() const {
  return Packer().text(place_version).text(fingerprint).text(bookmark).number(is_copied ? 1 : 0).take();
}

Poller::Poller(std::unique_ptr<Subject> subject, const PollingSettings& settings, const Context& context,
               std::optional<std::size_t> most_rows)
    : subject_(std::move(subject)), settings_(settings), context_(context), most_rows_(most_rows) {}

Status Poller::resume(std::span<const Resume> partitions) {
  const std::string partition = subject_->partition();
  progress_ = PENSTOCK_TRY(Progress::resume(partition, partitions));
  has_given_rows_ = std::ranges::any_of(partitions, [&](auto& each) { return each.furthest.partition == partition; });
  if (progress_.bookmark().empty()) return {};
  Unpacker unpacker(progress_.bookmark());
  if (unpacker.text() != place_version) {
    return fatal_error("the saved position is of another mode, or of a newer release",
                       "give this source a new id to start it afresh");
  }
  place_ = {unpacker.text(), unpacker.text(), unpacker.number() != 0};
  return unpacker.finish();
}

bool Poller::goes_on(const Subject::Outline& outline) const {
  return place_.fingerprint == outline.fingerprint && (place_.is_copied || !place_.bookmark.empty());
}

Result<Poller::Next> Poller::read(odbc::Connection& connection, std::size_t thread, Batch& batch) {
  Result<Next> next = step(connection, thread, batch);
  if (!next.ok() || *next != Next::more) interrupt();
  if (next.ok()) return next;
  Error error = subject_->blamed_for(next.error());
  // No record is at hand to blame.
  if (error.kind == Error::Kind::record) error.kind = Error::Kind::fatal;
  return error;
}

Result<Poller::Next> Poller::step(odbc::Connection& connection, std::size_t thread, Batch& batch) {
  if (!scan_) return start_poll(connection, thread);
  if (std::exchange(owes_schema_, false)) {
    add_marker(Marker::schema, batch);
    // Only a saved mark tells the next run that a destination may have rows of this copy.
    batch.is_awaited = manner_ == Manner::copied && !has_given_rows_;
    return Next::more;
  }
  return read_rows(batch);
}

Result<Poller::Next> Poller::start_poll(odbc::Connection& connection, std::size_t thread) {
  const Subject::Outline outline = PENSTOCK_TRY(subject_->inspect(connection));
  manner_ = outline.manner;
  changes_only_by_commits_ = outline.changes_only_by_commits && manner_ != Manner::repeated;
  if (outline.fingerprint != place_.fingerprint) {
    if (!place_.bookmark.empty() && manner_ != Manner::repeated)
      log::warn(context_.id + ": " + subject_->label() +
                " no longer fits its saved offset, and is read from the start");
    place_ = {outline.fingerprint};
    ceiling_.reset();
  }
  if (manner_ == Manner::copied && place_.is_copied) return Next::interval;
  if (manner_ == Manner::repeated) place_.bookmark.clear();

  std::optional<std::size_t> most_rows = most_rows_;
  const bool saves_offsets = manner_ == Manner::incremental && !most_rows_;
  if (saves_offsets && !settings_.delay && !ceiling_)
    sight_ = PENSTOCK_TRY(subject_->sight(connection, place_.bookmark));
  if (saves_offsets && (settings_.delay > Duration() || sight_ != Sight::needless)) {
    if (const Next next = PENSTOCK_TRY(settle(connection)); next != Next::more) return next;
    // With nothing to read, only the columns are wanted.
    if (ceiling_->empty()) most_rows = 0;
  }
  scan_ = PENSTOCK_TRY(subject_->scan(connection, place_.bookmark, ceiling_.value_or(""), most_rows));
  PENSTOCK_TRY(prepare_records(thread));
  owes_truncate_ = manner_ == Manner::copied && has_given_rows_;
  return Next::more;
}

Result<Poller::Next> Poller::settle(odbc::Connection& connection) {
  const auto now = std::chrono::steady_clock::now();
  if (!ceiling_) {
    std::string ceiling = PENSTOCK_TRY(subject_->find_ceiling(connection, place_.bookmark));
    const bool has_delay = settings_.delay > Duration();
    writers_.clear();
    tick_ends_at_.reset();
    if (!ceiling.empty() && !has_delay) {
      const Duration tick = ceiling == settled_ceiling_ ? Duration() : PENSTOCK_TRY(tick_of(ceiling));
      tick_ends_at_ = std::chrono::steady_clock::now() + tick;
    }
    ceiling_ = std::move(ceiling);
    warn_at_ = now + long_wait;
    if (!ceiling_->empty() && has_delay) return Next::delay;
  }
  if (tick_ends_at_) {
    if (std::chrono::steady_clock::now() < *tick_ends_at_) return Next::writers;
    if (sight_ != Sight::clock_only) writers_ = PENSTOCK_TRY(find_writers(connection, *ceiling_));
    tick_ends_at_.reset();
  } else if (!writers_.empty() && now >= look_again_at_) {
    const Writers open = PENSTOCK_TRY(find_writers(connection, *ceiling_));
    std::erase_if(writers_, [&](const std::string& writer) { return !open.contains(writer); });
  }
  if (writers_.empty()) return Next::more;
  if (warn_at_ && now > *warn_at_) {
    warn_at_.reset();
    const std::string which = sight_ == Sight::transactions ? " (" + *writers_.begin() + ")" : "";
    log::warn(context_.id + ": " + subject_->label() + " waits for an open transaction" + which +
              " that may have written to it; end that, or set `delay` to wait a fixed time instead");
  }
  return Next::writers;
}

Result<Writers> Poller::find_writers(odbc::Connection& connection, std::string_view ceiling) {
  const auto start = std::chrono::steady_clock::now();
  const NewOffsets offsets{[&] { return subject_->checksum(connection, place_.bookmark, ceiling); },
                           [&] { return subject_->scan_offsets(connection, place_.bookmark, ceiling); }};
  Result<Writers> writers = sight_ == Sight::transactions ? open_transactions(connection, subject_->table())
                                                          : uncommitted_offsets(connection, offsets);
  // A look at many rows must not keep the server busy for as long as a transaction stays open.
  const auto end = std::chrono::steady_clock::now();
  look_again_at_ = end + (end - start) * rest_per_look;
  return writers;
}

Status Poller::prepare_records(std::size_t thread) {
  TableSchema schema = PENSTOCK_TRY(subject_->schema_of(scan_->columns()));
  const bool is_new = !maker_ || *maker_->schema() != schema;
  if (is_new && !most_rows_) owes_schema_ = true;
  if (std::exchange(thread_, thread) == thread && !is_new) return {};
  RecordMaker::Options options{context_.id, settings_.has_headers ? settings_.header_prefix : ""};
  if (settings_.query.empty() && settings_.has_headers)
    options.fixed.emplace_back(options.header_prefix + "threadNumber", std::to_string(thread));
  if (!settings_.query.empty()) options.tables = join(tables_of(scan_->columns()), ",");
  maker_.emplace(std::move(schema), jdbc_codes_of(scan_->columns()), std::move(options));
  return {};
}

Result<Poller::Next> Poller::read_rows(Batch& batch) {
  if (std::exchange(owes_truncate_, false)) {
    add_marker(Marker::truncate, batch);
    return Next::more;
  }
  PENSTOCK_TRY(scan_->fetch(batch.values, context_.batch_records, fetched_));
  const std::size_t count = fetched_.rows.size();
  for (const odbc::Row& row : fetched_.rows) maker_->fill(progress_.add(batch), Operation::create, row, batch);
  has_given_rows_ = has_given_rows_ || count > 0;

  const auto place_after = [fingerprint = place_.fingerprint, bookmark_after = fetched_.bookmark_after, count,
                            ends_copy = fetched_.is_last && manner_ == Manner::copied](std::size_t given) {
    return Place{fingerprint, bookmark_after(given), ends_copy && given == count};
  };
  const Place before = std::exchange(place_, place_after(count));
  if (count > 0) {
    progress_.finish(batch, [place_after](std::size_t given) { return place_after(given).packed(); });
  } else if (place_ != before && !most_rows_) {
    add_marker(Marker::commit, batch);
  }
  if (!fetched_.is_last) return Next::more;
  settled_ceiling_ = std::exchange(ceiling_, {}).value_or("");
  return Next::interval;
}

void Poller::add_marker(Marker marker, Batch& batch) {
  maker_->mark(progress_.add(batch), marker, batch.values);
  progress_.finish(batch, [packed = place_.packed()](std::size_t) { return packed; });
}

}  // namespace penstock::sql
