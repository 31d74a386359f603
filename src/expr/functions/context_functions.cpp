#include <openssl/rand.h>

#include <array>
#include <cstdlib>

#include "core/secrets.hpp"
#include "core/text.hpp"
#include "expr/digest.hpp"
#include "expr/function_binding.hpp"

// What comes from outside the record: `pipeline:`, `env:` and `uuid:`.
namespace penstock::expr {
namespace {

using Text = std::string_view;

/// An environment variable, read once.
struct Variable {
  std::string name;
  std::optional<Text> value;

  static Result<Variable> parse(Text name) {
    Variable variable{std::string(name)};
    const char* const value =
        std::getenv(variable.name.c_str());  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
    if (value == nullptr) return variable;
    if (names_a_secret(name)) register_secret(value);
    register_url_passwords(value);
    if (!is_utf8(value)) return record_error("the variable " + quoted(name) + " is not UTF-8 text");
    variable.value = value;
    return variable;
  }
};

Result<Text> random_uuid(ValuePool& values) {
  constexpr std::size_t uuid_bytes = 16;
  // A call to the generator costs as much as thousands of its bytes.
  thread_local std::array<unsigned char, 256 * uuid_bytes> stock;
  thread_local std::size_t left = 0;
  if (left == 0) {
    if (RAND_bytes(stock.data(), stock.size()) != 1) return fatal_error("the system gave no random bytes");
    left = stock.size();
  }
  left -= uuid_bytes;
  const std::span bytes = std::span(stock).subspan(left, uuid_bytes);
  bytes[6] = (bytes[6] & 0x0FU) | 0x40U;  // Version 4.
  bytes[8] = (bytes[8] & 0x3FU) | 0x80U;  // The standard variant.
  Text hex = to_hex({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, values.arena());
  Buffer& out = values.scratch();
  for (const std::size_t size : {8U, 4U, 4U, 4U, 12U}) {
    out.append('-');
    out.append(hex.substr(0, size));
    hex.remove_prefix(size);
  }
  return values.arena().copy(out.view().substr(1));
}

void declare_context_functions(Library& library) {
  const std::string undefined = R"("UNDEFINED")";
  const auto id = [](Scope& scope) { return scope.values.arena().copy(Text(scope.pipeline.id)); };
  const auto not_kept = [](Scope&) { return Text("UNDEFINED"); };
  library.add("pipeline:id", "", "The pipeline's id; `UNDEFINED` outside a pipeline.", id)
      .example("${pipeline:id()}", undefined);
  library.add("pipeline:name", "", "The id too, as in StreamSets.", id).example("${pipeline:name()}", undefined);
  library
      .add("pipeline:title", "", "The pipeline's `name`.",
           [](Scope& scope) { return scope.values.arena().copy(Text(scope.pipeline.name)); })
      .example("${pipeline:title()}", undefined);
  library.add("pipeline:version", "", "`UNDEFINED`, since pipelines have no versions.", not_kept)
      .example("${pipeline:version()}", undefined);
  library.add("pipeline:user", "", "`UNDEFINED`, since pipelines have no owners.", not_kept)
      .example("${pipeline:user()}", undefined);
  library
      .add("pipeline:startTime", "", "When this run of the pipeline began.",
           [](Scope& scope) { return Value::of_timestamp(scope.pipeline.started); })
      .returns(DeclaredType::Kind::timestamp)
      .varies()
      .example("${pipeline:startTime() <= time:now()}", "true");
  library
      .add("env:value", "name, default?",
           "An environment variable. If it is unset, `default`, or without one an error.",
           [](Scope&, const Variable& variable, std::optional<Text> fallback) -> Result<Text> {
             if (variable.value) return *variable.value;
             if (fallback) return *fallback;
             return record_error("the variable " + quoted(variable.name) + " is not set", "set it, or give a default");
           })
      .example("${env:value('SHOP_REGION', 'eu')}", R"("eu")");
  library.add("uuid:uuid", "", "A random UUID, in lower case.", [](Scope& scope) { return random_uuid(scope.values); })
      .varies()
      .example("${str:length(uuid:uuid())}", "36");
}
PENSTOCK_FUNCTIONS(expression, declare_context_functions);

}  // namespace
}  // namespace penstock::expr
