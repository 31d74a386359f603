#include "cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "cli/completion.hpp"
#include "cli/config.hpp"
#include "cli/dlq.hpp"
#include "cli/doctor.hpp"
#include "cli/eval.hpp"
#include "cli/functions.hpp"
#include "cli/init.hpp"
#include "cli/manual.hpp"
#include "cli/pipelines.hpp"
#include "cli/plugins.hpp"
#include "cli/preview.hpp"
#include "cli/registries.hpp"
#include "cli/report.hpp"
#include "cli/run.hpp"
#include "cli/snapshot.hpp"
#include "cli/test.hpp"
#include "cli/validate.hpp"
#include "cli/verify.hpp"
#include "core/secrets.hpp"
#include "core/text.hpp"
#include "pipeline/json_schema.hpp"
#include "pipeline/load.hpp"

namespace penstock::cli {
namespace {

constexpr const char* version_line = "penstock " PENSTOCK_VERSION;

class CommandLine {
 public:
  explicit CommandLine(std::span<char*> words) : words_(words) {
    app_.set_version_flag("--version", version_line);
    app_.require_subcommand(0, 1);
    app_.fallthrough();
    add_run();
    add_preview();
    add_eval();
    add_validate(app_);
    add_test();
    add_doctor();
    add_verify();
    add_dlq();
    add_reference("plugins", "List the plugins and formats, or describe one.", "The plugin or format to describe.",
                  show_plugins);
    add_reference("functions", "List the functions of expressions, or describe one.",
                  "The function or family to describe.", show_functions);
    add_init();
    CLI::App& pipelines =
        *app_.add_subcommand("pipelines", "Act on pipelines.")->alias("pipeline")->require_subcommand(1);
    add_validate(pipelines);
    add_snapshot(pipelines);
    add_control(pipelines);
    add_descriptions();
    add_config_flags();
  }

  ExitCode execute() {
    if (words_.size() > 1 && words_[1] == completion_request) return print_completions(app_, words_.subspan(2));
    try {
      app_.parse(static_cast<int>(words_.size()), words_.data());
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return ExitCode::done;
    } catch (const CLI::ParseError& error) {
      print_error(config_error(error.what(), usage_remedy()));
      return ExitCode::bad_usage;
    }
    if (chosen_) return chosen_();
    fmt::print(stderr, "{}", app_.help());
    return ExitCode::bad_usage;
  }

 private:
  using Action = std::function<ExitCode()>;

  CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& help, Action action) {
    return *parent.add_subcommand(name, help)->callback([this, action = std::move(action)] { chosen_ = action; });
  }

  /// An action that runs once the global settings are read and applied.
  Action configured(std::function<ExitCode(const Config&)> action) {
    return [this, action = std::move(action)] {
      Diagnostics diagnostics;
      const std::optional<Config> config = apply_config(flags_, diagnostics);
      print_diagnostics(diagnostics);
      return config ? action(*config) : ExitCode::bad_usage;
    };
  }

  using Plans = std::vector<PipelinePlan>;

  /// A command that runs once the pipelines at PATH are loaded.
  CLI::App& add_pipeline_command(CLI::App& parent, const std::string& name, const std::string& help,
                                 std::function<ExitCode(const Plans&, const Config&)> action) {
    CLI::App& command =
        add_command(parent, name, help, configured([this, action = std::move(action)](const Config& config) {
                      Diagnostics diagnostics;
                      const Plans plans = load_pipelines(path_.value_or(config.pipelines_path), diagnostics);
                      print_diagnostics(diagnostics);
                      return diagnostics.error_count() > 0 ? ExitCode::bad_usage : action(plans, config);
                    }));
    add_path_option(command);
    return command;
  }

  void add_path_option(CLI::App& command) {
    command.add_option("PATH", path_, "A pipeline file, or a folder of them. Default: pipelines.path.");
  }

  void add_state_option(CLI::App& command) {
    command.add_option("--state", state_, "The folder that holds positions. Default: .penstock.")
        ->type_name("DIR")
        ->check([](const std::string& folder) { return folder.empty() ? "it needs a folder" : ""; });
  }
  [[nodiscard]] StateLocation state_location(const Config& config) const {
    return state_ && config.state.kind != StateLocation::Kind::postgres ? StateLocation{.folder = *state_}
                                                                        : config.state;
  }

