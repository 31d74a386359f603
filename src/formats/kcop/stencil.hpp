#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/kcop/audit.hpp"
#include "formats/kcop/column_codec.hpp"
#include "formats/kcop/encodings.hpp"
#include "plugin/message.hpp"

namespace penstock::kcop {

/// A key or value with gaps for its data. Names, punctuation and union indexes are encoded once, when it is cut, so no
/// rule or prefix costs anything per record.
struct Stencil {
  enum class Source : std::uint8_t { before, after, audit };

  struct Gap {
    Source source = Source::after;
    std::size_t column = 0;
    AuditCode code = AuditCode::enttyp;
    std::string lead;  ///< All that comes between the last gap and a datum in this one.
    std::string tail;
    /// In place of lead, datum and tail. Without it, a null is an error.
    std::optional<std::string> if_null;
    /// A value that the source did not carry is written as a null is.
    bool may_be_unknown = false;
  };

  Encoding encoding = Encoding::binary;
  const WireSchema* schema = nullptr;
  std::vector<Gap> gaps;
  std::string ending;
};

/// Cuts a stencil, field by field, and knows how each encoding sets fields apart.
class StencilCutter {
 public:
  /// What stands for the old value of a LOB, if the source has none.
  enum class Absent : std::uint8_t { refused, null, empty };

  StencilCutter(Encoding encoding, const Delimiters& delimiters, const WireSchema* schema = nullptr);

  void column(std::string_view name, Stencil::Source image, std::size_t index, const ColumnCodec& codec,
              bool is_nullable, Absent absent);
  void audit_field(const AuditField& field, bool is_nullable);
  /// A field that is the same in every message.
  void constant(std::string_view encoded);

  Stencil finish() &&;

 private:
  std::string start_field(std::string_view name);

  Stencil stencil_;
  const Delimiters& delimiters_;
  bool is_first_ = true;
};

/// How binary Avro picks a branch of a union of two.
inline constexpr std::string_view first_branch{"\0", 1};
inline constexpr std::string_view second_branch = "\2";
inline constexpr std::string_view csv_null = "\\N";

}  // namespace penstock::kcop
