#include <fmt/core.h>

#include <map>

#include "core/text.hpp"
#include "core/vitals.hpp"
#include "server/routes.hpp"

namespace penstock::server {
namespace {

using Condition = PipelineState::Condition;
using Labels = std::vector<std::pair<std::string_view, std::string>>;

struct Family {
  std::string_view name;
  std::string_view type;
  std::string_view help;
};

constexpr Family info{"conduit_info", "gauge", "The version of Penstock."};
constexpr Family pipeline_count{"conduit_pipelines", "gauge", "Pipelines by status."};
constexpr Family pipeline_status{"conduit_pipeline_status", "gauge", "1 running, 2 stopped, 3 degraded, 4 recovering."};
constexpr Family recoveries{"pipeline_recovering_count", "counter", "Passing faults that were waited out."};
constexpr Family connectors{"conduit_connectors", "gauge", "Connectors by type."};
constexpr Family processors{"conduit_processors", "gauge", "Processors by plugin."};
constexpr Family viewers{"conduit_inspector_sessions", "gauge", "Clients that watch a component."};
constexpr Family dropped{"conduit_inspector_dropped_records_total", "counter", "Records that they were not shown."};
constexpr Family connector_bytes{"conduit_connector_bytes", "histogram", "The size of a record read or written."};
constexpr Family connector_time{"conduit_connector_execution_duration_seconds", "histogram",
                                "The time to read or write a record."};
constexpr Family queue_bytes{"conduit_dlq_bytes", "histogram", "The size of a dead letter."};
constexpr Family queue_time{"conduit_dlq_execution_duration_seconds", "histogram", "The time to write a dead letter."};
constexpr Family pipeline_time{"conduit_pipeline_execution_duration_seconds", "histogram",
                               "The time from reading a record to writing it."};
constexpr Family processor_time{"conduit_processor_execution_duration_seconds", "histogram",
                                "The time to process a record."};
constexpr Family pipeline_lag{"penstock_pipeline_lag_seconds", "gauge",
                              "The age of the oldest record that is not yet written."};
constexpr Family waiting{"penstock_pipeline_wait_seconds", "gauge",
                         "The longest that a batch or call has been under way."};
constexpr Family standby{"penstock_pipeline_standby", "gauge", "1 while it waits for a seat, 0 while it is active."};
constexpr Family dead_letters{"penstock_dead_letters_total", "counter",
                              "Records that became dead letters in this run."};
constexpr Family refused{"penstock_reload_refused", "gauge", "1 for a file that the last reload did not apply."};

/// Prometheus's text format, which wants each family in one piece.
class Exposition {
 public:
  template <class Number>
  void add(const Family& family, const Labels& labels, Number value) {
    lines_of(family) += fmt::format("{}{{{}}} {}\n", family.name, spelled(labels), value);
  }

  /// Requires some labels.
  void add(const Family& family, const Labels& labels, const Histogram& histogram) {
    const std::string pairs = spelled(labels);
    const std::string bucket_start = fmt::format("{}_bucket{{{},le=\"", family.name, pairs);
    std::string& lines = lines_of(family);
    std::uint64_t count = 0;
    std::size_t bucket = 0;
    for (const std::string& bound : spelled(histogram.bounds())) {
      count += histogram.count_in(bucket++);
      lines.append(bucket_start).append(bound).append("\"} ").append(std::to_string(count)).push_back('\n');
    }
    lines += fmt::format("{0}_sum{{{1}}} {2}\n{0}_count{{{1}}} {3}\n", family.name, pairs, histogram.sum(), count);
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, lines] : families_) all += lines;
    return all;
  }

 private:
  std::string& lines_of(const Family& family) {
    std::string& text = families_[family.name];
    if (text.empty()) text = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", family.name, family.help, family.type);
    return text;
  }

  static std::string spelled(const Labels& labels) {
    std::string text;
    for (const auto& [name, label] : labels) {
      text.append(text.empty() ? "" : ",").append(name).append("=\"");
      for (const char byte : printable(label)) {
        if (byte == '"' || byte == '\\') text += '\\';
        text += byte;
      }
      text += '"';
    }
    return text;
  }

  /// With one more for the rest.
  const std::vector<std::string>& spelled(const Histogram::Bounds& bounds) {
    std::vector<std::string>& texts = bounds_[&bounds];
    if (!texts.empty()) return texts;
    for (const double bound : bounds) texts.push_back(fmt::format("{}", bound));
    texts.emplace_back("+Inf");
    return texts;
  }

  std::map<std::string_view, std::string> families_;
  std::map<const Histogram::Bounds*, std::vector<std::string>> bounds_;
};

