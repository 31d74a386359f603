#include "formats/xml/parser.hpp"

#include <expat.h>
#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <random>

#include "core/limits.hpp"
#include "core/text.hpp"

namespace penstock::xml {
namespace {

/// Expat puts this between the parts of a name. No XML text can hold it.
constexpr char separator = '\x01';
/// Expat keeps the buffer of its largest input, so one that was fed more than this is not reused.
constexpr std::size_t max_reused_bytes = std::size_t{8} << 20;

/// Expat gives `local`, `uri|local` or `uri|local|prefix`.
[[gnu::always_inline]] inline Name split_name(const char* expanded) {
  const char* end = expanded;
  while (static_cast<unsigned char>(*end) > separator) ++end;
  if (*end != separator) return {.local = {expanded, end}};
  const std::string_view rest(end + 1);
  const std::size_t cut = rest.find(separator);
  return {cut == std::string_view::npos ? "" : rest.substr(cut + 1), rest.substr(0, cut), {expanded, end}};
}

Error explain(XML_Error code) {
  switch (code) {
    case XML_ERROR_NO_MEMORY: throw std::bad_alloc();
    case XML_ERROR_INVALID_TOKEN:
      return record_error("a character that cannot stand here",
                          "write & as &amp; and < as &lt;, leave out control characters, and check the charset");
    case XML_ERROR_UNDEFINED_ENTITY:
      return record_error("undefined entity", "write the character itself or its number, such as &#160; for &nbsp;");
    case XML_ERROR_UNBOUND_PREFIX: return record_error("undeclared prefix", "declare it with an xmlns: attribute");
    default: return record_error(XML_ErrorString(code));
  }
}

}  // namespace

void Parser::Free::operator()(XML_ParserStruct* parser) const { XML_ParserFree(parser); }

Parser::Parser(Listener& listener) : listener_(listener) { restart(); }

void Parser::restart() {
  if (expat_ && fed_bytes_ <= max_reused_bytes) {
    XML_ParserReset(expat_.get(), "UTF-8");
  } else {
    expat_.reset(XML_ParserCreateNS("UTF-8", separator));
    if (!expat_) throw std::bad_alloc();
  }
  fed_bytes_ = depth_ = 0;
  declarations_.clear();
  refusal_.reset();

  XML_Parser expat = expat_.get();
  // Expat would otherwise ask the kernel for a salt for each document.
  static const unsigned long salt = std::random_device()() | 1U;
  XML_SetHashSalt(expat, salt);
  XML_SetReparseDeferralEnabled(expat, XML_FALSE);
  XML_SetReturnNSTriplet(expat, 1);
  XML_SetUserData(expat, this);
  XML_SetStartNamespaceDeclHandler(
      expat, [](void* self, const char* prefix, const char* uri) { static_cast<Parser*>(self)->declare(prefix, uri); });
  XML_SetElementHandler(
      expat,
      [](void* self, const char* name, const char** attributes) {
        static_cast<Parser*>(self)->start(name, attributes);
      },
      [](void* self, const char* /*name*/) { static_cast<Parser*>(self)->end(); });
  XML_SetCharacterDataHandler(expat, [](void* self, const char* text, int size) {
    static_cast<Parser*>(self)->listener_.on_text({text, static_cast<std::size_t>(size)});
  });
}

Status Parser::feed(std::string_view bytes) {
  const auto before = static_cast<XML_Index>(fed_bytes_);
  const auto size = static_cast<int>(bytes.size());
  fed_bytes_ += bytes.size();
  if (XML_Parse(expat_.get(), bytes.data(), size, XML_FALSE) == XML_STATUS_OK) [[likely]] {
    return {};
  }
  const XML_Index offset = std::clamp<XML_Index>(XML_GetCurrentByteIndex(expat_.get()) - before, 0, size);
  return (refusal_ ? *refusal_ : explain(XML_GetErrorCode(expat_.get()))).at({static_cast<std::size_t>(offset)});
}

void Parser::declare(const char* prefix, const char* uri) {
  const Binding& added =
      declarations_.emplace_back(Binding{prefix != nullptr ? prefix : "", uri != nullptr ? uri : ""});
  if (added.prefix.size() + added.uri.size() > max_namespace_bytes) {
    stop(record_error(fmt::format("a namespace declaration is longer than {} bytes", max_namespace_bytes)));
  }
}

void Parser::start(const char* name, const char** attributes) {
  if (++depth_ > limits().nesting) [[unlikely]] {
    stop(record_error(fmt::format("elements are nested deeper than {} levels", limits().nesting),
                      "raise limits.nesting to accept them"));
  }
  if (refusal_) return;
  attributes_.clear();
  for (; *attributes != nullptr; attributes += 2) attributes_.push_back({split_name(attributes[0]), attributes[1]});
  if (const Status status = listener_.on_start({split_name(name), attributes_, declarations_}); !status.ok()) {
    stop(status.error());
  }
  declarations_.clear();
}

void Parser::end() {
  --depth_;
  if (refusal_) return;
  if (const Status status = listener_.on_end(); !status.ok()) stop(status.error());
}

void Parser::stop(const Error& reason) {
  if (refusal_) return;
  refusal_ = reason;
  XML_StopParser(expat_.get(), XML_FALSE);
}

bool is_local_name(std::string_view text) {
  const auto may_fit = [](char byte) { return is_ascii_word(byte) || byte == '-' || byte == '.' || !is_ascii(byte); };
  if (text.empty() || !std::ranges::all_of(text, may_fit)) return false;
  if (std::ranges::all_of(text, is_ascii)) return is_ascii_letter(text.front()) || text.front() == '_';
  Parser::Listener nobody;
  return Parser(nobody).feed(fmt::format("<{}/>", text)).ok();
}

}  // namespace penstock::xml
