#include "pipeline/columns/typing_step.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_set>

#include "core/text.hpp"
#include "core/unknown_remedy.hpp"
#include "pipeline/columns/caster.hpp"
#include "pipeline/columns/key_change.hpp"
#include "pipeline/columns/schema_cache.hpp"

namespace penstock::columns {
namespace {

constexpr std::size_t many_layouts = 8;

Conventions conventions_of(const CommonSourceSettings& settings) {
  const std::string& order = settings.date_order;
  return {settings.decimal_separator.empty() ? '\0' : settings.decimal_separator.front(),
          order == "DMY"   ? DateOrder::day_first
          : order == "MDY" ? DateOrder::month_first
          : order == "YMD" ? DateOrder::year_first
                           : DateOrder::unsettled};
}

/// Whether `map` itself, and not just an equal one, is `value` or lies within it.
bool holds(Value value, Value map) {
  if (!value.is(Type::map) && !value.is(Type::list)) return false;
  return value.items().data() == map.items().data() ||
         std::ranges::any_of(value.items(), [&](Value item) { return holds(item, map); });
}

class TypingStep {
 public:
  TypingStep(Declaration declaration, Conventions conventions) : declaration_(std::move(declaration)) {
    for (std::size_t index = 0; index < declaration_.attributes.size(); ++index) {
      const Attribute& attribute = declaration_.attributes[index];
      casters_.emplace_back(attribute, conventions);
      if (!attribute.is_active) continue;
      active_.push_back(index);
      if (attribute.is_computed()) {
        computed_.push_back(index);
      } else if (attribute.type.kind != DeclaredType::Kind::undeclared) {
        typed_.push_back(index);
      }
      if (attribute.not_null && attribute.use != Attribute::Use::none) required_.push_back(index);
      if (attribute.is_key) keys_.push_back(index);
    }
  }

  void process(std::span<const Record> records, Step& step) {
    for (const Record& input : records) {
      Record& output = step.emit(input);
      Status status = type_record(output, step);
      if (status.ok() && input.operation == Operation::update && !keys_.empty())
        status = follow_key(input, output, step);
      if (!status.ok()) [[unlikely]] {
        step.retract();
        step.reject(input, status.error());
      }
    }
  }

  /// Rows have their schema from `process`. A marker comes with the source's.
  [[nodiscard]] SchemaPtr output_schema(const SchemaPtr& input) {
    if (own_schemas_.contains(input.get())) return input;
    ValuePool values;
    const std::vector<std::string_view> names = names_of(*input);
    const Shape shape{.names = names};
    const Result<RowPlan> plan = plan_row(declaration_, shape, input.get(), values);
    return plan.ok() ? std::make_shared<const TableSchema>(derive_schema(declaration_, *plan, shape, input.get(), ""))
                     : nullptr;
  }

  [[nodiscard]] bool varies() const {
    return std::ranges::any_of(declaration_.attributes, [](const Attribute& attribute) {
      return attribute.is_active && attribute.expression && attribute.expression->program().varies;
    });
  }

 private:
  struct Layout {
    RowPlan plan;
    std::vector<std::size_t> to_cast;  // Attributes that are read, and may not have their type yet.
    const TableSchema* schema = nullptr;
  };
  /// A shape's id, the schema that the row came with, and its collection.
  using LayoutKey = std::tuple<std::uint64_t, const TableSchema*, std::string_view>;

  [[nodiscard]] std::string_view collection_of(const Record& record) const {
    const Value collection = record.metadata.is(Type::map) ? collection_.get(record.metadata) : Value();
    return collection.is(Type::text) ? collection.chars() : "";
  }

