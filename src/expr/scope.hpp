#pragma once

#include <optional>
#include <string>

#include "core/field_path.hpp"
#include "core/record.hpp"
#include "core/result.hpp"

namespace penstock::expr {

/// What expressions can ask about their pipeline. Outside one, the names are `UNDEFINED`.
struct PipelineFacts {
  std::string id = "UNDEFINED";
  std::string name = "UNDEFINED";
  Timestamp started = Timestamp::now();
};

/// All that an expression sees of one record.
struct Scope {
  Scope(const Record& subject, ValuePool& pool, const PipelineFacts& facts)
      : record(subject),
        values(pool),
        pipeline(facts),
        image(subject.image()),
        is_before(subject.operation == Operation::remove) {}

  const Record& record;
  ValuePool& values;
  const PipelineFacts& pipeline;

  /// What field paths address.
  Value image;
  bool is_before;
  /// The image may lack columns that the row has, as a key does. Those then count as unknown.
  bool is_partial = false;
  /// The field that the `f:` functions are about.
  const FieldPath* candidate = nullptr;

  // Set while evaluating.
  bool met_unknown = false;
  bool met_absent = false;

  /// The field with its annotation, even if it is missing or unknown. Fails only where the image is raw data.
  Result<Value> peek(const FieldPath& path) {
    const Value value = path.get(image);
    if (!value.is(Type::missing)) [[likely]] {
      return value;
    }
    return absent(path);
  }
  /// The field's value, or null if it is absent. Fails if it is unknown.
  Result<Value> read(const FieldPath& path) {
    const Value value = PENSTOCK_TRY(peek(path));
    if (value.is(Type::unknown) || (is_partial && path.steps().empty())) [[unlikely]] {
      return unknown_field(path.text());
    }
    return value.is(Type::missing) ? Value() : value;
  }
  /// Ends an evaluation that needs an unknown value. `Expression::evaluate` decides what that leads to.
  Error unknown_field(std::string_view name);

  /// The same for all expressions on this record.
  Timestamp now() { return now_ ? *now_ : now_.emplace(Timestamp::now()); }

 private:
  Result<Value> absent(const FieldPath& path);

  std::optional<Timestamp> now_;
};

}  // namespace penstock::expr
