#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "core/file.hpp"
#include "core/result.hpp"
#include "processors/javascript/wire.hpp"

namespace penstock::javascript {

struct Script {
  std::string source;
  std::string name = "script";  ///< For messages.
  std::chrono::nanoseconds timeout{};
  std::size_t memory_bytes = 0;

  [[nodiscard]] Error out_of_memory() const;
  /// Says where, and has the line as its range. `line` counts from 1, and is 0 if it is not known.
  [[nodiscard]] Error error_at(std::size_t line, std::string_view message) const;
};

/// A child process that runs one script. JavaScriptCore can neither cap its heap nor be interrupted within a built-in
/// function, so only killing a process ends every runaway script and gives all of its memory back.
class Worker {
 public:
  /// Starts the process and runs the script's top level. `script` must outlive the worker.
  static Result<std::unique_ptr<Worker>> start(const Script& script);
  explicit Worker(const Script& script) : script_(script) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  [[nodiscard]] SharedMemory& memory() const { return *memory_; }
  /// Runs the batch in `memory`. After a failure the process is gone, and `memory` holds what it had finished.
  Status run();
  /// Gives the pages of `memory` back.
  void trim();

 private:
  Status spawn();
  Status await_done();
  Status watch();
  [[nodiscard]] Error refusal() const;
  [[nodiscard]] bool is_over_memory() const;
  int stop();

  const Script& script_;
  SharedMemory* memory_ = nullptr;
  Descriptor socket_;
  File usage_;
  pid_t process_ = 0;
};

}  // namespace penstock::javascript
