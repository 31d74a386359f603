#include "formats/xml/scanner.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/text.hpp"

namespace penstock::xml {
namespace {

bool ends_name(char byte) { return byte == '>' || byte == '/' || byte == '<' || is_space(byte); }

/// The next `<` that may start a section, or a tag whose name starts with `initial`; else the size of `text`.
std::size_t find_candidate(std::string_view text, std::size_t from, char initial) {
  using bytes::Block;
  const auto wanted = static_cast<unsigned char>(initial);
  for (; from + sizeof(Block) + 2 <= text.size(); from += sizeof(Block)) {
    const auto first = bytes::load<Block>(text.data() + from);
    const auto second = bytes::load<Block>(text.data() + from + 1);
    const auto third = bytes::load<Block>(text.data() + from + 2);
    const unsigned found = bytes::lanes((first == '<') & ((second == wanted) | (second == '!') | (second == '?') |
                                                          ((second == '/') & (third == wanted))));
    if (found != 0) return from + static_cast<std::size_t>(std::countr_zero(found));
  }
  return bytes::find_any<'<'>(text, from);
}

}  // namespace

std::optional<const Section*> section_at(std::string_view bytes) {
  if (bytes.size() > 1 && bytes[1] != '!' && bytes[1] != '?') return nullptr;
  for (const Section* section : {&comment, &cdata, &instruction}) {
    if (bytes.starts_with(section->opener)) return section;
    if (section->opener.starts_with(bytes)) return std::nullopt;
  }
  return nullptr;
}

std::string_view tag_name(std::string_view tag) {
  return {tag.begin() + 1, std::find_if(tag.begin() + 1, tag.end(), ends_name)};
}

std::size_t count_newlines(std::string_view bytes) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = bytes.find('\n', at)) != std::string_view::npos; ++at) ++count;
  return count;
}

bool TagScanner::find_end(std::string_view bytes, std::size_t& at) {
  for (; (at = bytes::find_any<'<', '>', '"', '\''>(bytes, at)) < bytes.size(); ++at) {
    const char byte = bytes[at];
    if (byte == '<' || (byte == '>' && quote_ == 0)) {
      at += byte == '>' ? 1 : 0;
      quote_ = 0;
      return true;
    }
    if (quote_ == 0 || quote_ == byte) quote_ = quote_ == 0 ? byte : '\0';
  }
  return false;
}

void ElementScanner::begin(std::string_view start_tag) {
  if (const std::string_view name = tag_name(start_tag); !bytes::equal(name, name_)) name_ = name;
  at_ = start_tag.size();
  open_ = 1;
  within_ = Within::content;
  tag_ = {};
}

std::optional<std::size_t> ElementScanner::find_end(std::string_view bytes) {
  while (open_ > 0) {
    const bool passed = within_ == Within::content   ? pass_content(bytes)
                        : within_ == Within::section ? pass_section(bytes)
                                                     : pass_own_tag(bytes);
    if (!passed) return std::nullopt;
  }
  return at_;
}

void ElementScanner::drop_front(std::size_t count) { at_ -= std::min(at_, count); }

bool ElementScanner::pass_content(std::string_view bytes) {
  for (; (at_ = find_candidate(bytes, at_, name_[0])) < bytes.size(); ++at_) {
    const std::optional<const Section*> section = section_at(bytes.substr(at_));
    if (!section) return false;
    if (*section != nullptr) {
      section_ = *section;
      within_ = Within::section;
      at_ += section_->opener.size();
      return true;
    }
    const bool closes = bytes[at_ + 1] == '/';
    const std::string_view rest = bytes.substr(at_ + (closes ? 2 : 1));
    if (rest.size() <= name_.size()) {
      if (name_.starts_with(rest)) return false;
    } else if (ends_name(rest[name_.size()]) && bytes::equal(rest.substr(0, name_.size()), name_)) {
      within_ = closes ? Within::end_tag : Within::start_tag;
      ++at_;
      return true;
    }
  }
  return false;
}

bool ElementScanner::pass_section(std::string_view bytes) {
  const std::string_view closer = section_->closer;
  const std::size_t found = bytes.find(closer, at_);
  if (found == std::string_view::npos) {
    at_ = std::max(at_ + closer.size(), bytes.size()) - closer.size();
    return false;
  }
  at_ = found + closer.size();
  within_ = Within::content;
  return true;
}

bool ElementScanner::pass_own_tag(std::string_view bytes) {
  if (!tag_.find_end(bytes, at_)) return false;
  if (within_ == Within::end_tag) {
    --open_;
  } else if (!bytes.substr(0, at_).ends_with("/>")) {
    ++open_;
  }
  within_ = Within::content;
  return true;
}

}  // namespace penstock::xml
