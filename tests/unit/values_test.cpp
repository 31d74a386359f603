#include <array>

#include <chrono>

#include "core/base64.hpp"
#include "core/field.hpp"
#include "core/reference.hpp"
#include "core/reshaping.hpp"
#include "random.hpp"
#include "support.hpp"

namespace penstock {
namespace {

std::string to_base64(std::string_view bytes) {
  Buffer out;
  base64::encode(bytes, out);
  return std::string(out.view());
}

TEST(Base64, UsesTheStandardAlphabetWithPadding) {
  EXPECT_EQ(to_base64(""), "");
  EXPECT_EQ(to_base64("f"), "Zg==");
  EXPECT_EQ(to_base64("fo"), "Zm8=");
  EXPECT_EQ(to_base64("\xFB\xEF\xFF"), "++//");
}

TEST(Calendar, AgreesWithTheStandardLibraryOnEveryDayOfThreeCycles) {
  for (std::int64_t days = -800'000; days < -800'000 + 3 * 146'097; ++days) {
    const std::chrono::year_month_day known{std::chrono::sys_days(std::chrono::days(days))};
    const CivilDate civil{static_cast<int>(known.year()), static_cast<int>(static_cast<unsigned>(known.month())),
                          static_cast<int>(static_cast<unsigned>(known.day()))};
    ASSERT_TRUE(to_civil({days}) == civil && from_civil(civil).days == days) << days;
  }
}

RC_GTEST_PROP(Base64, DecodesWhatItEncodedEvenAcrossLines, (const std::string& bytes)) {
  Arena arena;
  std::string text = to_base64(bytes);
  text.insert(any_below(text.size() + 1), any_of({"", "\n", "\r\n"}));
  RC_ASSERT(std::string(must(base64::decode(text, arena))) == bytes);
}

TEST(Base64, RefusesAllElse) {
  Arena arena;
  for (const char* text : {"Zg", "Zg=", "Z===", "====", "=Zg=", "Zg==Zg==", "Zm=v", "Zm9v    ", "    Zm9v", "Zm 9",
                           "Zm9-", "Zm9v----", "Zm_v", "Zm\xC3\xA9", "hello", "    "}) {
    EXPECT_FALSE(base64::decode(text, arena).ok()) << text;
  }
}

Timestamp midnight(CivilDate day, std::int64_t picos = 0) { return {from_civil(day).days * seconds_per_day, picos}; }

TEST(Temporal, WritesAnyYearAndEveryDigit) {
  EXPECT_EQ(to_json(Value::of_date(from_civil({-44, 3, 15}))), R"("-0044-03-15")");
  EXPECT_EQ(to_json(Value::of_timestamp(midnight({15000, 2, 28}, 1))), R"("+15000-02-28T00:00:00.000000000001")");
  EXPECT_EQ(to_json(Value::of_timestamp({-1, picos_per_second - 1})), R"("1969-12-31T23:59:59.999999999999")");
  EXPECT_EQ(to_json(Value::of_timestamp({1'709'210'096, picos_per_second / 2})), R"("2024-02-29T12:34:56.5")");
  EXPECT_EQ(to_json(Value::of_time({seconds_per_day * picos_per_second})), R"("24:00:00")");
}

TEST(Temporal, WritesAZonedTimestampOnItsOwnClock) {
  const auto at_offset = [](std::int32_t seconds) {
    const ZonedTimestamp timestamp{midnight({2000, 1, 1}), seconds};
    return to_json(Value::of_zoned_timestamp(&timestamp));
  };
  EXPECT_EQ(at_offset(0), R"("2000-01-01T00:00:00Z")");
  EXPECT_EQ(at_offset(-12'600), R"("1999-12-31T20:30:00-03:30")");
  EXPECT_EQ(at_offset(1172), R"("2000-01-01T00:19:32+00:19:32")");
}

TEST(Temporal, WritesAnIntervalAsNanosecondsOnlyIfThatIsExact) {
  const auto written = [](const Interval& interval) { return to_json(Value::of_interval(&interval)); };
  EXPECT_EQ(written({.seconds = -3, .picos = -1000}), "-3000000001");
  EXPECT_EQ(written({.seconds = 1'000'000'000'000}), "1000000000000000000000");
  EXPECT_EQ(written({.picos = -1}), R"("P0M0DT-0.000000000001S")");
  EXPECT_EQ(written({.months = 14, .days = 2, .seconds = 3}), R"("P14M2DT3S")");
}

RC_GTEST_PROP(Temporal, DatesAndTimestampsSurviveABillionYearsEitherWay, ()) {
  const Date date{static_cast<std::int64_t>(any_below(730'000'000'000)) - 365'000'000'000};
  RC_ASSERT(from_civil(to_civil(date)).days == date.days);
  const Timestamp timestamp{date.days * seconds_per_day + 1, static_cast<std::int64_t>(any_below(picos_per_second))};
  RC_ASSERT(Value::of_timestamp(timestamp).timestamp() == timestamp);
  RC_ASSERT(date_of(timestamp).days == date.days);
}

TEST(Field, EditsGiveNewMapsAndLeaveTheOldOneWhole) {
  ValuePool values;
  const Value map = parse_json(R"({"a":1,"b":2,"c":null})", values);
  EXPECT_EQ(to_json(Field("b").set(map, Value::of_text("x"), values)), R"({"a":1,"b":"x","c":null})");
  EXPECT_EQ(to_json(Field("0").set(map, Value(), values)), R"({"a":1,"b":2,"c":null,"0":null})");
  EXPECT_EQ(to_json(Field("b").erase(map, values)), R"({"a":1,"c":null})");
  EXPECT_EQ(to_json(map), R"({"a":1,"b":2,"c":null})");
}

TEST(Field, StaysRightAcrossShapesAndBatches) {
  const Field field("x");
  ValuePool values;
  for (int round = 0; round < 100; ++round) {
    if (round % 30 == 0) values.reset();
    const std::string other = "other" + std::to_string(round % 20);
    const Value without = values.map({{values.arena().copy(other), Value()}});
    const Value with = field.set(without, Value::of_integer(round), values);
    ASSERT_TRUE(field.get(without).is(Type::missing));
    ASSERT_EQ(field.get(with).integer(), round);
    ASSERT_EQ(to_json(field.erase(with, values)), "{\"" + other + "\":null}");
  }
}

TEST(Annotation, FollowsAValueThroughCopyAndRenameButNotReplacement) {
  ValuePool values;
  const AnnotationId id =
      must(values.annotate({{DeclaredType::Kind::decimal, 12, 2}, std::array{FieldAttribute{"unit", "EUR"}}}));
  Record record{.after = values.map({{"cost", Value::of_decimal("1.50").annotated(id)}})};
  const auto get = [&](std::string_view reference) { return must(Reference(reference).get(record, values)); };

  must(Reference(".Key.copy.price").set(record, get(".Payload.After.cost"), values));
  FieldRenamer renamer;
  renamer.add("price", "total");
  must(Reference(".Key.copy.price").edit_parent(record, values, [&](Value map) { return renamer.apply(map, values); }));
  must(Reference(".Payload.After.cost").set(record, Value::of_integer(2), values));

  EXPECT_EQ(get(".Key.copy.total").chars(), "1.50");
  const Annotation& annotation = values.annotation_of(get(".Key.copy.total"));
  EXPECT_EQ(annotation.type.precision, 12);
  ASSERT_EQ(annotation.attributes.size(), 1);
  EXPECT_EQ(annotation.attributes[0].value, "EUR");
  EXPECT_TRUE(values.annotation_of(get(".Payload.After.cost")).attributes.empty());
}

TEST(Reference, CreatesParentsOnlyWhenSetting) {
  ValuePool values;
  Record record;
  const Reference deep(".Payload.Before.a.b");
  EXPECT_TRUE(must(deep.get(record, values)).is(Type::missing));
  must(deep.erase(record, values));
  must(deep.edit_parent(record, values, [](Value map) { return map; }));
  EXPECT_TRUE(record.before.is(Type::null));
  must(deep.set(record, Value::of_integer(1), values));
  EXPECT_EQ(to_json(record.before), R"({"a":{"b":1}})");
}

}  // namespace
}  // namespace penstock