  Status type_record(Record& record, Step& step) {
    ValuePool& values = step.values();
    if (generation_ != values.generation()) PENSTOCK_TRY(start_batch(values));
    const std::string_view collection = collection_of(record);
    const TableSchema* schema = nullptr;
    Value key;
    for (Value* image : {&record.before, &record.after}) {
      if (image->is(Type::null)) continue;
      if (!image->is(Type::map)) return no_columns(*image);
      const bool is_before = image == &record.before;
      const bool is_partial = is_before && declaration_.is_in_mapping && record.key.is(Type::map);
      if (layouts_.size() >= many_layouts && record.table == nullptr) [[unlikely]]
        *image = in_declared_shape(*image, is_partial, values);
      const Layout& layout = *PENSTOCK_TRY(layout_for(image->shape(), record.table, collection, values));
      const Value row = PENSTOCK_TRY(type_row(*image, layout, record, is_before, step, is_partial));
      if (!is_before) PENSTOCK_TRY(check_required(row, layout.plan));
      *image = project(row, layout.plan, values).annotated(image->annotation());
      if (is_before && record.operation != Operation::remove) continue;
      if (!keys_.empty()) key = PENSTOCK_TRY(key_of(row, layout.plan, values));
      schema = layout.schema;
    }
    if (key.is(Type::map)) {
      record.key = key;
    } else if (record.key.is(Type::map)) {
      PENSTOCK_TRY(type_key(record, step));
    }
    if (schema != nullptr) record.table = schema;
    return {};
  }

  /// Rows that each omit other fields would each need a plan. One with only declared fields gives the same output when
  /// it is first filled up, and then shares a plan with the others. Any other row is returned as it is.
  [[gnu::noinline]] Value in_declared_shape(Value row, bool is_partial, ValuePool& values) const {
    if (declared_shape_ == nullptr) return row;
    const auto is_declared = [&](std::string_view name) { return declared_shape_->index_of(name) != Shape::absent; };
    const std::span<const std::string_view> names = row.shape().names;
    if (!std::ranges::all_of(names, is_declared)) return row;
    const auto [full, slots] = values.new_map(*declared_shape_);
    std::ranges::fill(slots, is_partial ? Value::unknown() : Value());
    for (std::size_t place = 0; place < names.size(); ++place)
      slots[declared_shape_->index_of(names[place])] = row.items()[place];
    return full.annotated(row.annotation());
  }

  /// Whether the source has said all about the declared key: it is made of columns of the source's own, or the source
  /// knows of no rows.
  Result<bool> has_own_key(const Record& input, ValuePool& values) {
    if (!input.key.is(Type::map)) return input.table == nullptr || !input.before.is(Type::map);
    const RowPlan& plan = PENSTOCK_TRY(key_layout_for(input.key.shape(), values))->plan;
    return std::ranges::all_of(keys_, [&](std::size_t index) {
      return plan.places[index] != Shape::absent && !declaration_.attributes[index].is_computed();
    });
  }

  /// Finds an update's old key, and moves the row if that has changed. `output` is the record that was emitted last,
  /// and still is after a failure.
  Status follow_key(const Record& input, const Record& output, Step& step) {
    ValuePool& values = step.values();
    if (PENSTOCK_TRY(has_own_key(input, values))) return {};
    const Value old = input.before.is(Type::map) ? input.before : input.key;
    const Layout& layout = *PENSTOCK_TRY(layout_for(old.shape(), input.table, collection_of(input), values));
    const Value row = PENSTOCK_TRY(type_row(old, layout, input, /*is_before=*/true, step, /*is_partial=*/true));
    for (const std::size_t index : keys_) {
      const auto& expression = declaration_.attributes[index].expression;
      if (expression && expression->program().varies) {
        return in_column(index, record_error("it is part of the key, but is computed differently each time",
                                             "compute the key from the row alone"));
      }
      if (row.items()[layout.plan.places[index]].is(Type::null)) return {};  // No row was delivered with that key.
    }
    const Value old_key = PENSTOCK_TRY(key_of(row, layout.plan, values));
    if (identical(old_key, output.key)) return {};
    Record update = output;
    update.before = project(row, layout.plan, values);
    step.retract();
    key_change_.emit(update, old_key, step);
    return {};
  }

  [[nodiscard, gnu::cold]] Error in_column(std::size_t index, const Error& error) const {
    return error.within("column " + quoted(declaration_.attributes[index].name));
  }

  Result<const Shape*> shape_of(std::span<const std::size_t> attributes, ValuePool& values) const {
    std::vector<std::string_view> names;
    names.reserve(attributes.size());
    for (const std::size_t index : attributes) {
      names.push_back(values.arena().copy(std::string_view(declaration_.attributes[index].name)));
    }
    return values.shape(names);
  }

