#include "core/annotation.hpp"

#include <algorithm>

#include "core/bytes.hpp"

namespace penstock {
namespace {

constexpr std::size_t hash_slots = 1024;

std::uint64_t hash_of(const Annotation& annotation) {
  const DeclaredType& type = annotation.type;
  std::uint64_t hash = static_cast<std::uint64_t>(type.kind) +
                       31U * static_cast<std::uint64_t>(type.scale.value_or(0)) +
                       977U * static_cast<std::uint64_t>(type.precision.value_or(0));
  if (!type.native.empty()) hash = bytes::hash(type.native, hash);
  for (const auto& [name, value] : annotation.attributes) hash = bytes::hash(value, hash + name.size());
  return hash;
}

}  // namespace

AnnotationTable::AnnotationTable() {
  for (std::size_t kind = 0; kind < DeclaredType::kind_count; ++kind) {
    annotations_.push_back({.type = {static_cast<DeclaredType::Kind>(kind)}});
  }
}

Result<AnnotationId> AnnotationTable::intern(const Annotation& annotation, Arena& arena) {
  const DeclaredType& type = annotation.type;
  if (annotation.attributes.empty() && type == DeclaredType{type.kind}) return annotation_for(type.kind);
  by_hash_.resize(hash_slots);
  AnnotationId& slot = by_hash_[hash_of(annotation) % hash_slots];
  if (const Annotation& last = (*this)[slot];
      last.type == type && std::ranges::equal(last.attributes, annotation.attributes)) {
    return slot;
  }
  if (annotations_.size() > Value::max_annotations) {
    return record_error("one batch holds over 16 million different sets of field attributes",
                        "lower the source's sdk.batch.size");
  }
  const std::span<FieldAttribute> owned = arena.copy(annotation.attributes);
  for (FieldAttribute& attribute : owned) attribute = {arena.copy(attribute.name), arena.copy(attribute.value)};
  annotations_.push_back({type, owned});
  return slot = static_cast<AnnotationId>(annotations_.size() - 1);
}

void AnnotationTable::clear() {
  annotations_.resize(DeclaredType::kind_count);
  by_hash_.clear();
}

}  // namespace penstock
