#include "expr/expression.hpp"

#include <fstream>
#include <map>

#include "core/field_attributes.hpp"
#include "core/secrets.hpp"
#include "expr/coercion.hpp"
#include "expr/conversion.hpp"
#include "expr/date_pattern.hpp"
#include "expr/function.hpp"
#include "random.hpp"
#include "support.hpp"

namespace penstock::expr {
namespace {

using decimal::Rounding;
using Kind = DeclaredType::Kind;

class Expressions : public testing::Test {
 protected:
  Result<Value> evaluate(std::string_view text, const Record& record,
                         FrontEnd front_end = compile_expression_language) {
    compiled_ = PENSTOCK_TRY(Compiled::compile(text, front_end));
    Scope scope(record, values_, pipeline_);
    return compiled_->evaluate(scope);
  }

  /// The result as JSON, or the error.
  std::string outcome(std::string_view text, std::string_view image = "{}",
                      FrontEnd front_end = compile_expression_language) {
    const Result<Value> result = evaluate(text, {.after = parse_json(image, values_)}, front_end);
    return result.ok() ? to_json(*result) : "error: " + result.error().text();
  }

  void check_examples(Language language, FrontEnd front_end) {
    ASSERT_FALSE(library_of(language).functions().empty());
    for (const auto& [name, function] : library_of(language).functions()) {
      EXPECT_FALSE(function.summary.empty() || function.examples.empty()) << name;
      for (const Function::Example& example : function.examples) {
        EXPECT_EQ(outcome(example.text, example.record, front_end), example.result) << example.text;
      }
    }
  }

  ValuePool values_;
  PipelineFacts pipeline_;
  std::optional<Compiled> compiled_;  // A result may point into it.
};

TEST_F(Expressions, EveryFunctionHasExamplesThatHold) {
  check_examples(Language::expression, compile_expression_language);
}

TEST_F(Expressions, FunctionsHoldAtTheirEdges) {
  for (const auto& [text, result] : std::initializer_list<std::pair<std::string, std::string>>{
           {"str:length('a😀')", "3"},
           {"str:substring('a😀b', 1, 3)", R"("😀")"},
           {"str:replace('é😀', '', '-')", R"("-é-😀-")"},
           {"str:replaceAll('abé', 'b*', '-')", R"("-a--é-")"},
           {"str:replaceAll('ab', '(?<first>a)', '${first}$10')", R"("aa0b")"},
           {R"(str:matches(str:unescapeJava('a\\rb'), 'a.b'))", "false"},
           {R"(str:matches(str:unescapeJava('a\\rb'), '(?s)a.b'))", "true"},
           {R"(str:matches('é1.', '\\u00e9[a-c[\\p{Digit}]]\\Q.\\E'))", "true"},
           {R"(str:unescapeJava('\\ud83d\\ude00\\101'))", R"("😀A")"},
           {"base64:encodeString('a', false, 'UTF-16')", R"("/v8AYQ==")"},
           {"math:round(sql:cast('12345678901234567890.5', 'DECIMAL'))", "12345678901234567891"},
           {"math:round(1250, -2)", "1300"},
           {"hash:sha256(null)", "null"},
           {"sql:cast('Zürich', 'VARCHAR(2)', 'DOWN')", R"("Zü")"},
           {"sql:cast('23:59:59.95', 'TIME(1)', 'HALF_UP')", R"("24:00:00")"},
           {"sql:cast(sql:cast('-P1Y2WT0.5S', 'INTERVAL'), 'TEXT')", R"("P-12M-14DT-0.5S")"},
           {"time:extractStringFromDate(sql:cast('2024-12-30', 'DATE'), 'YYYY w W D u')", R"("2025 1 5 365 1")"},
           {"time:createDateFromStringTZ('2024-03-10 02:30', 'PST', 'yyyy-MM-dd HH:mm')", R"("2024-03-10T10:30:00")"},
           {"time:createDateFromStringTZ('2024-11-03 01:30', 'PST', 'yyyy-MM-dd HH:mm')", R"("2024-11-03T09:30:00")"},
       }) {
    EXPECT_EQ(outcome("${" + text + "}"), result) << text;
  }
}

TEST_F(Expressions, WhatWouldBeWrongOrLostIsAnError) {
  for (const auto& [text, reason] : std::initializer_list<std::pair<std::string, std::string>>{
           {"str:truncate('😀', 1)", "inside a character"},
           {"str:matches('a', '(?=a)')", "lookahead"},
           {R"(str:matches('a', '(a)\\1'))", "backreference"},
           {R"(str:unescapeJava('\\ud83d'))", "no Unicode character"},
           {"str:urlDecode('%FF', 'UTF-8')", "not text"},
           {"str:urlEncode('€', 'ISO-8859-1')", "cannot hold"},
           {"base64:decodeBytes('a*bc')", "not base64"},
           {"time:timeZoneOffset('Europe/../UTC')", "unknown time zone"},
           {"time:timeZoneOffset('Europe')", "unknown time zone"},
           {"time:extractDateFromString('2023-02-29', 'yyyy-MM-dd')", "does not exist"},
           {"time:extractDateFromString('2023x', 'yyyy')", "at character 5"},
           {"env:value('PENSTOCK_TEST_UNSET')", "is not set"},
           {"hash:hmacSha256('a', '')", "key is empty"},
           {"sql:cast(1.005, 'DECIMAL(12,2)')", "would lose digits"},
           {"sql:cast(99.95, 'DECIMAL(3,1)', 'HALF_UP')", "does not fit"},
           {"sql:cast(128, 'TINYINT', 'DOWN')", "does not fit"},
           {"sql:cast(9007199254740993, 'DOUBLE')", "would lose digits"},
           {"sql:cast('1e400', 'DOUBLE', 'HALF_UP')", "does not fit"},
           {"sql:cast(123, 'VARCHAR(2)', 'DOWN')", "does not fit"},
           {"sql:cast('', 'INTEGER')", "not a valid INTEGER"},
           {"sql:cast('2024-05-01T00:00:01', 'DATE')", "would lose a part of the time"},
       }) {
    EXPECT_TRUE(contains(outcome("${" + text + "}"), reason)) << text;
  }
}

TEST_F(Expressions, ASecretFromTheEnvironmentIsHidden) {
  setenv("PENSTOCK_TEST_TOKEN", "correct-horse", 1);
  EXPECT_EQ(outcome("${env:value('PENSTOCK_TEST_TOKEN')}"), R"("correct-horse")");
  EXPECT_FALSE(contains(redact("it was correct-horse"), "correct-horse"));
}

TEST_F(Expressions, AConversionDeclaresItsTypeAndKeepsDescriptiveAttributes) {
  const Value field = must(with_attribute(Value::of_text("0.050"), {"unit", "kg"}, values_));
  const Value own = must(convert(field, {Kind::decimal}, Rounding::unnecessary, values_));
  EXPECT_EQ(sql_name(type_of(own, values_)), "DECIMAL(3,3)");
  EXPECT_EQ(field_attribute(own, "unit", values_), "kg");
  const Value null = must(convert(Value(), {Kind::decimal, 12, 2}, Rounding::unnecessary, values_));
  EXPECT_TRUE(null.is(Type::null));
  EXPECT_EQ(field_attribute(null, "precision", values_), "12");
}

struct Difference {
  std::string_view reason;
  std::string_view ours;
};

/// By case id.
const std::map<std::string_view, Difference> deliberate_differences{
    {"554cd4c9", {"null + null is null, not 0", "null"}},
    {"da16085b", {"null + 1 is null, not 1", "null"}},
    {"ddfb79a3", {"a missing attribute is null in arithmetic, not 0", "null"}},
};

class ExpressionVectors : public Expressions {
 protected:
  static std::span<const std::string_view> names_in(Value map) {
    return map.is(Type::map) ? map.shape().names : std::span<const std::string_view>();
  }

