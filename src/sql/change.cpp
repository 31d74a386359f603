#include "sql/change.hpp"

#include <fmt/core.h>

#include <array>
#include <set>

#include "core/field.hpp"
#include "core/json_reader.hpp"
#include "core/json_writer.hpp"
#include "core/unknown_remedy.hpp"
#include "expr/coercion.hpp"

namespace penstock::sql {
namespace {

Change::Kind kind_of(const Record& record) {
  if (record.is_marker()) return record.marker == Marker::truncate ? Change::Kind::truncate : Change::Kind::declare;
  if (record.operation == Operation::remove) return Change::Kind::remove;
  return record.operation == Operation::update ? Change::Kind::update : Change::Kind::insert;
}

class ChangeEncoder final : public Encoder {
 public:
  explicit ChangeEncoder(const WriteSettings& settings) : template_(settings.table), schema_(settings.schema) {
    if (!template_ || template_->text().find("{{") != std::string::npos) return;
    fixed_ = parse_table_name(template_->text(), /*folds_case=*/false).value_or(TableName{.name = template_->text()});
    if (!fixed_->schema.empty()) schema_ = fixed_->schema;
  }

  Status encode(const Record& record, ValuePool& values, Buffer& out) override {
    if (record.marker == Marker::commit && last_generation_ == values.generation()) last_->ends_transaction = true;
    if (!record.is_change() && record.marker != Marker::schema) return {};
    Change change{.kind = kind_of(record), .origin = origin_of(record), .declared = record.table, .values = &values};
    // A marker has no row to go by. The writer finds its tables by their origin.
    if (Status named = name_target(record, values, change); !named.ok() && !record.is_marker()) return named;
    if (!record.is_marker()) PENSTOCK_TRY(take_rows(record, values, change));
    last_ = values.arena().make(change);
    last_generation_ = values.generation();
    out.append({reinterpret_cast<const char*>(&last_), sizeof(void*)});
    return {};
  }

  [[nodiscard]] std::string show(std::string_view encoded) const override {
    const Change& change = Change::at(encoded);
    const std::string table = change.target.owned().label();
    const bool has_key = change.key.is(Type::map);
    const std::string where = " WHERE " + describe(change.old_row.is(Type::map) ? change.old_row : change.key);
    switch (change.kind) {
      case Change::Kind::insert:
        return fmt::format("{} {} {}", has_key ? "UPSERT" : "INSERT", table, describe(change, &Column::is_inserted));
      case Change::Kind::update:
        return fmt::format("UPDATE {} {}{}", table, describe(change, &Column::is_updated), where);
      case Change::Kind::remove: return "DELETE " + table + where;
      case Change::Kind::truncate: return "TRUNCATE " + table;
      default: return "DECLARE " + table;
    }
  }

 private:
  static std::string describe(const Change& change, bool Column::* is_written) {
    std::set<std::string_view> left_out;
    for (const Column& column : change.declared != nullptr ? change.declared->columns : std::span<const Column>()) {
      if (!(column.*is_written)) left_out.insert(column.name);
    }
    return describe(change.row, left_out);
  }

  static std::string describe(Value row, const std::set<std::string_view>& left_out = {}) {
    std::vector<std::string> columns;
    for (std::size_t index = 0; row.is(Type::map) && index < row.items().size(); ++index) {
      const Value value = row.items()[index];
      if (!value.is(Type::unknown) && !left_out.contains(row.shape().names[index]))
        columns.push_back(fmt::format("{}={}", row.shape().names[index], to_json(value)));
    }
    return "(" + join(columns, ", ") + ")";
  }

  static std::string_view text_of(const Field& entry, const Record& record) {
    const Value value = record.metadata.is(Type::map) ? entry.get(record.metadata) : Value();
    return value.is(Type::text) ? value.chars() : "";
  }

  [[nodiscard]] Change::Name origin_of(const Record& record) const {
    if (record.table == nullptr || record.table->qualified_name.empty())
      return {text_of(database_schema_, record), text_of(collection_, record)};
    const std::vector<std::string>& parts = record.table->qualified_name;
    return {parts.size() > 1 ? parts[parts.size() - 2] : text_of(database_schema_, record), parts.back()};
  }

