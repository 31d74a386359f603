#include <fmt/core.h>

#include <bit>
#include <map>

#include "core/limits.hpp"
#include "expr/go_template/library.hpp"

namespace penstock::expr::go {
namespace {

/// Adds up about what printing the value would take.
Status weigh(Value value, std::size_t depth, std::size_t& weight) {
  weight += 1 + (value.is_text_or_bytes() || value.is(Type::decimal) ? value.chars().size() : 0);
  if (value.is(Type::map)) {
    for (const std::string_view name : value.shape().names) weight += name.size();
  } else if (!value.is(Type::list)) {
    return check_text_size(weight);
  }
  if (depth >= limits().nesting) {
    return record_error(fmt::format("the value nests over {} deep", limits().nesting),
                        "flatten it, or raise limits.nesting");
  }
  for (const Value item : value.items()) PENSTOCK_TRY(weigh(item, depth + 1, weight));
  return check_text_size(weight);
}

/// A loop could otherwise put a list into itself twice over, until it is too large or deep to walk.
Result<Value> bounded(Value container) {
  std::size_t weight = 0;
  PENSTOCK_TRY(weigh(container, 0, weight));
  return container;
}

Result<Values> items_of(Value list, Scope& scope) {
  if (!list.is(Type::list)) return list.is(Type::null) ? no_value("the list") : cannot_use(list, "a list");
  for (const Value item : list.items()) PENSTOCK_TRY(known(item, "in the list", scope));
  return list.items();
}

Result<Value> concatenated(Values lists, Scope& scope) {
  std::vector<Value> all;
  for (const Value list : lists) {
    const Values items = PENSTOCK_TRY(items_of(list, scope));
    PENSTOCK_TRY(check_item_count(all.size() + items.size()));
    all.insert(all.end(), items.begin(), items.end());
  }
  return bounded(scope.values.list(all));
}

Result<Value> filtered(Value list, Scope& scope, const std::function<bool(Value)>& keeps) {
  const Values items = PENSTOCK_TRY(items_of(list, scope));
  auto* const kept = scope.values.arena().allocate<Value>(items.size());
  return Value::of_list({kept, std::ranges::copy_if(items, kept, keeps).out});
}

bool is_among(Values items, Value wanted, Scope& scope) {
  return std::ranges::any_of(items, [&](Value item) {
    if (!is_number(item) || !is_number(wanted)) return identical(item, wanted);
    const Result<bool> is_equal = equals(item, wanted, scope.values);
    return is_equal.ok() && *is_equal;
  });
}

/// Equal for values that `is_among` takes to be equal.
std::size_t hash_of(Value value, Scope& scope) {
  if (is_number(value)) {
    const Result<double> number = to_double(value, scope.values);
    return number.ok() ? std::hash<double>()(*number) : 0;
  }
  if (value.is(Type::null)) return 0;
  const Result<std::string_view> text = printed(value, scope);
  return text.ok() ? std::hash<std::string_view>()(*text) : 0;
}

constexpr auto distinct = [](Scope& scope, Value list) {
  struct Seen {
    std::size_t hash = 0;
    Value item = Value::missing();
  };
  std::vector<Seen> table(std::bit_ceil(list.is(Type::list) ? list.items().size() * 2 : 0));  // Open addressing.
  return filtered(list, scope, [&](Value item) {
    const std::size_t hash = hash_of(item, scope);
    for (std::size_t probe = hash;; ++probe) {
      Seen& seen = table[probe & (table.size() - 1)];
      if (seen.item.is(Type::missing)) {
        seen = {hash, item};
        return true;
      }
      if (seen.hash == hash && is_among({&seen.item, 1}, item, scope)) return false;
    }
  });
};

/// The first eight bytes, as a number that orders texts wherever those differ.
std::uint64_t leading_bytes(std::string_view text) {
  std::uint64_t number = 0;
  for (std::size_t at = 0; at < sizeof number; ++at)
    number = number << 8 | (at < text.size() ? static_cast<unsigned char>(text[at]) : 0U);
  return number;
}

constexpr auto sorted_as_text = [](Scope& scope, Value list) -> Result<Value> {
  std::vector<std::pair<std::uint64_t, std::string_view>> texts;
  for (const Value item : PENSTOCK_TRY(items_of(list, scope))) {
    if (item.is(Type::null)) continue;
    const std::string_view text = PENSTOCK_TRY(printed(item, scope));
    texts.emplace_back(leading_bytes(text), text);
  }
  std::ranges::sort(texts, [](const auto& left, const auto& right) {
    return left.first != right.first ? left.first < right.first : left.second < right.second;
  });
  auto* const first = scope.values.arena().allocate<Value>(texts.size());
  return Value::of_list(
      {first, std::ranges::transform(texts, first, [](const auto& each) { return text_or_bytes(each.second); }).out});
};

template <bool First>
constexpr auto end_item = [](Scope& scope, Value list) -> Result<Value> {
  const Values items = PENSTOCK_TRY(items_of(list, scope));
  if (items.empty()) return Value();
  return First ? items.front() : items.back();
};

template <bool First>
constexpr auto without_end_item = [](Scope& scope, Value list) -> Result<Value> {
  const Values items = PENSTOCK_TRY(items_of(list, scope));
  return items.empty() ? list : Value::of_list(items.subspan(First ? 1 : 0, items.size() - 1));
};

void declare_lists(Library& library) {
  library
      .add("list", "items", "A list of the arguments.",
           [](Scope& scope, Values items) { return bounded(scope.values.list(items)); })
      .example(R"({{ list 1 "a" }})", R"("[1 a]")");
  library.add("first", "list", "The first item, or null.", end_item<true>)
      .example(R"({{ list 1 2 3 | first }})", R"("1")");
  library.add("last", "list", "The last item, or null.", end_item<false>)
      .example(R"({{ list 1 2 3 | last }})", R"("3")");
  library.add("rest", "list", "All items but the first.", without_end_item<true>)
      .example(R"({{ list 1 2 3 | rest }})", R"("[2 3]")");
  library.add("initial", "list", "All items but the last.", without_end_item<false>)
      .example(R"({{ list 1 2 3 | initial }})", R"("[1 2]")");
  library
      .add("append", "list, item", "The list with the item at its end.",
           [](Scope& scope, Value list, Value item) {
             return concatenated(std::array{list, Value::of_list({&item, 1})}, scope);
           })
      .example(R"({{ append (list 1) 2 }})", R"("[1 2]")");
  library
      .add("prepend", "list, item", "The list with the item at its start.",
           [](Scope& scope, Value list, Value item) {
             return concatenated(std::array{Value::of_list({&item, 1}), list}, scope);
           })
      .example(R"({{ prepend (list 1) 2 }})", R"("[2 1]")");
  library
      .add("concat", "lists", "The items of all the lists.",
           [](Scope& scope, Values lists) { return concatenated(lists, scope); })
      .example(R"({{ concat (list 1) (list 2 3) }})", R"("[1 2 3]")");
  library
      .add("has", "item, list", "Whether the list holds the item. Null holds nothing.",
           [](Scope& scope, Value item, Value list) -> Result<bool> {
             return !list.is(Type::null) && is_among(PENSTOCK_TRY(items_of(list, scope)), item, scope);
           })
      .example(R"({{ has .Payload.After.id (list 7 8) }})", "true", R"({"id":7})");
  library
      .add("without", "list, items", "The list without these items.",
           [](Scope& scope, Value list, Values items) {
             return filtered(list, scope, [&](Value item) { return !is_among(items, item, scope); });
           })
      .example(R"({{ without (list 1 2 1) 1 }})", R"("[2]")");
  library
      .add("compact", "list", "The items that are not empty.",
           [](Scope& scope, Value list) { return filtered(list, scope, is_true); })
      .example(R"({{ list 0 "a" "" | compact }})", R"("[a]")");
  library.add("uniq", "list", "The first of each set of equal items.", distinct)
      .example(R"({{ list 2 1 2 | uniq }})", R"("[2 1]")");
  library
      .add("reverse", "list", "The items from last to first.",
           [](Scope& scope, Value list) -> Result<Value> {
             const std::span items = scope.values.arena().copy<Value>(PENSTOCK_TRY(items_of(list, scope)));
             std::ranges::reverse(items);
             return Value::of_list(items);
           })
      .example(R"({{ list 1 2 | reverse }})", R"("[2 1]")");
  library.add("sortAlpha", "list", "The items as text, in the order of their bytes.", sorted_as_text)
      .example(R"({{ list "b" 9 10 | sortAlpha }})", R"("[10 9 b]")");
}

using Entries = std::map<std::string_view, Value>;

Result<Value> map_from(const Entries& entries, ValuePool& values) {
  std::vector<std::string_view> names;
  std::vector<Value> items;
  for (const auto& [name, item] : entries) {
    if (!is_utf8(name)) return record_error("a key is not UTF-8 text", "pass binary data through b64enc");
    names.push_back(values.arena().copy(name));
    items.push_back(item);
  }
  return bounded(values.map(*PENSTOCK_TRY(values.shape(names)), items));
}

Status require_map(Value map) {
  if (map.is(Type::map)) return {};
  return map.is(Type::null) ? no_value("the map") : cannot_use(map, "a map");
}

constexpr auto paired = [](Scope& scope, Values pairs) -> Result<Value> {
  Entries entries;
  for (std::size_t place = 0; place < pairs.size(); place += 2)
    entries[PENSTOCK_TRY(printed(pairs[place], scope))] =
        place + 1 < pairs.size() ? pairs[place + 1] : Value::of_text("");
  return map_from(entries, scope.values);
};

template <bool KeepsNamed>
constexpr auto selected = [](Scope& scope, Value map, Values keys) -> Result<Value> {
  PENSTOCK_TRY(require_map(map));
  Entries entries;
  for (std::size_t place = 0; !KeepsNamed && place < map.items().size(); ++place)
    entries[map.shape().names[place]] = map.items()[place];
  for (const Value key : keys) {
    const std::string_view name = PENSTOCK_TRY(printed(key, scope));
    if (!KeepsNamed) {
      entries.erase(name);
    } else if (const Value item = map.find(name); !item.is(Type::missing)) {
      entries[name] = item;
    }
  }
  return map_from(entries, scope.values);
};

template <bool Keys>
constexpr auto listed = [](Scope& scope, Values maps) -> Result<Value> {
  std::vector<Value> all;
  for (const Value map : maps) {
    PENSTOCK_TRY(require_map(map));
    for (const std::uint32_t place : sorted_places(map, scope.values.arena())) {
      const std::string_view name = map.shape().names[place];
      all.push_back(Keys ? Value::of_text(name) : PENSTOCK_TRY(known(map.items()[place], name, scope)));
    }
  }
  return bounded(scope.values.list(all));
};

constexpr auto dug = [](Scope& scope, Values arguments) -> Result<Value> {
  if (arguments.size() < 3) return record_error("it needs a key, a fallback and a map", R"(write dig "a" "b" 0 .Key)");
  Value value = arguments.back();
  for (const Value key : arguments.first(arguments.size() - 2)) {
    const std::string_view name = PENSTOCK_TRY(printed(key, scope));
    if (!value.is(Type::null)) PENSTOCK_TRY(require_map(value));
    if (value.is(Type::null) || value.find(name).is(Type::missing)) return arguments[arguments.size() - 2];
    value = PENSTOCK_TRY(known(value.find(name), name, scope));
  }
  return value;
};

void declare_maps(Library& library) {
  library.add("dict", "pairs", "A map from keys and values in turn.", paired)
      .example(R"({{ dict "id" 7 | toJson }})", R"("{\"id\":7}")");
  library.add("keys", "maps", "The keys of each map, sorted.", listed<true>)
      .example(R"({{ keys .Payload.After }})", R"("[a b]")", R"({"b":1,"a":2})");
  library.add("values", "maps", "The values of each map, in the order of their keys.", listed<false>)
      .example(R"({{ values .Payload.After }})", R"("[2 1]")", R"({"b":1,"a":2})");
  library.add("pick", "map, keys", "The map with only these keys.", selected<true>)
      .example(R"({{ pick .Payload.After "a" }})", R"("map[a:2]")", R"({"b":1,"a":2})");
  library.add("omit", "map, keys", "The map without these keys.", selected<false>)
      .example(R"({{ omit .Payload.After "a" }})", R"("map[b:1]")", R"({"b":1,"a":2})");
  library
      .add("dig", "arguments", "Takes keys, a fallback and a map. The value at each key in turn, or else the fallback.",
           dug)
      .example(R"({{ dig "user" "role" "guest" .Payload.After }})", R"("guest")", R"({"user":{}})");
}

PENSTOCK_FUNCTIONS(go_template, declare_lists);
PENSTOCK_FUNCTIONS(go_template, declare_maps);

}  // namespace
}  // namespace penstock::expr::go