  Status start_batch(ValuePool& values) {
    for (Caster& caster : casters_) PENSTOCK_TRY(caster.start_batch(values));
    key_shape_ = PENSTOCK_TRY(shape_of(keys_, values));
    // An expression may see the order in which the fields were read, and a header's columns may not be absent.
    const bool may_fill_up = computed_.empty() && !declaration_.has_text_header;
    declared_shape_ = may_fill_up ? PENSTOCK_TRY(shape_of(active_, values)) : nullptr;
    layouts_.clear();
    own_schemas_.clear();
    last_key_ = {};
    key_plans_.clear();
    generation_ = values.generation();
    return {};
  }

  Result<const Layout*> layout_for(const Shape& shape, const TableSchema* table, std::string_view collection,
                                   ValuePool& values) {
    const LayoutKey key{shape.id, table, collection};
    if (key != last_key_) [[unlikely]] {
      last_layout_ = PENSTOCK_TRY(find_layout(key, shape, values));
      last_key_ = key;
    }
    return last_layout_;
  }

  [[gnu::noinline]] Result<const Layout*> find_layout(const LayoutKey& key, const Shape& shape, ValuePool& values) {
    if (const auto known = layouts_.find(key); known != layouts_.end()) return &known->second;
    const auto& [shape_id, table, collection] = key;
    Layout layout = layout_of(PENSTOCK_TRY(plan_row(declaration_, shape, table, values)), shape, table);
    if (declaration_.is_bound && table != nullptr)
      PENSTOCK_TRY(check_bound_key(declaration_, layout.plan, shape, *table));
    layout.schema = values.pin(schemas_.schema_for(declaration_, layout.plan, shape, table, collection, values));
    own_schemas_.insert(layout.schema);
    return &layouts_.emplace(key, std::move(layout)).first->second;
  }

  [[nodiscard]] Layout layout_of(RowPlan plan, const Shape& shape, const TableSchema* table) const {
    Layout layout{std::move(plan), typed_};
    std::erase_if(layout.to_cast, [&](std::size_t index) {
      const std::size_t place = layout.plan.places[index];
      const Column* column =
          declaration_.is_bound && place < shape.names.size() ? column_for(table, shape, place) : nullptr;
      return place == Shape::absent || (column != nullptr && stays_as_read(*column, declaration_.attributes[index]));
    });
    return layout;
  }

  /// The row in the plan's working shape, with those attributes typed and computed that have a place in it.
  Result<Value> type_row(Value read, const Layout& layout, const Record& record, bool is_before, Step& step,
                         bool is_partial) {
    const RowPlan& plan = layout.plan;
    ValuePool& values = step.values();
    ValuePool::NewMap row = values.new_map(*plan.working);
    std::fill(std::ranges::copy(read.items(), row.slots.begin()).out, row.slots.end(),
              is_partial ? Value::unknown() : Value());
    for (const std::size_t index : layout.to_cast) {
      const Status status = casters_[index].cast(row.slots[plan.places[index]], values);
      if (!status.ok()) return in_column(index, status.error());
    }
    if (computed_.empty()) return row.map;

    expr::Scope scope = step.scope(record);
    scope.is_before = is_before;
    scope.is_partial = is_partial;
    for (const std::size_t index : computed_) {
      if (plan.places[index] == Shape::absent) continue;
      scope.image = row.map.annotated(read.annotation());
      const Result<Value> value = compute(index, scope);
      if (!value.ok()) return in_column(index, value.error());
      // A row that has become a value must not change any more.
      if (holds(*value, row.map)) row = values.copy_map(row.map, 0);
      row.slots[plan.places[index]] = *value;
    }
    return row.map;
  }

  Result<Value> compute(std::size_t index, expr::Scope& scope) const {
    const Attribute& attribute = declaration_.attributes[index];
    Value value =
        PENSTOCK_TRY(attribute.expression ? attribute.expression->evaluate(scope) : scope.peek(*attribute.path));
    if (value.is(Type::missing)) value = Value();
    if (attribute.type.kind != DeclaredType::Kind::undeclared) PENSTOCK_TRY(casters_[index].cast(value, scope.values));
    return value;
  }

