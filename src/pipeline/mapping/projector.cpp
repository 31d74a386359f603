#include "pipeline/mapping/projector.hpp"

#include <algorithm>

#include "core/unknown_remedy.hpp"
#include "pipeline/columns/key_change.hpp"
#include "pipeline/columns/row_plan.hpp"

namespace penstock::mapping {
namespace {

/// Whether an update's old row says nothing that its new row does not.
bool adds_nothing(Value before, Value after) {
  return has_unknown_column(before) && std::ranges::equal(before.items(), after.items(), [](Value old, Value now) {
           return old.is(Type::unknown) || identical(old, now);
         });
}

class Projector {
 public:
  static void describe(Spec<Projector>& spec) {
    spec.summary("Replaces each row by its `attributes`, and joins several inputs as a UNION ALL.");
    spec.details("It has no settings. Its attributes hide all that is upstream. See [Mappings](mappings.md).");
  }

  Projector() = default;
  Projector(Projection projection, ProjectorOptions options)
      : projection_(std::move(projection)), options_(std::move(options)) {
    for (std::size_t index = 0; index < projection_.columns().size(); ++index) {
      if (projection_.columns()[index].attribute().is_key) declared_key_.push_back(index);
    }
  }

  void process(std::span<const Record> records, Step& step) {
    for (const Record& record : records) {
      if (const Status status = project(record, step); !status.ok()) [[unlikely]] {
        step.reject(record, status.error());
      }
    }
  }

  [[nodiscard]] SchemaPtr output_schema(const SchemaPtr& input) const {
    TableSchema table{input->qualified_name, projection_.derive(*input)};
    std::vector<std::string_view> old_key;
    for (const std::size_t index : input->key) old_key.emplace_back(input->columns[index].name);
    table.key = key_columns(old_key);
    for (const std::size_t index : table.key) table.columns[index].nullable = false;
    return std::make_shared<const TableSchema>(std::move(table));
  }

  [[nodiscard]] bool varies() const {
    return std::ranges::any_of(projection_.columns(), [](const ComputedColumn& column) {
      return column.attribute().expression && column.attribute().expression->program().varies;
    });
  }

 private:
  /// What becomes of the keys of one shape and table.
  struct KeyPlan {
    std::uint64_t generation = 0;
    std::uint64_t old_shape = 0;
    const TableSchema* table = nullptr;
    std::vector<Field> old_fields;
    std::vector<std::size_t> columns;
    const Shape* shape = nullptr;
    std::optional<std::size_t> varying;
  };

  [[nodiscard]] std::vector<std::size_t> key_columns(std::span<const std::string_view> old_key) const {
    if (!declared_key_.empty() || !options_.inherits_key) return declared_key_;
    std::vector<std::size_t> copies;
    for (const std::string_view name : old_key) {
      const std::optional<std::size_t> copy = projection_.copy_of(name);
      if (!copy || std::ranges::count(copies, *copy) > 0) return {};  // A part of a key is no key.
      copies.push_back(*copy);
    }
    return copies;
  }

  Status plan_key(const Record& record, ValuePool& values) {
    const Shape none;
    const Shape& old = record.key.is(Type::map) ? record.key.shape() : none;
    if (key_.generation == values.generation() && key_.old_shape == old.id && key_.table == record.table) return {};
    KeyPlan plan{values.generation(), old.id, record.table, {}, key_columns(old.names)};
    for (const std::string_view name : old.names) plan.old_fields.emplace_back(name);
    const TableSchema no_table;
    std::vector<std::string_view> names;
    for (const std::size_t column : plan.columns) {
      names.push_back(values.arena().copy(std::string_view(projection_.columns()[column].attribute().name)));
      if (projection_.varies(column, record.table != nullptr ? *record.table : no_table)) plan.varying = column;
    }
    plan.shape = PENSTOCK_TRY(values.shape(names));
    key_ = std::move(plan);
    return {};
  }

  /// The image, with the fields that only the record's key has.
  Result<Value> with_key_fields(Value image, const Record& record, ValuePool& values) const {
    if (!image.is(Type::map)) return columns::no_columns(image);
    for (std::size_t index = 0; index < key_.old_fields.size(); ++index) {
      const Field& field = key_.old_fields[index];
      const Value own = field.get(image);
      if (own.is(Type::missing) || (own.is(Type::unknown) && record.operation == Operation::remove))
        image = field.set(image, record.key.items()[index], values);
    }
    return image;
  }

