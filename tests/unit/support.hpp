#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/json_reader.hpp"
#include "core/json_writer.hpp"
#include "plugin/catalog.hpp"

namespace penstock {

/// The value of an outcome that a test relies on. An error ends the test.
template <class Outcome>
auto must(Outcome outcome) {
  if (!outcome.ok()) throw std::runtime_error(outcome.error().text());
  return std::move(outcome).take_value();
}

template <class Outcome>
std::string error_of(const Outcome& outcome) {
  return outcome.ok() ? "no error" : outcome.error().text();
}

inline testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << text << "\" lacks \"" << part << '"';
}

inline Value parse_json(std::string_view json, ValuePool& values) { return must(JsonReader().read(json, values)); }

/// A plugin of the catalogue, or nothing if it refuses the settings.
template <class Factory>
std::optional<Factory> configure(const std::string& plugin, const Node& settings = {}) {
  Diagnostics diagnostics;
  GivenSettings given(flatten(settings, diagnostics), {}, diagnostics);
  std::optional<Factory> factory = catalog<Factory>().at(plugin).configure(given, "");
  given.report_unknown();
  return diagnostics.error_count() == 0 ? factory : std::nullopt;
}

}  // namespace penstock
