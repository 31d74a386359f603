#include <fmt/core.h>

#include <fstream>
#include <map>

#include "core/field_path.hpp"
#include "formats/xml/element_reader.hpp"
#include "formats/xml/framer.hpp"
#include "plugin/frame_reader.hpp"
#include "random.hpp"
#include "support.hpp"

namespace penstock::xml {
namespace {

using Texts = std::map<std::string, std::string>;

ReadOptions options_for(const std::string& delimiter, std::vector<Named<std::string>> namespaces = {}) {
  ReadOptions options{.delimiter = delimiter, .namespaces = std::move(namespaces)};
  options.path = must(parse_delimiter(delimiter, options.namespaces));
  return options;
}

struct Resumption {
  StreamPlace place;
  std::string context;
};

struct Framed {
  std::string element;
  std::string line;
  Resumption before;
  Resumption after;
};

struct Framing {
  std::vector<Framed> records;
  std::string failure;
  std::vector<std::pair<Resumption, std::size_t>> pauses;  ///< With the number of records before each.

  [[nodiscard]] std::vector<std::string> summary(std::size_t first = 0) const {
    std::vector<std::string> lines;
    for (const Framed& record : std::span(records).subspan(first)) {
      lines.push_back(record.line + " " + record.before.context + " " + record.element);
    }
    lines.push_back(failure);
    return lines;
  }
};

/// Above 0, `longest_piece` makes the bytes come in pieces of random sizes.
Framing frame(const ReadOptions& options, std::string_view bytes, std::size_t longest_piece = 0,
              const Resumption& from = {}) {
  const std::size_t start = from.place.byte;
  FrameReader reader(std::make_unique<XmlFramer>(options, from.context), "in", from.place,
                     start == 0 ? '\n' : bytes[start - 1]);
  Framing framing;
  const auto take_all = [&](Framer::More more) {
    do {
      Batch batch;
      const FrameReader::Taken taken = reader.take(batch, Value(), Batch::max_records, more);
      for (const Record& record : batch.records) {
        framing.records.push_back({std::string(record.after.chars()),
                                   std::string(record.key.chars()),
                                   {taken.places[record.origin], batch.format_context},
                                   {taken.places[record.origin + 1], batch.format_context}});
      }
    } while (!reader.needs_bytes() && !reader.failure());
  };
  for (bytes.remove_prefix(start); !bytes.empty();) {
    const std::string_view piece = bytes.substr(0, longest_piece == 0 ? bytes.size() : 1 + any_below(longest_piece));
    bytes.remove_prefix(piece.size());
    reader.pending().append(piece);
    take_all(Framer::More::coming);
    if (!reader.failure())
      framing.pauses.emplace_back(Resumption{reader.place(), reader.context()}, framing.records.size());
  }
  take_all(Framer::More::none);
  if (reader.expects_more()) framing.failure = reader.failure() ? "ill-formed" : "not closed";
  return framing;
}

std::string any_element(std::size_t depth) {
  const std::string name = any_of({"e", "e", "ee", "p:e", "g"});
  const std::string tag = "<" + name + any_of({"", "", " k='a'", "\nk=\"/>\"", " xmlns='urn:p'", " xmlns:p='urn:q'"});
  if (depth == 0 || any_below(5) == 0) return tag + "/>";
  std::string text = tag + ">";
  for (std::size_t count = any_below(6); count > 0; --count) {
    text += any_below(2) == 0
                ? any_element(depth - 1)
                : any_of({"é>", "\n  ", "\r\n", "&amp;", "]", "<!-- </e> <e> -->", "<![CDATA[</e>]]]>", "<?pi <e> ?>"});
  }
  return text + "</" + name + any_of({">", "\n>"});
}

RC_GTEST_PROP(XmlFraming, DependsNeitherOnHowBytesArriveNorOnWhereReadingResumes, ()) {
  const ReadOptions options =
      options_for(any_of({"", "e", "p:e", "/r/*/e", "/r/e[2]", "/r/*[2]/*", "/r/*/*[2]", "/r/*[@k='a']", "/*/p:e/*"}),
                  {{.names = {"p"}, .value = "urn:p"}});
  std::string text;
  for (std::size_t documents = 1 + any_below(2); documents > 0; --documents) {
    text += any_of({"", "\xEF\xBB\xBF<?xml version='1.0'?>\n", "<!DOCTYPE r><!-- <r> -->"}) + "<r xmlns:p='urn:p'>";
    for (std::size_t count = any_below(6); count > 0; --count) text += any_element(3) + any_of({"", "\n"});
    text += "</r>" + any_of({"", "\n"});
  }
  RC_ASSERT(frame(options, text).failure.empty());
  const bool is_sound = any_below(3) > 0;
  if (!is_sound) text.replace(any_below(text.size()), any_below(3), any_of({"", "<", "&", "'", "]]>"}));
  RC_LOG() << options.delimiter << '\n' << text;

  const Framing whole = frame(options, text);
  const Framing piecemeal = frame(options, text, 9);
  RC_ASSERT(piecemeal.summary() == whole.summary());
  for (const auto& [pause, records_before] : piecemeal.pauses) {
    if (is_sound) RC_ASSERT(frame(options, text, 0, pause).summary() == whole.summary(records_before));
  }
  for (std::size_t index = 0; index < whole.records.size(); ++index) {
    RC_ASSERT(frame(options, text, 0, whole.records[index].before).summary() == whole.summary(index));
    RC_ASSERT(frame(options, text, 0, whole.records[index].after).summary() == whole.summary(index + 1));
  }
}

TEST(XmlFraming, LongCommentsAndCdataPassWhereverTheyAreCut) {
  for (std::size_t shift = 0; shift < 6; ++shift) {
    std::string body(shift, ' ');
    while (body.size() < 200'000) body += "-😀]";
    const std::string text = fmt::format("<r><!--{0}--><![CDATA[{0}]]>{0}<e/></r>", body);
    EXPECT_EQ(frame(options_for("e"), text).summary(), (std::vector<std::string>{"1 <r> <e/>", ""}));
  }
}

Texts texts_of(Value map) {
  Texts texts;
  for (std::size_t index = 0; map.is(Type::map) && index < map.items().size(); ++index) {
    texts.emplace(map.shape().names[index], map.items()[index].chars());
  }
  return texts;
}

void collect_attributes(Value value, const std::string& path, ValuePool& values, std::map<std::string, Texts>& found) {
  for (const auto& [name, text] : values.annotation_of(value).attributes) {
    found[path.empty() ? "/" : path].emplace(name, text);
  }
  for (std::size_t index = 0; !value.is(Type::text) && index < value.items().size(); ++index) {
    std::string inner = path;
    if (value.is(Type::map)) {
      append_path_step(inner, value.shape().names[index]);
    } else {
      inner += "[" + std::to_string(index) + "]";
    }
    collect_attributes(value.items()[index], inner, values, found);
  }
}

void expect_record(ElementReader& reader, const Framed& framed, Value expected, ValuePool& values) {
  const Value content = must(reader.read(framed.element, framed.before.context, values));
  EXPECT_EQ(to_json(content, JsonStyle::conduit), to_json(expected.find("value"), JsonStyle::conduit));

  std::map<std::string, Texts> attributes;
  std::map<std::string, Texts> expected_attributes;
  collect_attributes(content, "", values, attributes);
  const Value by_path = expected.find("fieldAttributes");
  for (const std::string_view path : by_path.shape().names) {
    expected_attributes.emplace(path, texts_of(by_path.find(path)));
  }
  EXPECT_EQ(attributes, expected_attributes);

  // The one difference, in every case with a namespace: we also note namespaces for the writer.
  Texts headers = texts_of(must(reader.with_namespaces(Value())));
  std::erase_if(headers, [](const auto& header) { return header.first.starts_with(element_namespace_key); });
  EXPECT_EQ(headers, texts_of(expected.find("headers")));
}

TEST(XmlVectors, GiveStreamSetsRecords) {
  std::ifstream file("../shared/vectors/streamsets/xml.jsonl");
  if (!file) GTEST_SKIP() << "the StreamSets vectors are absent";
  std::size_t cases = 0;
  for (std::string line; std::getline(file, line); ++cases) {
    ValuePool values;
    const Value vector = parse_json(line, values);
    SCOPED_TRACE(vector.find("id").chars());
    const Value given = vector.find("options");
    std::vector<Named<std::string>> namespaces;
    for (const auto& [prefix, uri] : texts_of(given.find("namespaces"))) namespaces.push_back({{prefix}, uri});
    ReadOptions options = options_for(std::string(given.find("delimiterElement").chars()), namespaces);
    options.include_xpaths = given.find("includeFieldXPaths").boolean();
    options.output_field_attributes = given.find("outputFieldAttributes").boolean();
    options.preserve_root = given.find("preserveRootElement").boolean();

    const Framing framing = frame(options, vector.find("xml").chars());
    ElementReader reader(options);
    if (vector.find("error").is(Type::boolean)) {
      const auto fails = [&](const Framed& one) { return !reader.read(one.element, one.before.context, values).ok(); };
      EXPECT_TRUE(!framing.failure.empty() || std::ranges::any_of(framing.records, fails));
      continue;
    }
    const std::span<const Value> expected = vector.find("records").items();
    EXPECT_EQ(framing.failure, "");
    ASSERT_EQ(framing.records.size(), expected.size());
    for (std::size_t index = 0; index < expected.size(); ++index) {
      expect_record(reader, framing.records[index], expected[index], values);
    }
  }
  EXPECT_EQ(cases, 38);
}

}  // namespace
}  // namespace penstock::xml
