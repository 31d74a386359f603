#include "formats/kcop/stencil.hpp"

#include <fmt/core.h>

#include <utility>

namespace penstock::kcop {
namespace {

void wrap_in_json_union(Stencil::Gap& gap, std::string_view branch) {
  gap.lead += fmt::format(R"({{"{}":)", branch);
  gap.tail = "}";
}

}  // namespace

StencilCutter::StencilCutter(Encoding encoding, const Delimiters& delimiters, const WireSchema* schema)
    : stencil_{.encoding = encoding, .schema = schema, .ending = encoding == Encoding::json ? "{" : ""},
      delimiters_(delimiters) {}

void StencilCutter::column(std::string_view name, Stencil::Source image, std::size_t index, const ColumnCodec& codec,
                           bool is_nullable, Absent absent) {
  Stencil::Gap gap{.source = image, .column = index, .lead = start_field(name)};
  gap.may_be_unknown = absent != Absent::refused;
  const bool is_union = is_nullable || absent == Absent::null;
  if (stencil_.encoding == Encoding::csv) {
    gap.if_null = gap.lead + std::string(csv_null);
    gap.lead += gap.tail = delimiters_.character;
  } else if (is_union && stencil_.encoding == Encoding::json) {
    gap.if_null = gap.lead + "null";
    wrap_in_json_union(gap, codec.avro_type());
  } else if (is_union) {
    gap.if_null = gap.lead + std::string(second_branch);
    gap.lead += first_branch;
  } else if (absent == Absent::empty) {
    gap.if_null = gap.lead + '\0';  // A length of zero.
  }
  stencil_.gaps.push_back(std::move(gap));
}

void StencilCutter::audit_field(const AuditField& field, bool is_nullable) {
  Stencil::Gap gap{.source = Stencil::Source::audit, .code = field.code, .lead = start_field(field.name)};
  if (is_nullable && stencil_.encoding == Encoding::json) wrap_in_json_union(gap, "string");
  if (is_nullable && stencil_.encoding == Encoding::binary) gap.lead += second_branch;
  stencil_.gaps.push_back(std::move(gap));
}

void StencilCutter::constant(std::string_view encoded) { stencil_.ending = start_field("").append(encoded); }

Stencil StencilCutter::finish() && {
  if (stencil_.encoding == Encoding::json) stencil_.ending += '}';
  return std::move(stencil_);
}

std::string StencilCutter::start_field(std::string_view name) {
  std::string lead = std::exchange(stencil_.ending, {});
  const bool is_first = std::exchange(is_first_, false);
  if (stencil_.encoding == Encoding::json) lead += (is_first ? "" : ",") + json_string(name) + ":";
  if (stencil_.encoding == Encoding::csv && !is_first) lead += delimiters_.field;
  return lead;
}

}  // namespace penstock::kcop
