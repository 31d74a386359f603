#include "connectors/postgres/capture_source.hpp"

#include <fmt/core.h>

#include "clients/postgres/quoting.hpp"
#include "connectors/postgres/capture_setup.hpp"
#include "connectors/postgres/change_stream.hpp"
#include "connectors/postgres/fitness.hpp"
#include "connectors/postgres/snapshot.hpp"
#include "connectors/postgres/table_copy.hpp"
#include "core/log.hpp"

namespace penstock::postgres {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto survey_interval = 2s;

std::string place_of(const Batch& batch, std::uint32_t origin) {
  const TableSchema* const table = batch.records[origin].table;
  const std::string name = table == nullptr ? "a commit" : join(table->qualified_name, ".");
  const auto [first, second] = batch.offsets[origin];
  if (batch.partition != stream_partition)
    return batch.offsets[origin] == end_of_copy ? name : fmt::format("{}, row at ctid ({},{})", name, first, second);
  return second == 0 ? name : fmt::format("{}, change {} of the commit at {}", name, (second + 1) / 2, lsn_text(first));
}

class CaptureSource final : public Source {
 public:
  CaptureSource(SourceSettings settings, Context context)
      : settings_(std::move(settings)),
        context_(std::move(context)),
        server_(settings_.url, context_),
        store_(context_.state, context_.state_owner) {}

  Status open(const std::vector<Resume>& partitions) override {
    progress_.emplace(partitions);
    PENSTOCK_TRY(dropping_session_on(connect(/*is_start=*/true)));
    orphans_ = progress_->take_orphans(session_->setup.state);
    return {};
  }

  Result<Read> read(Batch& batch) override {
    if (context_.stop.raised()) return Read::more;
    if (!orphans_.empty()) {
      std::tie(batch.partition, batch.epoch) = *orphans_.begin();
      batch.retires_partition = true;
      orphans_.erase(orphans_.begin());
      return Read::more;
    }
    PENSTOCK_TRY(dropping_session_on(fill(batch)));
    progress_->note(batch);
    batch.locate = [&batch](std::uint32_t origin) { return place_of(batch, origin); };
    return session_ && session_->stream && session_->stream->has_ended() ? Read::ended : Read::more;
  }

  void acknowledge(const Mark& mark) override {
    if (mark.partition == stream_partition && mark.epoch == stream_epoch_) durable_ = mark.offset.first;
  }

  [[nodiscard]] std::optional<double> progress() const override {
    const double share = share_read_;
    return share < 0 ? std::nullopt : std::optional(share);
  }

 private:
  /// All that is made again after a failure, from the stored state and `progress_`.
  struct Session {
    Connection connection;
    CaptureSetup::Outcome setup;
    std::optional<Snapshot> snapshot;
    std::optional<CapturedTables> tables;
    std::optional<Feed> feed;
    std::optional<ChangeStream> stream;
    Lsn surveyed_at = 0;
    std::string surveyed_stamp;
    Clock::time_point next_survey;
  };

  Status dropping_session_on(Status status) {
    if (!status.ok()) session_.reset();
    return status;
  }

  Status connect(bool is_start) {
    Connection connection = PENSTOCK_TRY(server_.connect(context_.stop));
    PENSTOCK_TRY(refuse_any(PENSTOCK_TRY(server_problems(connection))));
    Result<Connection> replication = is_start ? server_.connect_once(context_.stop, Connection::Mode::replication)
                                              : server_.connect(context_.stop, Connection::Mode::replication);
    if (!replication.ok())
      return replication.error().kind == Error::Kind::busy ? transient_error(replication.error().message)
                                                           : replication.error();
    CaptureSetup::Outcome setup =
        PENSTOCK_TRY(CaptureSetup(settings_, context_, store_, *progress_, connection, *replication).run(is_start));
    warn_once(setup.survey);
    if (context_.once && !end_) end_ = PENSTOCK_TRY(settled_lsn(connection, context_.stop));
    if (end_ && setup.snapshot) end_ = std::max(*end_, setup.snapshot->lsn);
    if (!watch_) watch_.emplace(server_, settings_.slot, context_.id);

    connection.set_patience(settings_.timeout);
    session_ = std::make_unique<Session>(std::move(connection), std::move(setup));
    session_->surveyed_at = PENSTOCK_TRY(current_lsn(session_->connection));
    CaptureSetup::Outcome& outcome = session_->setup;
    if (!outcome.snapshot) return start_stream(std::move(*replication));
    session_->snapshot.emplace(std::move(outcome.plan), std::move(*replication), *outcome.snapshot,
                               settings_.snapshot_workers, server_, context_);
    return {};
  }

