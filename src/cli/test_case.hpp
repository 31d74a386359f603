#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/diagnostic.hpp"
#include "pipeline/plan.hpp"

namespace penstock::cli {

/// What a source gives, or what a destination should get.
struct TestData {
  enum class Form : std::uint8_t { text, records, rows };

  std::size_t connector = 0;  ///< Among the plan's sources or destinations.
  Form form = Form::records;
  /// The lines of the text with their endings, or one JSON object each. A source's rows are held as records.
  std::vector<std::string> items;
};

struct ExpectedFailure {
  std::string step;
  std::string message;  ///< Any part of the error or its remedy.
};

struct TestCase {
  std::string name;
  Span span;
  std::vector<TestData> inputs;
  std::vector<TestData> outputs;  ///< A destination that is left out must get nothing.
  std::vector<ExpectedFailure> failures;
};

/// The first place where one destination's output, or the list of failures, is not as expected.
struct Difference {
  std::string subject;
  std::string expected;
  std::string actual;
};

/// Whether `step` is the component's id, with or without those of its parents.
inline bool names_component(const std::string& step, const std::string& full_id) {
  return (":" + full_id).ends_with(":" + step);
}

/// Each with its newline, if it has one.
std::vector<std::string> lines_of(std::string_view text);

/// Runs the case with batches of several sizes, and opens no connector. It has passed if nothing comes back.
std::vector<Difference> run_case(const PipelinePlan& plan, const TestCase& test);

}  // namespace penstock::cli