void add_run(Exposition& out, const std::string& name, const Listed& listed) {
  const RunReport& run = *listed.run;
  std::map<std::pair<std::string_view, bool>, const ComponentOutline*> written;
  if (listed.outline != nullptr) {
    for (const ComponentOutline& each : listed.outline->components)
      written.try_emplace({each.id, each.is_processor()}, &each);
  }
  const auto plugin_as_written = [&](const Meter& meter, bool is_processor) {
    const auto component = written.find({meter.component.full_id, is_processor});
    return component != written.end() ? component->second->plugin() : meter.component.plugin;
  };
  const Labels::value_type pipeline{"pipeline_name", name};
  out.add(recoveries, {pipeline}, run.status.recoveries);
  out.add(dead_letters, {pipeline}, run.status.dead_letters);
  out.add(pipeline_time, {pipeline}, run.meters->seconds);
  const auto add_connector = [&](const Meter& meter, const char* type) {
    const Labels labels{pipeline,
                        {"plugin", plugin_as_written(meter, false)},
                        {"type", type},
                        {"component_id", meter.component.full_id}};
    out.add(connector_bytes, labels, meter.bytes);
    out.add(connector_time, labels, meter.seconds);
  };
  for (const Meter& meter : run.meters->sources) add_connector(meter, "source");
  for (std::size_t lane = 0; lane < run.plan->destinations.size(); ++lane)
    add_connector(run.meters->lanes[lane], "destination");
  if (run.plan->dead_letters.destination) {
    const Meter& meter = run.meters->lanes.back();
    out.add(queue_bytes, {pipeline, {"plugin", meter.component.plugin}}, meter.bytes);
    out.add(queue_time, {pipeline, {"plugin", meter.component.plugin}}, meter.seconds);
  }
  for (const Meter& meter : run.meters->processors) {
    out.add(processor_time,
            {pipeline, {"processor", plugin_as_written(meter, true)}, {"component_id", meter.component.full_id}},
            meter.seconds);
  }
}

void add_vitals(Exposition& out, const std::string& name, const Listed& listed) {
  const Labels::value_type pipeline{"pipeline_name", name};
  out.add(standby, {pipeline}, listed.run->is_standby ? 1 : 0);
  out.add(pipeline_lag, {pipeline}, Meter::Seconds(listed.run->meters->lag()).count());
  out.add(waiting, {pipeline}, Meter::Seconds(listed.longest_wait).count());
  for (const Meter& source : listed.run->meters->sources) {
    for (auto& [gauge, value, labels] : vitals::Readings::of(source.component.full_id)) {
      labels.insert(labels.begin(), {pipeline, {"component_id", source.component.full_id}});
      out.add({gauge.name, "gauge", gauge.help}, labels, value);
    }
  }
}

void add_totals(Exposition& out, const std::vector<Listed>& all) {
  std::map<std::string, std::size_t> by_status;
  std::map<std::string, std::size_t> by_type;
  std::map<std::string, std::size_t> by_plugin;
  for (const char* each : {"running", "userstopped", "systemstopped", "degraded", "recovering"}) by_status[each] = 0;
  for (const Listed& listed : all) {
    const char* const by_whom = listed.condition != Condition::stopped ? ""
                                : listed.ended_by_itself()             ? "system"
                                                                       : "user";
    ++by_status[by_whom + name_of(listed.condition)];
    if (listed.outline == nullptr) continue;
    for (const ComponentOutline& component : listed.outline->components)
      ++(component.is_processor() ? by_plugin[component.plugin()] : by_type[component.text("type")]);
  }
  for (const auto& [name, count] : by_status) out.add(pipeline_count, {{"status", name}}, count);
  for (const auto& [name, count] : by_type) out.add(connectors, {{"type", name}}, count);
  for (const auto& [name, count] : by_plugin) out.add(processors, {{"type", name}}, count);
}

void add_inspection(Exposition& out, const Inspector& inspector) {
  std::map<std::string, std::pair<std::size_t, std::uint64_t>> by_component;
  for (const auto& [place, tap] : inspector.taps()) {
    by_component[place.first].first += tap->viewer_count();
    by_component[place.first].second += tap->dropped();
  }
  for (const auto& [id, counts] : by_component) {
    out.add(viewers, {{"component_id", id}}, counts.first);
    out.add(dropped, {{"component_id", id}}, counts.second);
  }
}

Result<Reply> metrics(Fleet& fleet, const std::string& version, const Call& /*call*/) {
  Exposition out;
  out.add(info, {{"version", version}}, 1);
  const std::vector<Listed> all = fleet.list();
  add_totals(out, all);
  std::map<std::string, std::size_t> name_uses;
  for (const Listed& listed : all) ++name_uses[listed.name()];
  for (const Listed& listed : all) {
    // Two series must not have the same labels.
    const std::string name = name_uses[listed.name()] > 1 ? listed.id : listed.name();
    out.add(pipeline_status, {{"pipeline_name", name}}, static_cast<int>(listed.condition));
    if (listed.run) add_run(out, name, listed);
    if (listed.is_running()) add_vitals(out, name, listed);
  }
  for (const auto& [file, error] : fleet.refusals()) out.add(refused, {{"file", file}}, 1);
  add_inspection(out, fleet.inspector());
  return Reply{.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = out.text()};
}

}  // namespace

void add_metrics_routes(Router& router, Fleet& fleet, const std::string& version) {
  router.add("GET", "/metrics", "Metrics in Prometheus's text format.",
             std::bind_front(metrics, std::ref(fleet), version));
}

}  // namespace penstock::server
