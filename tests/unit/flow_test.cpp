#include "engine/flow.hpp"

#include "formats/opencdc/envelope.hpp"
#include "support.hpp"

namespace penstock {
namespace {

std::int64_t number_of(const Record& record) { return record.after.find("n").integer(); }
Value row(std::int64_t number, ValuePool& values) { return values.map({{"n", Value::of_integer(number)}}); }

/// Edits the record first, and only then refuses one number.
struct Add {
  std::int64_t amount = 0;
  std::int64_t refused = -1;

  Status process(Record& record, ValuePool& values) const {
    const std::int64_t number = number_of(record);
    record.after = row(number + amount, values);
    return number == refused ? record_error("refused") : Status();
  }
};

/// Emits n copies of n, so 0 is filtered out.
struct Repeat {
  static void process(std::span<const Record> records, Step& step) {
    for (const Record& record : records) {
      for (std::int64_t copy = 0; copy < number_of(record); ++copy) step.emit(record);
    }
  }
};

struct ByParity {
  static std::vector<std::string> outputs() { return {"even", "odd"}; }
  static void process(std::span<const Record> records, Step& step) {
    for (const Record& record : records) step.emit(record, static_cast<std::size_t>(number_of(record) % 2));
  }
};

struct AddColumn : Add {
  static SchemaPtr output_schema(const SchemaPtr& input) {
    TableSchema output = *input;
    output.columns.push_back({"added"});
    return std::make_shared<const TableSchema>(output);
  }
};

/// A plan with one source, whose output is stream 0.
class FlowTest : public testing::Test {
 protected:
  FlowTest() {
    plan_.sources.emplace_back().full_id = "source";
    plan_.stream_count = 1;
  }

  /// Gives the step's first output.
  StreamIndex step(const auto& processor, std::vector<StreamIndex> inputs) {
    StepPlan& added = plan_.steps.emplace_back();
    added.full_id = "step" + std::to_string(plan_.steps.size());
    added.factory = ProcessorFactory::from(processor);
    added.inputs = std::move(inputs);
    added.first_output = plan_.stream_count;
    plan_.stream_count += added.factory.outputs.size();
    return added.first_output;
  }

  void destination(std::vector<StreamIndex> inputs, const std::string& format = "json") {
    DestinationPlan& added = plan_.destinations.emplace_back();
    added.full_id = format;
    added.factory.make_encoder = configure<OutputFormat>(format)->make_encoder;
    added.inputs = std::move(inputs);
  }

  Record& add() { return batch_.add({batch_.records.size() + 1}); }

  /// Adds a record for each digit and a commit for each `|`, and runs the batch.
  void run(std::string_view input = "") {
    for (const char symbol : input) {
      if (symbol == '|') {
        add().marker = Marker::commit;
      } else {
        add().after = row(symbol - '0', batch_.values);
      }
    }
    if (!flow_) flow_.emplace(plan_);
    flow_->run(0, batch_);
  }

  std::string arrivals(std::size_t destination) {
    std::vector<std::string> words;
    for (const Record& record : flow_->arrivals(destination)) {
      words.push_back(record.is_marker() ? "|" : std::to_string(number_of(record)));
    }
    return join(words, " ");
  }

  std::string encoded(std::size_t destination, std::uint32_t first_origin = 0) {
    Encoded out;
    flow_->encode(destination, first_origin, out);
    return std::string(out.bytes.view());
  }

  std::string failures() {
    std::vector<std::string> words;
    for (const Failure& failure : flow_->failures()) {
      words.push_back(std::string(failure.step) + "=" + std::to_string(number_of(failure.record)));
    }
    return join(words, " ");
  }

  Record read_envelope(const std::string& json) {
    Record record;
    must(opencdc::EnvelopeReader().read(Value::of_text(json), record, batch_.values));
    return record;
  }

