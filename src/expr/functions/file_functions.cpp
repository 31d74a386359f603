#include "expr/function_binding.hpp"

// Paths as text, with either kind of slash. Nothing here looks at a disk.
namespace penstock::expr {
namespace {

using Text = std::string_view;
using OptionalText = std::optional<Text>;

constexpr Text slashes = "/\\";

Text name_in(Text path) { return path.substr(path.find_last_of(slashes) + 1); }

/// With its dot.
Text extension_in(Text path) {
  const Text name = name_in(path);
  return name.substr(std::min(name.rfind('.'), name.size()));
}

Text parent_of(Text path) {
  const std::size_t slash = path.find_last_of(slashes);
  return slash == Text::npos ? Text() : path.substr(0, std::max<std::size_t>(slash, 1));
}

OptionalText take_element(Text& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(slashes), rest.size()));
  const Text element = rest.substr(0, rest.find_first_of(slashes));
  rest.remove_prefix(element.size());
  return element.empty() ? std::nullopt : OptionalText(element);
}

OptionalText element_of(Text path, std::int64_t index) {
  if (index < 0) {
    for (Text rest = path; take_element(rest);) ++index;
  }
  while (const OptionalText element = take_element(path)) {
    if (index <= 0) return index == 0 ? element : std::nullopt;
    --index;
  }
  return std::nullopt;
}

OptionalText unless_empty(Text path, Text part) { return path.empty() ? std::nullopt : OptionalText(part); }

void declare_file_functions(Library& library) {
  library
      .add("file:fileName", "path", "What follows the last slash. Every `file:` function gives null for an empty path.",
           [](Scope&, Text path) { return unless_empty(path, name_in(path)); })
      .example("${file:fileName('/in/a.csv')}", R"("a.csv")");
  library
      .add("file:parentPath", "path", "What comes before the last slash.",
           [](Scope&, Text path) { return unless_empty(path, parent_of(path)); })
      .example("${file:parentPath('/in/a.csv')}", R"("/in")");
  library
      .add("file:fileExtension", "path", "What follows the last dot of the file's name.",
           [](Scope&, Text path) {
             const Text extension = extension_in(path);
             return unless_empty(path, extension.empty() ? extension : extension.substr(1));
           })
      .example("${file:fileExtension('/in/a.csv.gz')}", R"("gz")");
  library
      .add(
          "file:removeExtension", "path", "The path without its extension.",
          [](Scope&, Text path) { return unless_empty(path, path.substr(0, path.size() - extension_in(path).size())); })
      .example("${file:removeExtension('/in/a.csv')}", R"("/in/a")");
  library
      .add("file:pathElement", "path, index", "One name, counted from 0, or if negative from the end; or null.",
           [](Scope&, Text path, std::int64_t index) { return element_of(path, index); })
      .example("${file:pathElement('/in/2024/a.csv', -2)}", R"("2024")");
}
PENSTOCK_FUNCTIONS(expression, declare_file_functions);

}  // namespace
}  // namespace penstock::expr
