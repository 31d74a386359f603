#pragma once

namespace penstock {

/// A transactional destination that commits with each write, except that under load it may return before the last has
/// arrived. Such a write is durable only after `sync`.
class Pipelined {
 public:
  virtual ~Pipelined() = default;

  [[nodiscard]] virtual bool has_write_in_flight() const = 0;
};

}  // namespace penstock