  Status name_target(const Record& record, ValuePool& values, Change& change) {
    Change::Name& target = change.target = {schema_, {}};
    if (fixed_) {
      target.name = fixed_->name;
    } else if (template_) {
      expr::Scope scope(record, values, facts_);
      const Result<Value> name = template_->evaluate(scope);
      if (!name.ok()) return name.error().within("table");
      if (name->is(Type::unknown)) return scope.unknown_field("that `table` reads");
      target.name = PENSTOCK_TRY(expr::to_text(*name, values));
    } else {
      const std::string_view collection = text_of(collection_, record);
      target.name = collection.empty() ? change.origin.name : collection;
      if (schema_.empty() && change.origin.schema != "public") target.schema = change.origin.schema;
    }
    if (!target.name.empty()) return {};
    return record_error("the record names no table", "set `table`, or the metadata opencdc.collection");
  }

  /// Raw data counts if it is a JSON object.
  Result<Value> as_row(Value data, ValuePool& values) {
    if (data.is(Type::bytes)) data = data.chars().empty() ? Value() : PENSTOCK_TRY(json_.read(data.chars(), values));
    if (data.is(Type::map) || data.is(Type::null)) return data;
    return record_error("the record holds " + std::string(name_of(data.type())) + ", not a row",
                        "give the source a format that has columns, such as `format: json`");
  }

  Status take_rows(const Record& record, ValuePool& values, Change& change) {
    change.is_snapshot = record.operation == Operation::snapshot;
    change.is_key_change = !text_of(key_change_, record).empty();
    // The raw key of a line or message is no key of a row.
    const bool is_row_key = !record.key.is(Type::bytes) || trim(record.key.chars()).starts_with('{');
    if (is_row_key && (record.key.is(Type::map) || record.key.is(Type::bytes)))
      change.key = PENSTOCK_TRY(as_row(record.key, values));
    if (change.key.is(Type::map) && change.key.items().empty()) change.key = Value();

    if (change.kind != Change::Kind::remove) {
      change.row = PENSTOCK_TRY(as_row(record.after, values));
      if (change.row.is(Type::null)) change.row = change.key;
      if (change.row.is(Type::null) || change.row.items().empty())
        return record_error("the record has no fields to write");
      change.has_unknowns = has_unknown_column(change.row);
    }
    if (change.has_unknowns && (change.kind == Change::Kind::insert || change.key.is(Type::null))) {
      return record_error("a new row needs a value that the source's log did not carry", unknown_remedy());
    }
    const Value before = change.kind == Change::Kind::insert ? Value() : PENSTOCK_TRY(as_row(record.before, values));
    if (change.key.is(Type::map)) return take_key(before, values, change);
    if (change.kind != Change::Kind::insert &&
        (before.is(Type::null) || before.items().empty() || has_unknown_column(before))) {
      return record_error("this " + std::string(name_of(record.operation)) + " has neither a key nor the whole old row",
                          unknown_remedy("give the source table a primary key"));
    }
    change.old_row = before;
    return {};
  }

  /// The key wins over the row, as in Conduit.
  Status take_key(Value before, ValuePool& values, Change& change) {
    const Shape& shape = change.key.shape();
    if (std::exchange(key_shape_, shape.id) != shape.id) {
      key_fields_.clear();
      for (const std::string_view name : shape.names) key_fields_.emplace_back(name);
    }
    std::optional<ValuePool::NewMap> old_key;
    for (std::size_t index = 0; index < key_fields_.size(); ++index) {
      const Field& field = key_fields_[index];
      const Value value = change.key.items()[index];
      if (value.type() <= Type::unknown) return record_error("key column " + quoted(field.name()) + " has no value");
      if (change.row.is(Type::map) && !identical(field.get(change.row), value))
        change.row = field.set(change.row, value, values);
      const Value old = change.kind == Change::Kind::update && before.is(Type::map) ? field.get(before) : Value();
      if (old.type() <= Type::unknown || identical(old, value)) continue;
      if (!old_key) old_key = values.copy_map(change.key, 0);
      old_key->slots[index] = old;
    }
    if (old_key) change.old_row = old_key->map;
    return {};
  }

  std::optional<expr::Template> template_;
  std::optional<TableName> fixed_;
  std::string schema_;
  expr::PipelineFacts facts_;
  JsonReader json_;
  Field collection_{metadata_key::collection};
  Field database_schema_{metadata_key::database_schema};
  Field key_change_{metadata_key::key_change};
  Change* last_ = nullptr;
  std::uint64_t last_generation_ = 0;
  std::uint64_t key_shape_ = 0;
  std::vector<Field> key_fields_;
};

}  // namespace

std::unique_ptr<Encoder> make_change_encoder(const WriteSettings& settings) {
  return std::make_unique<ChangeEncoder>(settings);
}

}  // namespace penstock::sql
