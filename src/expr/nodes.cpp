#include "expr/nodes.hpp"

#include <algorithm>
#include <functional>

#include "core/decimal.hpp"
#include "core/field_attributes.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "expr/coercion.hpp"

namespace penstock::expr {
namespace {

using Kind = DeclaredType::Kind;

class Constant final : public Node {
 public:
  Constant(Value value, Value exact) : value_(value), exact_(exact) {}

  Result<Value> evaluate(Scope& /*scope*/) override { return value_; }
  Result<Value> evaluate_exactly(Scope& /*scope*/) override { return exact_; }
  [[nodiscard]] DeclaredType type(const TableSchema& /*table*/) const override { return type_of(value_, ValuePool()); }
  [[nodiscard]] std::optional<Value> constant() const override { return value_; }
  [[nodiscard]] std::optional<Value> exact_constant() const override { return exact_; }

 private:
  Value value_;
  Value exact_;
};

/// One side of an operator.
class Operand {
 public:
  explicit Operand(NodePtr node)
      : node_(std::move(node)), constant_(node_->constant()), exact_(node_->exact_constant()) {}

  Result<Value> evaluate(Scope& scope) { return constant_ ? *constant_ : node_->evaluate(scope); }
  /// What `own` counts as when the other side is `other`.
  Result<Value> beside(Value own, Value other, Scope& scope) {
    if (!own.is(Type::floating) || !other.is(Type::decimal)) return own;
    return exact_ ? *exact_ : evaluate_exactly(scope);
  }
  Result<Value> evaluate_exactly(Scope& scope) { return node_->evaluate_exactly(scope); }

  [[nodiscard]] DeclaredType type(const TableSchema& table) const { return node_->type(table); }
  [[nodiscard]] DeclaredType type_beside(const Operand& other, const TableSchema& table) const {
    if (!exact_ || !is_number(*exact_) || other.type(table).kind != Kind::decimal) return type(table);
    ValuePool values;
    const Result<std::string_view> spelling = to_decimal(*exact_, values);
    if (!spelling.ok()) return type(table);
    const decimal::Figures figures = decimal::figures(*spelling);
    return {Kind::decimal, std::max(figures.precision, figures.scale), figures.scale};
  }

 private:
  NodePtr node_;
  std::optional<Value> constant_;
  std::optional<Value> exact_;
};

class FieldRead final : public Node {
 public:
  FieldRead(FieldPath path, bool is_bare) : path_(std::move(path)), is_bare_(is_bare) {}

  Result<Value> evaluate(Scope& scope) override {
    const Value value = path_.get(scope.image);
    if (value.is(Type::missing) || value.is(Type::unknown) || scope.is_partial) [[unlikely]] {
      return read_rare(scope);
    }
    return value;
  }
  [[nodiscard]] DeclaredType type(const TableSchema& table) const override { return column_type(table, path_); }
  [[nodiscard]] const FieldPath* copied_field() const override { return &path_; }

 private:
  [[gnu::noinline]] Result<Value> read_rare(Scope& scope) {
    const Value value = PENSTOCK_TRY(scope.read(path_));
    if (is_bare_ && path_.get(scope.image).is(Type::missing)) PENSTOCK_TRY(check_for_slip(scope));
    return value;
  }

  Status check_for_slip(const Scope& scope) {
    const std::string& name = path_.steps().front().field.name();
    const auto no_such_field = [&](std::string remedy) {
      return record_error("there is no field " + quoted(name), std::move(remedy));
    };
    if (!scope.image.is(Type::map)) return no_such_field("the record has no fields");
    if (scope.image.shape().id == cleared_shape_) return {};
    const std::string lower = to_lower(name);
    for (const std::string_view other : scope.image.shape().names) {
      if (other.size() == name.size() && to_lower(other) == lower)
        return no_such_field("did you mean " + quoted(other) + "?");
    }
    if (const TableSchema* table = scope.record.table; table != nullptr && table->find(name) == nullptr) {
      std::vector<std::string> columns;
      std::ranges::transform(table->columns, std::back_inserter(columns), &Column::name);
      return no_such_field(suggest(name, columns));
    }
    cleared_shape_ = scope.image.shape().id;
    return {};
  }

  FieldPath path_;
  bool is_bare_;
  std::uint64_t cleared_shape_ = 0;
};

class Member final : public Node {
 public:
  Member(NodePtr container, NodePtr key) : container_(std::move(container)), key_(std::move(key)) {}