  /// The types that the cases give to plain JSON.
  Value typed(Value json) {
    if (json.is(Type::integer))
      return json.annotated(annotation_for(std::in_range<std::int32_t>(json.integer()) ? Kind::integer : Kind::bigint));
    if (json.is(Type::decimal)) return Value::of_floating(must(to_double(json, values_)));
    if (!json.is(Type::list) && !json.is(Type::map)) return json;
    std::vector<Value> items;
    for (const Value item : json.items()) items.push_back(typed(item));
    return json.is(Type::list) ? values_.list(items)
                               : values_.map(json.shape(), items).annotated(annotation_for(Kind::map));
  }

  Record record_of(Value test) {
    Record record;
    if (test.find("headers").is(Type::map)) record.metadata = test.find("headers");
    if (!test.find("record").is_null_or_missing()) record.after = typed(test.find("record"));
    const auto edit = [&](std::string_view text, const auto& change) {
      const FieldPath path = must(FieldPath::parse(text == "/" ? "" : text));
      record.after = must(path.set(record.after, change(path.get(record.after)), values_));
    };
    for (const std::string_view path : names_in(test.find("fieldTypes"))) {
      edit(path, [&](Value field) {
        const DeclaredType type = must(parse_sql_type(test.find("fieldTypes").find(path).chars()));
        if (field.is(Type::null)) return field.annotated(annotation_for(type.kind));
        if (type.kind == Kind::decimal) return Value::of_decimal(must(to_decimal(field, values_)));
        return Value::of_timestamp({field.integer() / 1000, field.integer() % 1000 * picos_per_milli});
      });
    }
    for (const std::string_view path : names_in(test.find("fieldAttributes"))) {
      const Value attributes = test.find("fieldAttributes").find(path);
      for (const std::string_view name : names_in(attributes)) {
        edit(path,
             [&](Value field) { return must(with_attribute(field, {name, attributes.find(name).chars()}, values_)); });
      }
    }
    return record;
  }

