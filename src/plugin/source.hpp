#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/batch.hpp"
#include "core/mark.hpp"
#include "plugin/context.hpp"
#include "plugin/format.hpp"
#include "plugin/table_catalog.hpp"
#include "plugin/verification.hpp"

namespace penstock {

/// What earlier runs did with one partition.
struct Resume {
  /// All up to here is durable everywhere, so reading goes on after it. Nothing means the epoch's start.
  std::optional<Mark> position;
  /// The most that any destination has. Destinations skip up to their marks, so the source may keep this epoch only
  /// if its data up to here is still the same.
  Mark furthest;
  /// The least of the destinations' own marks, if each has one in that epoch. It may be past the saved position.
  std::optional<Mark> held_by_all;
};

/// Where records come from. `open` and `read` are called on one thread; either is repeated after a transient error.
class Source {
 public:
  enum class Read : std::uint8_t { more, ended };

  virtual ~Source() = default;

  /// `partitions` has only those that an earlier run got somewhere with, so at first it is empty.
  virtual Status open(const std::vector<Resume>& partitions) = 0;
  /// Waits until something is ready or `Context::stop` is raised, then fills the empty `batch` with what is ready
  /// and does not wait for more. The batch may stay empty, and is ignored on failure. Once `stop` is raised, it is
  /// called until a batch stays empty, so give only what would otherwise be lost.
  virtual Result<Read> read(Batch& batch) = 0;

  /// All up to `mark` is durable, and the position is saved. Called on another thread; must not wait.
  virtual void acknowledge(const Mark& /*mark*/) {}
  /// The share of its known work that the source has read, from 0 to 1. Called on another thread.
  [[nodiscard]] virtual std::optional<double> progress() const { return std::nullopt; }
  /// Whether the next run gets what this one read and did not deliver.
  [[nodiscard]] virtual bool can_read_again() const { return true; }
};

struct SourceFactory {
  std::function<std::unique_ptr<Source>(const Context&)> create;
  /// Of a source that reads bytes. The engine runs its decoder on all cores.
  std::optional<InputFormat> format;
  /// Optional: leaves word in the state for the source, running or not, to take a new snapshot of one table.
  std::function<Status(StateStore&, const std::string& state_owner, const std::string& table)> request_snapshot;
  /// Optional: checks all that it needs of its server, and changes nothing. It adds made-up records to `probes`: for
  /// each table a whole row, and after it the changes that could come with unknown values. A source with a
  /// `format` adds none, and a sample stands in.
  std::function<Status(const Context&, const std::vector<Resume>&, Findings&, Batch& probes)> diagnose;
  /// Optional.
  std::function<Result<std::unique_ptr<VerifiedSource>>(const Context&)> open_for_verify;
  /// Optional.
  std::function<Result<std::unique_ptr<TableCatalog>>(const Context&)> open_catalog;

  /// T has `std::unique_ptr<Source> create(const Context&) const`, which opens nothing, and may have a
  /// `ChosenFormat<InputFormat> format` and the optional functions above.
  template <class T>
  static SourceFactory from(T configured) {
    static_assert(
        requires(const T& settings, const Context& context) { settings.create(context); },
        "a source's settings need `std::unique_ptr<Source> create(const Context&) const`");
    SourceFactory factory;
    if constexpr (requires { configured.format.format; }) factory.format = configured.format.format;
    if constexpr (requires { &T::request_snapshot; }) factory.request_snapshot = &T::request_snapshot;
    if constexpr (requires { &T::diagnose; }) factory.diagnose = std::bind_front(&T::diagnose, configured);
    if constexpr (requires { &T::open_for_verify; })
      factory.open_for_verify = std::bind_front(&T::open_for_verify, configured);
    if constexpr (requires { &T::open_catalog; }) factory.open_catalog = std::bind_front(&T::open_catalog, configured);
    factory.create = [configured = std::move(configured)](const Context& context) {
      return configured.create(context);
    };
    return factory;
  }
};

}  // namespace penstock

#define PENSTOCK_SOURCE(name, T) PENSTOCK_PLUGIN(::penstock::SourceFactory, name, T)
