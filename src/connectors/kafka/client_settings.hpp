#pragma once

#include <map>
#include <string>
#include <vector>

#include "plugin/spec.hpp"

namespace penstock::kafka {

/// librdkafka's, by name.
using Properties = std::map<std::string, std::string>;

/// What the source and the destination both take.
struct ClientSettings {
  std::vector<std::string> servers;
  std::string client_id = "conduit-connector-kafka";
  bool uses_tls = false;
  bool skips_verification = false;
  std::string authority;
  std::string certificate;
  std::string key;
  std::string sasl_mechanism;
  std::string sasl_user;
  std::string sasl_password;
  std::vector<Named<std::string>> given_properties;

  /// What these settings ask for, then `own`, and last the user's own properties.
  [[nodiscard]] Properties properties(const Properties& own) const;
  /// Reports what librdkafka would refuse.
  void check(GivenSettings& given) const;

  /// T derives from ClientSettings.
  template <class T>
  static void declare(Spec<T>& spec) {
    spec.template setting<std::vector<std::string>>("servers", &T::servers, "Brokers to start from, as `host:port`.")
        .required();
    spec.template setting<std::string>("clientID", &T::client_id, "How the brokers know this client.");
    spec.template setting<bool>("tls.enabled", &T::uses_tls, "Use TLS. Any of the next four settings implies it.");
    spec.template setting<bool>("insecureSkipVerify", &T::skips_verification, "Accept any certificate from a broker.");
    spec.template setting<std::string>("caCert", &T::authority, "The brokers' authority, as PEM text.");
    spec.template setting<std::string>("clientCert", &T::certificate, "This client's certificate, as PEM text.");
    spec.template setting<std::string>("clientKey", &T::key, "Its key, as PEM text.");
    spec.template setting<std::string>("saslMechanism", &T::sasl_mechanism,
                                       "How to log in. With a user and none of these, `PLAIN`.")
        .one_of({"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"});
    spec.template setting<std::string>("saslUsername", &T::sasl_user, "The user.");
    spec.template setting<std::string>("saslPassword", &T::sasl_password, "The password.");
    spec.template setting<std::string>("properties.*",
                                       static_cast<std::vector<Named<std::string>> T::*>(&T::given_properties),
                                       "Any property of librdkafka, which overrides all other settings.");
    spec.check([](const T& settings, GivenSettings& given) { settings.ClientSettings::check(given); });
  }
};

Status check_topic_name(std::string_view name);

}  // namespace penstock::kafka