  /// Type and value, in the notation of the cases.
  std::string actual(Value test) {
    const Result<Value> result = evaluate(test.find("expr").chars(), record_of(test));
    if (!result.ok()) return "error";
    Value value = *result;
    if (identical(test.find("as"), Value::of_text("string"))) value = Value::of_text(must(to_text(value, values_)));
    if (identical(test.find("as"), Value::of_text("boolean"))) {
      if (!to_boolean(value).ok()) return "error";
      value = Value::of_boolean(must(to_boolean(value)));
    }
    if (value.is(Type::null)) return "null";
    const std::string type(field_type_name(value, values_));
    if (value.is(Type::decimal) || value.is(Type::floating))
      return type + " " + std::string(must(to_text(value, values_)));
    if (value.is(Type::timestamp))
      value = Value::of_integer(value.timestamp().seconds * 1000 + value.timestamp().picos / picos_per_milli);
    return type + " " + to_json(value, JsonStyle::conduit);
  }

  std::string expected(Value test) {
    if (!test.find("error").is(Type::missing)) return "error";
    Value value = test.find("result");
    if (value.is(Type::null)) return "null";
    const std::string type(test.find("type").chars());
    if (type == "DOUBLE") value = Value::of_floating(must(to_double(value, values_)));
    return type + " " +
           (type == "DOUBLE" || type == "DECIMAL" ? std::string(must(to_text(value, values_)))
                                                  : to_json(value, JsonStyle::conduit));
  }

  static constexpr std::int64_t picos_per_milli = picos_per_second / 1000;
};

TEST_F(ExpressionVectors, ExpressionsAgreeExceptWhereWeDifferOnPurpose) {
  std::ifstream file("../shared/vectors/streamsets/expressions.jsonl");
  if (!file) GTEST_SKIP() << "the StreamSets vectors are absent";
  std::size_t count = 0;
  std::size_t differing = 0;
  for (std::string line; std::getline(file, line); ++count) {
    const Value test = parse_json(line, values_);
    const auto difference = deliberate_differences.find(test.find("id").chars());
    if (difference == deliberate_differences.end()) {
      EXPECT_EQ(actual(test), expected(test)) << line;
      continue;
    }
    ++differing;
    EXPECT_EQ(actual(test), difference->second.ours) << difference->second.reason << ": " << line;
    EXPECT_NE(expected(test), difference->second.ours) << line;
  }
  EXPECT_EQ(count, 345);
  EXPECT_EQ(differing, deliberate_differences.size());
}

std::int64_t any_between(std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(any_below(static_cast<std::size_t>(high - low)));
}

/// From before the year 1 to after 9999.
Timestamp any_timestamp() { return {any_between(-100'000'000'000, 400'000'000'000), any_between(0, picos_per_second)}; }

RC_GTEST_PROP(DatePatterns, ReadWhatTheyWrite, ()) {
  const DatePattern pattern = must(DatePattern::parse(
      any_of({"G yyyy-MM-dd", "EEEE, d MMMM y G", "ddMMMyyyyG", "D/yyyy G"}) + any_of({"'T'", " 'o''clock' ", " "}) +
      any_of({"HH:mm:ss", "HHmmss", "h:m:s a", "K.mm.ss a", "kk mm ss"}) + ".SSSSSSSSSSSS " +
      any_of({"Z", "X", "XXX"})));
  const Zone zone = must(Zone::parse(any_of({"UTC", "America/New_York", "Asia/Kathmandu", "IST", "GMT-0330"})));
  const Timestamp time = any_timestamp();
  Buffer text;
  pattern.format(time, zone, text);
  RC_LOG() << text.view();
  RC_ASSERT(must(pattern.read(text.view(), Zone())) == time);
}

RC_GTEST_PROP(Conversions, ThroughTextLoseNothing, ()) {
  ValuePool values;
  const Timestamp time = any_timestamp();
  const ZonedTimestamp zoned{time, static_cast<std::int32_t>(any_between(-50'000, 50'000)), {}};
  const Interval interval{static_cast<std::int32_t>(any_between(-99, 99)), 3, -any_between(0, 3), -time.picos};
  for (const Value value : {Value::of_timestamp(time), Value::of_date(date_of(time)), Value::of_time(time_of(time)),
                            Value::of_zoned_timestamp(&zoned), Value::of_interval(&interval),
                            Value::of_integer(*rc::gen::arbitrary<std::int64_t>()),
                            Value::of_floating(*rc::gen::arbitrary<double>() / 7e9 + 0.1)}) {
    const Value text = must(convert(value, {Kind::varchar}, Rounding::unnecessary, values));
    RC_ASSERT(identical(must(convert(text, type_of(value, values), Rounding::unnecessary, values)), value));
  }
}

RC_GTEST_PROP(Conversions, SucceedUnroundedExactlyWhenNothingIsLost, ()) {
  ValuePool values;
  const std::int64_t thousandths = any_between(-2000, 2000) * (any_below(2) == 0 ? 100 : 7);
  const std::string spelling = std::to_string(thousandths) + "e-3";
  const Result<Value> result = convert(Value::of_text(spelling), {Kind::decimal, 3, 1}, Rounding::unnecessary, values);
  RC_ASSERT(result.ok() == (thousandths % 100 == 0 && std::abs(thousandths) < 100'000));
  if (result.ok()) RC_ASSERT(std::is_eq(decimal::compare(result->chars(), spelling)));
}

}  // namespace
}  // namespace penstock::expr
