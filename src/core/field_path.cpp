#include "core/field_path.hpp"

#include <algorithm>

#include "core/image_editor.hpp"
#include "core/limits.hpp"
#include "core/number.hpp"
#include "core/text.hpp"

namespace penstock {
namespace {

bool is_quote(char byte) { return byte == '\'' || byte == '"'; }

/// Whether `rest`, which follows a quote, is further steps and not more of a quoted name.
bool ends_name(std::string_view rest, char quote) {
  if (!rest.starts_with('/') && !rest.starts_with('[')) return rest.empty();
  const std::size_t next = rest.find(quote);
  return next == std::string_view::npos ||
         (rest[next - 1] == '/' && rest.find(quote, next + 1) != std::string_view::npos);
}

Result<std::string> take_name(std::string_view& rest) {
  const char quote = !rest.empty() && is_quote(rest.front()) ? rest.front() : '\0';
  std::string name;
  std::size_t at = quote == '\0' ? 0 : 1;
  for (; at < rest.size(); ++at) {
    const std::string_view next = rest.substr(at);
    if (quote == '\0' ? next.front() == '/' || next.front() == '[' || next.front() == ']' : next.front() == quote)
      break;
    // The printed form doubles the backslash before its own kind of quote, unless that quote ends the name.
    const bool doubled =
        quote != '\0' && next.starts_with(std::string{'\\', '\\', quote}) && !ends_name(next.substr(3), quote);
    if (doubled) {
      at += 2;
    } else if (next.size() > 1 && next[0] == '\\' && (next[1] == '\\' || is_quote(next[1]))) {
      ++at;
    }
    name += rest[at];
  }
  if (quote != '\0' && at++ == rest.size()) return config_error("a quote is not closed");
  if (at == 0) return config_error("a name must follow each /");
  rest.remove_prefix(at);
  return name;
}

}  // namespace

Result<FieldPath::Step> FieldPath::take_step(std::string_view& rest) {
  if (consume_prefix(rest, "/")) return Step{Field(PENSTOCK_TRY(take_name(rest)))};
  if (!consume_prefix(rest, "[")) return config_error("each step must start with / or [", "write it like /name[0]");
  const std::size_t close = rest.find(']');
  const std::optional<std::size_t> index = parse_number<std::size_t>(rest.substr(0, close));
  if (close == std::string_view::npos || !index) return config_error("an index is a number from 0, as in [2]");
  rest.remove_prefix(close + 1);
  return Step{.index = index};
}

Result<FieldPath> FieldPath::parse(std::string_view text) {
  std::vector<Step> steps;
  for (std::string_view rest = text == "/" ? "" : text; !rest.empty();) {
    Result<Step> step = steps.size() < limits().nesting ? take_step(rest) : config_error("it is over limits.nesting");
    if (!step.ok()) return step.error().within("invalid field path " + quoted(text));
    steps.push_back(std::move(*step));
  }
  return FieldPath(std::move(steps));
}

std::string FieldPath::text() const {
  std::string path;
  for (const Step& step : steps_) {
    if (step.index && step.field.name().empty()) {
      path += "[" + std::to_string(*step.index) + "]";
    } else {
      append_path_step(path, step.field.name());
    }
  }
  return path;
}

Result<Value> FieldPath::set(Value root, Value value, ValuePool& values) const {
  PENSTOCK_TRY(ImageEditor(root, 0, values).set(*this, value));
  return root;
}

void append_path_step(std::string& path, std::string_view name, char quote) {
  path += '/';
  if (!name.empty() && std::ranges::all_of(name, is_ascii_word)) {
    path += name;
    return;
  }
  path += quote;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char byte = name[at];
    // Before what could start a step, a doubled backslash would read as the name's last character.
    const bool doubles = byte == quote && name.substr(at + 1, 1).find_first_of("/[") != 0;
    path += doubles ? "\\\\" : byte == '\\' || is_quote(byte) ? "\\" : "";
    path += byte;
  }
  path += quote;
}

}  // namespace penstock