  [[nodiscard]] Error null_in(std::size_t index) const {
    return in_column(index, declaration_.attributes[index].is_key
                                ? record_error("it is empty or absent, but is part of the key", "give it a value")
                                : record_error("it is empty or absent, but is declared notNull",
                                               "give it a value, or remove `notNull`"));
  }

  Status check_required(Value row, const RowPlan& plan) const {
    for (const std::size_t index : required_) {
      const std::size_t place = plan.places[index];
      if (place != Shape::absent && row.items()[place].is(Type::null)) return null_in(index);
    }
    return {};
  }

  static Value project(Value row, const RowPlan& plan, ValuePool& values) {
    if (plan.output == plan.working) return row;
    const auto [output, slots] = values.new_map(*plan.output);
    std::ranges::transform(plan.picks, slots.begin(), [&](std::size_t place) { return row.items()[place]; });
    return output;
  }

  [[nodiscard]] Error unknown_in_key(std::size_t index) const {
    return in_column(index, record_error("the key needs it, but the source's log did not carry it", unknown_remedy()));
  }

  Result<Value> key_of(Value row, const RowPlan& plan, ValuePool& values) const {
    const auto [key, slots] = values.new_map(*key_shape_);
    for (std::size_t slot = 0; slot < keys_.size(); ++slot) {
      const std::size_t place = plan.places[keys_[slot]];
      if (place == Shape::absent || row.items()[place].is(Type::unknown)) return unknown_in_key(keys_[slot]);
      if (row.items()[place].is(Type::null)) return null_in(keys_[slot]);
      slots[slot] = row.items()[place];
    }
    return key;
  }

  Result<const Layout*> key_layout_for(const Shape& shape, ValuePool& values) {
    if (const auto known = key_plans_.find(shape.id); known != key_plans_.end()) return &known->second;
    RowPlan plan = PENSTOCK_TRY(plan_key(declaration_, shape, values));
    return &key_plans_.emplace(shape.id, layout_of(std::move(plan), shape, nullptr)).first->second;
  }

  /// A key that the source gave must go on agreeing with the row.
  Status type_key(Record& record, Step& step) {
    const Layout& layout = *PENSTOCK_TRY(key_layout_for(record.key.shape(), step.values()));
    const RowPlan& plan = layout.plan;
    const Value typed =
        PENSTOCK_TRY(type_row(record.key, layout, record, /*is_before=*/true, step, /*is_partial=*/true));
    const auto [key, slots] = step.values().copy_map(typed, 0);
    for (const std::size_t index : computed_) {
      if (plan.places[index] == Shape::absent) continue;
      Value& column = slots[plan.places[index]];
      if (record.image().is(Type::map)) column = record.image().find(declaration_.attributes[index].name);
      if (column.is(Type::unknown)) return unknown_in_key(index);
    }
    record.key = keys_.empty() ? key : PENSTOCK_TRY(key_of(key, plan, step.values()));
    return {};
  }

  Declaration declaration_;
  std::vector<Caster> casters_;
  // Indexes of the active attributes, and of those that are read and typed, computed, never null, and in the key.
  std::vector<std::size_t> active_;
  std::vector<std::size_t> typed_;
  std::vector<std::size_t> computed_;
  std::vector<std::size_t> required_;
  std::vector<std::size_t> keys_;
  Field collection_{metadata_key::collection};
  KeyChange key_change_;
  SchemaCache schemas_;

  // For the batch in work.
  std::uint64_t generation_ = 0;
  const Shape* key_shape_ = nullptr;
  const Shape* declared_shape_ = nullptr;
  std::map<LayoutKey, Layout> layouts_;
  std::unordered_set<const TableSchema*> own_schemas_;  // Those of the layouts.
  LayoutKey last_key_;
  const Layout* last_layout_ = nullptr;
  std::map<std::uint64_t, Layout> key_plans_;
};

}  // namespace

ProcessorFactory make_typing_step(Declaration declaration, const CommonSourceSettings& settings) {
  return ProcessorFactory::from(TypingStep(std::move(declaration), conventions_of(settings)));
}

}  // namespace penstock::columns
