#include "formats/sdc/field_reader.hpp"

#include "core/decimal.hpp"
#include "core/field_attributes.hpp"
#include "core/field_path.hpp"
#include "core/limits.hpp"
#include "formats/sdc/vocabulary.hpp"
#include "formats/typed/typed_text.hpp"

namespace penstock::sdc {
namespace {

/// The attributes that are part of a field's value or type.
struct Extensions {
  std::optional<DeclaredType> declared;
  std::optional<Type> holds;
  std::optional<std::int64_t> picos;
  std::int64_t nano_seconds_as_picos = 0;
  std::string_view spelling;
};

Result<const FieldType*> find_type(Value name) {
  if (!name.is(Type::text)) return record_error("a field must be an object with a type and a value");
  for (const FieldType& type : field_types) {
    if (bytes::equal(type.name, name.chars())) return &type;
  }
  if (name.chars() == "FILE_REF") {
    return record_error("a FILE_REF points to a file on Data Collector's machine", "send the file's content instead");
  }
  return record_error("unknown field type " + quoted(name.chars()));
}

std::optional<Type> find_stand_in(std::string_view name) {
  for (const Type type :
       {Type::integer, Type::unsigned_integer, Type::decimal, Type::date, Type::timestamp, Type::interval}) {
    if (name_of(type) == name) return type;
  }
  return std::nullopt;
}

/// Takes the extensions out, and leaves the other attributes in `kept`.
Result<Extensions> sort_attributes(Value attributes, std::vector<FieldAttribute>& kept) {
  Extensions found;
  kept.clear();
  if (attributes.is_null_or_missing()) return found;
  if (!attributes.is(Type::map)) return record_error("its attributes must be an object");
  for (std::size_t index = 0; index < attributes.items().size(); ++index) {
    const std::string_view name = attributes.shape().names[index];
    const Value item = attributes.items()[index];
    if (item.is(Type::null)) continue;
    if (!item.is(Type::text)) return record_error("its attribute " + quoted(name) + " must be text");
    const std::string_view text = item.chars();
    bool is_valid = true;
    if (!extension::is_reserved(name)) {
      kept.push_back({name, text});
      if (name == attribute_name::nano_seconds) found.nano_seconds_as_picos = picos_in(text);
    } else if (name == extension::declared) {
      is_valid = (found.declared = typed::parse_declared(text)).has_value();
    } else if (name == extension::holds) {
      is_valid = (found.holds = find_stand_in(text)).has_value();
    } else if (name == extension::picos) {
      found.picos = parse_number<std::int64_t>(text);
      is_valid = found.picos >= 0 && found.picos < picos_per_milli;
    } else if (name == extension::spelling) {
      found.spelling = text;
    } else {
      kept.push_back({name.substr(extension::prefix.size()), text});
    }
    if (!is_valid) return record_error("its attribute " + quoted(name) + " is malformed", "remove the attribute");
  }
  return found;
}

/// Leaves out the attributes that the value and its type give anyway, so that they follow later changes.
void drop_derived(std::vector<FieldAttribute>& attributes, Value value, const DeclaredType& type, ValuePool& values) {
  if (!type.precision && !type.scale && !value.is(Type::timestamp) && !value.is(Type::time)) return;
  const Result<Value> bare = with_declared_type(value, type, values);
  std::erase_if(attributes, [&](const FieldAttribute& attribute) {
    return bare.ok() && field_attribute(*bare, attribute.name, values) == attribute.value;
  });
}

/// DATE, TIME and DATETIME are all instants. One that is not a pure date or time stays a timestamp.
Value read_instant(std::int64_t millis, Kind kind, const Extensions& extensions) {
  const std::int64_t picos = extensions.picos.value_or(extensions.nano_seconds_as_picos);
  if (!extensions.holds) {
    if (kind == Kind::date && millis % millis_per_day == 0) return Value::of_date({millis / millis_per_day});
    if (kind == Kind::time && millis >= 0 && (millis < millis_per_day || (millis == millis_per_day && picos == 0))) {
      return Value::of_time({millis * picos_per_milli + picos});
    }
  }
  const std::int64_t borrow = millis % 1000 < 0 ? 1 : 0;
  return Value::of_timestamp({millis / 1000 - borrow, (millis % 1000 + borrow * 1000) * picos_per_milli + picos});
}

/// Data Collector writes most numbers as text; people who write samples by hand do not.
std::optional<std::string_view> digits_of(Value json, ValuePool& values) {
  if (json.is(Type::text) || json.is(Type::decimal)) return json.chars();
  if (!json.is(Type::integer)) return std::nullopt;
  Buffer& digits = values.scratch();
  append_integer(digits, json.integer());
  return values.arena().copy(digits.view());
}

std::optional<Value> read_decimal(std::string_view text, std::string_view spelling, ValuePool& values) {
  const std::optional<std::string_view> digits = decimal::from_text(text, values.arena());
  if (!digits) return std::nullopt;
  // The spelling counts only while it is still that of the value.
  if (const auto original = spelling.empty() ? std::nullopt : decimal::from_text(spelling, values.arena())) {
    Buffer& printed = values.scratch();
    decimal::append_java_text(printed, *original);
    if (printed.view() == text) return Value::of_decimal(*original);
  }
  return Value::of_decimal(*digits);
}

std::optional<Value> read_scalar(Value json, const FieldType& type, const Extensions& extensions, ValuePool& values) {
  if (type.holds == Type::date || type.holds == Type::time || type.holds == Type::timestamp) {
    return json.is(Type::integer) ? std::optional(read_instant(json.integer(), type.kind, extensions)) : std::nullopt;
  }
  const Type wanted = extensions.holds.value_or(type.holds);
  if (wanted == Type::integer && !json.is(Type::text)) {
    return json.is(wanted) && fits(json.integer(), type.kind) ? std::optional(json) : std::nullopt;
  }
  if (wanted == Type::text || wanted == Type::boolean) return json.is(wanted) ? std::optional(json) : std::nullopt;
  const bool is_number = wanted == Type::decimal || wanted == Type::floating;
  const auto text = is_number || json.is(Type::text) ? digits_of(json, values) : std::nullopt;
  if (!text) return std::nullopt;
  if (type.kind == Kind::decimal && !extensions.holds) return read_decimal(*text, extensions.spelling, values);
  if (type.kind == Kind::real) {
    const std::optional<float> number = parse_number<float>(*text);
    return number ? std::optional(Value::of_single(*number)) : std::nullopt;
  }
  const std::optional<Value> value = typed::parse_as(wanted, *text, values);
  if (value && type.holds == Type::integer && value->is(Type::integer) && !fits(value->integer(), type.kind))
    return std::nullopt;
  if (value && wanted == Type::zoned_timestamp && extensions.picos) {
    ZonedTimestamp* const exact = values.arena().make(value->zoned_timestamp());
    exact->utc.picos += *extensions.picos % picos_per_nano - exact->utc.picos % picos_per_nano;
    return Value::of_zoned_timestamp(exact);
  }
  return value;
}

DeclaredType declared_type(Value value, const FieldType& type, const Extensions& extensions) {
  if (extensions.declared) return *extensions.declared;
  if (value.is(Type::null)) return {type.kind == Kind::varchar ? Kind::undeclared : type.kind};
  return {extensions.holds || (type.is_plainest && value.is(type.holds)) ? Kind::undeclared : type.kind};
}

/// The name of a LIST_MAP's member is the last step of its path.
Result<std::string_view> member_name(Value path, Value parent_path, ValuePool& values) {
  if (!path.is(Type::text)) return record_error("a member of a LIST_MAP has no sqpath, which holds its name");
  std::string_view last = path.chars();
  if (!parent_path.is(Type::text) || !consume_prefix(last, parent_path.chars()) || !last.starts_with('/'))
    last = path.chars();
  if (last.starts_with('/') && std::ranges::all_of(last.substr(1), is_ascii_word)) return last.substr(1);
  if (last.starts_with("/'") && last.ends_with('\'') && last.find_first_of("\\'", 2) == last.size() - 1) {
    return last.substr(2, last.size() - 3);
  }
  const Result<FieldPath> parsed = FieldPath::parse(last);
  if (!parsed.ok()) return record_error(parsed.error().message);
  if (parsed->steps().empty() || parsed->steps().back().index) {
    return record_error("the sqpath " + quoted(path.chars()) + " of a LIST_MAP's member does not end with a name");
  }
  return values.arena().copy(std::string_view(parsed->steps().back().field.name()));
}

void prepend_step(std::string& path, std::string_view name) {
  std::string step;
  append_path_step(step, name);
  path.insert(0, step);
}

}  // namespace

Result<Value> FieldReader::read(Value json, ValuePool& values) {
  failed_path_.clear();
  Result<Value> value = read_field(json, values);
  if (value.ok()) return value;
  return value.error().within(failed_path_.empty() ? "the root field" : "field " + printable(failed_path_));
}

Result<Value> FieldReader::read_field(Value json, ValuePool& values) {
  if (json.is_null_or_missing()) return Value();
  const FieldType& type = *PENSTOCK_TRY(find_type(json.is(Type::map) ? type_.get(json) : Value()));
  const Value content = value_.get(json);

  // Containers come first, since their members use `kept_` too.
  std::optional<Value> value;
  if (content.is_null_or_missing()) {
    value = Value();
  } else if (type.holds == Type::map && content.is(Type::map)) {
    value = PENSTOCK_TRY(read_map(content, values));
  } else if (type.kind == Kind::row && content.is(Type::list)) {
    value = PENSTOCK_TRY(read_list_map(content, path_.get(json), values));
  } else if (type.kind == Kind::list && content.is(Type::list)) {
    value = PENSTOCK_TRY(read_list(content, values));
  }
  const Extensions extensions = PENSTOCK_TRY(sort_attributes(attributes_.get(json), kept_));
  if (!value) value = read_scalar(content, type, extensions, values);
  if (!value) {
    return record_error("its value is not a valid " +
                        std::string(extensions.holds ? name_of(*extensions.holds) : type.name));
  }
  if (value->is(Type::decimal) && value->chars().size() > limits().decimal_digits &&
      std::cmp_greater(std::ranges::count_if(value->chars(), is_digit), limits().decimal_digits)) {
    return record_error("it has over " + describe_count(limits().decimal_digits, "digit"),
                        "raise limits.decimal-digits to accept it");
  }

  const DeclaredType declared = declared_type(*value, type, extensions);
  if (kept_.empty() && !extensions.declared) return value->annotated(annotation_for(declared.kind));
  drop_derived(kept_, *value, declared, values);
  return value->annotated(PENSTOCK_TRY(values.annotate({declared, kept_})));
}

Result<Value> FieldReader::read_list(Value items, ValuePool& values) {
  const std::span slots(values.arena().allocate<Value>(items.items().size()), items.items().size());
  for (std::size_t index = 0; index < slots.size(); ++index) {
    Result<Value> item = read_field(items.items()[index], values);
    if (!item.ok()) {
      failed_path_.insert(0, "[" + std::to_string(index) + "]");
      return item;
    }
    slots[index] = *item;
  }
  return Value::of_list(slots);
}

Result<Value> FieldReader::read_map(Value members, ValuePool& values) {
  const auto [map, slots] = values.new_map(members.shape());
  for (std::size_t index = 0; index < slots.size(); ++index) {
    Result<Value> member = read_field(members.items()[index], values);
    if (!member.ok()) {
      prepend_step(failed_path_, members.shape().names[index]);
      return member;
    }
    slots[index] = *member;
  }
  return map;
}

Result<Value> FieldReader::read_list_map(Value items, Value own_path, ValuePool& values) {
  names_.clear();
  for (const Value item : items.items()) {
    names_.push_back(PENSTOCK_TRY(member_name(item.is(Type::map) ? path_.get(item) : Value(), own_path, values)));
  }
  return read_map(values.map(*PENSTOCK_TRY(values.shape(names_)), items.items()), values);
}

}  // namespace penstock::sdc
