#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"

namespace penstock::registry {

struct Entry {
  std::int32_t id = 0;
  std::int32_t version = 0;  ///< 0 if it was looked up by its id.
  std::string text;
  /// The schemas that it refers to, each after those that it needs itself.
  std::vector<std::string> references;
};

/// Keeps Avro schemas under subjects. Thread-safe. What it does not have is a record error, and a refusal is fatal.
class Registry {
 public:
  virtual ~Registry() = default;

  /// Gives the id, which is the same for the same text.
  virtual Result<std::int32_t> add(const std::string& subject, const std::string& text) = 0;
  virtual Result<Entry> find(const std::string& subject, const std::string& text) = 0;
  virtual Result<Entry> by_version(const std::string& subject, std::int32_t version) = 0;
  virtual Result<Entry> by_id(std::int32_t id) = 0;
};

/// Reads from `inner`, and only pretends to add: the id is 0.
std::shared_ptr<Registry> read_only(std::shared_ptr<Registry> inner);

/// The registry of this process. Set it only while no other thread runs.
std::shared_ptr<Registry>& shared();

}  // namespace penstock::registry
