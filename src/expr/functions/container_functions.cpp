#include "expr/function_binding.hpp"
#include "expr/nodes.hpp"
#include "expr/regex.hpp"

// `list:`, `map:`, `collection:` and the functions with no prefix.
namespace penstock::expr {
namespace {

using Kind = DeclaredType::Kind;
using Text = std::string_view;
using Items = std::span<const Value>;

/// Null has none.
Result<Items> items_of(Value container, Type type) {
  if (container.is(type)) return container.items();
  if (container.is(Type::null)) return Items();
  return cannot_use(container, type == Type::list ? "a list" : "a map");
}

Result<std::int32_t> size_of(Value container, Type type, std::int32_t if_null) {
  return container.is(Type::null) ? if_null : static_cast<std::int32_t>(PENSTOCK_TRY(items_of(container, type)).size());
}

Result<Value> known(Value item, Scope& scope) {
  return item.is(Type::unknown) ? scope.unknown_field("an item") : Result(item);
}

struct Joining {
  Type container = Type::list;
  Text separator;
  Text after_name;
  bool skips_nulls = false;
};

Result<Text> joined(Value container, const Joining& how, Scope& scope) {
  const Items items = PENSTOCK_TRY(items_of(container, how.container));
  Buffer& out = scope.values.scratch();
  Text separator;
  for (std::size_t index = 0; index < items.size(); ++index) {
    const Value item = PENSTOCK_TRY(known(items[index], scope));
    if (item.is(Type::list) || item.is(Type::map)) return record_error("cannot join an item that is a list or map");
    if (item.is(Type::null) && how.skips_nulls) continue;
    out.append(std::exchange(separator, how.separator));
    if (how.container == Type::map) out.append(container.shape().names[index]);
    out.append(how.after_name);
    PENSTOCK_TRY(append_text(out, item.is(Type::null) ? Value::of_text("null") : item, scope.values));
    PENSTOCK_TRY(check_text_size(out.size()));
  }
  return scope.values.arena().copy(out.view());
}

Result<Value> matching_items(Value list, const Regex& regex, Scope& scope) {
  const Items items = PENSTOCK_TRY(items_of(list, Type::list));
  auto* const first = scope.values.arena().allocate<Value>(items.size());
  Value* end = first;
  for (const Value item : items) {
    const Text text = PENSTOCK_TRY(to_text(PENSTOCK_TRY(known(item, scope)), scope.values));
    if (!item.is(Type::null) && regex.matches(text)) *end++ = item;
  }
  return Value::of_list({first, end});
}

void declare_join_functions(Library& library) {
  library
      .add("list:join", "list, separator", "The items as one text; a null is `null`.",
           [](Scope& scope, Value list, Text separator) { return joined(list, {.separator = separator}, scope); })
      .example("${list:join(ids, ',')}", R"("1,null,3")", R"({"ids":[1,null,3]})");
  library
      .add("list:joinSkipNulls", "list, separator", "The items that are not null, as one text.",
           [](Scope& scope, Value list, Text separator) {
             return joined(list, {.separator = separator, .skips_nulls = true}, scope);
           })
      .example("${list:joinSkipNulls(ids, ',')}", R"("1,3")", R"({"ids":[1,null,3]})");
  library
      .add("map:join", "map, separator, between", "The names and values as one text, in order.",
           [](Scope& scope, Value map, Text separator, Text between) {
             return joined(map, {Type::map, separator, between}, scope);
           })
      .example("${map:join(tags, '&', '=')}", R"("b=1&a=2")", R"({"tags":{"b":1,"a":2}})");
}
PENSTOCK_FUNCTIONS(expression, declare_join_functions);

void declare_size_functions(Library& library) {
  library.add("emptyList", "", "A list with no items.", [](Scope&) { return Value::of_list({}); })
      .returns(Kind::list)
      .example("${emptyList()}", "[]");
  library
      .add("emptyMap", "", "A map with no fields.",
           [](Scope& scope) { return scope.values.map({}).annotated(annotation_for(Kind::map)); })
      .returns(Kind::map)
      .example("${emptyMap()}", "{}");
  library
      .add("length", "list", "The number of items; -1 for null.",
           [](Scope&, Value list) { return size_of(list, Type::list, -1); })
      .example("${length(ids)}", "2", R"({"ids":[7,8]})");
  library
      .add("size", "map", "The number of fields; -1 for null.",
           [](Scope&, Value map) { return size_of(map, Type::map, -1); })
      .example("${size(tags)}", "1", R"({"tags":{"a":1}})");
  library
      .add("isEmptyList", "list", "Whether it is null or has no items.",
           [](Scope&, Value list) -> Result<bool> { return PENSTOCK_TRY(items_of(list, Type::list)).empty(); })
      .example("${isEmptyList(ids)}", "false", R"({"ids":[7]})");
  library
      .add("isEmptyMap", "map", "Whether it is null or has no fields.",
           [](Scope&, Value map) -> Result<bool> { return PENSTOCK_TRY(items_of(map, Type::map)).empty(); })
      .example("${isEmptyMap(emptyMap())}", "true");
}
PENSTOCK_FUNCTIONS(expression, declare_size_functions);

void declare_collection_functions(Library& library) {
  library
      .add("collection:size", "list", "The number of items; 0 for null.",
           [](Scope&, Value list) { return size_of(list, Type::list, 0); })
      .example("${collection:size(null)}", "0");
  library
      .add("collection:get", "list, index", "An item, counted from 0; null for a null list.",
           [](Scope& scope, Value list, std::int64_t index) -> Result<Value> {
             if (list.is(Type::null)) return Value();
             const Items items = PENSTOCK_TRY(items_of(list, Type::list));
             if (index < 0 || index >= std::ssize(items)) return record_error("the list has no item at that index");
             return known(items[static_cast<std::size_t>(index)], scope);
           })
      .example("${collection:get(ids, 1)}", "8", R"({"ids":[7,8]})");
  library
      .add("collection:contains", "list, value", "Whether an item has that type and value.",
           [](Scope& scope, Value list, Value wanted) -> Result<bool> {
             for (const Value item : PENSTOCK_TRY(items_of(list, Type::list))) {
               if (identical(PENSTOCK_TRY(known(item, scope)), wanted)) return true;
             }
             return false;
           })
      .example("${collection:contains(ids, 8)}", "true", R"({"ids":[7,8]})");
  library
      .add("collection:filterByRegExp", "list, regex", "The items of which all the text matches.",
           [](Scope& scope, Value list, const Regex& regex) { return matching_items(list, regex, scope); })
      .returns(Kind::list)
      .example("${collection:filterByRegExp(tags, 'a.')}", R"(["ab"])", R"({"tags":["ab","abc"]})");
}
PENSTOCK_FUNCTIONS(expression, declare_collection_functions);

}  // namespace
}  // namespace penstock::expr
