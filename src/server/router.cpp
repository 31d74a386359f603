#include "server/router.hpp"

#include <algorithm>

#include "core/json_reader.hpp"
#include "core/json_text.hpp"
#include "core/number.hpp"
#include "core/secrets.hpp"
#include "core/text.hpp"

namespace penstock::server {
namespace {

/// gRPC's, which Conduit's gateway passes on.
int code_for(unsigned status) {
  switch (status) {
    case 400: return 3;
    case 401: return 16;
    case 403: return 7;
    case 404: return 5;
    case 405:
    case 501: return 12;
    case 409: return 10;
    case 413:
    case 431: return 8;
    case 503: return 14;
    default: return 13;
  }
}

unsigned status_for(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::config: return 400;
    case Error::Kind::record: return 404;
    case Error::Kind::busy: return 409;
    case Error::Kind::transient: return 503;
    default: return 500;
  }
}

/// A `%` that starts no escape stands for itself.
std::string unescape(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(&text[at + 1], &text[at + 2] + 1, byte, 16).ptr == &text[at + 2] + 1;
    plain += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return plain;
}

std::string_view path_of(std::string_view target) { return target.substr(0, target.find('?')); }

/// Removes a slash and the part after it from `path`, and gives that part.
std::string_view take_part(std::string_view& path) {
  const std::string_view part = path.substr(1, path.find('/', 1) - 1);
  path.remove_prefix(part.size() + 1);
  return part;
}

/// Gives the number of fixed parts, or nothing if the path does not fit.
std::optional<int> fit(std::string_view pattern, std::string_view path, Router::Match& match) {
  int fixed_parts = 0;
  while (!pattern.empty()) {
    const std::string_view wanted = take_part(pattern);
    if (wanted.ends_with("...}")) {
      consume_prefix(path, "/");
      match.parameters.emplace(wanted.substr(1, wanted.size() - 5), unescape(path));
      return fixed_parts;
    }
    if (!path.starts_with('/')) return std::nullopt;
    const std::string_view part = take_part(path);
    if (wanted.starts_with('{') && !part.empty()) {
      match.parameters.emplace(wanted.substr(1, wanted.size() - 2), unescape(part));
    } else if (part == wanted) {
      ++fixed_parts;
    } else {
      return std::nullopt;
    }
  }
  return path.empty() ? std::optional(fixed_parts) : std::nullopt;
}

decltype(Call::query) query_of(std::string_view target) {
  decltype(Call::query) query;
  if (target.find('?') == npos) return query;
  for (std::string& pair : split(target.substr(target.find('?') + 1), '&')) {
    std::ranges::replace(pair, '+', ' ');
    const std::size_t equals = pair.find('=');
    query.emplace(unescape(pair.substr(0, equals)), equals == npos ? "" : unescape(pair.substr(equals + 1)));
  }
  return query;
}

}  // namespace

Reply error_reply(unsigned status, std::string_view message, std::string_view details) {
  return {.status = status,
          .body = JsonObject()
                      .number("code", code_for(status))
                      .text("message", redact(message))
                      .json("details", details)
                      .str()};
}

Reply error_reply(const Error& error) { return error_reply(status_for(error.kind), error.text()); }

Json Json::operator[](std::string_view member) const {
  return Json(value_.is(Type::map) ? value_.find(member) : Value::missing(),
              (name_.empty() ? "" : name_ + ".") + std::string(member));
}

Error Json::must_be(std::string_view what) const {
  return config_error((name_.empty() ? "the body" : quoted(name_)) + (exists() ? "" : " is missing; it") + " must be " +
                      std::string(what));
}

Result<std::string> Json::text() const {
  if (!value_.is(Type::text)) return must_be("a string");
  return std::string(value_.chars());
}

Result<std::string> Json::text_or(std::string_view fallback) const { return exists() ? text() : std::string(fallback); }

Result<bool> Json::flag_or(bool fallback) const {
  if (!exists()) return fallback;
  if (!value_.is(Type::boolean)) return must_be("true or false");
  return value_.boolean();
}

Result<std::size_t> Json::count() const {
  if (value_.is(Type::integer) && value_.integer() >= 0) return static_cast<std::size_t>(value_.integer());
  if (const auto number = value_.is(Type::text) ? parse_number<std::size_t>(value_.chars()) : std::nullopt)
    return *number;
  return must_be("a whole number of 0 or more");
}

Result<std::size_t> Json::count_or(std::size_t fallback) const { return exists() ? count() : fallback; }

Result<std::vector<Json>> Json::items() const {
  std::vector<Json> items;
  if (!exists()) return items;
  if (!value_.is(Type::list)) return must_be("an array");
  for (const Value item : value_.items()) items.emplace_back(item, name_ + "[" + std::to_string(items.size()) + "]");
  return items;
}

Result<std::vector<std::pair<std::string, Json>>> Json::members() const {
  std::vector<std::pair<std::string, Json>> members;
  if (!exists()) return members;
  if (!value_.is(Type::map)) return must_be("an object");
  for (const Value member : value_.items()) {
    const std::string name(value_.shape().names[members.size()]);
    members.emplace_back(name, Json(member, name_.substr(0, 80) + "." + name));
  }
  return members;
}

std::string Call::query_value(std::string_view name) const {
  const auto [first, last] = query.equal_range(name);
  return first == last ? "" : first->second;
}

Route& Router::add(std::string method, std::string pattern, std::string summary, Handler handler) {
  return routes_.emplace_back(Route{std::move(method), std::move(pattern), std::move(summary), std::move(handler)});
}

Router::Match Router::match(std::string_view method, std::string_view target) const {
  Match best;
  int most_fixed_parts = -1;
  for (const Route& route : routes_) {
    if (route.method != (method == "HEAD" ? "GET" : method)) continue;
    Match match{&route};
    if (const int fixed_parts = fit(route.pattern, path_of(target), match).value_or(-1);
        fixed_parts > most_fixed_parts) {
      most_fixed_parts = fixed_parts;
      best = std::move(match);
    }
  }
  return best;
}

Reply Router::dispatch(const http::Incoming& request) const {
  Match found = match(request.method, request.target);
  if (found.route == nullptr) {
    return error_reply(404, "there is no route " + printable(request.method) + " " + quoted(path_of(request.target)) +
                                "; /openapi/ lists them");
  }
  Call call{request, std::move(found.parameters), query_of(request.target), Json()};
  ValuePool values;
  if (!trim(request.body).empty()) {
    const Result<Value> body = JsonReader().read(request.body, values);
    if (!body.ok()) return error_reply(400, body.error().within("the body").text());
    if (!body->is(Type::map)) return error_reply(400, "the body must be a JSON object");
    call.body = Json(*body);
  }
  Result<Reply> reply = found.route->handler(call);
  return reply.ok() ? std::move(*reply) : error_reply(reply.error());
}

}  // namespace penstock::server
