#pragma once

#include <string>
#include <string_view>

#include "core/buffer.hpp"
#include "core/result.hpp"
#include "formats/xml/vocabulary.hpp"

// Writes UTF-8 so that a parser gives back every character. Fails on one that XML 1.0 cannot hold.
namespace penstock::xml {

Status append_text(Buffer& out, std::string_view text);
/// For use between double quotes.
Status append_attribute_text(Buffer& out, std::string_view text);
/// With a space in front.
Status append_declaration(Buffer& out, const Binding& binding);

inline void append_name(Buffer& out, const Name& name) {
  if (!name.prefix.empty()) {
    out.append(name.prefix);
    out.append(':');
  }
  out.append(name.local);
}

/// A name without a colon. As in SQL/XML, a character that cannot stand in it is spelled like `_x0020_`.
std::string to_local_name(std::string_view text);

}  // namespace penstock::xml
