#include "connectors/file/finding.hpp"

#include <fnmatch.h>
#include <glob.h>
#include <sys/inotify.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <span>

#include "core/bytes.hpp"
#include "core/transcoding.hpp"

namespace penstock::file {

namespace fs = std::filesystem;

bool is_pattern(std::string_view path) { return path.find_first_of("*?[") != std::string_view::npos; }

bool fits(const std::string& path, const std::string& name) {
  const fs::path pattern = fs::path(path).lexically_normal();
  const fs::path normal_name = fs::path(name).lexically_normal();
  return pattern == normal_name || fnmatch(pattern.c_str(), normal_name.c_str(), FNM_PATHNAME) == 0;
}

bool may_succeed(std::string_view old_name, std::string_view name) {
  if (name == old_name) return true;
  // Rotation adds a number or a date after the start of the name, as from app.log to app.log.2.gz or app-0131.log.gz.
  const std::string_view start = old_name.substr(0, old_name.find_first_of(".-_", old_name.rfind('/') + 2));
  return compression_of(name) != Compression::none && compression_of(old_name) == Compression::none &&
         name.starts_with(start);
}

std::string folder_of(const std::string& name) {
  const std::string folder = fs::path(name).parent_path();
  return folder.empty() ? "." : folder;
}

Result<std::vector<FoundFile>> find_files(const std::string& path) {
  std::vector<FoundFile> found;
  if (const std::optional<FileFacts> facts = PENSTOCK_TRY(inspect_path(path))) {
    if (facts->kind != FileFacts::Kind::regular) {
      return config_error(path + " is not a regular file", "to read the files in a folder, end the path in /*");
    }
    found.push_back({path, facts->identity});
    return found;
  }
  glob_t matches{};
  const std::unique_ptr<glob_t, decltype(&globfree)> release(&matches, globfree);
  const auto must_stop = [](const char* /*folder*/, int code) { return code == ENOENT || code == ENOTDIR ? 0 : 1; };
  const int outcome = glob(path.c_str(), 0, must_stop, &matches);
  if (outcome != 0 && outcome != GLOB_NOMATCH) return system_error("list", path);
  for (const char* name : std::span(matches.gl_pathv, matches.gl_pathc)) {
    const std::optional<FileFacts> facts = PENSTOCK_TRY(inspect_path(name));
    if (facts && facts->kind == FileFacts::Kind::regular) found.push_back({name, facts->identity});
  }
  return found;
}

std::optional<std::string> RenamedFiles::find(const std::string& old_name, FileIdentity identity) {
  const auto [folder, is_new] = folders_.try_emplace(folder_of(old_name));
  if (is_new) {
    std::error_code failure;
    for (fs::directory_iterator entry(folder->first, failure), end; entry != end; entry.increment(failure)) {
      const Result<std::optional<FileFacts>> facts = inspect_path(entry->path());
      if (facts.ok() && *facts) folder->second.emplace((*facts)->identity, entry->path());
    }
  }
  const auto match = folder->second.find(identity);
  return match == folder->second.end() ? std::nullopt : std::optional(match->second);
}

ChangeWatch::ChangeWatch() : events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

int ChangeWatch::watch_file(const std::string& name) const {
  return inotify_add_watch(descriptor(), name.c_str(), IN_MODIFY);
}

void ChangeWatch::watch_folder(const std::string& name) const {
  inotify_add_watch(descriptor(), name.c_str(), IN_CREATE | IN_MOVE);
}

ChangeWatch::Events ChangeWatch::take_events() const {
  Events taken;
  std::array<char, 4096> events{};
  for (ssize_t size = 0; (size = read(descriptor(), events.data(), events.size())) > 0;) {
    for (const char* at = events.data(); at < events.data() + size;) {
      const auto mask = bytes::load<std::uint32_t>(at + offsetof(inotify_event, mask));
      taken.names_changed = taken.names_changed || mask != IN_MODIFY;
      taken.changed_files.insert(bytes::load<int>(at + offsetof(inotify_event, wd)));
      at += sizeof(inotify_event) + bytes::load<std::uint32_t>(at + offsetof(inotify_event, len));
    }
  }
  return taken;
}

}  // namespace penstock::file
