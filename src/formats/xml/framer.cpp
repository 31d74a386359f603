#include "formats/xml/framer.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"

namespace penstock::xml {
namespace {

/// Text, comments and CDATA between records go to expat in pieces of about this size, so they may be of any length.
constexpr std::size_t piece_bytes = std::size_t{64} << 10;
/// Starts a context that is not a record's.
constexpr std::string_view between_records = "#";

Frame filler(std::string_view bytes) { return {Frame::Kind::filler, 0, bytes.size(), count_newlines(bytes)}; }

std::string_view leading_space(std::string_view bytes) {
  return {bytes.begin(), std::ranges::find_if_not(bytes, is_space)};
}

std::size_t character_start(std::string_view bytes, std::size_t at) {
  for (int step = 0; step < 3 && at > 0 && !starts_character(bytes[at]); ++step) --at;
  return at;
}

bool starts_with_declaration(std::string_view bytes) {
  return consume_prefix(bytes, "<?xml") && !leading_space(bytes).empty();
}

}  // namespace

XmlFramer::XmlFramer(const ReadOptions& options, std::string_view context)
    : outline_(options), is_whole_document_(options.path.size() == 1) {
  restart(context);
}

void XmlFramer::restart(std::string_view context) {
  ancestors_.clear();
  failure_.reset();
  searched_ = 0;
  tag_ = {};
  section_ = nullptr;
  awaits_root_ = has_seen_root_ = after_text_ = in_record_ = at_record_ = may_end_record_ = false;
  Status status;
  if (consume_prefix(context, between_records)) {
    Unpacker unpacker(context);
    const std::string opener = unpacker.text();
    if (!opener.empty()) section_ = section_at(opener).value_or(nullptr);
    awaits_root_ = unpacker.number() != 0;
    status = outline_.restore(unpacker);
  } else {
    ancestors_ = context;
    at_record_ = true;
    may_end_record_ = !context.empty() && outline_.counts_records();
    status = outline_.resume(context);
  }
  if (!status.ok()) failure_ = status.error();
}

std::string XmlFramer::context() const {
  if (at_record_) return ancestors_;
  Packer packer;
  outline_.save(packer.text(section_ != nullptr ? section_->opener : "").number(awaits_root_ ? 1 : 0));
  return std::string(between_records) + packer.take();
}

bool XmlFramer::expects_more() const { return outline_.depth() > 0 || section_ != nullptr || awaits_root_ || failure_; }

Frame XmlFramer::next(std::string_view bytes, More more) {
  if (failure_) return {Frame::Kind::failure};
  const Frame frame = in_record_ ? next_in_record(bytes) : next_token(bytes);
  if (frame.kind != Frame::Kind::incomplete) {
    searched_ = 0;
    return frame;
  }
  if (bytes.size() > limits().record_bytes) {
    if (in_record_ && is_whole_document_) return refuse_large_document();
    if (!in_record_) {
      return fail(fatal_error("a tag is longer than the limit of " + describe_bytes(limits().record_bytes),
                              "raise limits.record-bytes to accept it"));
    }
  }
  return more == More::none ? fail_at_end() : frame;
}

void XmlFramer::drop_front(std::size_t count) {
  element_.drop_front(count);
  counted_ -= count;
}

Frame XmlFramer::next_token(std::string_view bytes) {
  at_record_ = false;
  if (std::exchange(may_end_record_, false) && bytes.front() == '>') {
    outline_.pass_record();
    return filler(bytes.substr(0, 1));
  }
  if (section_ != nullptr) return next_in_section(bytes);
  if (bytes.front() == '<') return next_markup(bytes);
  if (!after_text_ && is_space(bytes.front())) return filler(leading_space(bytes));
  if (outline_.depth() == 0) return next_outside_root(bytes);
  return bytes.front() == '&' ? next_reference(bytes) : next_text(bytes);
}

Frame XmlFramer::next_outside_root(std::string_view bytes) {
  if (bytes.starts_with(byte_order_mark)) return filler(byte_order_mark);
  if (byte_order_mark.starts_with(bytes)) return {};
  return fail(fatal_error("there is text outside of any element", "check that this is XML"));
}

Frame XmlFramer::next_text(std::string_view bytes) {
  bytes = bytes.substr(0, piece_bytes);
  std::size_t size = bytes::find_any<'<', '&'>(bytes, 0);
  if (size == bytes.size() && !is_ascii(bytes.back())) size = character_start(bytes, size - 1);
  if (size == 0) return {};
  after_text_ = true;
  return pass(bytes.substr(0, size));
}

Frame XmlFramer::next_reference(std::string_view bytes) {
  searched_ = bytes::find_any<';', '<', ' ', '\n'>(bytes, searched_);
  return searched_ == bytes.size() ? Frame{} : pass(bytes.substr(0, searched_ + 1));
}

Frame XmlFramer::next_markup(std::string_view bytes) {
  // Expat holds back the end of a text until it sees what follows, and a record would not show it.
  if (std::exchange(after_text_, false)) {
    if (const Status status = outline_.feed("<!---->"); !status.ok()) return fail(status.error());
  }
  const std::optional<const Section*> section = section_at(bytes);
  if (!section) return {};
  if (*section == &instruction) return next_instruction(bytes);
  if (*section != nullptr) {
    section_ = *section;
    return filler(section_->opener);
  }
  if (bytes[1] == '!') return next_doctype(bytes);

  searched_ = std::max<std::size_t>(searched_, 1);
  if (!tag_.find_end(bytes, searched_)) return {};
  const std::string_view tag = bytes.substr(0, searched_);
  awaits_root_ = false;
  has_seen_root_ = true;
  if (outline_.starts_record(tag)) return begin_record(bytes, tag);
  const std::size_t fed_tags = outline_.tag_count();
  const Frame frame = pass(tag);
  if (!failure_ && outline_.tag_count() == fed_tags)
    return fail(record_error("this tag or a quote in it is not closed"));
  return frame;
}

Frame XmlFramer::next_instruction(std::string_view bytes) {
  const std::size_t end = bytes.find(instruction.closer, std::max(searched_, instruction.opener.size()));
  if (end == npos) {
    searched_ = bytes.size() - 1;
    return {};
  }
  if (outline_.depth() == 0 && starts_with_declaration(bytes)) {
    outline_.begin_document();
    awaits_root_ = true;
  }
  return pass(bytes.substr(0, end + instruction.closer.size()));
}

Frame XmlFramer::next_doctype(std::string_view bytes) {
  searched_ = bytes::find_any<'>', '[', '"', '\''>(bytes, searched_);
  if (searched_ == bytes.size()) return {};
  if (!bytes.starts_with("<!DOCTYPE") || outline_.depth() > 0) {
    return fail(fatal_error("<! starts neither a comment, nor CDATA, nor a DOCTYPE before the root"));
  }
  if (bytes[searched_] != '>') {
    return fail(fatal_error("a DOCTYPE with an internal subset or an external entity is not read",
                            "remove it, or expand a document that you trust with `xmllint --noent --dropdtd`"));
  }
  outline_.begin_document();
  awaits_root_ = true;
  return pass(bytes.substr(0, searched_ + 1));
}

Frame XmlFramer::next_in_section(std::string_view bytes) {
  const Section& section = *section_;
  const std::string_view window = bytes.substr(0, piece_bytes);
  std::size_t size = window.find(section.closer, searched_);
  const bool ends = size != npos;
  if (!ends && window.size() < piece_bytes) {
    searched_ = window.size() - std::min(window.size(), section.closer.size());
    return {};
  }
  if (!ends) {
    // Cut between characters, before what may start the closer, and so that a comment does not end in `-`.
    size = character_start(window, window.size() - section.closer.size());
    if (window[size - 1] == '-') --size;
  }
  piece_.clear();
  for (const std::string_view part : {section.opener, window.substr(0, size), section.closer}) piece_.append(part);
  if (const Status status = outline_.feed(piece_.view()); !status.ok()) {
    const std::size_t start = status.error().range.value_or(TextRange{}).start;
    return fail(status.error(), window.substr(0, std::min(size, start - std::min(start, section.opener.size()))));
  }
  if (ends) section_ = nullptr;
  return filler(bytes.substr(0, size + (ends ? section.closer.size() : 0)));
}

Frame XmlFramer::begin_record(std::string_view bytes, std::string_view start_tag) {
  at_record_ = true;
  if (outline_.ancestors() != ancestors_) {
    ancestors_ = outline_.ancestors();
    return {Frame::Kind::new_context};
  }
  counted_ = newlines_ = 0;
  if (start_tag.ends_with("/>")) return record(start_tag);
  element_.begin(start_tag);
  in_record_ = true;
  return next_in_record(bytes);
}

Frame XmlFramer::next_in_record(std::string_view bytes) {
  if (const std::optional<std::size_t> size = element_.find_end(bytes)) return record(bytes.substr(0, *size));
  newlines_ += count_newlines(bytes.substr(std::exchange(counted_, bytes.size())));
  return {};
}

Frame XmlFramer::record(std::string_view element) {
  if (is_whole_document_ && element.size() > limits().record_bytes) return refuse_large_document();
  in_record_ = false;
  Frame frame{Frame::Kind::record, element.size(), element.size(),
              newlines_ + count_newlines(element.substr(std::min(counted_, element.size())))};
  if (is_whole_document_) {
    outline_.begin_document();
  } else if (outline_.counts_records()) {
    // One context serves the places before and after a record. The `>` that is left over tells a new framer
    // that this record has been counted.
    may_end_record_ = element.ends_with('>');
    if (may_end_record_) {
      --frame.consumed;
    } else {
      outline_.pass_record();
    }
  }
  return frame;
}

Frame XmlFramer::pass(std::string_view markup) {
  const Status status = outline_.feed(markup);
  if (status.ok()) return filler(markup);
  return fail(status.error(), markup.substr(0, status.error().range.value_or(TextRange{}).start));
}

/// The sound part passes first, so that the failure is reported at its very place.
Frame XmlFramer::fail(const Error& error, std::string_view sound_part) {
  failure_ = fatal_error(error.kind == Error::Kind::record ? std::string(invalid_xml) + error.message : error.message,
                         error.remedy);
  return sound_part.empty() ? Frame{Frame::Kind::failure} : filler(sound_part);
}

Frame XmlFramer::fail_at_end() {
  return fail(fatal_error(in_record_ ? "the element " + quoted(element_.name()) + " that starts here is not closed"
                                     : "the input ends in the middle of a tag, comment or reference"));
}

Frame XmlFramer::refuse_large_document() {
  return fail(fatal_error("the document is one record, and over the limit of " + describe_bytes(limits().record_bytes),
                          "set xml.delimiterElement to the element that repeats, or raise limits.record-bytes"));
}

std::string declared_charset(std::string_view head) {
  if (!starts_with_declaration(head)) return {};
  const std::string_view declaration = head.substr(0, head.find('>'));
  const std::size_t quote = declaration.find_first_of("\"'", declaration.find("encoding"));
  const std::size_t end = quote == npos ? npos : declaration.find(declaration[quote], quote + 1);
  if (end == npos) return {};
  const std::string_view name = declaration.substr(quote + 1, end - quote - 1);
  // A declaration that can be read as ASCII is not in UTF-16, though .NET often says so.
  return to_lower(name).starts_with("utf-16") ? "" : std::string(name);
}

}  // namespace penstock::xml
