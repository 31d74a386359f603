#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "core/mark.hpp"
#include "plugin/context.hpp"
#include "plugin/format.hpp"
#include "plugin/table_catalog.hpp"
#include "plugin/verification.hpp"

namespace penstock {

/// Records of one batch and one layout, as that destination's Encoder wrote it.
struct Delivery {
  std::string_view bytes;
  /// Where each record ends in `bytes`, if its encoder has no layout and does not pack.
  std::span<const std::size_t> ends;
  /// How far the destination has come once it holds these bytes; null if no further.
  const Mark* mark = nullptr;
  const Layout* layout = nullptr;
  /// A source's transaction goes on past it. Set only for a transactional destination.
  bool is_inside_transaction = false;

  /// Requires an encoder that has no layout and does not pack.
  [[nodiscard]] std::string_view record(std::size_t index) const {
    const std::size_t start = index == 0 ? 0 : ends[index - 1];
    return bytes.substr(start, ends[index] - start);
  }
};

/// Where records go. Calls never overlap, and after a transient error the same call comes again.
class Destination {
 public:
  virtual ~Destination() = default;

  /// Gives the marks of all that it durably holds; the engine sends none of that again. A destination that cannot
  /// commit marks with its data gives none, and gets each record at least once.
  virtual Result<Marks> open() = 0;
  /// Accepts the deliveries, in order. Their memory is reused after it returns.
  virtual Status write(std::span<const Delivery> deliveries) = 0;
  /// Makes all that was accepted durable.
  virtual Status sync() = 0;
  /// Follows the last `sync` of a run that ends in order.
  virtual Status close() { return {}; }
};

struct DestinationFactory {
  std::function<std::unique_ptr<Destination>(const Context&)> create;
  /// Needs no connection. The engine encodes on all cores.
  EncoderFactory make_encoder;
  /// Each `write` is whole or has no effect, and commits all that was accepted unless its last delivery is inside a
  /// transaction; it may commit then too if it promises readers nothing else. It may refuse records, and what its
  /// encoder writes may point into the record's batch.
  bool is_transactional = false;
  /// Of a transactional one whose commits cost too much to make at each `write`: only `sync` makes a write durable.
  /// No `sync` follows a refusal that stops the pipeline, so it commits the write after that by itself.
  bool commits_at_sync = false;
  /// Optional: checks all that it needs of its server for records like these, and changes nothing.
  std::function<Status(const Context&, std::span<const Arrival>, Findings&)> diagnose;
  /// Optional.
  std::function<Result<std::unique_ptr<VerifiedDestination>>(const Context&)> open_for_verify;
  /// Optional.
  std::function<Result<std::unique_ptr<TableCatalog>>(const Context&)> open_catalog;

  /// T has `std::unique_ptr<Destination> create(const Context&) const`, which opens nothing, and
  /// `std::unique_ptr<Encoder> make_encoder() const`. It may have the two flags as static members, and the optional
  /// functions above.
  template <class T>
  static DestinationFactory from(T configured) {
    static_assert(
        requires(const T& settings, const Context& context) { settings.create(context); },
        "a destination's settings need `std::unique_ptr<Destination> create(const Context&) const`");
    static_assert(
        requires(const T& settings) { settings.make_encoder(); },
        "a destination's settings need `std::unique_ptr<Encoder> make_encoder() const`");
    const auto shared = std::make_shared<const T>(std::move(configured));
    DestinationFactory factory{[shared](const Context& context) { return shared->create(context); },
                               [shared] { return shared->make_encoder(); }};
    if constexpr (requires { T::is_transactional; }) factory.is_transactional = T::is_transactional;
    if constexpr (requires { T::commits_at_sync; }) factory.commits_at_sync = T::commits_at_sync;
    if constexpr (requires { &T::diagnose; }) factory.diagnose = std::bind_front(&T::diagnose, shared);
    if constexpr (requires { &T::open_for_verify; })
      factory.open_for_verify = std::bind_front(&T::open_for_verify, shared);
    if constexpr (requires { &T::open_catalog; }) factory.open_catalog = std::bind_front(&T::open_catalog, shared);
    return factory;
  }
};

}  // namespace penstock

#define PENSTOCK_DESTINATION(name, T) PENSTOCK_PLUGIN(::penstock::DestinationFactory, name, T)
