#include <filesystem>
#include <fstream>
#include <limits>
#include <map>

#include "core/field_attributes.hpp"
#include "core/field_path.hpp"
#include "core/reshaping.hpp"
#include "formats/opencdc/envelope.hpp"
#include "formats/sdc/record.hpp"
#include "formats/typed/typed_text.hpp"
#include "random.hpp"
#include "support.hpp"

namespace penstock {
namespace {

using Kind = DeclaredType::Kind;

/// All that can be known of a value: type, declared type, attributes, content and the order of fields.
std::string dump(Value value, ValuePool& values) {
  Buffer out(std::string(name_of(value.type())) + " ");
  typed::append_declared(out, type_of(value, values));
  std::map<std::string_view, std::string_view> attributes;
  for (const auto& [name, text] : field_attributes(value, values)) attributes[name] = text;
  out.append(testing::PrintToString(attributes));
  if (value.is(Type::map) || value.is(Type::list)) {
    for (std::size_t index = 0; index < value.items().size(); ++index) {
      out.append("\n(");
      if (value.is(Type::map)) append_json_string(out, value.shape().names[index]);
      out.append(dump(value.items()[index], values) + ")");
    }
  } else if (value.is(Type::floating)) {
    out.append(fmt::format("{}", value.floating()));
  } else {
    out.append(value.is(Type::decimal) ? std::string(value.chars()) : to_json(value));
    if (value.is(Type::zoned_timestamp)) out.append(value.zoned_timestamp().zone);
  }
  return std::string(out.view());
}

template <class T>
T one_of(std::initializer_list<T> choices) {
  return choices.begin()[any_below(choices.size())];
}

class RandomRecords {
 public:
  RandomRecords(ValuePool& values, bool with_unknowns) : values_(values), with_unknowns_(with_unknowns) {}

  Value value(std::size_t depth) {
    const std::size_t choice = any_below(depth == 0 ? 1 : 3);
    const Value bare = choice == 0 ? scalar() : container(choice == 1, depth);
    return bare.is(Type::unknown) || any_below(3) == 0 ? bare : bare.annotated(annotation(bare));
  }

  Record record() {
    Record record;
    record.operation = one_of({Operation::create, Operation::update, Operation::remove, Operation::snapshot});
    record.metadata = values_.map({{"note", Value::of_text(text())}});
    if (any_below(8) == 0) record.metadata = values_.map({{opencdc::types_key, Value::of_text(text())}});
    record.key = value(1);
    record.before = value(2);
    record.after = value(3);
    return record;
  }

 private:
  std::string_view text() {
    std::string text;
    for (std::size_t count = any_below(5); count > 0; --count) {
      text += any_of({"a", "_1", "/", "/", "'", "'", "\"", "\\", "\\", "[", "]", " ", "\n", "é", "😀", "<", "NaN"});
    }
    return values_.arena().copy(std::string_view(text));
  }

