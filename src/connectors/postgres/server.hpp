#pragma once

#include <atomic>
#include <string>

#include "clients/postgres/connection.hpp"
#include "plugin/spec.hpp"

namespace penstock::postgres {

/// Makes a connector's connections. Thread-safe.
class Server {
 public:
  /// With `once`, a server that has never answered is not waited for.
  Server(std::string url, bool once) : url_(std::move(url)), once_(once) {}

  /// Once any attempt has succeeded, every failure is taken for an outage.
  Result<Connection> connect(const StopSignal& stop, Connection::Mode mode = Connection::Mode::sql) {
    Result<Connection> connection = Connection::open(url_, mode, stop);
    if (connection.ok()) {
      has_answered_ = true;
    } else if (has_answered_ || (connection.error().kind == Error::Kind::busy && !once_)) {
      return transient_error(connection.error().message);
    }
    return connection;
  }

 private:
  std::string url_;
  bool once_;
  std::atomic<bool> has_answered_ = false;
};

template <class T>
void declare_url(Spec<T>& spec, std::string T::* member) {
  spec.setting("url", member,
               "A URL such as `postgres://user:${PASSWORD}@host:5432/shop`, or libpq's `key=value` form.")
      .required()
      .check(check_url);
}

}  // namespace penstock::postgres