  Result<Value> evaluate(Scope& scope) override {
    const Value container = PENSTOCK_TRY(container_->evaluate(scope));
    const Value key = PENSTOCK_TRY(key_->evaluate(scope));
    if (container.is(Type::null) || key.is(Type::null)) return Value();
    Value member;
    if (container.is(Type::map)) {
      member = container.find(PENSTOCK_TRY(to_text(key, scope.values)));
    } else if (container.is(Type::list)) {
      const auto index = static_cast<std::size_t>(PENSTOCK_TRY(to_integer(key, scope.values)));
      if (index < container.items().size()) member = container.items()[index];
    } else {
      return cannot_use(container, "a list or map");
    }
    if (member.is(Type::unknown)) return scope.unknown_field(PENSTOCK_TRY(to_text(key, scope.values)));
    return member.is(Type::missing) ? Value() : member;
  }

 private:
  NodePtr container_;
  NodePtr key_;
};

class Calculation final : public Node {
 public:
  Calculation(Arithmetic operation, NodePtr left, NodePtr right)
      : operation_(operation), left_(std::move(left)), right_(std::move(right)) {}

  Result<Value> evaluate(Scope& scope) override {
    const Value left = PENSTOCK_TRY(left_.evaluate(scope));
    const Value right = PENSTOCK_TRY(right_.evaluate(scope));
    return calculate(operation_, PENSTOCK_TRY(left_.beside(left, right, scope)),
                     PENSTOCK_TRY(right_.beside(right, left, scope)), scope.values);
  }
  Result<Value> evaluate_exactly(Scope& scope) override {
    Value left = PENSTOCK_TRY(left_.evaluate_exactly(scope));
    if (operation_ == Arithmetic::divide && left.is(Type::integer))
      left = Value::of_decimal(PENSTOCK_TRY(to_decimal(left, scope.values)));
    return calculate(operation_, left, PENSTOCK_TRY(right_.evaluate_exactly(scope)), scope.values);
  }
  [[nodiscard]] DeclaredType type(const TableSchema& table) const override {
    return calculated_type(operation_, left_.type_beside(right_, table), right_.type_beside(left_, table));
  }

 private:
  Arithmetic operation_;
  Operand left_;
  Operand right_;
};

class Comparing final : public Node {
 public:
  Comparing(Comparison comparison, NodePtr left, NodePtr right)
      : comparison_(comparison), left_(std::move(left)), right_(std::move(right)) {}

  Result<Value> evaluate(Scope& scope) override {
    const Value first = PENSTOCK_TRY(left_.evaluate(scope));
    const Value second = PENSTOCK_TRY(right_.evaluate(scope));
    const Value left = PENSTOCK_TRY(left_.beside(first, second, scope));
    const Value right = PENSTOCK_TRY(right_.beside(second, first, scope));
    if (comparison_ == Comparison::equal || comparison_ == Comparison::not_equal) {
      return Value::of_boolean(PENSTOCK_TRY(equals(left, right, scope.values)) == (comparison_ == Comparison::equal));
    }
    const std::partial_ordering ordering = PENSTOCK_TRY(order(left, right, scope.values));
    switch (comparison_) {
      case Comparison::less: return Value::of_boolean(std::is_lt(ordering));
      case Comparison::less_or_equal: return Value::of_boolean(std::is_lteq(ordering));
      case Comparison::greater: return Value::of_boolean(std::is_gt(ordering));
      default: return Value::of_boolean(std::is_gteq(ordering));
    }
  }
  [[nodiscard]] DeclaredType type(const TableSchema& /*table*/) const override { return {Kind::boolean}; }

 private:
  Comparison comparison_;
  Operand left_;
  Operand right_;
};

class Unary final : public Node {
 public:
  using Operation = Result<Value> (*)(Value, ValuePool&);

  /// With no `kind`, the result has the operand's type if that is a number.
  Unary(Operation operation, NodePtr operand, std::optional<Kind> kind)
      : operation_(operation), operand_(std::move(operand)), kind_(kind) {}

