#pragma once

#include "core/result.hpp"
#include "core/value_pool.hpp"

namespace penstock {

/// A value as a preview or an inspector may show it. Call it before the value is JSON, in which escapes and base64
/// would disguise a secret.
Result<Value> without_secrets(Value value, ValuePool& values);

}  // namespace penstock
