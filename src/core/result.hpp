#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace penstock {

/// Bytes of a text that a user wrote.
struct TextRange {
  std::size_t start = 0;
  std::size_t size = 0;
};

/// An expected failure. Its kind alone decides what the engine does next.
struct Error {
  enum class Kind : std::uint8_t {
    record,     ///< One record is bad: dead-letter it or stop, as configured.
    transient,  ///< May pass: the same call is repeated with back-off.
    config,     ///< A setting or argument is wrong.
    busy,       ///< Another process holds something that we need.
    fatal,      ///< Stops the pipeline.
  };

  Kind kind = Kind::fatal;
  std::string message;
  std::string remedy;
  std::optional<TextRange> range;  ///< The part of a setting's text that is wrong.

  /// The same error, with `context: ` before its message.
  [[nodiscard]] Error within(std::string_view context) const {
    return {kind, std::string(context) + ": " + message, remedy, range};
  }
  [[nodiscard]] Error at(TextRange place) const { return {kind, message, remedy, place}; }
  /// Message and remedy on one line.
  [[nodiscard]] std::string text() const { return remedy.empty() ? message : message + "; " + remedy; }
};

inline Error record_error(std::string message, std::string remedy = {}) {
  return {Error::Kind::record, std::move(message), std::move(remedy)};
}
inline Error transient_error(std::string message, std::string remedy = {}) {
  return {Error::Kind::transient, std::move(message), std::move(remedy)};
}
inline Error config_error(std::string message, std::string remedy = {}) {
  return {Error::Kind::config, std::move(message), std::move(remedy)};
}
inline Error fatal_error(std::string message, std::string remedy = {}) {
  return {Error::Kind::fatal, std::move(message), std::move(remedy)};
}

/// Success or an Error. Success is a null pointer, so it costs nothing on hot paths.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(Error error) : error_(std::make_unique<Error>(std::move(error))) {}

  [[nodiscard]] bool ok() const { return error_ == nullptr; }
  /// Requires `!ok()`.
  [[nodiscard]] const Error& error() const { return *error_; }

  Status take_status() && { return std::move(*this); }
  void take_value() && {}

 private:
  std::unique_ptr<Error> error_;
};

/// A value or an Error.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(Error error) : status_(std::move(error)) {}
  /// Requires `!failure.ok()`.
  Result(Status failure) : status_(std::move(failure)) {}

  [[nodiscard]] bool ok() const { return status_.ok(); }
  [[nodiscard]] const Error& error() const { return status_.error(); }
  T& operator*() { return *value_; }
  const T& operator*() const { return *value_; }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

  Status take_status() && { return std::move(status_); }
  T take_value() && { return std::move(*value_); }

 private:
  /// A plain value needs no flag beside the status, which lets it stay in registers.
  struct Plain {
    Plain() = default;
    explicit Plain(T given) : value(given) {}
    T& operator*() { return value; }
    const T& operator*() const { return value; }

    T value{};
  };

  std::conditional_t<std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T>, Plain, std::optional<T>>
      value_;
  Status status_;
};

}  // namespace penstock

/// Gives the value of a Result (nothing for a Status), or returns its error from the calling function.
#define PENSTOCK_TRY(...) PENSTOCK_TRY_NUMBERED(__COUNTER__, __VA_ARGS__)
#define PENSTOCK_TRY_NUMBERED(number, ...) PENSTOCK_TRY_NAMED(number, __VA_ARGS__)
#define PENSTOCK_TRY_NAMED(number, ...)                 \
  __extension__({                                       \
    auto outcome_##number = (__VA_ARGS__);              \
    if (!outcome_##number.ok()) [[unlikely]] {          \
      return std::move(outcome_##number).take_status(); \
    }                                                   \
    std::move(outcome_##number).take_value();           \
  })
