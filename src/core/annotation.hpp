#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/arena.hpp"
#include "core/result.hpp"
#include "core/schema.hpp"
#include "core/value.hpp"

namespace penstock {

/// A named text on one field, such as `precision`. Both parts are UTF-8.
struct FieldAttribute {
  std::string_view name;
  std::string_view value;
  bool operator==(const FieldAttribute&) const = default;
};

/// What is known of a value beyond its content. One annotation serves any number of values.
struct Annotation {
  DeclaredType type;
  std::span<const FieldAttribute> attributes;  ///< With distinct names.
};

/// The annotation that declares this kind and nothing more. It has the same id in every pool.
inline AnnotationId annotation_for(DeclaredType::Kind kind) { return static_cast<AnnotationId>(kind); }

/// Gives equal annotations one id.
class AnnotationTable {
 public:
  AnnotationTable();

  Result<AnnotationId> intern(const Annotation& annotation, Arena& arena);
  const Annotation& operator[](AnnotationId id) const { return annotations_[static_cast<std::size_t>(id)]; }
  void clear();

 private:
  std::vector<Annotation> annotations_;
  // The last annotation seen with each hash. A collision only costs a second copy.
  std::vector<AnnotationId> by_hash_;
};

}  // namespace penstock
