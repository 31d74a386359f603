#include <array>
#include <optional>

#include "expr/charset.hpp"
#include "formats/xml/element_reader.hpp"
#include "formats/xml/framer.hpp"
#include "plugin/field_locator.hpp"
#include "plugin/processor.hpp"

namespace penstock {
namespace {

enum class Matches : std::uint8_t { single, first, list, split };

struct MatchesName {
  Matches matches;
  std::string_view name;
  std::string_view streamsets_name;
};
constexpr std::array matches_names{MatchesName{Matches::single, "single", "single"},
                                   MatchesName{Matches::first, "first", "first_only"},
                                   MatchesName{Matches::list, "list", "all_as_list"},
                                   MatchesName{Matches::split, "split", "split_into_multiple_records"}};

}  // namespace

template <>
struct SettingType<Matches> {
  static std::string name() { return "text"; }
  static Result<Matches> parse(std::string_view text) {
    const std::string lowered = to_lower(text);
    for (const auto& [matches, name, streamsets_name] : matches_names) {
      if (lowered == name || lowered == streamsets_name) return matches;
    }
    return config_error(quoted(text) + " is not a choice", "use single, first, list or split");
  }
  static std::string print(Matches matches) {
    return std::string(matches_names[static_cast<std::size_t>(matches)].name);
  }
};

namespace {

/// Finds and reads the matching elements of XML text that is all in memory.
class TextParser {
 public:
  struct Match {
    Value content;
    Value metadata;
  };

  explicit TextParser(const xml::ReadOptions& options) : options_(options), framer_(options, {}), reader_(options) {}
  TextParser(const TextParser& other) : TextParser(other.options_) {}
  TextParser& operator=(const TextParser&) = delete;

  /// The matches hold until the next call. Each has `metadata` with its own namespaces.
  Result<std::span<const Match>> parse(std::string_view text, Value metadata, ValuePool& values) {
    framer_.restart();
    matches_.clear();
    for (std::size_t at = 0; at < text.size();) {
      const Frame frame = framer_.next(text.substr(at), Framer::More::none);
      if (frame.kind == Frame::Kind::failure) return fault_at(text, at, framer_.failure());
      if (frame.kind == Frame::Kind::record) {
        const Result<Value> content = reader_.read(text.substr(at, frame.size), framer_.ancestors(), values);
        if (!content.ok()) return xml::locate(content.error(), text, at, 1, true);
        matches_.push_back({*content, PENSTOCK_TRY(reader_.with_namespaces(metadata))});
      }
      at += frame.consumed;
    }
    if (framer_.expects_more()) return fault_at(text, text.size(), record_error("the document is not closed"));
    if (!framer_.has_seen_root()) return record_error("there is no XML document");
    return std::span<const Match>(matches_);
  }

 private:
  static Error fault_at(std::string_view text, std::size_t at, const Error& error) {
    std::string_view message = error.message;
    consume_prefix(message, xml::invalid_xml);
    return xml::locate(record_error(std::string(message), error.remedy).at({}), text, at, 1, true);
  }

  xml::ReadOptions options_;
  xml::XmlFramer framer_;
  xml::ElementReader reader_;
  std::vector<Match> matches_;
};

/// Only bytes are still in the charset that they declare.
Result<std::string_view> as_utf8(Value text, ValuePool& values) {
  const std::string declared = text.is(Type::bytes) ? xml::declared_charset(text.chars()) : "";
  if (declared.empty() || to_lower(declared) == "utf-8") return text.chars();
  const Result<expr::Charset> charset = expr::Charset::parse(declared);
  if (!charset.ok()) return record_error(charset.error().message);
  return charset->decode(text.chars(), values.arena());
}

class XmlParse : public xml::ReadOptions {
 public:
  XmlParse() { preserve_root = false; }

  static void describe(Spec<XmlParse>& spec) {
    spec.summary("Parses the XML text in a field, as the `xml` format does.");
    spec.details(
        "A null or unknown field is left alone, and a missing one is a record error. The options may also be spelled "
        "with `xml.` in front. See [XML](xml.md).");
    spec.setting("field", &XmlParse::field_, "The field that holds the XML.");
    spec.setting("target", &XmlParse::target_, "Where the result goes. Without it, the field is replaced.");
    spec.setting("multipleValues", &XmlParse::matches_,
                 "What to do with the elements that match: `single` refuses more than one, `first` drops the others, "
                 "`list` gives all as a list, and `split` a copy of the record for each.");
    xml::declare_read_options(spec, "");
    spec.example({.settings = "{field: .Payload.After}",
                  .input = R"(<order id="7"><zip>01234</zip></order>)",
                  .output = R"({"payload":{"before":null,"after":{"attr|id":"7","zip":[{"value":"01234"}]}}})"});
  }

  void process(std::span<const Record> records, Step& step) {
    if (!parser_) parser_.emplace(*this);
    for (const Record& record : records) {
      results_.clear();
      if (const Status status = parse(record, *parser_, step.values()); !status.ok()) {
        step.reject(record, status.error());
        continue;
      }
      for (const Record& result : results_) step.emit(result);
    }
  }

 private:
  Status parse(const Record& record, TextParser& parser, ValuePool& values) {
    const Value text = PENSTOCK_TRY(field_.get(record, values));
    if (text.is(Type::null) || text.is(Type::unknown)) {
      results_.push_back(record);
      return {};
    }
    if (text.is(Type::missing)) return record_error("the record has no " + field_.text());
    if (!text.is_text_or_bytes()) {
      return record_error(field_.text() + " holds " + std::string(name_of(text.type())) + ", not XML text");
    }
    const auto found = parser.parse(PENSTOCK_TRY(as_utf8(text, values)), record.metadata, values);
    if (!found.ok()) return found.error().within(field_.text());

    switch (matches_) {
      case Matches::split:
        for (const TextParser::Match& match : *found) PENSTOCK_TRY(add_result(record, match, values));
        return {};
      case Matches::list: return add_result(record, as_list(*found, record.metadata, values), values);
      case Matches::single:
        if (found->size() > 1) {
          return record_error(field_.text() + " holds " + describe_count(found->size(), "matching element"),
                              "set multipleValues to split, list or first");
        }
        break;
      case Matches::first: break;
    }
    return add_result(record, found->empty() ? TextParser::Match{Value(), record.metadata} : found->front(), values);
  }

  static TextParser::Match as_list(std::span<const TextParser::Match> found, Value metadata, ValuePool& values) {
    auto* items = values.arena().allocate<Value>(found.size());
    std::ranges::transform(found, items, &TextParser::Match::content);
    return {Value::of_list({items, found.size()}), found.empty() ? metadata : found.back().metadata};
  }

  Status add_result(const Record& input, const TextParser::Match& match, ValuePool& values) {
    Record& result = results_.emplace_back(input);
    result.metadata = match.metadata;
    return (target_ ? *target_ : field_).set(result, match.content, values);
  }

  FieldLocator field_;
  std::optional<FieldLocator> target_;
  Matches matches_ = Matches::single;
  std::optional<TextParser> parser_;
  std::vector<Record> results_;
};
PENSTOCK_PROCESSOR("xml.parse", XmlParse);

}  // namespace
}  // namespace penstock
