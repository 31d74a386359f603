#pragma once

#include <span>
#include <string_view>

#include "expr/scope.hpp"

// Values as text, in the manner of Go's fmt and time packages. Numbers keep their digits, and bytes print as they are.
namespace penstock::expr::go {

/// For a null where Go would write `<no value>` or `<nil>`.
Error no_value(std::string_view what);

/// As `%v`. Null is an error, except within a list or map.
Status print(Buffer& out, Value value, Scope& scope);
/// Uses the pool's scratch buffer.
Result<std::string_view> printed(Value value, Scope& scope);
/// Where Go would write a complaint such as `%!d(string=a)`, this fails.
Status print_formatted(Buffer& out, std::string_view format, std::span<const Value> arguments, Scope& scope);
/// `layout` shows how Go's reference time, 2006-01-02 15:04:05, would be written. The zone is UTC.
void print_time(Buffer& out, std::string_view layout, Timestamp time);

/// The type that the value would have in Conduit, as `%T` names it.
std::string_view go_type_name(Value value, const Record& record);

}  // namespace penstock::expr::go
