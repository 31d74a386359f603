#include "connectors/kafka/client_settings.hpp"

#include <algorithm>

#include "connectors/kafka/client.hpp"
#include "core/secrets.hpp"

namespace penstock::kafka {

Properties ClientSettings::properties(const Properties& own) const {
  const bool has_tls = uses_tls || skips_verification || !authority.empty() || !certificate.empty();
  const bool has_sasl = !sasl_user.empty() || !sasl_mechanism.empty();
  Properties all{
      {"bootstrap.servers", join(servers, ",")},
      {"client.id", client_id},
      {"security.protocol", has_sasl ? (has_tls ? "sasl_ssl" : "sasl_plaintext") : (has_tls ? "ssl" : "plaintext")},
      {"socket.nagle.disable", "true"},
      {"socket.keepalive.enable", "true"},
      {"reconnect.backoff.max.ms", "2000"},
      {"ssl.ca.pem", authority},
      {"ssl.certificate.pem", certificate},
      {"ssl.key.pem", key},
      {"sasl.mechanism", has_sasl && sasl_mechanism.empty() ? "PLAIN" : sasl_mechanism},
      {"sasl.username", sasl_user},
      {"sasl.password", sasl_password}};
  std::erase_if(all, [](const auto& property) { return property.second.empty(); });
  if (skips_verification)
    all.insert({{"enable.ssl.certificate.verification", "false"}, {"ssl.endpoint.identification.algorithm", "none"}});
  for (const auto& [name, value] : own) all[name] = value;
  for (const Named<std::string>& property : given_properties) all[property.names.front()] = property.value;
  return all;
}

void ClientSettings::check(GivenSettings& given) const {
  if (certificate.empty() != key.empty())
    given.refuse(key.empty() ? "clientCert" : "clientKey", config_error("clientCert and clientKey go together"));
  for (const Named<std::string>& property : given_properties) {
    const std::string& name = property.names.front();
    if (names_a_secret(name) || name == "ssl.key.pem" || name == "sasl.oauthbearer.config")
      register_secret(property.value);
    if (const Status status = check_property(name, property.value); !status.ok())
      given.refuse("properties." + name, status.error());
  }
}

Status check_topic_name(std::string_view name) {
  constexpr std::size_t max_size = 249;
  const bool is_plain =
      std::ranges::all_of(name, [](char each) { return is_ascii_word(each) || each == '.' || each == '-'; });
  if (is_plain && !name.empty() && name.size() <= max_size && name != "." && name != "..") return {};
  return record_error(quoted(name) + " is no topic's name", "a name has 1 to 249 of a-z, A-Z, 0-9, `.`, `_` and `-`");
}

}  // namespace penstock::kafka