  Result<Value> evaluate(Scope& scope) override {
    return operation_(PENSTOCK_TRY(operand_->evaluate(scope)), scope.values);
  }
  Result<Value> evaluate_exactly(Scope& scope) override {
    return operation_(PENSTOCK_TRY(operand_->evaluate_exactly(scope)), scope.values);
  }
  [[nodiscard]] DeclaredType type(const TableSchema& table) const override {
    if (kind_) return {*kind_};
    const DeclaredType operand = operand_->type(table);
    return operand.kind >= Kind::tinyint && operand.kind <= Kind::decimal ? operand : DeclaredType{};
  }

 private:
  Operation operation_;
  NodePtr operand_;
  std::optional<Kind> kind_;
};

class Logical final : public Node {
 public:
  Logical(bool stops_at, NodePtr left, NodePtr right)
      : stops_at_(stops_at), left_(std::move(left)), right_(std::move(right)) {}

  Result<Value> evaluate(Scope& scope) override {
    if (PENSTOCK_TRY(to_boolean(PENSTOCK_TRY(left_->evaluate(scope)))) == stops_at_)
      return Value::of_boolean(stops_at_);
    return Value::of_boolean(PENSTOCK_TRY(to_boolean(PENSTOCK_TRY(right_->evaluate(scope)))));
  }
  [[nodiscard]] DeclaredType type(const TableSchema& /*table*/) const override { return {Kind::boolean}; }

 private:
  bool stops_at_;
  NodePtr left_;
  NodePtr right_;
};

class Conditional final : public Node {
 public:
  Conditional(NodePtr condition, NodePtr if_true, NodePtr if_false)
      : condition_(std::move(condition)), if_true_(std::move(if_true)), if_false_(std::move(if_false)) {}

  Result<Value> evaluate(Scope& scope) override { return PENSTOCK_TRY(choose(scope))->evaluate(scope); }
  Result<Value> evaluate_exactly(Scope& scope) override { return PENSTOCK_TRY(choose(scope))->evaluate_exactly(scope); }
  [[nodiscard]] DeclaredType type(const TableSchema& table) const override {
    const auto is_null = [](const NodePtr& node) { return node->constant() && node->constant()->is(Type::null); };
    if (is_null(if_true_) || is_null(if_false_)) return (is_null(if_true_) ? if_false_ : if_true_)->type(table);
    return common_type(if_true_->type(table), if_false_->type(table));
  }

 private:
  Result<Node*> choose(Scope& scope) {
    return (PENSTOCK_TRY(to_boolean(PENSTOCK_TRY(condition_->evaluate(scope)))) ? if_true_ : if_false_).get();
  }

  NodePtr condition_;
  NodePtr if_true_;
  NodePtr if_false_;
};

class Concatenation final : public Node {
 public:
  explicit Concatenation(std::vector<NodePtr> parts) : parts_(std::move(parts)) {}

  Result<Value> evaluate(Scope& scope) override {
    text_.clear_and_trim();
    for (const NodePtr& part : parts_) {
      PENSTOCK_TRY(append_text(text_, PENSTOCK_TRY(part->evaluate(scope)), scope.values));
      PENSTOCK_TRY(check_text_size(text_.size()));
    }
    return scope.values.copy_text(text_.view());
  }
  [[nodiscard]] DeclaredType type(const TableSchema& /*table*/) const override { return {Kind::varchar}; }

