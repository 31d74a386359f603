#include <simdjson.h>

#include <cmath>
#include <limits>

#include "core/number.hpp"
#include "formats/opencdc/envelope.hpp"
#include "random.hpp"
#include "support.hpp"

namespace penstock {
namespace {

using Element = simdjson::dom::element;

bool agrees(Value value, Element judged) {
  switch (value.type()) {
    case Type::null: return judged.is_null();
    case Type::boolean: return judged.is_bool() && bool(judged) == value.boolean();
    case Type::integer: return judged.is_int64() && std::int64_t(judged) == value.integer();
    case Type::decimal:
      return judged.is_number() && double(judged) == std::strtod(std::string(value.chars()).c_str(), nullptr);
    case Type::text: return judged.is_string() && std::string_view(judged) == value.chars();
    default: break;
  }
  std::size_t index = 0;
  const auto next_agrees = [&](Element item) {
    if (index == value.items().size()) return false;
    return agrees(value.items()[index++], item);
  };
  if (value.is(Type::list)) {
    for (const Element item : simdjson::dom::array(judged)) {
      if (!next_agrees(item)) return false;
    }
  } else {
    for (const auto [name, item] : simdjson::dom::object(judged)) {
      if (!next_agrees(item) || value.shape().names[index - 1] != name) return false;
    }
  }
  return index == value.items().size();
}

/// Whether a number in `value` is one that simdjson has no type for.
bool has_big_number(Value value) {
  if (value.is(Type::list) || value.is(Type::map)) return std::ranges::any_of(value.items(), has_big_number);
  if (!value.is(Type::decimal)) return false;
  return value.chars().find_first_of(".eE") == std::string_view::npos || !parse_number<double>(value.chars());
}

/// Reads `json` from outside the pool, and in place between two other records.
void check_against_simdjson(const std::string& json) {
  RC_LOG() << json << '\n';
  static JsonReader reader;  // Shared, so that what one document leaves behind meets the next.
  simdjson::dom::parser parser;
  Element judged;
  const bool valid = parser.parse(json).get(judged) == simdjson::SUCCESS;
  ValuePool values;
  values.input().append("{}\n" + json + "\n]}\"1,{}\n");
  for (const std::string_view text : {std::string_view(json), values.input().view().substr(3, json.size())}) {
    const Result<Value> read = reader.read(text, values);
    if (read.ok() ? !valid && has_big_number(*read) : contains(read.error().message, "appears twice")) continue;
    RC_ASSERT(read.ok() == valid);
    if (valid) RC_ASSERT(agrees(*read, judged));
  }
}

std::string any_document() { return any_json(3, {any_of({"", "\n", "\r\n"}), any_of({"", " ", "\t"})}); }

RC_GTEST_PROP(JsonReader, AgreesWithSimdjsonOnValidDocuments, ()) {
  const std::string json = any_document();
  ValuePool values;
  RC_ASSERT(JsonReader().read(json, values).ok());
  check_against_simdjson(json);
}

RC_GTEST_PROP(JsonReader, AgreesWithSimdjsonOnEditedDocuments, ()) {
  const std::string original = any_document();
  for (int trial = 0; trial < 20; ++trial) {
    std::string json = original;
    for (std::size_t edits = 1 + any_below(2); edits > 0; --edits) {
      json.replace(any_below(json.size() + 1), any_below(2),
                   any_of({"",
                           "{",
                           "}",
                           "[",
                           "]",
                           ",",
                           ":",
                           "\"",
                           "\\",
                           "0",
                           "-",
                           ".",
                           "e",
                           "n",
                           " ",
                           "\n",
                           "\x01",
                           "\xFF",
                           {"\0", 1}}));
    }
    check_against_simdjson(json);
  }
}

RC_GTEST_PROP(JsonReader, AgreesWithSimdjsonOnEveryTruncation, ()) {
  const std::string json = any_document();
  for (std::size_t size = 0; size < json.size(); ++size) check_against_simdjson(json.substr(0, size));
}

TEST(JsonReader, KeepsTheDigitsOfNumbers) {
  ValuePool values;
  for (const std::string number :
       {"0", "-0", "0.10", "1.0", "1e400", "1E+2", "-0.0e-0", "1046.8333333333335", "9007199254740993",
        "999999999999999999", "9223372036854775807", "9223372036854775808", "-9223372036854775808",
        "-9223372036854775809", "18446744073709551616", "123456789012345678901234567890"}) {
    EXPECT_EQ(to_json(parse_json(number, values)), number);
    EXPECT_EQ(to_json(parse_json("{\"n\": " + number + " }", values)), "{\"n\":" + number + "}");
  }
  EXPECT_TRUE(parse_json("9223372036854775807", values).is(Type::integer));
  EXPECT_TRUE(parse_json("9223372036854775808", values).is(Type::decimal));
}

TEST(JsonReader, NamesTheLimitThatADocumentPasses) {
  ValuePool values;
  JsonReader reader;
  const auto lists = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(to_json(must(reader.read(lists(512), values))), lists(512));
  EXPECT_TRUE(contains(error_of(reader.read(lists(513), values)), "limits.nesting"));
  EXPECT_TRUE(contains(error_of(reader.read("{\"a\":" + lists(512) + "}", values)), "limits.nesting"));
  EXPECT_TRUE(contains(error_of(reader.read(lists(1'000'000), values)), "limits.nesting"));
  EXPECT_TRUE(reader.read(std::string(200'000, '7'), values).ok());
  EXPECT_TRUE(contains(error_of(reader.read(std::string(200'001, '7'), values)), "limits.decimal-digits"));
}

TEST(JsonReader, RefusesARepeatedName) {
  ValuePool values;
  EXPECT_TRUE(contains(error_of(JsonReader().read(R"({"a":1,"b":2,"\u0061":3})", values)), "\"a\" appears twice"));
}

RC_GTEST_PROP(JsonWriter, WritesWhatReadsBackTheSame, ()) {
  ValuePool values;
  const Value value = parse_json(any_document(), values);
  for (const JsonStyle style : {JsonStyle::plain, JsonStyle::conduit}) {
    RC_ASSERT(identical(parse_json(to_json(value, style), values), value));
  }
}

TEST(JsonWriter, EscapesAtEveryLengthAndOffset) {
  struct Escape {
    std::string raw, plain, conduit;
  };
  const std::vector<Escape> escapes{{"\"", "\\\"", "\\\""},
                                    {"\\", "\\\\", "\\\\"},
                                    {"\n", "\\n", "\\n"},
                                    {"\r", "\\r", "\\r"},
                                    {"\t", "\\t", "\\t"},
                                    {"\b", "\\u0008", "\\u0008"},
                                    {"\x1F", "\\u001f", "\\u001f"},
                                    {{'\0'}, "\\u0000", "\\u0000"},
                                    {"<", "<", "\\u003c"},
                                    {">", ">", "\\u003e"},
                                    {"&", "&", "\\u0026"},
                                    {"\u2028", "\u2028", "\\u2028"},
                                    {"\u2029", "\u2029", "\\u2029"},
                                    {"€", "€", "€"},
                                    {"/\x7F", "/\x7F", "/\x7F"},
                                    {"", "", ""}};
  for (const Escape& escape : escapes) {
    for (std::size_t before = 0; before < 36; ++before) {
      for (std::size_t after = 0; after < 36; ++after) {
        const auto around = [&](const std::string& middle) {
          return std::string(before, 'a') + middle + std::string(after, 'z');
        };
        const std::string text = around(escape.raw);
        ASSERT_EQ(to_json(Value::of_text(text)), '"' + around(escape.plain) + '"');
        ASSERT_EQ(to_json(Value::of_text(text), JsonStyle::conduit), '"' + around(escape.conduit) + '"');
      }
    }
  }
}

TEST(JsonWriter, SortsKeysByTheirEncodedBytesOnlyInConduitStyle) {
  ValuePool values;
  const std::string json = R"({"b":{"z":1,"Z":2},"a":[{"y":1,"x":2}],"a b":3,"<":4,"A":5})";
  EXPECT_EQ(to_json(parse_json(json, values)), json);
  EXPECT_EQ(to_json(parse_json(json, values), JsonStyle::conduit),
            R"({"A":5,"\u003c":4,"a b":3,"a":[{"x":2,"y":1}],"b":{"Z":2,"z":1}})");
}

TEST(JsonWriter, StaysRightWhenKeysNeverRepeat) {
  ValuePool values;
  JsonWriter writer;
  for (int index = 0; index < 10'000; ++index) {
    const std::string json =
        fmt::format(R"({{"outer{0}":{{"a name that is longer than one block {0}":1}},"z":2}})", index);
    Buffer out;
    must(writer.write(parse_json(json, values), out));
    ASSERT_EQ(out.view(), json);
  }
}

TEST(JsonWriter, WritesFloatsWithTheShortestDigits) {
  const std::vector<std::pair<double, std::string>> floats{{0, "0"},
                                                           {54, "54"},
                                                           {1.2, "1.2"},
                                                           {1e-6, "0.000001"},
                                                           {1e-7, "1e-07"},
                                                           {1046.8333333333335, "1046.8333333333335"},
                                                           {-1234567890123456.5, "-1234567890123456.5"},
                                                           {7819649577989235123.0, "7819649577989235000"},
                                                           {1e20, "100000000000000000000"},
                                                           {1e21, "1e+21"},
                                                           {5e-324, "5e-324"}};
  for (const auto& [number, text] : floats) EXPECT_EQ(to_json(Value::of_floating(number)), text);
}

RC_GTEST_PROP(JsonWriter, FloatsReadBackTheSame, ()) {
  const double number =
      std::ldexp(static_cast<double>(any_below(std::size_t{1} << 53)), static_cast<int>(any_below(120)) - 90);
  RC_ASSERT(std::stod(to_json(Value::of_floating(number))) == number);
}

TEST(JsonWriter, WritesWhatIsNotFiniteAsText) {
  const std::array numbers{Value::of_floating(std::numeric_limits<double>::infinity()),
                           Value::of_floating(std::nan("")), Value::of_decimal("NaN"), Value::of_decimal("-Infinity")};
  EXPECT_EQ(to_json(Value::of_list(numbers)), R"(["Infinity","NaN","NaN","-Infinity"])");
}

TEST(JsonWriter, NamesTheFieldThatIsUnknown) {
  ValuePool values;
  const Value row = values.map({{"a", values.list(std::array{Value(), Value::unknown()})}});
  EXPECT_TRUE(contains(to_json(row), "/a[1] is unknown"));
}

TEST(EnvelopeWriter, WritesConduitsBytes) {
  ValuePool values;
  const auto written = [&](const Record& record) {
    Buffer out;
    must(opencdc::EnvelopeWriter().write(record, values, out));
    return std::string(out.view());
  };
  EXPECT_EQ(written({.position = Value::of_bytes("standing"),
                     .metadata = values.map({{"foo", Value::of_text("bar")}}),
                     .key = Value::of_bytes("padlock-key"),
                     .before = Value::of_bytes("yellow"),
                     .after = values.map({{"int", Value::of_integer(1)},
                                          {"float64", Value::of_floating(1.2)},
                                          {"bool", Value::of_boolean(true)}}),
                     .operation = Operation::update}),
            R"({"position":"c3RhbmRpbmc=","operation":"update","metadata":{"foo":"bar"},"key":"cGFkbG9jay1rZXk=",)"
            R"("payload":{"before":"eWVsbG93","after":{"bool":true,"float64":1.2,"int":1}}})");
  EXPECT_EQ(
      written({.key = Value::of_bytes("")}),
      R"({"position":null,"operation":"create","metadata":null,"key":"","payload":{"before":null,"after":null}})");
}

}  // namespace
}  // namespace penstock