  void add_run() {
    CLI::App& command = add_command(app_, "run", "Run pipelines, with the API and the editor.",
                                    configured([this](const Config& config) {
                                      RunRequest request{.path = path_.value_or(config.pipelines_path),
                                                         .options = {.once = once_, .retry = config.retry},
                                                         .state = state_location(config),
                                                         .exit_on_degraded = config.exit_on_degraded,
                                                         .json = json_,
                                                         .registry = config.registry,
                                                         .api = config.api};
                                      return run_pipelines(request);
                                    }));
    add_path_option(command);
    command.add_flag("--once", once_, "End when every source has delivered what existed at the start.");
    add_state_option(command);
    command.add_flag("--json", json_, "Print the closing summary as JSON.");
  }

  void add_doctor() {
    CLI::App& command =
        add_pipeline_command(app_, "doctor", "Check all that pipelines need of their servers. Changes nothing.",
                             [this](const Plans& plans, const Config& config) {
                               use_registry_unchanged(config.registry, state_location(config));
                               return run_doctor(plans, state_location(config), config.registry.get(), json_);
                             });
    add_state_option(command);
    command.add_flag("--json", json_, "Print the findings as JSON.");
  }

  void add_verify() {
    CLI::App& command = add_pipeline_command(
        app_, "verify", "Compare source tables with destination tables, and name the keys that differ.",
        [this](const Plans& plans, const Config& config) {
          use_registry_unchanged(config.registry, state_location(config));
          return run_verify(plans, keys_shown_, json_);
        });
    command.add_option("--limit", keys_shown_, "The keys to name for each table. Default: 20.")->type_name("N");
    command.add_flag("--json", json_, "Print the result as JSON.");
  }

  void add_snapshot(CLI::App& parent) {
    CLI::App& command =
        add_pipeline_command(parent, "snapshot", "Have a table copied again, whether or not its pipeline is running.",
                             [this](const Plans& plans, const Config& config) {
                               return request_snapshot(plans, table_, state_location(config));
                             });
    command.get_option("PATH")->description("A pipeline file, or a folder of them.")->required();
    command.add_option("TABLE", table_, "A name or pattern, as in the source's `tables`.")->required();
    add_state_option(command);
  }

  void add_control(CLI::App& parent) {
    using Server = const server::Guard&;
    const auto add = [&](const char* name, const char* help, const std::function<ExitCode(Server)>& action) {
      CLI::App& command = add_command(parent, name, help,
                                      configured([action](const Config& config) { return action(config.api.guard); }));
      command.add_flag("--json", json_, "Print the server's reply as JSON.");
      if (command.get_name() != "list") command.add_option("ID", pipeline_id_, "The pipeline's id.")->required();
      return &command;
    };
    add("list", "List the pipelines of a running server.", [this](Server at) {
      return list_pipelines(at, json_);
    })->alias("ls");
    add("describe", "Show one, with its components and counts.",
        [this](Server at) { return describe_pipeline(at, pipeline_id_, json_); });
    add("start", "Load its file afresh, and start it.",
        [this](Server at) { return start_pipeline(at, pipeline_id_, json_); });
    add("stop", "Deliver what it has read, and stop it.", [this](Server at) {
      return stop_pipeline(at, pipeline_id_, force_, json_);
    })->add_flag("--force", force_, "Do not wait for a destination that is failing.");
  }

