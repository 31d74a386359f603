#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/schema.hpp"
#include "expr/scope.hpp"

namespace penstock::expr {

/// One part of a compiled expression or template. May keep caches, so a tree serves one thread at a time.
class Node {
 public:
  virtual ~Node() = default;

  /// Never gives missing or unknown. A result has an annotation only if it is a plain copy, or declares its type.
  virtual Result<Value> evaluate(Scope& scope) = 0;
  /// The same, but with arithmetic done in decimals where it would use floats: `count * 1.15` on its way to a decimal.
  virtual Result<Value> evaluate_exactly(Scope& scope) { return evaluate(scope); }
  /// The type of the result for rows of `table`; undeclared if it cannot be known before the first record.
  [[nodiscard]] virtual DeclaredType type(const TableSchema& /*table*/) const { return {}; }
  /// The field that the result is an unchanged copy of, if any.
  [[nodiscard]] virtual const FieldPath* copied_field() const { return nullptr; }

  /// The result, if it is the same for every record.
  [[nodiscard]] virtual std::optional<Value> constant() const { return std::nullopt; }
  /// What a constant number is in arithmetic with a decimal: `1.10`, and not the nearest float.
  [[nodiscard]] virtual std::optional<Value> exact_constant() const { return constant(); }
};

using NodePtr = std::unique_ptr<Node>;

/// What a front end makes of a text.
struct Program {
  NodePtr root;
  /// Owns the text of constants. They can enter any batch, so they are never containers and hold no attributes.
  Arena constants;
  /// The fields whose values it reads, as far as the text names them.
  std::vector<FieldPath> fields_read;
  /// May give another result when a record is replayed.
  bool varies = false;
  /// It is several parts, joined as text.
  bool joins_text = false;
  /// Uses the `f:` functions.
  bool uses_candidate = false;

  /// Of the result, for rows of `table`.
  [[nodiscard]] Lineage lineage(const TableSchema& table) const;
};

NodePtr make_constant(Value value);
/// The text of all parts, joined.
NodePtr make_concatenation(std::vector<NodePtr> parts);

}  // namespace penstock::expr