  Status start_stream(Connection replication) {
    Session& session = *session_;
    CaptureState& state = session.setup.state;
    const Offset position = progress_->stream_position(*state.slot);
    // What an earlier run saved is durable, and the server may not have heard of it.
    if (stream_epoch_.exchange(state.slot->epoch) != state.slot->epoch) durable_ = position.first;
    PENSTOCK_TRY(replication.start_copy(
        fmt::format("START_REPLICATION SLOT {} LOGICAL {} (proto_version '1', publication_names {})",
                    identifier(settings_.slot), lsn_text(position.first), literal(identifier(settings_.publication)))));
    session.tables.emplace(context_.id, session.connection, state, store_, session.setup.survey.publication);
    PENSTOCK_TRY(session.tables->learn(std::move(session.setup.survey.tables),
                                       std::min(session.surveyed_at, end_.value_or(UINT64_MAX))));
    session.feed.emplace(std::move(replication), durable_, *watch_, settings_.timeout);
    session.stream.emplace(*session.feed, *session.tables, context_, position, end_);
    session.next_survey = Clock::now() + survey_interval;
    log::info(fmt::format("{}: streaming changes from {}", context_.id, lsn_text(position.first)));
    return {};
  }

  Status fill(Batch& batch) {
    if (!session_) PENSTOCK_TRY(connect(/*is_start=*/false));
    Session& session = *session_;
    if (session.snapshot) {
      const bool has_more = PENSTOCK_TRY(session.snapshot->read(batch));
      share_read_ = session.snapshot->progress();
      // The slot is checked again before the stream starts.
      if (!has_more) session_.reset();
      return {};
    }
    const bool may_survey =
        !context_.once && !session.stream->is_inside_transaction() && Clock::now() >= session.next_survey;
    if (may_survey && PENSTOCK_TRY(survey_again())) {
      session_.reset();
      return {};
    }
    batch.partition = stream_partition;
    batch.epoch = stream_epoch_;
    PENSTOCK_TRY(session.stream->read(batch));
    share_read_ = batch.records.size() <= 1 && session.stream->reached() >= session.surveyed_at ? 1.0 : -1.0;
    if (session.tables->has_requested_snapshot()) session_.reset();
    return {};
  }

  /// Says whether the capture must be set up again.
  Result<bool> survey_again() {
    Session& session = *session_;
    const Clock::time_point started = Clock::now();
    if (!PENSTOCK_TRY(store_.load_requests()).empty()) return true;
    const std::string stamp = PENSTOCK_TRY(commit_stamp(session.connection));
    if (std::exchange(session.surveyed_stamp, stamp) == stamp) {
      session.next_survey = started + survey_interval;
      return false;
    }
    Survey survey = PENSTOCK_TRY(Survey::take(session.connection, settings_, session.setup.state));
    warn_once(survey);
    if (survey.has_news_for(session.setup.state)) return true;
    session.surveyed_at = PENSTOCK_TRY(current_lsn(session.connection));
    PENSTOCK_TRY(session.tables->learn(std::move(survey.tables), session.surveyed_at));
    // With many tables it takes longer, and so is done less often.
    session.next_survey =
        Clock::now() +
        std::max<Clock::duration>(survey_interval, std::min<Clock::duration>((Clock::now() - started) * 200, 1min));
    return false;
  }

  void warn_once(const Survey& survey) {
    std::set<std::string> warnings;
    for (const Error& problem : survey.missing) warnings.insert(problem.message + " any more");
    for (const Error& problem : survey.problems) warnings.insert(problem.text());
    for (const Error& problem : survey.outdated) warnings.insert(problem.text());
    for (const Error& problem : survey.passed_over) warnings.insert("a table is not captured yet: " + problem.text());
    for (const std::string& warning : warnings) {
      if (!warnings_.contains(warning)) log::warn(context_.id + ": " + warning);
    }
    warnings_ = std::move(warnings);
  }

  SourceSettings settings_;
  Context context_;
  Server server_;
  CaptureStore store_;
  std::optional<Progress> progress_;
  std::map<std::string, std::uint64_t> orphans_;
  std::optional<Lsn> end_;
  std::set<std::string> warnings_;
  std::atomic<std::uint64_t> stream_epoch_ = 0;
  std::atomic<Lsn> durable_ = 0;
  std::atomic<double> share_read_ = -1.0;  // Negative while it is not known.
  std::optional<SlotWatch> watch_;
  std::unique_ptr<Session> session_;
};

}  // namespace

std::unique_ptr<Source> make_capture_source(const SourceSettings& settings, const Context& context) {
  return std::make_unique<CaptureSource>(settings, context);
}

}  // namespace penstock::postgres
