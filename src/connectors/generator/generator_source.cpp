#include "connectors/generator/generator_source.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>

namespace penstock::generator {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Holds a source to its rate and its bursts.
class Pacer {
 public:
  explicit Pacer(const Schedule& schedule) : schedule_(schedule) {}

  /// Waits until a record is due, and says how many are, up to `most`. Gives 0 if `stop` is raised.
  std::size_t wait(std::size_t most, const StopSignal& stop) {
    constexpr Seconds longest_sleep = 1h;
    for (Seconds delay; (delay = time_to_wait()) > 0s;) {
      if (!stop.sleep_for(std::chrono::ceil<Duration>(std::min(delay, longest_sleep)))) return 0;
    }
    if (stop.raised()) return 0;
    if (schedule_.per_second == 0) return most;
    // Lateness is made up for only this far, so that a stall is not followed by a flood.
    constexpr Seconds longest_catch_up = 50ms;
    const Seconds now = elapsed();
    next_due_ = std::max(next_due_, now - longest_catch_up);
    const double due = 1 + (now - next_due_).count() * schedule_.per_second;
    const auto count = static_cast<std::size_t>(std::min(due, static_cast<double>(most)));
    next_due_ += Seconds(static_cast<double>(count) / schedule_.per_second);
    return count;
  }

 private:
  [[nodiscard]] Duration elapsed() const { return Clock::now() - start_; }

  Seconds time_to_wait() {
    const Duration now = elapsed();
    if (schedule_.sleep_time > 0s) {
      const Duration cycle = schedule_.generate_time + schedule_.sleep_time;
      if (now % cycle >= schedule_.generate_time) next_due_ = std::max<Seconds>(next_due_, now - now % cycle + cycle);
    }
    return next_due_ - now;
  }

  Schedule schedule_;
  Clock::time_point start_ = Clock::now();
  Seconds next_due_{};
};

class GeneratorSource final : public Source {
 public:
  GeneratorSource(std::vector<Collection> collections, Schedule schedule, Context context)
      : collections_(std::move(collections)), schedule_(schedule), context_(std::move(context)), pacer_(schedule) {}

  Status open(const std::vector<Resume>& partitions) override {
    if (context_.once && schedule_.record_count == 0) {
      return config_error("a generator with no recordCount never ends", "set recordCount, or run without --once");
    }
    constexpr std::size_t batch_bytes = std::size_t{512} << 10;
    batch_records_ = context_.batch_records;
    makers_.clear();
    for (const Collection& collection : collections_) {
      const std::string prefix = collections_.size() > 1 ? std::to_string(makers_.size()) : "";
      makers_.push_back(PENSTOCK_TRY(RecordMaker::open(collection, prefix)));
      batch_records_ = std::min(batch_records_, 1 + batch_bytes / (1 + makers_.back().image_bytes()));
    }
    std::uint64_t last_epoch = 0;
    for (const Resume& partition : partitions) last_epoch = std::max(last_epoch, partition.furthest.epoch);
    epoch_ = next_epoch(last_epoch);
    pacer_ = Pacer(schedule_);
    return {};
  }

  Result<Read> read(Batch& batch) override {
    std::uint64_t made = made_.load();
    const std::uint64_t left = schedule_.record_count == 0 ? batch_records_ : schedule_.record_count - made;
    if (left == 0) {
      if (context_.once) return Read::ended;
      context_.stop.sleep_for(StopSignal::forever);
      return Read::more;
    }
    const std::size_t count = pacer_.wait(std::min<std::uint64_t>(left, batch_records_), context_.stop);
    batch.epoch = epoch_;
    for (RecordMaker& maker : makers_) maker.start_batch(context_.id, batch.values);
    while (batch.records.size() < count) {
      PENSTOCK_TRY(makers_[random_() % makers_.size()].fill(batch.add({++made}), random_, batch.values));
    }
    made_ = made;
    return Read::more;
  }

  [[nodiscard]] std::optional<double> progress() const override {
    if (schedule_.record_count == 0) return std::nullopt;
    return static_cast<double>(made_.load()) / static_cast<double>(schedule_.record_count);
  }

 private:
  std::vector<Collection> collections_;
  Schedule schedule_;
  Context context_;
  Pacer pacer_;
  std::vector<RecordMaker> makers_;
  Random random_{std::random_device()()};
  std::size_t batch_records_ = 1;
  std::uint64_t epoch_ = 0;
  std::atomic<std::uint64_t> made_ = 0;
};

}  // namespace

std::unique_ptr<Source> make_source(std::vector<Collection> collections, Schedule schedule, const Context& context) {
  return std::make_unique<GeneratorSource>(std::move(collections), schedule, context);
}

}  // namespace penstock::generator