  void add_dlq() {
    CLI::App& dlq = *app_.add_subcommand("dlq", "List, replay and drop dead letters.")->require_subcommand(1);
    const auto request = [this](const Config& config) { return DlqRequest{letters_, state_location(config), json_}; };
    const auto add = [&](const char* name, const char* help, ExitCode (*action)(const DlqRequest&)) -> CLI::App& {
      return add_command(dlq, name, help, configured([=](const Config& config) { return action(request(config)); }));
    };
    const auto add_ids = [&](CLI::App& command, const char* help) {
      return command.add_option("ID", letters_.ids, help)
          ->check(CLI::Range(std::int64_t{1}, INT64_MAX).description(""));
    };
    add("list", "List them, with where and why each failed.", list_letters).alias("ls");
    add_ids(add("show", "Show letters with their records.", show_letters), "Their ids.")->required();
    CLI::App& replay = add_pipeline_command(dlq, "replay", "Bring letters in again where they failed, after a fix.",
                                            [this, request](const Plans& plans, const Config& config) {
                                              return replay_letters(request(config), plans, force_, config);
                                            });
    add_ids(replay, "Only these. Default: all of the pipelines at PATH.");
    replay.add_flag("--force", force_, "Also replay keyed changes, which may overwrite newer data.");
    CLI::App& drop = add("drop", "Remove letters for good.", drop_letters);
    CLI::App& which = *drop.add_option_group("Which")->require_option(1);
    add_ids(which, "Their ids.");
    which.add_flag("--all")->description("All that --pipeline and --step leave.");
    for (CLI::App* command : dlq.get_subcommands({})) {
      command->add_option("--pipeline", letters_.pipeline, "Only those of this pipeline.")->type_name("ID");
      command->add_option("--step", letters_.step, "Only those that failed at this component.")->type_name("ID");
      add_state_option(*command);
      command->add_flag("--json", json_, "Print the result as JSON.");
    }
  }

  void add_preview() {
    CLI::App& command = add_command(app_, "preview", "Show what each step does to a few records. Writes nothing.",
                                    configured([this](const Config& config) {
                                      use_registry_unchanged(config.registry, state_location(config));
                                      return show_preview(preview_);
                                    }));
    add_state_option(command);
    command.add_option("FILE", preview_.path, "A pipeline file.")->required();
    command.add_option("--limit", preview_.limit, "The records to read from each source. Default: 10.")->type_name("N");
    command.add_option("--wait", preview_.wait, "How long to wait for them. Default: 3s.")->type_name("DURATION");
    command.add_option("--pipeline", preview_.pipeline, "Only the pipeline with this id.")->type_name("ID");
    command.add_flag("--headers", preview_.headers, "Show metadata and field attributes too.");
    command.add_flag("--json", preview_.json, "Print all of it, uncut, as JSON.");
  }

  void add_eval() {
    CLI::App& command = add_command(app_, "eval", "Evaluate one expression.",
                                    configured([this](const Config& /*config*/) { return evaluate(eval_); }));
    command.add_option("EXPR", eval_.text, "An expression, such as '${1.10 + 2}'.")->required();
    CLI::Option* record =
        command.add_option("--record", eval_.record_path, "Use the first record of this file; - is standard input.");
    command.add_option("--record-format", eval_.record_format, "The format of that file. Default: sdc.")
        ->type_name("NAME")
        ->needs(record->type_name("FILE"));
    command.add_flag("--template", eval_.is_template, "EXPR is a Go template.");
    command.add_flag("--json", eval_.json, "Print the result as an sdc field, with its type.");
  }

  void add_validate(CLI::App& parent) {
    CLI::App& command = add_command(parent, "validate", "Report every problem in pipeline files.",
                                    configured([this](const Config& config) {
                                      return validate_pipelines(path_.value_or(config.pipelines_path), json_);
                                    }));
    add_path_option(command);
    command.add_flag("--json", json_, "Print the result as JSON.");
  }

  void add_test() {
    CLI::App& command = add_command(app_, "test", "Run pipeline tests: given input, expected output.",
                                    configured([this](const Config& /*config*/) {
                                      use_throwaway_registry();
                                      return run_tests(*path_, json_);
                                    }));
    command.add_option("PATH", path_, "A test file, or a folder to search for *.test.yaml.")->required();
    command.add_flag("--json", json_, "Print the results as JSON.");
  }

  /// A command that lists what the program has of one kind, or describes one of them.
  void add_reference(const char* name, const char* help, const char* name_help,
                     ExitCode (*show)(const std::optional<std::string>&, PluginView)) {
    CLI::App& command = add_command(app_, name, help, [this, show] {
      return show(described_, markdown_ ? PluginView::markdown : json_ ? PluginView::json : PluginView::text);
    });
    command.add_option("NAME", described_, name_help);
    CLI::Option* json = command.add_flag("--json", json_, "Print the descriptions as JSON.");
    command.add_flag("--markdown", markdown_, "Print the reference page.")->excludes(json);
  }

