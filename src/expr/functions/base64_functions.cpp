#include "core/base64.hpp"
#include "core/text.hpp"
#include "expr/charset.hpp"
#include "expr/function_binding.hpp"
#include "expr/nodes.hpp"

namespace penstock::expr {
namespace {

using Text = std::string_view;

Result<Text> encode(Text bytes, bool url_safe, ValuePool& values) {
  PENSTOCK_TRY(check_text_size(bytes.size() / 3 * 4));
  Buffer& out = values.scratch();
  base64::encode(bytes, out);
  if (!url_safe) return values.arena().copy(out.view());
  const std::span<char> text = values.arena().copy(std::span<const char>(out.view().substr(0, out.view().find('='))));
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return Text(text.data(), text.size());
}

Result<Text> decode(Text text, ValuePool& values) {
  Buffer& standard = values.scratch();
  for (const char byte : text) {
    if (!is_space(byte)) standard.append(byte == '-' ? '+' : byte == '_' ? '/' : byte);
  }
  if (standard.size() == 0) return Text();
  while (standard.size() % 4 != 0) standard.append('=');
  Result<Text> bytes = base64::decode(standard.view(), values.arena());
  if (!bytes.ok()) return record_error("the text is not base64");
  return bytes;
}

void declare_base64_functions(Library& library) {
  library
      .add("base64:encodeString", "text, urlSafe, charset",
           "The text's bytes as base64; if `urlSafe`, with `-_` and no padding.",
           [](Scope& scope, Text text, bool url_safe, const Charset& charset) -> Result<Text> {
             return encode(PENSTOCK_TRY(charset.encode(text, scope.values.arena())), url_safe, scope.values);
           })
      .example("${base64:encodeString('hi?>', true, 'UTF-8')}", R"("aGk_Pg")");
  library
      .add("base64:encodeBytes", "bytes, urlSafe", "The bytes as base64.",
           [](Scope& scope, Value bytes, bool url_safe) -> Result<Text> {
             if (bytes.is(Type::null)) return Text();
             return bytes.is_text_or_bytes() ? encode(bytes.chars(), url_safe, scope.values)
                                             : cannot_use(bytes, "bytes");
           })
      .example("${base64:encodeBytes(sql:cast('hi?>', 'VARBINARY'), false)}", R"("aGk/Pg==")");
  library
      .add("base64:decodeString", "text, charset",
           "The text that base64 of either alphabet stands for. Padding is optional.",
           [](Scope& scope, Text text, const Charset& charset) -> Result<Text> {
             return charset.decode(PENSTOCK_TRY(decode(text, scope.values)), scope.values.arena());
           })
      .example("${base64:decodeString('aGk_Pg', 'UTF-8')}", R"("hi?>")");
  library
      .add("base64:decodeBytes", "text", "The bytes that base64 stands for.",
           [](Scope& scope, Text text) -> Result<Value> {
             return Value::of_bytes(PENSTOCK_TRY(decode(text, scope.values)));
           })
      .returns(DeclaredType::Kind::varbinary)
      .example("${hash:md5(base64:decodeBytes('YWJj')) == hash:md5('abc')}", "true");
}
PENSTOCK_FUNCTIONS(expression, declare_base64_functions);

}  // namespace
}  // namespace penstock::expr
