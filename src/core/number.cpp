#include "core/number.hpp"

#include <algorithm>
#include <cmath>

namespace penstock {

void append_float(Buffer& out, double number) {
  constexpr std::size_t max_chars = 32;
  constexpr double all_digits_significant_below = 1e15;
  const double size = std::abs(number);
  char* first = out.room(max_chars);
  if (size == 0 || (size >= 1e-6 && size < all_digits_significant_below)) {
    out.advance_to(std::to_chars(first, first + max_chars, number, std::chars_format::fixed).ptr);
    return;
  }
  char* end = std::to_chars(first, first + max_chars, number, std::chars_format::scientific).ptr;
  if (size >= all_digits_significant_below && size < 1e21) {
    // The fixed format would print the exact binary value here; we want the shortest digits, then zeros.
    char* exponent = std::find(first, end, 'e');
    const int whole_digits = parse_number<int>({exponent + 1, end}).value_or(0) + 1;
    char* point = first + (number < 0 ? 1 : 0) + whole_digits;
    end = std::remove(first, exponent, '.');
    if (end > point) {
      std::copy_backward(point, end, end + 1);
      *point = '.';
      ++end;
    } else {
      end = std::fill_n(end, point - end, '0');
    }
  }
  out.advance_to(end);
}

}  // namespace penstock
