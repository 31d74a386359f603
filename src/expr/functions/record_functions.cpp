#include <array>

#include "core/field_attributes.hpp"
#include "core/text.hpp"
#include "expr/digest.hpp"
#include "expr/function_binding.hpp"
#include "expr/nodes.hpp"

namespace penstock::expr {
namespace {

using OptionalText = std::optional<std::string_view>;

Result<OptionalText> attribute_of(Scope& scope, const FieldPath& path, std::string_view name) {
  const Value field = PENSTOCK_TRY(scope.peek(path));
  const OptionalText attribute = field_attribute(field, name, scope.values);
  if (!attribute && field.is(Type::unknown) && field.annotation() == AnnotationId::none)
    return scope.unknown_field(path.text());
  return attribute;
}

Result<bool> exists(Scope& scope, const FieldPath& path) {
  const Value field = PENSTOCK_TRY(scope.peek(path));
  // An unknown column is there. Whether one that a partial image lacks is, or what lies inside one, cannot be told.
  const bool is_column = path.steps().size() == 1 && !path.get(scope.image).is(Type::missing);
  if (field.is(Type::unknown) && !is_column) return scope.unknown_field(path.text());
  return !field.is(Type::missing);
}

OptionalText header_of(const Scope& scope, std::string_view name) {
  const Value header = scope.record.metadata.is(Type::map) ? scope.record.metadata.find(name) : Value();
  return header.is(Type::text) ? OptionalText(header.chars()) : std::nullopt;
}

void declare_field_functions(Library& library) {
  library
      .add("record:value", "path", "The field's value, with its type and field attributes; null if it is absent.",
           [](Scope& scope, const FieldPath& path) { return scope.read(path); })
      .reads_field()
      .example("${record:value('/items[1]/id')}", "8", R"({"items":[{"id":7},{"id":8}]})");
  library
      .add("record:valueOrDefault", "path, default", "The field's value, or `default` if it is absent or null.",
           [](Scope& scope, const FieldPath& path, Value fallback) -> Result<Value> {
             const Value value = PENSTOCK_TRY(scope.read(path));
             return value.is(Type::null) ? fallback : value;
           })
      .reads_field()
      .returns(
          [](std::span<const ArgumentType> arguments) { return common_type(arguments[0].type, arguments[1].type); })
      .example("${record:valueOrDefault('/count', 1)}", "1", R"({"count":null})");
  library
      .add("record:exists", "path", "Whether the field is there, even as null.",
           [](Scope& scope, const FieldPath& path) { return exists(scope, path); })
      .example("${record:exists('/note')}", "true", R"({"note":null})");
  library
      .add("record:type", "path", "The field's type, such as `DECIMAL`; null if it is absent.",
           [](Scope& scope, const FieldPath& path) -> Result<OptionalText> {
             const Value field = PENSTOCK_TRY(scope.peek(path));
             if (field.is(Type::unknown) && field.annotation() == AnnotationId::none)
               return scope.unknown_field(path.text());
             return field.is(Type::missing) ? std::nullopt : OptionalText(field_type_name(field, scope.values));
           })
      .reads_field()
      .example("${record:type('/price') == DECIMAL}", "true", R"({"price":1.10})");
  library
      .add("record:fieldAttribute", "path, name", "A field attribute, or null if it or its field is absent.",
           [](Scope& scope, const FieldPath& path, std::string_view name) { return attribute_of(scope, path, name); })
      .reads_field()
      .example("${record:fieldAttribute('/price', 'scale')}", "null", R"({"price":1.10})");
  library
      .add("record:fieldAttributeOrDefault", "path, name, default",
           "A field attribute, or `default` as text if it or its field is absent.",
           [](Scope& scope, const FieldPath& path, std::string_view name, std::string_view fallback)
               -> Result<std::string_view> { return PENSTOCK_TRY(attribute_of(scope, path, name)).value_or(fallback); })
      .reads_field()
      .example("${record:fieldAttributeOrDefault('/price', 'scale', 2) + 1}", "3", R"({"price":1.10})");
}
PENSTOCK_FUNCTIONS(expression, declare_field_functions);

void declare_header_functions(Library& library) {
  library
      .add("record:attribute", "name", "A metadata entry, which StreamSets calls a header attribute; or null.",
           [](Scope& scope, std::string_view name) { return header_of(scope, name); })
      .example("${record:attribute('opencdc.collection')}", "null");
  library
      .add("record:attributeOrDefault", "name, default", "A metadata entry, or `default` as text.",
           [](Scope& scope, std::string_view name, std::string_view fallback) {
             return header_of(scope, name).value_or(fallback);
           })
      .example("${record:attributeOrDefault('tries', 0)}", R"("0")");
  library
      .add("record:operation", "", "`create`, `update`, `delete` or `snapshot`.",
           [](Scope& scope) { return name_of(scope.record.operation); })
      .example("${record:operation()}", R"("create")");
}
PENSTOCK_FUNCTIONS(expression, declare_header_functions);

struct NamedHeader {
  std::string_view function;
  std::string_view key;
};

constexpr auto named_headers = std::to_array<NamedHeader>({
    {"record:creator", "sdc.header.stageCreator"},
    {"record:path", "sdc.header.stagesPath"},
    {"record:eventType", "sdc.event.type"},
    {"record:eventVersion", "sdc.event.version"},
    {"record:eventCreation", "sdc.event.creation_timestamp"},
    {"record:errorCode", "sdc.header.errorCode"},
    {"record:errorMessage", "sdc.header.errorMessage"},
    {"record:errorStage", "sdc.header.errorStage"},
    {"record:errorStageLabel", "sdc.header.errorStageLabel"},
    {"record:errorStackTrace", "sdc.header.errorStackTrace"},
    {"record:errorCollectorId", "sdc.header.errorDataCollectorId"},
    {"record:errorPipeline", "sdc.header.errorPipelineName"},
    {"record:errorJobId", "sdc.header.errorJobId"},
    {"record:errorJobName", "sdc.header.errorJobName"},
});

/// A template, since a function's body captures nothing.
template <std::size_t Index = 0>
void declare_named_headers(Library& library) {
  const std::string name(named_headers[Index].function);
  library
      .add(name, "", "The metadata entry `" + std::string(named_headers[Index].key) + "`, or null.",
           [](Scope& scope) { return header_of(scope, named_headers[Index].key); })
      .example("${" + name + "()}", "null");
  if constexpr (Index + 1 < named_headers.size()) declare_named_headers<Index + 1>(library);
}

std::string_view position_text(const Scope& scope) {
  const std::string_view position = scope.record.position.is_text_or_bytes() ? scope.record.position.chars() : "";
  return is_utf8(position) ? position : to_hex(position, scope.values.arena());
}

void declare_origin_functions(Library& library) {
  declare_named_headers(library);
  library
      .add("record:id", "",
           "The metadata entry `sdc.header.sourceId`, or else the position; in hex if that is not text.",
           [](Scope& scope) {
             const OptionalText id = header_of(scope, "sdc.header.sourceId");
             return id ? *id : position_text(scope);
           })
      .example("${record:id()}", R"("")");
  library
      .add("record:errorTime", "", "The metadata entry `sdc.header.errorTimestamp`, in milliseconds; or 0.",
           [](Scope& scope) {
             return to_integer(Value::of_text(header_of(scope, "sdc.header.errorTimestamp").value_or("")),
                               scope.values);
           })
      .example("${record:errorTime()}", "0");
}
PENSTOCK_FUNCTIONS(expression, declare_origin_functions);

}  // namespace
}  // namespace penstock::expr
