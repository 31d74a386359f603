#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/file.hpp"

namespace penstock::file {

struct FoundFile {
  std::string name;
  FileIdentity identity;
};

/// The regular files that `path` names, in name order. A file of exactly that name wins over reading it as a pattern.
Result<std::vector<FoundFile>> find_files(const std::string& path);
bool is_pattern(std::string_view path);
bool fits(const std::string& path, const std::string& name);
/// Whether a new file of this name may hold an old one's data: under the same name, or rotated and compressed.
bool may_succeed(std::string_view old_name, std::string_view name);
std::string folder_of(const std::string& name);

/// Finds files that were renamed within their folder, listing each folder once.
class RenamedFiles {
 public:
  std::optional<std::string> find(const std::string& old_name, FileIdentity identity);

 private:
  std::map<std::string, std::map<FileIdentity, std::string>> folders_;
};

/// Ends a wait early when files change. It is only a short cut: not every file system reports changes, and
/// watches can run out, so its user must also look on a timer.
class ChangeWatch {
 public:
  ChangeWatch();

  struct Events {
    bool names_changed = false;
    std::set<int> changed_files;
  };

  /// Gives the number by which events name the file.
  [[nodiscard]] int watch_file(const std::string& name) const;
  void watch_folder(const std::string& name) const;
  [[nodiscard]] int descriptor() const { return events_.get(); }
  [[nodiscard]] Events take_events() const;

 private:
  Descriptor events_;
};

}  // namespace penstock::file
