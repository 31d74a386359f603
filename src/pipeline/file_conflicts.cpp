#include "pipeline/file_conflicts.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "core/text.hpp"

namespace penstock {
namespace {

namespace fs = std::filesystem;

/// Absolute, with links followed as far as the path exists.
std::string resolve(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path.empty() ? "." : path, error);
  const fs::path resolved = fs::weakly_canonical(absolute, error);
  return error ? absolute.lexically_normal() : resolved;
}

/// The same for all names of one regular file, whether or not it exists yet. Nothing for a stream or device.
std::optional<std::string> identify(const std::string& path) {
  if (path == "-" || (path.starts_with("/dev/") && !path.starts_with("/dev/shm/"))) return std::nullopt;
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0) return resolve(path);
  if (!S_ISREG(facts.st_mode)) return std::nullopt;
  return fmt::format("{}:{}", facts.st_dev, facts.st_ino);
}

/// Empty if any number of connectors may share it. A file goes by its path too, as it may come to exist between two
/// claims.
std::vector<std::string> exclusive_names(const FileUse& use) {
  if (use.access == FileUse::Access::reads) {
    if (use.path == "-" || use.path == "/dev/stdin") return {"-"};
  } else if (const std::optional<std::string> identity = identify(use.path)) {
    return {*identity, resolve(use.path)};
  }
  return {};
}

void report_conflict(const FileUse& use, const Span& earlier, Diagnostics& diagnostics) {
  if (use.access == FileUse::Access::reads) {
    diagnostics.error("file-conflict", use.span, "standard input is already read at " + describe_place(earlier),
                      "let one source read it, and give that pipeline several destinations");
  } else {
    diagnostics.error("file-conflict", use.span, quoted(use.path) + " is already written at " + describe_place(earlier),
                      "give each destination a file of its own");
  }
}

using Writers = std::map<std::string, const FileUse*>;

const FileUse* find_match(const std::string& pattern, const Writers& by_path) {
  const std::size_t wildcard = pattern.find_first_of("*?[\\");
  if (wildcard == std::string::npos) return nullptr;
  // The folder is compared as text, since the way to it may hold characters that are special in a pattern.
  const std::size_t name = pattern.rfind('/', wildcard) + 1;
  const std::string folder = fs::path(resolve(pattern.substr(0, name))) / "";
  const std::string fixed = folder + pattern.substr(name, wildcard - name);
  for (auto entry = by_path.lower_bound(fixed); entry != by_path.end() && entry->first.starts_with(fixed); ++entry) {
    if (fnmatch(&pattern[name], &entry->first[folder.size()], FNM_PATHNAME | FNM_PERIOD) == 0) return entry->second;
  }
  return nullptr;
}

}  // namespace

std::string describe_place(const Span& span) {
  return span.file ? fmt::format("{}:{}", span.file->name(), span.line) : "another place";
}

void report_feedback(std::span<const FileUse> pipeline_files, Diagnostics& diagnostics) {
  Writers by_identity;
  Writers by_path;
  for (const FileUse& use : pipeline_files) {
    if (use.access != FileUse::Access::writes) continue;
    if (const auto identity = identify(use.path)) {
      by_identity.emplace(*identity, &use);
      by_path.emplace(resolve(use.path), &use);
    }
  }
  for (const FileUse& use : pipeline_files) {
    if (use.access != FileUse::Access::reads) continue;
    const auto same = by_identity.find(identify(use.path).value_or(""));
    const FileUse* writer = same != by_identity.end() ? same->second : find_match(use.path, by_path);
    if (writer == nullptr) continue;
    diagnostics.error("file-conflict", use.span,
                      fmt::format("the pipeline would read its own output, {}, which is written at {}",
                                  quoted(writer->path), describe_place(writer->span)),
                      "write to a file that this path does not match");
  }
}

void FileClaims::claim(const std::string& pipeline, std::span<const FileUse> uses, Diagnostics& diagnostics) {
  for (const FileUse& use : uses) {
    const std::vector<std::string> names = exclusive_names(use);
    const auto taken = std::ranges::find_if(names, [&](const std::string& name) { return places_.contains(name); });
    if (taken != names.end()) {
      report_conflict(use, places_.at(*taken), diagnostics);
      continue;
    }
    for (const std::string& name : names) places_.emplace(names_by_pipeline_[pipeline].emplace_back(name), use.span);
  }
}

void FileClaims::hold(const std::string& pipeline, std::span<const FileUse> uses) {
  Diagnostics ignored;
  claim(pipeline, uses, ignored);
}

void FileClaims::release(const std::string& pipeline) {
  for (const std::string& name : std::exchange(names_by_pipeline_[pipeline], {})) places_.erase(name);
}

}  // namespace penstock
