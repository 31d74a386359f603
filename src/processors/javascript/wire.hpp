#pragma once

#include <cstddef>
#include <cstdint>

// The memory and messages that a step shares with its worker process. bridge/1_wire.js is the other end.
namespace penstock::javascript {

/// One value of a batch. Cells are named by their index, and the members of a container are adjacent.
struct Cell {
  enum class Kind : std::int32_t { null, unknown, boolean, integer, floating, exact, text, bytes, list, map };
  struct Extent {
    std::uint32_t first;  ///< A byte of the content, or a cell.
    std::uint32_t count;  ///< For a map, the cell that lists its names.
  };

  Kind kind;
  std::uint32_t attributes;  ///< The cell that lists them, or 0.
  union {
    double number;
    Extent extent;
  };
};

/// A batch's first cells: position, operation, metadata, key, before and after of each record.
inline constexpr std::size_t cells_per_record = 6;

/// Starts the results of one record. After `keep` come an operation (0 for the same) and the five other parts;
/// after `fail` and `out_of_memory`, a line number and a message.
enum class Verdict : std::uint8_t { keep, drop, fail, out_of_memory };

/// Starts a value in the results. Text is a 32-bit size and UTF-8; cells and places are 32 bits too.
enum class Tag : std::uint8_t {
  cell,  ///< The value of that cell, as it was.
  null,
  unknown,
  boolean,
  integer,  ///< As a double.
  floating,
  decimal,
  big_integer,
  text,
  bytes,
  timestamp,  ///< Milliseconds, as a double.
  list,       ///< The cell that it began as, or -1; then values up to `end`.
  map,        ///< Members up to `end`.
  patch,      ///< The cell of a map, then changes to its members, in order, up to `end`.
  overwrite,  ///< A cell, then the value that takes its place.
  edited,     ///< A value, then `append` with a name and text, or `remove` with a name, for each attribute up to `end`.
  replace,    ///< A place and a value.
  remove,     ///< A place.
  append,     ///< A name and a value.
  end,
};

/// Kept up to date record by record, so it also tells how far a worker had come when it was killed.
struct Progress {
  std::uint32_t records;
  std::uint32_t finished;
  std::uint32_t result_bytes;
};

/// What a worker needs to start. The script is the beginning of the content.
struct Setup {
  std::size_t script_bytes;
  std::size_t memory_bytes;
  std::size_t record_bytes;
  std::size_t nesting;
  std::size_t decimal_digits;
  std::size_t log_level;
};

/// Only the pages in use take memory.
struct SharedMemory {
  static constexpr std::size_t part_bytes = std::size_t{1} << 30;
  /// A worker starts no record past this, which leaves room for the largest.
  static constexpr std::size_t max_result_bytes = part_bytes / 4;

  Cell cells[part_bytes / sizeof(Cell)];
  char content[part_bytes];
  char results[part_bytes];
  Progress progress;
  Setup setup;
};

/// The first byte of a packet on the socket.
enum class Message : char {
  run,          ///< To the worker: a batch is ready.
  done,         ///< The script is loaded, or the batch finished.
  refused,      ///< Loading the script failed, and the results hold the verdict.
  unavailable,  ///< There is no engine; the reason follows.
  log,          ///< A level's number as one digit, and the text.
};
inline constexpr std::size_t max_packet_bytes = std::size_t{16} << 10;

inline constexpr int worker_socket = 0;
inline constexpr int worker_memory = 3;

}  // namespace penstock::javascript
