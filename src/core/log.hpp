#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

// The process's log, on standard error. All of it is thread-safe.
namespace penstock::log {

enum class Level : std::uint8_t { trace, debug, info, warn, error };
inline constexpr std::array<std::string_view, 5> level_names{"trace", "debug", "info", "warn", "error"};

enum class Format : std::uint8_t { cli, json };

struct Field {
  std::string_view name;
  std::string_view value;
  /// One line of JSON that the user asked to see: written as it is, neither quoted nor redacted.
  bool is_json = false;
};

void configure(Level threshold, Format format);
bool enabled(Level level);

/// Secrets are hidden and control characters escaped, so one entry is always one line.
void write(Level level, std::string_view message, std::initializer_list<Field> fields = {});

inline void debug(std::string_view message) { write(Level::debug, message); }
inline void info(std::string_view message) { write(Level::info, message); }
inline void warn(std::string_view message) { write(Level::warn, message); }
inline void error(std::string_view message) { write(Level::error, message); }

/// Keeps `line` below the entries on a terminal until it is replaced; empty text removes it.
void show_status(std::string_view line);
/// Removes the status line for good, since records are about to be written to the same terminal.
void stop_status();

/// Whether standard error is a terminal and the user has not opted out of colour.
bool use_colour();

}  // namespace penstock::log
