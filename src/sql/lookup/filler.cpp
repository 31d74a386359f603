#include "sql/lookup/filler.hpp"

#include "core/field_attributes.hpp"
#include "core/image_editor.hpp"

namespace penstock::lookup {
namespace {

using Kind = DeclaredType::Kind;

/// A decimal's figures stay with it when it is given a type that has none.
Result<odbc::ValueReader> reader_for(const Output& output, ValuePool& values) {
  const DeclaredType& own = output.column_type;
  std::vector<FieldAttribute> attributes;
  for (const auto& [name, text] : output.attributes) attributes.push_back({name, text});
  if (own.kind != Kind::decimal || !own.precision || (output.type.kind == Kind::decimal && output.type.precision))
    return odbc::ValueReader::make(output.type, values, attributes);
  const std::string precision = std::to_string(*own.precision);
  const std::string scale = std::to_string(own.scale.value_or(0));
  attributes.insert(attributes.end(), {{attribute_name::precision, precision}, {attribute_name::scale, scale}});
  return odbc::ValueReader::make(output.type, values, attributes);
}

}  // namespace

Status Filler::prepare(const std::shared_ptr<const Outputs>& outputs, ValuePool& values) {
  // Each thread's query describes the same columns anew.
  const bool is_ready = generation_ == values.generation() && *outputs == *outputs_;
  outputs_ = outputs;
  if (is_ready) return {};
  generation_ = 0;
  targets_.clear();
  for (const Output& output : *outputs) {
    Target target{PENSTOCK_TRY(FieldPath::parse(output.field)), PENSTOCK_TRY(reader_for(output, values))};
    if (output.mapping) {
      const Mapping& mapping = rules_.mappings[*output.mapping];
      target.is_declared = mapping.type.kind != DeclaredType::Kind::undeclared;
      if (mapping.default_text) target.fallback = target.reader.annotated(PENSTOCK_TRY(mapping.default_value(values)));
    }
    targets_.push_back(std::move(target));
  }
  generation_ = values.generation();
  return {};
}

bool Filler::touches(std::string_view name) const {
  return std::ranges::any_of(targets_,
                             [&](const Target& each) { return each.path.steps().front().field.name() == name; });
}

Value Filler::value_for(std::size_t output, const Match& match, std::size_t row, Value old, ValuePool& values) const {
  const Target& target = targets_[output];
  // An old image does not gain a column that it says nothing about.
  if (match.answer == nullptr) return match.is_partial && old.is(Type::missing) ? old : Value::unknown();
  const Answer& answer = *match.answer;
  const bool is_list = rules_.many == Rules::Many::list;
  if (answer.rows() == 0) {
    if (target.fallback) return is_list ? values.list({&*target.fallback, 1}) : *target.fallback;
    const bool is_owned = target.is_declared && !rules_.adds_others;
    const bool is_lacking = old.is(Type::missing) && (target.is_declared || match.needs_all_fields);
    if (!is_owned && !is_lacking) return Value::missing();
    return is_list ? Value::of_list({}) : target.reader.null();
  }
  if (!is_list) return target.reader.annotated(answer.cell(row, output, values.arena()));
  auto* items = values.arena().allocate<Value>(answer.rows());
  for (std::size_t each = 0; each < answer.rows(); ++each)
    items[each] = target.reader.annotated(answer.cell(each, output, values.arena()));
  return Value::of_list({items, answer.rows()});
}

Status Filler::fill(Value& image, const Match& match, std::size_t row, ValuePool& values) const {
  ImageEditor editor(image, targets_.size(), values);
  for (std::size_t output = 0; output < targets_.size(); ++output) {
    const FieldPath& path = targets_[output].path;
    const Value old = path.get(image);
    Value value = value_for(output, match, row, old, values);
    if (value.is(Type::missing)) continue;
    if (old.annotation() != AnnotationId::none) value = PENSTOCK_TRY(overwriting(old, value, values));
    const Status status = editor.set(path, value);
    // An old image often lacks the field that this one would be in.
    if (!status.ok() && !match.is_before) return status.error().within("field " + printable(path.text()));
  }
  return {};
}

}  // namespace penstock::lookup
