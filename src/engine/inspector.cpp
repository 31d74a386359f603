#include "engine/inspector.hpp"

#include <algorithm>

#include "engine/shown_value.hpp"
#include "formats/opencdc/envelope.hpp"

namespace penstock {
namespace {

using namespace std::chrono_literals;

// A tap takes at most 100 samples and 200 kB a second, and after a pause a second's worth at once.
constexpr auto cost_of_sample = 10ms;
constexpr auto cost_of_byte = 5us;
constexpr auto most_saved = 1s;
constexpr std::size_t max_queued_bytes = std::size_t{1} << 20;

std::optional<std::string> sample_of(Record record, ValuePool& values) {
  for (Value* part : {&record.position, &record.metadata, &record.key, &record.before, &record.after}) {
    const Result<Value> safe = without_secrets(*part, values);
    if (!safe.ok()) return std::nullopt;
    *part = *safe;
  }
  thread_local opencdc::EnvelopeWriter envelope;
  Buffer json;
  if (!envelope.write(record, values, json).ok()) return std::nullopt;
  return std::string(json.view());
}

}  // namespace

void Tap::offer(std::span<const Record> records, ValuePool& values) {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  paid_until_ = std::max(paid_until_, now - most_saved);
  for (; !records.empty() && paid_until_ <= now; records = records.subspan(1)) {
    if (!records.front().is_change()) continue;
    const std::optional<std::string> sample = sample_of(records.front(), values);
    paid_until_ += std::max<Clock::duration>(cost_of_sample, cost_of_byte * (sample ? std::ssize(*sample) : 0));
    for (Viewer* viewer : viewers_) {
      if (!sample || !viewer->push(*sample)) ++dropped_;
    }
  }
  dropped_ += static_cast<std::size_t>(std::ranges::count_if(records, &Record::is_change)) * viewers_.size();
}

Tap& Inspector::tap(const Place& place) {
  const std::scoped_lock lock(mutex_);
  return taps_[place];
}

std::vector<std::pair<Inspector::Place, const Tap*>> Inspector::taps() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::pair<Place, const Tap*>> all;
  all.reserve(taps_.size());
  for (const auto& [place, tap] : taps_) all.emplace_back(place, &tap);
  return all;
}

Viewer::Viewer(Inspector& inspector, const Inspector::Place& place)
    : inspector_(inspector), tap_(inspector.tap(place)) {
  const std::scoped_lock lock(tap_.mutex_);
  tap_.viewers_.push_back(this);
  ++tap_.viewer_count_;
  ++inspector_.viewer_count_;
}

Viewer::~Viewer() {
  const std::scoped_lock lock(tap_.mutex_);
  std::erase(tap_.viewers_, this);
  --tap_.viewer_count_;
  --inspector_.viewer_count_;
}

void Viewer::on_sample(std::function<void()> wake) {
  const std::scoped_lock lock(mutex_);
  wake_ = std::move(wake);
}

std::optional<std::string> Viewer::take() {
  const std::scoped_lock lock(mutex_);
  if (samples_.empty()) return std::nullopt;
  std::string sample = std::move(samples_.front());
  samples_.pop_front();
  queued_bytes_ -= sample.size();
  return sample;
}

bool Viewer::push(const std::string& sample) {
  const std::scoped_lock lock(mutex_);
  if (queued_bytes_ >= max_queued_bytes) return false;
  queued_bytes_ += sample.size();
  samples_.push_back(sample);
  if (samples_.size() == 1 && wake_) wake_();
  return true;
}

}  // namespace penstock
