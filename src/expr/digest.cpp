#include "expr/digest.hpp"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <array>
#include <memory>
#include <string>

namespace penstock::expr {
namespace {

template <class T, auto Free>
using Owned = std::unique_ptr<T, decltype([](T* object) { Free(object); })>;

constexpr std::array digest_names{"MD5", "SHA1", "SHA256", "SHA512"};

const unsigned char* data_of(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }

Error refused(std::string_view algorithm) {
  return fatal_error("OpenSSL cannot compute " + std::string(algorithm), "check that its configuration allows it");
}

EVP_MAC_CTX* new_hmac_context() {
  const Owned<EVP_MAC, EVP_MAC_free> hmac(EVP_MAC_fetch(nullptr, "HMAC", nullptr));
  Owned<EVP_MAC_CTX, EVP_MAC_CTX_free> context(hmac ? EVP_MAC_CTX_new(hmac.get()) : nullptr);
  std::string name = "SHA256";
  const std::array parameters{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, name.data(), 0),
                              OSSL_PARAM_construct_end()};
  return context && EVP_MAC_CTX_set_params(context.get(), parameters.data()) == 1 ? context.release() : nullptr;
}

}  // namespace

std::string_view to_hex(std::string_view bytes, Arena& arena) {
  constexpr std::string_view digits = "0123456789abcdef";
  char* const first = arena.allocate<char>(bytes.size() * 2);
  char* end = first;
  for (const char byte : bytes) {
    *end++ = digits[static_cast<unsigned char>(byte) >> 4U];
    *end++ = digits[static_cast<unsigned char>(byte) & 15U];
  }
  return {first, end};
}

Result<std::string_view> hex_digest(Digest digest, std::string_view bytes, Arena& arena) {
  // Looking an algorithm up costs more than hashing a short value.
  thread_local std::array<Owned<EVP_MD, EVP_MD_free>, digest_names.size()> algorithms;
  thread_local const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  const auto index = static_cast<std::size_t>(digest);
  if (!algorithms[index]) algorithms[index].reset(EVP_MD_fetch(nullptr, digest_names[index], nullptr));

  std::array<unsigned char, EVP_MAX_MD_SIZE> sum{};
  unsigned size = 0;
  if (!context || !algorithms[index] || EVP_DigestInit_ex2(context.get(), algorithms[index].get(), nullptr) != 1 ||
      EVP_DigestUpdate(context.get(), bytes.data(), bytes.size()) != 1 ||
      EVP_DigestFinal_ex(context.get(), sum.data(), &size) != 1) {
    return refused(digest_names[index]);
  }
  return to_hex({reinterpret_cast<const char*>(sum.data()), size}, arena);
}

Result<std::string_view> hex_hmac_sha256(std::string_view bytes, std::string_view key, Arena& arena) {
  thread_local const Owned<EVP_MAC_CTX, EVP_MAC_CTX_free> context(new_hmac_context());
  if (key.empty()) key = "";  // A null address would mean the previous key.

  std::array<unsigned char, EVP_MAX_MD_SIZE> sum{};
  std::size_t size = 0;
  if (!context || EVP_MAC_init(context.get(), data_of(key), key.size(), nullptr) != 1 ||
      EVP_MAC_update(context.get(), data_of(bytes), bytes.size()) != 1 ||
      EVP_MAC_final(context.get(), sum.data(), &size, sum.size()) != 1) {
    return refused("HMAC-SHA256");
  }
  return to_hex({reinterpret_cast<const char*>(sum.data()), size}, arena);
}

}  // namespace penstock::expr
