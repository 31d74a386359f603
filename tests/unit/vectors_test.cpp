#include <filesystem>
#include <fstream>

#include "core/reshaping.hpp"
#include "formats/opencdc/envelope.hpp"
#include "pipeline/yaml.hpp"
#include "plugin/destination.hpp"
#include "plugin/source.hpp"
#include "registry/built_in.hpp"
#include "support.hpp"

namespace penstock {
namespace {

const std::filesystem::path vectors = "../shared/vectors/conduit";

class Cases : public testing::Test {
 protected:
  Record record_of(Value json) {
    Record record;
    must(opencdc::EnvelopeReader().read_with_position(json, record, values_));
    return record;
  }

  std::string wire_form(const Record& record) { return to_json(record_as_map(record, values_), JsonStyle::conduit); }

  /// Fills `emitted_` and `rejected_`.
  void process(const ProcessorFactory& factory, const Record& input) {
    rejected_.clear();
    std::vector<std::vector<Record>> outputs(factory.outputs.size());
    const expr::PipelineFacts pipeline;
    Step step(values_, pipeline, outputs, rejected_);
    processor_ = factory.create();
    processor_->process({&input, 1}, step);
    emitted_ = outputs.front();
  }

  ValuePool values_;
  std::unique_ptr<Processor> processor_;  // What it emitted may point into it.
  std::vector<Record> emitted_;
  std::vector<Rejection> rejected_;
};

class ConduitVectors : public Cases {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(vectors)) GTEST_SKIP() << vectors << " is absent";
  }

  std::vector<Value> cases_in(const char* name) {
    std::vector<Value> cases;
    std::ifstream file(vectors / name);
    for (std::string line; std::getline(file, line);) cases.push_back(parse_json(line, values_));
    return cases;
  }

  /// Gives what the case calls its result or its output.
  Result<std::string> apply_reference(Value test) {
    const std::string_view operation = test.find("op").chars();
    const Reference reference = PENSTOCK_TRY(Reference::parse(test.find("reference").chars()));
    if (operation == "parse") return std::string("null");
    Record record = record_of(test.find("input"));
    if (operation == "get") return to_json(PENSTOCK_TRY(reference.get(record, values_)), JsonStyle::conduit);
    if (operation == "set") PENSTOCK_TRY(reference.set(record, test.find("value"), values_));
    if (operation == "delete") PENSTOCK_TRY(reference.erase(record, values_));
    if (operation == "rename") {
      FieldRenamer renamer;
      if (!reference.is_root()) renamer.add(reference.path().back().name(), test.find("to").chars());
      PENSTOCK_TRY(reference.edit_parent(record, values_, [&](Value map) { return renamer.apply(map, values_); }));
    }
    return wire_form(record);
  }

  void check_processor(const std::string& plugin, Value test) {
    Node settings{.kind = Node::Kind::map};
    const Value given = test.find("settings");
    for (const std::string_view name : given.shape().names) {
      settings.children.push_back(
          {.kind = Node::Kind::scalar, .text = std::string(given.find(name).chars()), .key = std::string(name)});
    }
    const auto factory = configure<ProcessorFactory>(plugin, settings);
    ASSERT_EQ(factory.has_value(), test.find("stage").is(Type::missing));
    if (!factory) return;

    process(*factory, record_of(test.find("input")));
    ASSERT_EQ(rejected_.size(), test.find("error").is(Type::missing) ? 0 : 1);
    if (const Value message = test.find("message"); message.is(Type::text)) {
      EXPECT_EQ(rejected_.at(0).error.message, message.chars());
    }
    std::vector<std::string> expected;
    if (const Value one = test.find("output"); one.is(Type::map)) expected.push_back(wire_form(record_of(one)));
    if (const Value many = test.find("outputs"); many.is(Type::list)) {
      for (const Value output : many.items()) expected.push_back(wire_form(record_of(output)));
    }
    std::vector<std::string> actual(emitted_.size());
    std::ranges::transform(emitted_, actual.begin(), [&](const Record& record) { return wire_form(record); });
    EXPECT_EQ(actual, expected);
  }
};

