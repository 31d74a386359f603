#include <map>

#include "connectors/generator/generator_source.hpp"

namespace penstock::generator {
namespace {

using Texts = std::vector<std::string>;

// In the order of their enumerations.
const Texts payload_kinds{"raw", "structured", "file"};
const Texts field_types{"int", "string", "time", "bool", "duration"};
const Texts operation_names{"create", "update", "delete", "snapshot"};

/// The place of `text`, in any case, among `choices`.
Result<std::size_t> choose(std::string_view text, const Texts& choices) {
  const std::string word = to_lower(trim(text));
  const auto found = std::ranges::find(choices, word);
  if (found == choices.end()) return config_error(quoted(text) + " is not a choice", suggest(word, choices));
  return static_cast<std::size_t>(found - choices.begin());
}

/// The settings of one collection, as they were written.
struct GivenCollection {
  std::string type;
  std::vector<Named<std::string>> options;
  Texts listed_options;
  Texts operations;
};

/// Checks the settings under one prefix, and reports each problem at its setting.
class CollectionBuilder {
 public:
  CollectionBuilder(const std::string& name, GivenSettings& given)
      : collection_{.name = name}, prefix_(name.empty() ? "" : "collections." + name + "."), given_(given) {}

  Collection build(const GivenCollection& settings) && {
    if (!settings.operations.empty()) collection_.operations.clear();
    for (const std::string& name : settings.operations) report("operations", add_operation(name));
    if (!report("format.type", set_payload(settings.type))) return {};
    for (const Named<std::string>& option : settings.options) {
      report("format.options." + option.names.back(), add_option(option.names.back(), option.value));
    }
    for (const std::string& pair : settings.listed_options) report("format.options", add_listed_option(pair));
    if (collection_.payload == PayloadKind::file && collection_.path.empty()) {
      report("format.options.path", config_error("the type `file` needs it", "name the file that each record holds"));
    }
    return std::move(collection_);
  }

 private:
  bool report(const std::string& setting, const Status& status) {
    if (!status.ok()) given_.refuse(prefix_ + setting, status.error());
    return status.ok();
  }

  Status add_operation(std::string_view name) {
    collection_.operations.push_back(static_cast<Operation>(PENSTOCK_TRY(choose(name, operation_names)) + 1));
    return {};
  }

  Status set_payload(std::string_view type) {
    if (type.empty()) return config_error("it is missing", "set it to raw, structured or file");
    collection_.payload = static_cast<PayloadKind>(PENSTOCK_TRY(choose(type, payload_kinds)));
    return {};
  }

  Status add_option(std::string_view name, std::string_view value) {
    if (collection_.payload == PayloadKind::file) {
      if (name != "path") return config_error("the type `file` takes only the option `path`");
      collection_.path = value;
      return {};
    }
    if (std::ranges::count(collection_.fields, name, &Collection::Member::name) > 0) {
      return config_error("the field " + quoted(name) + " is given twice", "remove one of them");
    }
    const auto type = static_cast<FieldType>(PENSTOCK_TRY(choose(value, field_types)));
    collection_.fields.push_back({std::string(name), type});
    return {};
  }

  Status add_listed_option(std::string_view pair) {
    if (collection_.payload == PayloadKind::file) return add_option("path", pair);
    const std::size_t colon = pair.find(':');
    if (colon == std::string_view::npos) return config_error(quoted(pair) + " has no type", "write it as in id:int");
    return add_option(trim(pair.substr(0, colon)), pair.substr(colon + 1));
  }

  Collection collection_;
  std::string prefix_;
  GivenSettings& given_;
};

struct Generator {
  std::string type;
  std::vector<Named<std::string>> options;
  Texts listed_options;
  Texts operations{"create"};
  std::vector<Named<std::string>> collection_types;
  std::vector<Named<std::string>> collection_options;
  std::vector<Named<Texts>> collection_operations;
  std::uint64_t record_count = 0;
  double rate = 0;
  Duration read_time{};
  Duration sleep_time{};
  Duration generate_time = std::chrono::seconds(1);

  std::vector<Collection> collections;

  static void describe(Spec<Generator>& spec) {
    spec.summary("Makes up records, for trials and load tests.");
    spec.details(
        "The key is a random word. An update has both images, a delete has `before`, and the rest have `after`. "
        "Each run starts again from position 1.");
    spec.setting("format.type", &Generator::type,
                 "`structured`, `raw` (the same fields as JSON text) or `file`. Needed unless there are collections.");
    spec.setting("format.options.*", &Generator::options,
                 "A field and its type: `int`, `string`, `time`, `bool` or `duration`. For `file`, the one option "
                 "`path` names the file whose content each record holds.");
    spec.setting("format.options", &Generator::listed_options, "The same in one setting, as in `id:int,name:string`.");
    spec.setting("operations", &Generator::operations, "Each record gets one of these at random.");
    spec.setting("collections.*.format.type", &Generator::collection_types,
                 "As `format.type`, for a named collection. Each record belongs to one collection at random.");
    spec.setting("collections.*.format.options.*", &Generator::collection_options, "As `format.options.*`.");
    spec.setting("collections.*.operations", &Generator::collection_operations, "As `operations`.");
    spec.setting("recordCount", &Generator::record_count,
                 "How many records to make in all. 0 means no end, which `--once` refuses.");
    spec.setting("rate", &Generator::rate, "Records a second. 0 means no limit.").at_least(0);
    spec.setting("readTime", &Generator::read_time, "The time between records: an older way to give `rate`.");
    spec.setting("burst.sleepTime", &Generator::sleep_time, "The pause between bursts. 0 means no pauses.");
    spec.setting("burst.generateTime", &Generator::generate_time, "The length of a burst.")
        .at_least(std::chrono::milliseconds(1));
    spec.example({.settings = "{format: {type: structured, options: {id: int, name: string}}, recordCount: 10}"});
    spec.check(&Generator::settle_rate);
    spec.check(&Generator::build_collections);
  }

  void settle_rate(GivenSettings& given) {
    if (read_time == Duration::zero()) return;
    if (rate > 0) given.refuse("readTime", config_error("it cannot be combined with rate", "remove one of them"));
    rate = 1 / std::chrono::duration<double>(read_time).count();
  }

  void build_collections(GivenSettings& given) {
    std::map<std::string, GivenCollection> by_name;
    for (const auto& setting : collection_types) by_name[setting.names.front()].type = setting.value;
    for (const auto& setting : collection_options) by_name[setting.names.front()].options.push_back(setting);
    for (const auto& setting : collection_operations) by_name[setting.names.front()].operations = setting.value;
    if (by_name.empty() || !type.empty() || !options.empty() || !listed_options.empty()) {
      by_name[""] = {type, options, listed_options, operations};
    }
    for (const auto& [name, settings] : by_name) collections.push_back(CollectionBuilder(name, given).build(settings));
  }

  [[nodiscard]] std::unique_ptr<Source> create(const Context& context) const {
    return make_source(collections, {record_count, rate, generate_time, sleep_time}, context);
  }
};
PENSTOCK_SOURCE("generator", Generator);

}  // namespace
}  // namespace penstock::generator
