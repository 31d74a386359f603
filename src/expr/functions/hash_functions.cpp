#include "expr/conversion.hpp"
#include "expr/digest.hpp"
#include "expr/function_binding.hpp"

namespace penstock::expr {
namespace {

using Text = std::string_view;
using Hash = Result<std::optional<Text>>;

Result<Text> bytes_of(Value value, ValuePool& values) {
  if (value.is_text_or_bytes()) return value.chars();
  return PENSTOCK_TRY(convert(value, {DeclaredType::Kind::varchar}, decimal::Rounding::unnecessary, values)).chars();
}

template <Digest Algorithm>
Function& add_digest(Library& library, const std::string& name, const std::string& title) {
  return library.add(name, "value",
                     "The " + title + " of bytes, or of the value cast to `VARCHAR`, in hex; null for null.",
                     [](Scope& scope, Value value) -> Hash {
                       if (value.is(Type::null)) return {std::nullopt};
                       const Text bytes = PENSTOCK_TRY(bytes_of(value, scope.values));
                       return {PENSTOCK_TRY(hex_digest(Algorithm, bytes, scope.values.arena()))};
                     });
}

void declare_hash_functions(Library& library) {
  add_digest<Digest::md5>(library, "hash:md5", "MD5")
      .example("${hash:md5('abc')}", R"("900150983cd24fb0d6963f7d28e17f72")");
  add_digest<Digest::sha1>(library, "hash:sha1", "SHA-1")
      .example("${hash:sha1('abc')}", R"("a9993e364706816aba3e25717850c26c9cd0d89d")");
  add_digest<Digest::sha256>(library, "hash:sha256", "SHA-256")
      .example("${str:truncate(hash:sha256('abc'), 16)}", R"("ba7816bf8f01cfea")");
  add_digest<Digest::sha512>(library, "hash:sha512", "SHA-512")
      .example("${str:truncate(hash:sha512('abc'), 16)}", R"("ddaf35a193617aba")");
  library
      .add("hash:hmacSha256", "value, key",
           "A keyed hash, in hex; null for null. Use it to mask values that could be guessed, with the key from "
           "`env:value`.",
           [](Scope& scope, Value value, Value key) -> Hash {
             const Text secret = key.is(Type::null) ? Text() : PENSTOCK_TRY(bytes_of(key, scope.values));
             if (secret.empty()) return record_error("the key is empty", "give a secret key");
             if (value.is(Type::null)) return {std::nullopt};
             const Text bytes = PENSTOCK_TRY(bytes_of(value, scope.values));
             return {PENSTOCK_TRY(hex_hmac_sha256(bytes, secret, scope.values.arena()))};
           })
      .example("${str:truncate(hash:hmacSha256('what do ya want for nothing?', 'Jefe'), 16)}", R"("5bdcc146bf60754e")");
}
PENSTOCK_FUNCTIONS(expression, declare_hash_functions);

}  // namespace
}  // namespace penstock::expr
