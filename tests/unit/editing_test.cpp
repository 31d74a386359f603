#include <string>
#include <vector>

#include "core/image_editor.hpp"
#include "core/reshaping.hpp"
#include "random.hpp"
#include "support.hpp"

// Many edits of one record, which share work that single edits do not.
namespace penstock {
namespace {

std::string numbered_name(std::size_t number) { return "c" + std::to_string(number); }

/// The members of a JSON object, from `"c0":0` on.
std::string numbered_members(std::size_t count) {
  std::string json;
  for (std::size_t number = 0; number < count; ++number)
    json += (number == 0 ? "\"" : ",\"") + numbered_name(number) + "\":" + std::to_string(number);
  return json;
}

Value parse_copy(std::string_view json, ValuePool& values) { return parse_json(values.arena().copy(json), values); }

TEST(Shape, FindsEachNameAndNoLaterOneWhileItGrows) {
  ValuePool values;
  std::vector<const Shape*> shapes{&values.map({}).shape()};
  for (std::size_t size = 0; size < 200; ++size)
    shapes.push_back(&values.shape_with(*shapes.back(), numbered_name(size)));
  for (const Shape* shape : shapes) {
    for (std::size_t place = 0; place < 200; ++place)
      ASSERT_EQ(shape->index_of(numbered_name(place)), place < shape->names.size() ? place : Shape::absent);
    ASSERT_EQ(must(values.shape(shape->names)), shape);
  }
}

TEST(Shape, GrowsInTwoDirections) {
  ValuePool values;
  const Shape& stem = values.shape_with(parse_copy("{" + numbered_members(50) + "}", values).shape(), "stem");
  const Shape& left = values.shape_with(stem, "left");
  const Shape& right = values.shape_with(stem, "right");
  EXPECT_EQ(left.index_of("left"), 51);
  EXPECT_EQ(left.index_of("right"), Shape::absent);
  EXPECT_EQ(right.index_of("right"), 51);
  EXPECT_EQ(right.index_of("left"), Shape::absent);
  EXPECT_EQ(&values.shape_with(stem, "left"), &left);
  EXPECT_EQ(&values.shape_with(stem, "right"), &right);
}

TEST(Shape, RefusesARepeatAmongManyNames) {
  ValuePool values;
  const Shape& wide = parse_copy("{" + numbered_members(50) + "}", values).shape();
  std::vector<std::string_view> names(wide.names.begin(), wide.names.end());
  names.emplace_back("c7");
  EXPECT_TRUE(contains(error_of(values.shape(names)), R"("c7" appears twice)"));
}

TEST(FieldRenamer, RenamesOneFieldAfterAnother) {
  ValuePool values;
  const Value map = parse_copy(R"({"a":1,"b":2,"c":null})", values);
  const auto renamed = [&](std::initializer_list<std::pair<const char*, const char*>> renamings) {
    FieldRenamer renamer;
    for (const auto& [from, to] : renamings) renamer.add(from, to);
    return renamer.apply(map, values);
  };
  EXPECT_EQ(to_json(must(renamed({{"a", "x.y"}}))), R"({"x.y":1,"b":2,"c":null})");
  EXPECT_EQ(to_json(must(renamed({{"a", "t"}, {"b", "a"}, {"t", "b"}}))), R"({"b":1,"a":2,"c":null})");
  EXPECT_TRUE(identical(must(renamed({{"absent", "b"}})), map));
  EXPECT_TRUE(contains(error_of(renamed({{"a", "c"}, {"c", "d"}})), "already exists"));
  EXPECT_TRUE(contains(error_of(renamed({{"a", "a"}})), "already exists"));
  EXPECT_EQ(to_json(map), R"({"a":1,"b":2,"c":null})");
}

TEST(FieldRemover, StaysRightAcrossShapesAndBatches) {
  FieldRemover remover;
  remover.add("x");
  remover.add("y");
  ValuePool values;
  for (std::size_t round = 0; round < 100; ++round) {
    if (round % 30 == 0) values.reset();
    const std::string kept = numbered_members(1 + round % 20);
    const Value map = parse_copy(round % 3 == 0 ? "{" + kept + "}" : R"({"y":0,)" + kept + R"(,"x":0})", values);
    ASSERT_EQ(to_json(remover.apply(map, values)), "{" + kept + "}");
  }
}

/// To one of the containers in `image`, or to a member that it has or could gain.
FieldPath any_path(Value image) {
  FieldPath path;
  while ((image.is(Type::map) || image.is(Type::list)) && (path.steps().empty() || any_below(4) != 0)) {
    const std::size_t size = image.items().size();
    const std::size_t place = any_below(4) == 0 ? size : any_below(3);
    if (image.is(Type::list)) {
      path.push({.index = place});
    } else {
      path.push({Field(place < size ? std::string(image.shape().names[place]) : numbered_name(size + 100))});
    }
    image = path.steps().back().get(image);
  }
  return path;
}

RC_GTEST_PROP(ImageEditor, GivesWhatSingleEditsDoAndLeavesTheOriginalWhole, ()) {
  const std::string wide = numbered_members(31);
  std::string items;
  for (int count = 0; count < 31; ++count) items += ",0";
  const std::string json = R"({"map":{"inner":{)" + wide + "}," + wide + R"(},"list":[{)" + wide + R"(,"z":0})" +
                           items + R"(],"few":{"a":[]}})";
  ValuePool values;
  const Value original = parse_copy(json, values);
  Value expected = original;
  Value image = original;
  ImageEditor editor(image, any_below(3), values);
  for (int round = 0, copies = 0; round < 40; ++round) {
    const FieldPath target = any_path(expected);
    const FieldPath origin = any_below(8) == 0 ? FieldPath() : any_path(expected);
    const bool copies_field = any_below(3) == 0 && !origin.get(expected).is(Type::missing) && ++copies <= 6;
    const Value number = Value::of_integer(round);
    const Result<Value> single = target.set(expected, copies_field ? origin.get(expected) : number, values);
    RC_ASSERT(editor.set(target, copies_field ? origin.get(image) : number).ok() == single.ok());
    if (single.ok()) expected = *single;
    RC_ASSERT(to_json(image) == to_json(expected));
  }
  RC_ASSERT(to_json(original) == json);
}

}  // namespace
}  // namespace penstock
