#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "formats/xml/vocabulary.hpp"

struct XML_ParserStruct;

namespace penstock::xml {

struct Attribute {
  Name name;
  std::string_view value;
};

/// Its views hold during the call that is given it.
struct StartTag {
  Name name;
  std::span<const Attribute> attributes;
  std::span<const Binding> declarations;
};

/// Expat with namespaces, for UTF-8 whatever the declaration says. It opens nothing.
class Parser {
 public:
  /// An error from a listener ends the parse.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual Status on_start(const StartTag& /*tag*/) { return {}; }
    virtual Status on_end() { return {}; }
    virtual void on_text(std::string_view /*piece*/) {}
  };

  explicit Parser(Listener& listener);
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;

  /// Starts a new document. Required after an error.
  void restart();
  /// Reports every whole token before it returns. An error is of kind `record`, and its range starts within `bytes`.
  Status feed(std::string_view bytes);
  /// Since `restart`.
  [[nodiscard]] std::size_t fed_bytes() const { return fed_bytes_; }

 private:
  struct Free {
    void operator()(XML_ParserStruct* parser) const;
  };

  void declare(const char* prefix, const char* uri);
  void start(const char* name, const char** attributes);
  void end();
  void stop(const Error& reason);

  Listener& listener_;
  std::unique_ptr<XML_ParserStruct, Free> expat_;
  std::size_t fed_bytes_ = 0;
  std::size_t depth_ = 0;
  std::vector<Attribute> attributes_;
  std::vector<Binding> declarations_;
  std::optional<Error> refusal_;
};

/// Whether UTF-8 text is an XML name without a colon.
bool is_local_name(std::string_view text);

}  // namespace penstock::xml