 private:
  std::vector<NodePtr> parts_;
  Buffer text_;
};

/// Works out a constant both as it is and exactly, so that `Cost * (1 + 0.1)` is as exact as `Cost * 1.1`.
/// Gives null if that fails, which is then an error only where it is reached.
NodePtr folded(Program& program, auto compute) {
  ValuePool values;
  const Result<Value> plain = compute(&Node::constant, false, values);
  const Result<Value> exact = compute(&Node::exact_constant, true, values);
  if (!plain.ok() || !exact.ok()) return nullptr;
  const auto kept = [&](Value value) {
    return value.is(Type::decimal) ? Value::of_decimal(program.constants.copy(value.chars())) : value;
  };
  return std::make_unique<Constant>(kept(*plain), kept(*exact));
}

}  // namespace

NodePtr make_constant(Value value) { return std::make_unique<Constant>(value, value); }

NodePtr make_float_literal(double number, std::string_view exact) {
  return std::make_unique<Constant>(Value::of_floating(number), Value::of_decimal(exact));
}

NodePtr make_bare_field(std::string_view name, Program& program) {
  return std::make_unique<FieldRead>(program.fields_read.emplace_back(std::vector<FieldPath::Step>{{Field(name)}}),
                                     true);
}

NodePtr make_field(FieldPath path, Program& program) {
  return std::make_unique<FieldRead>(program.fields_read.emplace_back(std::move(path)), false);
}

NodePtr make_member(NodePtr container, NodePtr key) {
  return std::make_unique<Member>(std::move(container), std::move(key));
}

NodePtr make_arithmetic(Arithmetic operation, NodePtr left, NodePtr right, Program& program) {
  if (left->constant() && right->constant()) {
    NodePtr constant = folded(program, [&](auto form, bool is_exact, ValuePool& values) {
      Value first = *std::invoke(form, left);
      if (is_exact && operation == Arithmetic::divide && first.is(Type::integer)) {
        first = Value::of_decimal(*to_decimal(first, values));
      }
      return calculate(operation, first, *std::invoke(form, right), values);
    });
    if (constant) return constant;
  }
  return std::make_unique<Calculation>(operation, std::move(left), std::move(right));
}

NodePtr make_negation(NodePtr operand, Program& program) {
  if (operand->constant()) {
    NodePtr constant = folded(program, [&](auto form, bool /*is_exact*/, ValuePool& values) {
      return negate(*std::invoke(form, operand), values);
    });
    if (constant) return constant;
  }
  return std::make_unique<Unary>(negate, std::move(operand), std::nullopt);
}

NodePtr make_comparison(Comparison comparison, NodePtr left, NodePtr right) {
  return std::make_unique<Comparing>(comparison, std::move(left), std::move(right));
}

NodePtr make_not(NodePtr operand) {
  const auto invert = [](Value value, ValuePool&) -> Result<Value> {
    return Value::of_boolean(!PENSTOCK_TRY(to_boolean(value)));
  };
  return std::make_unique<Unary>(invert, std::move(operand), Kind::boolean);
}

NodePtr make_empty(NodePtr operand) {
  const auto is_empty = [](Value value, ValuePool&) -> Result<Value> {
    if (value.is(Type::list) || value.is(Type::map)) return Value::of_boolean(value.items().empty());
    return Value::of_boolean(value.is(Type::null) || (value.is_text_or_bytes() && value.chars().empty()));
  };
  return std::make_unique<Unary>(is_empty, std::move(operand), Kind::boolean);
}

NodePtr make_logical(bool stops_at, NodePtr left, NodePtr right) {
  return std::make_unique<Logical>(stops_at, std::move(left), std::move(right));
}

NodePtr make_conditional(NodePtr condition, NodePtr if_true, NodePtr if_false) {
  return std::make_unique<Conditional>(std::move(condition), std::move(if_true), std::move(if_false));
}

NodePtr make_concatenation(std::vector<NodePtr> parts) { return std::make_unique<Concatenation>(std::move(parts)); }

const Column* column_at(const TableSchema& table, const FieldPath& path) {
  if (path.steps().size() != 1 || path.steps().front().index) return nullptr;
  return table.find(path.steps().front().field.name());
}

DeclaredType column_type(const TableSchema& table, const FieldPath& path) {
  const Column* column = column_at(table, path);
  return column == nullptr ? DeclaredType{} : column->type;
}

Lineage Program::lineage(const TableSchema& table) const {
  if (const FieldPath* copied = root->copied_field()) {
    if (const Column* column = column_at(table, *copied)) return column->lineage;
  }
  return {.varies = varies || std::ranges::any_of(fields_read, [&](const FieldPath& path) {
                      const Column* column = column_at(table, path);
                      return column != nullptr && column->lineage.varies;
                    })};
}

DeclaredType common_type(const DeclaredType& one, const DeclaredType& other) {
  if (one == other) return one;
  if (one.kind == other.kind) return {one.kind};
  const auto [low, high] = std::minmax(one.kind, other.kind);
  if (low >= Kind::tinyint && high <= Kind::decimal) return {high == Kind::real ? Kind::double_precision : high};
  return {low == Kind::character && high == Kind::varchar ? Kind::varchar : Kind::undeclared};
}

Status check_text_size(std::size_t size) {
  if (size <= limits().record_bytes) [[likely]] {
    return {};
  }
  return record_error("the text would be over " + describe_bytes(limits().record_bytes), "raise limits.record-bytes");
}

}  // namespace penstock::expr
