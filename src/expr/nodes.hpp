#pragma once

#include <cstdint>

#include "expr/node.hpp"
#include "expr/operators.hpp"

// The expression language's own nodes.
namespace penstock::expr {

enum class Comparison : std::uint8_t { equal, not_equal, less, less_or_equal, greater, greater_or_equal };

/// A float that counts as the decimal `exact` next to a decimal.
NodePtr make_float_literal(double number, std::string_view exact);
/// A name with no `record:value` around it. It catches the slips that it can: see docs/expressions.md.
NodePtr make_bare_field(std::string_view name, Program& program);
NodePtr make_field(FieldPath path, Program& program);
/// `container[key]`, or null if there is no such member.
NodePtr make_member(NodePtr container, NodePtr key);

NodePtr make_arithmetic(Arithmetic operation, NodePtr left, NodePtr right, Program& program);
NodePtr make_negation(NodePtr operand, Program& program);
NodePtr make_comparison(Comparison comparison, NodePtr left, NodePtr right);
NodePtr make_not(NodePtr operand);
NodePtr make_empty(NodePtr operand);
/// `&&` stops at false, and `||` at true.
NodePtr make_logical(bool stops_at, NodePtr left, NodePtr right);
NodePtr make_conditional(NodePtr condition, NodePtr if_true, NodePtr if_false);

/// Undeclared for anything but a whole column.
DeclaredType column_type(const TableSchema& table, const FieldPath& path);
/// Null unless the path names a column of the table itself.
const Column* column_at(const TableSchema& table, const FieldPath& path);
/// The type that holds values of both, if they are of one family.
DeclaredType common_type(const DeclaredType& one, const DeclaredType& other);

/// Keeps computed text within `limits.record-bytes`. Call it before building text whose size the data decides.
Status check_text_size(std::size_t size);

}  // namespace penstock::expr