  static std::int64_t picos() {
    return one_of<std::int64_t>({0, 0, 1, 1000, 654'321'000'000, 5'000'000'000, 999'999'999'999});
  }
  static std::int64_t seconds() {
    return one_of<std::int64_t>({0, -1, 3600, 86'400, -86'400, 1'484'320'146, -62'198'755'200, 30'000'000'000'000'000});
  }

  Value scalar() {
    using Doubles = std::numeric_limits<double>;
    switch (any_below(with_unknowns_ ? 13 : 12)) {
      case 0: return {};
      case 1: return Value::of_boolean(any_below(2) == 0);
      case 2: return Value::of_integer(one_of<std::int64_t>({0, -128, 300, 1 << 30, INT64_MIN, INT64_MAX}));
      case 3: return Value::of_unsigned(one_of<std::uint64_t>({0, 7, UINT64_MAX}));
      case 4:
        return Value::of_floating(
            one_of<double>({0, -0.0, 2, 0.1, 0.1F, 1e20, 1e-7, Doubles::max(), Doubles::denorm_min(),
                            Doubles::quiet_NaN(), Doubles::infinity(), -Doubles::infinity()}));
      case 5:
        return Value::of_decimal(one_of({"5", "-0", "12.50", "0.00000001", "1e3", "1E+3", "-0.00", "NaN", "-Infinity",
                                         "123456789012345678901234567890.10"}));
      case 6: return any_below(2) == 0 ? Value::of_text(text()) : Value::of_bytes(one_of({"", "\xFF\x01", "text"}));
      case 7: return Value::of_date(date_of({seconds(), 0}));
      case 8:
        return Value::of_time(any_below(9) == 0 ? TimeOfDay{seconds_per_day * picos_per_second}
                                                : time_of({seconds(), picos()}));
      case 9: return Value::of_timestamp({seconds(), picos()});
      case 10:
        return Value::of_zoned_timestamp(values_.arena().make(
            ZonedTimestamp{{seconds(), picos()}, one_of({0, 32'400, -12'615}), one_of({"", "Asia/Tokyo"})}));
      case 11: {
        const std::int64_t sign = one_of({1, -1});
        return Value::of_interval(values_.arena().make(
            Interval{one_of({0, 0, -14}), one_of({0, 0, 3}), sign * std::abs(seconds()), sign * picos()}));
      }
      default: return Value::unknown();
    }
  }

  Value container(bool is_map, std::size_t depth) {
    std::vector<std::string_view> names;
    std::vector<Value> items;
    for (std::size_t count = any_below(5); count > 0; --count) {
      const std::string_view name = text();
      if (std::ranges::count(names, name) > 0) continue;
      names.push_back(name);
      items.push_back(value(depth - 1));
    }
    return is_map ? values_.map(*must(values_.shape(names)), items) : values_.list(items);
  }

  /// A declared type never constrains a value, so any may come with any.
  AnnotationId annotation(Value value) {
    DeclaredType type{static_cast<Kind>(any_below(DeclaredType::kind_count))};
    if (any_below(2) == 0) {
      type.kind = value.is(Type::timestamp) ? one_of({Kind::date, Kind::time}) : type_of(value, values_).kind;
    }
    if (type.kind != Kind::undeclared && any_below(3) == 0) type.precision = one_of({1, 10});
    if (type.kind != Kind::undeclared && any_below(4) == 0) type.scale = one_of({2, -3});
    std::map<std::string_view, std::string_view> distinct;
    for (std::size_t count = any_below(3); count > 0; --count) {
      distinct[one_of<std::string_view>(
          {"precision", "scale", "nanoSeconds", "penstock.type", "penstock.penstock.holds", text()})] =
          one_of<std::string_view>({"10", "2", "0", "321000", text()});
    }
    std::vector<FieldAttribute> attributes;
    attributes.reserve(distinct.size());
    for (const auto& [name, text] : distinct) attributes.push_back({name, text});
    return must(values_.annotate({type, attributes}));
  }

  ValuePool& values_;
  bool with_unknowns_;
};

std::string write_sdc(const Record& record, ValuePool& values) {
  Buffer out;
  must(sdc::RecordWriter().write(record, values, out));
  return std::string(out.view());
}

Record read_sdc(std::string_view json, ValuePool& values) {
  Record record;
  must(sdc::RecordReader().read(json, record, values));
  return record;
}

RC_GTEST_PROP(TypedFormats, SdcGivesBackTheImageWithItsTypesAndAttributes, ()) {
  ValuePool values;
  ValuePool far_side;
  RandomRecords random(values, false);
  for (int count = 0; count < 5; ++count) {
    Record sent = random.record();
    sent.key = Value();
    const Record got = read_sdc(write_sdc(sent, values), far_side);
    RC_ASSERT(dump(got.image(), far_side) == dump(sent.image(), values));
    RC_ASSERT(name_of(got.operation) == name_of(sent.operation));
    RC_ASSERT(identical(got.metadata.find(sent.metadata.shape().names[0]), sent.metadata.items()[0]));
  }
}

RC_GTEST_PROP(TypedFormats, OpenCdcWrappedTwiceAndUnwrappedTwiceGivesBackTheRecord, ()) {
  ValuePool values;
  ValuePool far_side;
  opencdc::TypeDescriber describer;
  opencdc::EnvelopeReader reader;
  const auto wrap = [&](const Record& record) {
    Buffer out;
    must(opencdc::EnvelopeWriter().write(describer.described(record, values), values, out));
    return std::string(out.view());
  };
  RandomRecords random(values, true);
  for (int count = 0; count < 5; ++count) {
    const Record sent = random.record();
    const std::string inner = wrap(sent);
    for (const Value carried : {Value::of_bytes(inner), parse_json(inner, values)}) {
      Record got;
      must(reader.read(Value::of_text(wrap({.after = carried})), got, far_side));
      must(reader.read(got.after, got, far_side));
      RC_ASSERT(dump(record_as_map(got, far_side), far_side) == dump(record_as_map(sent, values), values));
    }
  }
}

RC_GTEST_PROP(TypedFormats, APrintedNameReadsBack, ()) {
  std::string name;
  for (std::size_t count = any_below(9); count > 0; --count) name += any_of({"a", "/", "'", "\"", "\\", "[", "]"});
  for (const char quote : {'\'', '"'}) {
    std::string path = "/list[0]";
    append_path_step(path, name, quote);
    const FieldPath parsed = must(FieldPath::parse(path));
    RC_ASSERT(parsed.steps().size() == 3U);
    RC_ASSERT(parsed.steps().back().field.name() == name);
  }
}

TEST(TypedFormats, ARenamedFieldIsWrittenWithItsAttributes) {
  ValuePool values;
  const Value cost = must(with_attribute(Value::of_decimal("1.50"), {"scale", "2"}, values));
  FieldRenamer renamer;
  renamer.add("old", "new");
  const Value renamed = must(renamer.apply(values.map({{"old", cost}}), values));
  EXPECT_TRUE(contains(write_sdc({.after = renamed}, values), R"("attributes":{"scale":"2"},"sqpath":"/new")"));
}

TEST(SdcFieldWriter, CanLeaveOutPathsAndExtensions) {
  ValuePool values;
  Buffer out;
  const Value row = values.map({{"a b", Value::of_decimal("1.50")}, {"n", Value::of_unsigned(7)}});
  must(sdc::FieldWriter({.paths = false, .extensions = false}).write(row, values, out));
  EXPECT_EQ(out.view(), R"({"type":"LIST_MAP","value":{"a b":{"type":"DECIMAL","value":"1.50"},)"
                        R"("n":{"type":"DECIMAL","value":"7"}}})");
}

TEST(SdcRecordWriter, RefusesUnknownValuesAndTruncates) {
  ValuePool values;
  Buffer out;
  sdc::RecordWriter writer;
  EXPECT_TRUE(contains(error_of(writer.write({.after = values.map({{"big", Value::unknown()}})}, values, out)),
                       "field /big is unknown"));
  EXPECT_TRUE(contains(error_of(writer.write({.marker = Marker::truncate}, values, out)), "use the opencdc format"));
}

/// To the vectors, an absent member equals a null one.
Value without_nulls(Value json, ValuePool& values) {
  if (!json.is(Type::map) && !json.is(Type::list)) return json;
  std::vector<std::string_view> names;
  std::vector<Value> items;
  for (std::size_t index = 0; index < json.items().size(); ++index) {
    if (json.is(Type::map) && json.items()[index].is(Type::null)) continue;
    if (json.is(Type::map)) names.push_back(json.shape().names[index]);
    items.push_back(without_nulls(json.items()[index], values));
  }
  return json.is(Type::map) ? values.map(*must(values.shape(names)), items) : values.list(items);
}

/// No case differs on purpose. A preview's header is empty, which Data Collector itself would not read.
TEST(StreamSetsVectors, RecordsAreWrittenAsTheyWereRead) {
  const std::filesystem::path vectors = "../shared/vectors/streamsets/sdc-records.jsonl";
  if (!std::filesystem::exists(vectors)) GTEST_SKIP() << vectors << " is absent";
  std::ifstream file(vectors);
  int count = 0;
  for (std::string line; std::getline(file, line); ++count) {
    ValuePool values;
    const Value vector = parse_json(line, values);
    const Value written = parse_json(write_sdc(read_sdc(to_json(vector.find("json")), values), values), values);
    const auto compared = [&](Value record) {
      const bool has_header = vector.find("kind").chars() == "record";
      return to_json(without_nulls(has_header ? record : record.find("value"), values), JsonStyle::conduit);
    };
    EXPECT_EQ(compared(written), compared(vector.find("json"))) << vector.find("id").chars();
  }
  EXPECT_EQ(count, 17);
}

}  // namespace
}  // namespace penstock
