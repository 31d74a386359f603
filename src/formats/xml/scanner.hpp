#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// Finds where pieces of XML end, and judges nothing. Each search goes on where it was when more bytes have come.
namespace penstock::xml {

/// Markup within which `<` means nothing.
struct Section {
  std::string_view opener;
  std::string_view closer;
};
inline constexpr Section comment{"<!--", "-->"};
inline constexpr Section cdata{"<![CDATA[", "]]>"};
inline constexpr Section instruction{"<?", "?>"};

/// The section that `bytes` start with, or null; nothing if they are too few to tell.
std::optional<const Section*> section_at(std::string_view bytes);

/// The name in a start tag, as written.
std::string_view tag_name(std::string_view tag);

std::size_t count_newlines(std::string_view bytes);

class TagScanner {
 public:
  /// Searches from `at`, and leaves it past the tag if that ends. A broken tag ends before the next `<`.
  bool find_end(std::string_view bytes, std::size_t& at);

 private:
  char quote_ = 0;
};

/// Only tags with the element's own name count, so a fault within it spares its neighbours.
class ElementScanner {
 public:
  /// For an element that is open after its start tag.
  void begin(std::string_view start_tag);
  /// The size of the element that `bytes` start with, once all of it is there.
  std::optional<std::size_t> find_end(std::string_view bytes);
  /// The next call lacks this many of the first bytes.
  void drop_front(std::size_t count);
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  enum class Within : char { content, section, start_tag, end_tag };

  /// Each gives false if it needs more bytes.
  bool pass_content(std::string_view bytes);
  bool pass_section(std::string_view bytes);
  bool pass_own_tag(std::string_view bytes);

  std::string name_;
  std::size_t at_ = 0;
  std::size_t open_ = 0;
  Within within_ = Within::content;
  const Section* section_ = nullptr;
  TagScanner tag_;
};

}  // namespace penstock::xml
