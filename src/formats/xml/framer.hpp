#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/xml/outline.hpp"
#include "formats/xml/scanner.hpp"
#include "plugin/format.hpp"

namespace penstock::xml {

/// Starts the message of a failure that expat found.
inline constexpr std::string_view invalid_xml = "invalid XML: ";

/// Each record is one element, and its context is the start tags of its ancestors. All else is checked as it passes,
/// and a fault there ends the stream.
class XmlFramer final : public Framer {
 public:
  XmlFramer(const ReadOptions& options, std::string_view context);

  /// Starts on another stream.
  void restart(std::string_view context = {});

  Frame next(std::string_view bytes, More more) override;
  void drop_front(std::size_t count) override;
  [[nodiscard]] Error failure() const override { return failure_.value_or(Error{}); }
  [[nodiscard]] bool expects_more() const override;
  [[nodiscard]] std::string context() const override;
  /// Of the record that was found last.
  [[nodiscard]] std::string_view ancestors() const { return ancestors_; }
  [[nodiscard]] bool has_seen_root() const { return has_seen_root_; }

 private:
  Frame next_token(std::string_view bytes);
  Frame next_outside_root(std::string_view bytes);
  Frame next_text(std::string_view bytes);
  Frame next_reference(std::string_view bytes);
  Frame next_markup(std::string_view bytes);
  Frame next_instruction(std::string_view bytes);
  Frame next_doctype(std::string_view bytes);
  Frame next_in_section(std::string_view bytes);
  Frame begin_record(std::string_view bytes, std::string_view start_tag);
  Frame next_in_record(std::string_view bytes);
  Frame record(std::string_view element);

  /// Checks `markup`, and passes it as filler as far as it is sound.
  Frame pass(std::string_view markup);
  Frame fail(const Error& error, std::string_view sound_part = {});
  Frame fail_at_end();
  Frame refuse_large_document();

  Outline outline_;
  bool is_whole_document_;
  std::string ancestors_;
  bool at_record_ = false;  // The last frame was a record, or the next one is.
  std::optional<Error> failure_;

  std::size_t searched_ = 0;  // Of an incomplete token.
  TagScanner tag_;
  const Section* section_ = nullptr;  // The comment or CDATA section whose opener has passed.
  Buffer piece_;
  bool awaits_root_ = false;
  bool has_seen_root_ = false;
  bool after_text_ = false;

  ElementScanner element_;
  bool in_record_ = false;
  std::size_t counted_ = 0;  // The bytes of this record that `newlines_` covers.
  std::size_t newlines_ = 0;
  bool may_end_record_ = false;
};

/// The encoding that the XML declaration at the start of `head` names, or nothing.
std::string declared_charset(std::string_view head);

}  // namespace penstock::xml
