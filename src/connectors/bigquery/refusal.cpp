#include "connectors/bigquery/refusal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "clients/http/json_reply.hpp"
#include "core/secrets.hpp"
#include "core/text.hpp"

namespace penstock::bigquery {
namespace {

using ErrorKind = Error::Kind;

struct Rule {
  std::string_view reason;
  ErrorKind kind;
  const char* remedy = "";
};

constexpr const char* more_time = "unless someone cancelled it, raise `queryTimeout`";

constexpr auto rules = std::to_array<Rule>({
    {"backendError", ErrorKind::transient},
    {"badGateway", ErrorKind::transient},
    {"internalError", ErrorKind::transient},
    {"rateLimitExceeded", ErrorKind::transient},
    {"jobBackendError", ErrorKind::transient},
    {"jobInternalError", ErrorKind::transient},
    {"jobRateLimitExceeded", ErrorKind::transient},
    {"tableUnavailable", ErrorKind::transient},
    {"quotaExceeded", ErrorKind::fatal, "wait until the quota is renewed, or raise it in the Google Cloud console"},
    {"accessDenied", ErrorKind::config,
     "grant the account roles/bigquery.jobUser on the project, and roles/bigquery.dataViewer on what it reads"},
    {"billingNotEnabled", ErrorKind::config, "enable billing for the project"},
    {"bytesBilledLimitExceeded", ErrorKind::config, "read fewer columns or partitions, or raise `maximumBytesBilled`"},
    {"invalid", ErrorKind::config, "check `query`, `initialOffset`, `project` and `location`"},
    {"invalidQuery", ErrorKind::config, "correct `query`; if it has an offset, `initialOffset` must suit that column"},
    {"notFound", ErrorKind::config, "check the names in `query`, and `project` and `location`"},
    {"resourcesExceeded", ErrorKind::fatal, "simplify the query, or let it sort fewer rows"},
    {"responseTooLarge", ErrorKind::fatal, "select fewer rows or columns"},
    {"stopped", ErrorKind::fatal, more_time},
    {"timeout", ErrorKind::fatal, more_time},
});

}  // namespace

Refusal Refusal::of_call(const http::Response& response) {
  ValuePool values;
  const Value error = http::member_in(http::parse_reply(response.body, values), "error");
  const std::span<const Value> causes = http::items_in(error, "errors");
  return {response.status, causes.empty() ? "" : http::text_in(causes.front(), "reason"),
          http::text_in(error, "message")};
}

std::optional<Refusal> Refusal::of_job(Value job) {
  const Value error = http::member_in(http::member_in(job, "status"), "errorResult");
  if (!error.is(Type::map)) return std::nullopt;
  return Refusal{0, http::text_in(error, "reason"), http::text_in(error, "message")};
}

Error Refusal::error(bool is_patient) const {
  std::string text = status == 0 ? "the query failed" : fmt::format("BigQuery answered {}", status);
  if (!reason.empty()) text += " (" + printable(reason) + ")";
  if (!message.empty()) text += ": " + printable(redact(message));
  if (status == 401) return config_error(text, "give a new `accessToken`, or a key of an account that is enabled");
  if (const auto* rule = std::ranges::find(rules, reason, &Rule::reason); rule != rules.end())
    return {is_patient && reason == "quotaExceeded" ? ErrorKind::transient : rule->kind, text, rule->remedy};
  if (http::Response{.status = status}.may_pass()) return transient_error(text);
  return message.empty() ? config_error(text, "check `endpoint`")
                         : fatal_error(text, "look the reason up among BigQuery's error messages");
}

}  // namespace penstock::bigquery