  Result<Value> key_of(Value row, bool is_old, ValuePool& values) const {
    const auto [key, slots] = values.new_map(*key_.shape);
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      const ComputedColumn& column = projection_.columns()[key_.columns[slot]];
      slots[slot] = row.is(Type::map) ? row.items()[key_.columns[slot]] : Value::unknown();
      if (slots[slot].is(Type::null)) return column.null_error();
      if (!slots[slot].is(Type::unknown)) continue;
      return column.blame(record_error(
          std::string("it is part of the key, but the source did not give its ") + (is_old ? "old value" : "value"),
          unknown_remedy("compute the key from the source's key alone")));
    }
    return key;
  }

  /// Null if the record says nothing of the row as it was. With no old image, its key has not changed.
  Result<Value> old_row(const Record& record, bool is_shown, expr::Scope& scope) {
    const bool has_image = !record.before.is(Type::null);
    if (!has_image && (!record.key.is(Type::map) || (!is_shown && key_.columns.empty()))) return Value();
    scope.image = has_image ? PENSTOCK_TRY(with_key_fields(record.before, record, scope.values)) : record.key;
    scope.is_before = true;
    scope.is_partial = record.key.is(Type::map) || !key_.columns.empty();
    return is_shown ? projection_.project(scope) : projection_.project(scope, key_.columns);
  }

  /// Emits nothing if it fails.
  Status project(const Record& input, Step& step) {
    ValuePool& values = step.values();
    PENSTOCK_TRY(plan_key(input, values));
    const bool has_key = !key_.columns.empty();
    const bool deletes = input.operation == Operation::remove;
    expr::Scope scope = step.scope(input);
    Record output = input;
    if (output.table == nullptr) output.table = undeclared_table(input, values);
    if (input.key.is(Type::map) || !options_.inherits_key) output.key = Value();
    output.before = output.after = Value();
    if (!deletes) {
      scope.image = PENSTOCK_TRY(with_key_fields(input.after, input, values));
      output.after = PENSTOCK_TRY(projection_.project(scope));
      if (has_key) output.key = PENSTOCK_TRY(key_of(output.after, /*is_old=*/false, values));
    }
    if (!deletes && input.operation != Operation::update) {
      step.emit(output);
      return {};
    }

    if (key_.varying) {
      return projection_.columns()[*key_.varying].blame(
          record_error("it is part of the key, but is computed differently each time, so the old row cannot be found",
                       "compute the key from the row alone"));
    }
    const bool shows_old = !input.before.is(Type::null) || options_.states_old_rows || (deletes && !has_key);
    const Value old = PENSTOCK_TRY(old_row(input, shows_old, scope));
    const Value old_key = has_key ? PENSTOCK_TRY(key_of(old, /*is_old=*/true, values)) : output.key;
    if (deletes) output.key = old_key;
    const bool moves = has_key && !identical(old_key, output.key);
    if (moves || (shows_old && (deletes || options_.states_old_rows || !adds_nothing(old, output.after))))
      output.before = old;
    if (moves) {
      key_change_.emit(output, old_key, step);
    } else {
      step.emit(output);
    }
    return {};
  }

  /// A table with no columns, from which `output_schema` derives as from any other.
  const TableSchema* undeclared_table(const Record& record, ValuePool& values) {
    constexpr std::size_t max_tables = 4096;
    const Value collection = record.metadata.is(Type::map) ? collection_.get(record.metadata) : Value();
    const std::string_view name = collection.is(Type::text) ? collection.chars() : std::string_view(options_.component);
    auto known = undeclared_.find(name);
    if (known == undeclared_.end()) {
      if (undeclared_.size() == max_tables) undeclared_.clear();
      known = undeclared_.emplace(name, std::make_shared<const TableSchema>(TableSchema{{std::string(name)}})).first;
    }
    return values.pin(known->second);
  }

  Projection projection_;
  ProjectorOptions options_;
  std::vector<std::size_t> declared_key_;
  Field collection_{metadata_key::collection};
  columns::KeyChange key_change_;
  std::map<std::string, SchemaPtr, std::less<>> undeclared_;
  KeyPlan key_;
};
PENSTOCK_PROCESSOR("mapping", Projector);

}  // namespace

ProcessorFactory make_projector(Projection projection, ProjectorOptions options) {
  return ProcessorFactory::from(Projector(std::move(projection), std::move(options)));
}

}  // namespace penstock::mapping
