#pragma once

#include <memory>
#include <string_view>

#include "core/result.hpp"
#include "core/value_pool.hpp"

namespace penstock {

/// Turns JSON text into values, exactly: a number that is not a 64-bit integer becomes a decimal with its
/// spelling. Holds scratch memory and what it learnt of recent layouts, so keep one per thread.
class JsonReader {
 public:
  JsonReader();
  JsonReader(const JsonReader& /*other*/) : JsonReader() {}
  JsonReader& operator=(const JsonReader&) = delete;
  ~JsonReader();

  /// Reads one value with nothing but white space after it. The result lives as long as `values`' content.
  /// Errors say where and why, and quote no value.
  Result<Value> read(std::string_view json, ValuePool& values);

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace penstock