class PluginExamples : public Cases {
 protected:
  /// Checks that each example's settings are accepted, and hands it on. Gives the number of examples.
  template <class Factory>
  int for_each_example(auto check) {
    int count = 0;
    for (const auto& [name, plugin] : catalog<Factory>()) {
      for (const Example& example : plugin.describe().examples) {
        SCOPED_TRACE(name + " " + example.settings);
        Diagnostics diagnostics;
        const Node settings = parse_yaml(std::make_shared<const SourceFile>(name, example.settings), diagnostics).at(0);
        const std::optional<Factory> factory = configure<Factory>(name, settings);
        EXPECT_TRUE(factory.has_value());
        if (factory) check(*factory, example);
        ++count;
      }
    }
    return count;
  }
};

TEST_F(PluginExamples, ProcessorsGiveWhatTheyShow) {
  registry::shared() = registry::make_built_in(std::move(*open_state_in_memory()));
  ASSERT_TRUE(registry::shared()
                  ->add("items", R"({"type":"record","name":"Item","fields":[{"name":"id","type":"long"}]})")
                  .ok());
  const int count = for_each_example<ProcessorFactory>([&](const ProcessorFactory& factory, const Example& example) {
    ASSERT_EQ(example.input.empty(), example.output.empty());
    if (example.input.empty()) return;
    process(factory,
            {.after = example.input_is_row ? parse_json(example.input, values_) : Value::of_bytes(example.input)});
    const std::vector<std::string> lines = split(example.output, '\n');
    ASSERT_EQ(emitted_.size(), lines.size());
    for (std::size_t index = 0; index < lines.size(); ++index) {
      const Value actual = record_as_map(emitted_[index], values_);
      const Value shown = parse_json(values_.arena().copy(lines[index]), values_);
      for (const std::string_view member : shown.shape().names) {
        EXPECT_EQ(to_json(actual.find(member)), to_json(shown.find(member)));
      }
    }
  });
  // An example is of settings.
  const auto has_settings = [](const auto& plugin) { return !plugin.second.describe().settings.empty(); };
  EXPECT_GE(count, std::ranges::count_if(catalog<ProcessorFactory>(), has_settings));
}

TEST_F(PluginExamples, ConnectorsAndFormatsTakeTheirSettings) {
  const auto settings_only = [](const auto& /*factory*/, const Example& example) { EXPECT_EQ(example.output, ""); };
  EXPECT_GT(for_each_example<SourceFactory>(settings_only) + for_each_example<DestinationFactory>(settings_only) +
                for_each_example<InputFormat>(settings_only) + for_each_example<OutputFormat>(settings_only),
            0);
}

// Neither JSON nor YAML can spell this input.
TEST_F(Cases, UnwrapRefusesBytesInsideStructuredData) {
  const Node field{.kind = Node::Kind::scalar, .text = ".Payload.After.inner", .key = "field"};
  process(*configure<ProcessorFactory>("unwrap.opencdc", {.kind = Node::Kind::map, .children = {field}}),
          {.after = values_.map({{"inner", Value::of_bytes("{}")}})});
  ASSERT_EQ(rejected_.size(), 1);
  EXPECT_TRUE(contains(rejected_[0].error.message, "unexpected data type"));
}

TEST_F(ConduitVectors, References) {
  const std::vector<Value> cases = cases_in("references.jsonl");
  EXPECT_EQ(cases.size(), 129);
  for (const Value test : cases) {
    SCOPED_TRACE(test.find("name").chars());
    const Result<std::string> actual = apply_reference(test);
    EXPECT_EQ(actual.ok(), test.find("error").is(Type::missing)) << error_of(actual);
    if (!actual.ok()) continue;
    const Value output = test.find("output");
    EXPECT_EQ(*actual,
              output.is(Type::map) ? wire_form(record_of(output)) : to_json(test.find("result"), JsonStyle::conduit));
  }
}

TEST_F(ConduitVectors, Processors) {
  const std::vector<Value> cases = cases_in("processors.jsonl");
  EXPECT_EQ(cases.size(), 157);
  for (const Value test : cases) {
    SCOPED_TRACE(test.find("name").chars());
    check_processor(std::string(test.find("plugin").chars()), test);
  }
}

}  // namespace
}  // namespace penstock