  PipelinePlan plan_;
  Batch batch_;
  std::optional<Flow> flow_;
};

TEST_F(FlowTest, SplitsAndFiltersAroundMarkers) {
  destination({step(Repeat{}, {0})});
  run("20|0|13");
  EXPECT_EQ(arrivals(0), "2 2 | | 1 3 3 3");
  EXPECT_EQ(encoded(0, 5), R"({"n":1}{"n":3}{"n":3}{"n":3})");
}

TEST_F(FlowTest, GivesEachBranchItsOwnCopy) {
  destination({step(Add{10}, {0})});
  destination({0});
  destination({step(Add{20}, {0})});
  run("12");
  EXPECT_EQ(arrivals(0), "11 12");
  EXPECT_EQ(arrivals(1), "1 2");
  EXPECT_EQ(arrivals(2), "21 22");
}

TEST_F(FlowTest, RejoinsBranchesInSourceOrderWithEachMarkerOnce) {
  const StreamIndex even = step(ByParity{}, {0});
  const StreamIndex odd = step(Add{10}, {even + 1});
  destination({even});
  destination({odd});
  destination({odd, even});
  destination({step(Add{100}, {even, odd, 0})});
  run("12||43|");
  EXPECT_EQ(arrivals(0), "2 | | 4 |");
  EXPECT_EQ(arrivals(1), "11 | | 13 |");
  EXPECT_EQ(arrivals(2), "11 2 | | 4 13 |");
  EXPECT_EQ(arrivals(3), "111 101 102 102 | | 104 104 113 103 |");
}

TEST_F(FlowTest, FailuresHoldTheStepsUntouchedInputInSourceOrder) {
  destination({step(Add{100, 11}, {step(Add{10, 3}, {0})})});
  batch_.unreadable.push_back({3, record_error("unreadable")});
  run("12345");
  EXPECT_EQ(arrivals(0), "112 115");
  EXPECT_EQ(failures(), "step2=11 step1=3 source=4");
}

TEST_F(FlowTest, KeepsNothingOfTheBatchBefore) {
  const StreamIndex even = step(ByParity{}, {0});
  destination({even, step(Add{10, 3}, {even + 1})});
  run("13");
  batch_.clear();
  run("2");
  EXPECT_EQ(arrivals(0), "2");
  EXPECT_EQ(failures(), "");
}

TEST_F(FlowTest, RecordsCarryTheSchemaThatTheirStepStates) {
  destination({step(AddColumn{}, {step(AddColumn{}, {0})})});
  destination({step(Add{}, {0})});
  const TableSchema* table = batch_.values.pin(std::make_shared<const TableSchema>(TableSchema{{"orders"}, {{"n"}}}));
  add() = {.after = row(1, batch_.values), .table = table};
  add() = {.table = table, .origin = 1, .marker = Marker::truncate};
  run();
  EXPECT_EQ(flow_->arrivals(0)[0].table->columns.size(), 3);
  EXPECT_EQ(flow_->arrivals(1)[0].table, nullptr);
  EXPECT_EQ(flow_->arrivals(1)[1].table, table);
}

TEST_F(FlowTest, UnknownColumnsSurviveOpenCdcAndFailJson) {
  destination({0}, "opencdc");
  destination({0}, "json");
  const Value image = batch_.values.map({{"n", Value::of_integer(7)}, {"large", Value::unknown()}});
  add() = {.before = image, .after = image, .operation = Operation::update};
  run();

  const std::string json = encoded(0);
  EXPECT_TRUE(contains(json, R"("payload":{"before":{"n":7},"after":{"n":7}})"));
  const Record back = read_envelope(json);
  EXPECT_TRUE(identical(back.before, image));
  EXPECT_TRUE(identical(back.after, image));
  EXPECT_EQ(to_json(back.metadata), "{}");

  EXPECT_EQ(encoded(1), "");
  ASSERT_EQ(failures(), "json=7");
  EXPECT_TRUE(contains(flow_->failures()[0].error.text(), "REPLICA IDENTITY FULL"));
}

TEST_F(FlowTest, ATruncateSurvivesOpenCdcAndFailsJson) {
  destination({0}, "opencdc");
  destination({0}, "json");
  add().marker = Marker::truncate;
  run("|");

  const std::string json = encoded(0);
  EXPECT_TRUE(contains(json, R"("operation":"delete","metadata":{"penstock.truncate":"true"},"key":null)"));
  EXPECT_EQ(read_envelope(json).marker, Marker::truncate);

  EXPECT_EQ(encoded(1), "");
  ASSERT_EQ(flow_->failures().size(), 1);
  EXPECT_TRUE(contains(flow_->failures()[0].error.text(), "operationField"));
}

}  // namespace
}  // namespace penstock
