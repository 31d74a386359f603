// Runs the connectors of docs/extending.md in the real engine.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "engine/inspector.hpp"
#include "engine/pipeline_run.hpp"
#include "pipeline/load.hpp"
#include "support.hpp"

namespace penstock {
namespace {

class ExamplePlugins : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  void count_into_journal(int last) {
    const std::string text = fmt::format(R"(
version: "2.2"
pipelines:
  - id: p
    connectors:
      - {{id: in, type: source, plugin: counter, settings: {{last: {}}}}}
      - {{id: out, type: destination, plugin: journal, settings: {{path: "{}"}}}})",
                                         last, journal());
    Diagnostics diagnostics;
    const PipelinePlan plan = load_pipeline_text(std::make_shared<const SourceFile>("p.yaml", text), diagnostics).at(0);
    const RunOptions options{.once = true};
    WorkerPool workers;
    Inspector inspector;
    Meters meters(plan, inspector);
    PipelineRun run(plan, *state_, workers, options, meters);
    run.run();
    EXPECT_EQ(run.status().failure.value_or(Error()).text(), "");
  }

  [[nodiscard]] std::vector<std::int64_t> numbers_in_journal() const {
    std::vector<std::int64_t> numbers;
    ValuePool values;
    std::ifstream file(journal());
    for (std::string line; std::getline(file, line);) {
      const Value record = parse_json(values.arena().copy(line), values);
      numbers.push_back(record.find("payload").find("after").find("n").integer());
    }
    return numbers;
  }

 private:
  [[nodiscard]] std::string journal() const { return folder_ + "/journal.jsonl"; }

  std::string folder_ = testing::TempDir() + "penstock-XXXXXX";
  std::unique_ptr<StateStore> state_ = must(open_state_in_memory());
};

TEST_F(ExamplePlugins, EachRunGoesOnWhereTheLastEnded) {
  count_into_journal(3);
  EXPECT_THAT(numbers_in_journal(), testing::ElementsAre(1, 2, 3));

  std::vector<std::int64_t> expected(5000);
  std::iota(expected.begin(), expected.end(), 1);
  count_into_journal(5000);
  count_into_journal(5000);
  EXPECT_EQ(numbers_in_journal(), expected);
}

}  // namespace
}  // namespace penstock
