#include "server/path_rules.hpp"

#include <glob.h>

#include <algorithm>
#include <memory>
#include <span>

#include "core/text.hpp"

namespace penstock::server {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view wildcards = "*?[";

/// Absolute, with links followed as far as they lead. Empty if that cannot be told.
fs::path resolve(const fs::path& path) {
  std::error_code error;
  // The first pass drops `absent/..` without looking at the links behind it.
  fs::path resolved = fs::weakly_canonical(fs::weakly_canonical(fs::absolute(path, error), error), error);
  if (error) return {};
  for (fs::path part = resolved; part.has_relative_path(); part = part.parent_path()) {
    if (fs::is_symlink(part, error)) return {};  // It dangles, and a write would create what it names.
  }
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

bool lies_in(const fs::path& path, const fs::path& root) {
  return !root.empty() && std::mismatch(root.begin(), root.end(), path.begin(), path.end()).first == root.end();
}

bool has_hidden_part(const fs::path& path) {
  return std::any_of(path.begin(), path.end(),
                     [](const fs::path& part) { return part != "." && part.native().starts_with('.'); });
}

}  // namespace

PathRules::PathRules(const std::string& folder, const WorkspaceOptions& options)
    : options_(options), folder_(resolve(folder)), roots_{folder_} {
  for (const std::string& allowed : options.allowed_paths) {
    if (allowed != "-") roots_.push_back(resolve(allowed));
  }
}

Status PathRules::check(const std::string& path, bool may_hold_credentials) const {
  if (path == "-") {
    if (std::ranges::count(options_.allowed_paths, "-") > 0) return {};
    return config_error("the API may not use the server's standard input or output", "add - to api.allowed-paths");
  }
  if (path.find_first_of(std::string_view("\\\0", 2)) != npos)
    return config_error("the API takes no path with a backslash or a zero byte", "set it in the file on disk");
  PENSTOCK_TRY(check_file(path, may_hold_credentials));
  return path.find_first_of(wildcards) == npos ? Status() : check_pattern(path, may_hold_credentials);
}

Status PathRules::check_file(const std::string& path, bool may_hold_credentials) const {
  const fs::path resolved = resolve(path);
  const auto holds_it = [&](const fs::path& root) { return lies_in(resolved, root); };
  if (std::ranges::none_of(roots_, holds_it)) {
    return config_error(quoted(path) + " is outside the pipelines folder " + printable(folder_.native()),
                        "a relative path starts from the server's working directory; choose one in that folder, or "
                        "add its folder to api.allowed-paths");
  }
  if (!options_.state_folder.empty() && holds_it(resolve(options_.state_folder)))
    return config_error(quoted(path) + " is in the state folder", "choose another path");
  const auto shows_it = [&](const fs::path& root) {
    return holds_it(root) && !has_hidden_part(resolved.lexically_relative(root));
  };
  if (std::ranges::none_of(roots_, shows_it))
    return config_error(quoted(path) + " is hidden", "choose another path, or add this one to api.allowed-paths");

  const std::string ending = to_lower(resolved.extension().native());
  if (ending == ".yaml" || ending == ".yml" || resolved == resolve(options_.pipelines_path))
    return config_error(quoted(path) + " may be a pipeline or configuration file", "choose another name");
  if (!may_hold_credentials && (ending == ".properties" || ending == ".pem" || ending == ".key"))
    return config_error(quoted(path) + " may hold credentials", "choose another name");
  return {};
}

Status PathRules::check_pattern(const std::string& pattern, bool may_hold_credentials) const {
  const std::size_t first_varying = pattern.rfind('/', pattern.find_first_of(wildcards)) + 1;
  if (has_hidden_part(pattern.substr(first_varying)))
    return config_error("the pattern " + quoted(pattern) + " may leave its folder", "use no part that starts with .");
  // A pipeline file that is saved later must not fit it either.
  const std::string ending = fs::path(pattern).extension();
  const bool has_fixed_ending = !ending.empty() && ending.find_first_of("*?[]") == npos;
  if (!has_fixed_ending && lies_in(folder_, resolve(pattern.substr(0, first_varying) + ".")))
    return config_error("the pattern " + quoted(pattern) + " may fit pipeline files", "end it as in *.csv");

  glob_t matches{};
  const std::unique_ptr<glob_t, decltype(&globfree)> release(&matches, globfree);
  glob(pattern.c_str(), GLOB_NOSORT, nullptr, &matches);
  for (const char* name : std::span(matches.gl_pathv, matches.gl_pathc)) {
    if (!check_file(name, may_hold_credentials).ok()) {
      return config_error("the pattern " + quoted(pattern) + " fits a file that the API may not use",
                          "narrow it, or add that file's folder to api.allowed-paths");
    }
  }
  return {};
}

}  // namespace penstock::server
