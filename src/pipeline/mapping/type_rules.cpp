#include "pipeline/mapping/type_rules.hpp"

#include <algorithm>
#include <limits>

namespace penstock::mapping {
namespace {

using TypeKind = DeclaredType::Kind;

constexpr std::int32_t unlimited = std::numeric_limits<std::int32_t>::max();

bool is_integer(TypeKind kind) { return kind >= TypeKind::tinyint && kind <= TypeKind::bigint; }
bool is_number(TypeKind kind) { return kind >= TypeKind::tinyint && kind <= TypeKind::decimal; }
bool is_text(TypeKind kind) { return kind == TypeKind::character || kind == TypeKind::varchar; }
bool is_timestamp(TypeKind kind) { return kind == TypeKind::timestamp || kind == TypeKind::zoned_timestamp; }
Fit whole_if(bool fits) { return fits ? Fit::whole : Fit::some; }

/// The most digits that an exact number has on either side of its point.
struct Digits {
  std::int32_t whole = unlimited;
  std::int32_t fraction = unlimited;
};

Digits digits_of(const DeclaredType& type) {
  switch (type.kind) {
    case TypeKind::tinyint: return {3, 0};
    case TypeKind::smallint: return {5, 0};
    case TypeKind::integer: return {10, 0};
    case TypeKind::bigint: return {19, 0};
    default:
      return type.precision ? Digits{*type.precision - type.scale.value_or(0), type.scale.value_or(0)} : Digits();
  }
}

/// The most characters that a value has as text.
std::int32_t length_of(const DeclaredType& type) {
  const auto behind_point = [](std::int32_t digits) { return digits > 0 ? digits + 1 : 0; };
  const std::int32_t fraction = behind_point(type.precision.value_or(0));
  switch (type.kind) {
    case TypeKind::boolean: return 5;
    case TypeKind::real:
    case TypeKind::double_precision: return 24;
    case TypeKind::character: return type.precision.value_or(1);
    case TypeKind::varchar:
    case TypeKind::varbinary: return type.precision.value_or(unlimited);
    case TypeKind::date: return 10;
    case TypeKind::time: return 8 + fraction;
    case TypeKind::timestamp: return 19 + fraction;
    case TypeKind::zoned_timestamp: return 25 + fraction;
    default: break;
  }
  const Digits digits = digits_of(type);
  return digits.whole == unlimited ? unlimited : 1 + std::max(digits.whole, 1) + behind_point(digits.fraction);
}

Fit fit_of_numbers(const DeclaredType& from, const DeclaredType& to) {
  if (is_integer(from.kind) && is_integer(to.kind)) return whole_if(from.kind <= to.kind);
  if (from.kind == TypeKind::real || from.kind == TypeKind::double_precision) {
    return whole_if(to.kind == from.kind || to.kind == TypeKind::double_precision ||
                    (to.kind == TypeKind::decimal && !to.precision));
  }
  const Digits given = digits_of(from);
  if (to.kind == TypeKind::real || to.kind == TypeKind::double_precision) {
    const int kept =
        to.kind == TypeKind::real ? std::numeric_limits<float>::digits10 : std::numeric_limits<double>::digits10;
    return whole_if(given.whole != unlimited && given.whole + given.fraction <= kept);
  }
  const Digits room = digits_of(to);
  // An integer type holds only some numbers of its greatest length.
  return whole_if(given.fraction <= room.fraction && given.whole <= room.whole - (is_integer(to.kind) ? 1 : 0));
}

Fit fit_of_times(const DeclaredType& from, const DeclaredType& to) {
  if (from.kind == TypeKind::date && is_timestamp(to.kind)) return Fit::whole;
  if (from.kind == to.kind || (from.kind == TypeKind::timestamp && to.kind == TypeKind::zoned_timestamp))
    return whole_if(!from.precision || !to.precision || from.precision <= to.precision);
  return is_timestamp(from.kind) ? Fit::drops_part : Fit::none;
}

}  // namespace

Fit fit_of(const DeclaredType& from, const DeclaredType& to) {
  const auto both = [&](auto is_of_family) { return is_of_family(from.kind) && is_of_family(to.kind); };
  if (from.kind == TypeKind::undeclared || to.kind == TypeKind::undeclared) return Fit::whole;
  if ((from.kind == TypeKind::varbinary) != (to.kind == TypeKind::varbinary)) return Fit::none;
  if (is_text(to.kind) || to.kind == TypeKind::varbinary) return whole_if(length_of(from) <= length_of(to));
  if (is_text(from.kind)) return to.kind < TypeKind::list ? Fit::some : Fit::none;
  if (both(is_number)) return fit_of_numbers(from, to);
  if (both([](TypeKind kind) { return kind == TypeKind::boolean || is_number(kind); }))
    return whole_if(from.kind == TypeKind::boolean);
  if (both([](TypeKind kind) { return kind >= TypeKind::date && kind <= TypeKind::zoned_timestamp; }))
    return fit_of_times(from, to);
  return from.kind == to.kind || both([](TypeKind kind) { return kind >= TypeKind::row; }) ? Fit::whole : Fit::none;
}

}  // namespace penstock::mapping