  void add_init() {
    CLI::App& command = add_command(app_, "init", "Write a small working pipeline to start from.",
                                    [this] { return init_folder(path_.value_or("."), template_); });
    command.add_option("FOLDER", path_, "Where to write it. Default: the current folder.");
    command
        .add_option("--template", template_,
                    "One of: " + join(template_names(), ", ") + ". Default: " + template_ + ".")
        ->type_name("NAME");
  }

  /// The commands by which the program describes itself.
  void add_descriptions() {
    const auto print = [](const std::string& text) {
      fmt::print("{}\n", trim_end(text));
      return ExitCode::done;
    };
    add_command(app_, "schema", "Print the JSON Schema of pipeline files, for editors.",
                [print] { return print(pipeline_json_schema()); });
    add_command(app_, "completion", "Print a shell's completion script.",
                [this] { return print_completion_script(shell_); })
        .add_option("SHELL", shell_, "One of: " + join(shell_names(), ", ") + ".")
        ->required();
    add_command(app_, "manual", "Print the man page.", [this, print] { return print(manual_page(app_)); });
    add_command(app_, "version", "Print the version.", [print] { return print(version_line); });
  }

  void add_config_flags() {
    for (const ConfigFlag& flag : config_flags()) {
      if (!flag.key.ends_with('*')) {
        add_config_flag(flag);
        continue;
      }
      // The parser has no patterns, so it is told of just those flags that were typed.
      for (const std::string_view word : words_) {
        const std::string typed(word.substr(0, word.find('=')));
        if (typed.starts_with("--" + flag.key.substr(0, flag.key.size() - 1)) &&
            app_.get_option_no_throw(typed) == nullptr) {
          add_config_flag({.key = typed.substr(2)})->expected(0, 1);
        }
      }
    }
  }

  CLI::Option* add_config_flag(const ConfigFlag& flag) {
    const std::string names = "--" + flag.key + (flag.key == "pipelines.path" ? ",--pipelines" : "");
    CLI::Option* option = flag.is_switch ? app_.add_flag(names) : app_.add_option(names)->type_name("VALUE");
    return option->description(flag.help)
        ->group(flag.help.empty() ? "" : "Global settings")
        ->take_last()
        ->each([this, key = flag.key](const std::string& value) { flags_[key] = value; });
  }

  /// Names the command or flag that the first word which was not understood is a slip for.
  [[nodiscard]] std::string usage_remedy() const {
    std::vector<std::string> names;
    std::vector<const CLI::App*> scopes = app_.get_subcommands({});
    scopes.push_back(&app_);
    for (const CLI::App* scope : scopes) {
      if (app_.get_subcommands().empty()) names.push_back(scope->get_name());
      if (!scope->parsed()) continue;
      for (const CLI::Option* option : scope->get_options()) names.push_back(option->get_name());
    }
    for (const std::string& word : app_.remaining(true)) {
      if (const auto name = nearest(word.substr(0, word.find('=')), names)) return suggest(*name, names);
    }
    return "`penstock --help` lists the commands, and `penstock COMMAND --help` their options";
  }

  std::span<char*> words_;
  CLI::App app_{"Moves database changes and streams of records, and never loses a digit.", "penstock"};
  Action chosen_;
  std::map<std::string, std::string> flags_;
  std::optional<std::string> path_;
  std::optional<std::string> state_;
  std::optional<std::string> described_;
  std::string template_ = template_names().front();
  PreviewRequest preview_;
  EvalRequest eval_;
  std::string shell_;
  LetterChoice letters_;
  std::string table_;
  std::string pipeline_id_;
  std::size_t keys_shown_ = 20;
  bool markdown_ = false;
  bool once_ = false;
  bool force_ = false;
  bool json_ = false;
};

}  // namespace

ExitCode run_command_line(std::span<char*> words) { return CommandLine(words).execute(); }

}  // namespace penstock::cli
