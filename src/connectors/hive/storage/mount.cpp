#include "connectors/hive/storage/mount.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "connectors/hive/storage/location.hpp"
#include "core/file.hpp"

namespace penstock::hive {
namespace {

namespace fs = std::filesystem;

class MountedFile final : public FileWriter {
 public:
  MountedFile(File file, std::uint64_t size, bool is_new)
      : file_(std::move(file)), size_(size), started_size_(size), is_entry_durable_(!is_new) {}

  Status append(std::string_view bytes) override {
    Status written = write_behind(bytes);
    if (written.ok()) {
      size_ += bytes.size();
    } else if (const Status undone = file_.truncate(size_); !undone.ok()) {
      return fatal_error(undone.error().message, undone.error().remedy);
    }
    return written;
  }

  Status sync() override {
    PENSTOCK_TRY(file_.sync());
    if (!is_entry_durable_) PENSTOCK_TRY(sync_parent_folder(file_.name()));
    is_entry_durable_ = true;
    return {};
  }

  [[nodiscard]] std::uint64_t size() const override { return size_; }

 private:
  /// Starts the disk on each piece while the next is copied, so that `sync` has little left to wait for.
  Status write_behind(std::string_view bytes) {
    constexpr std::size_t piece_bytes = std::size_t{512} << 10;
    for (std::size_t done = 0; done < bytes.size();) {
      std::string_view piece = bytes.substr(done, piece_bytes);
      done += piece.size();
      PENSTOCK_TRY(file_.write(piece));
      if (size_ + done < started_size_ + piece_bytes) continue;
      sync_file_range(file_.descriptor(), static_cast<off_t>(started_size_), 0, SYNC_FILE_RANGE_WRITE);
      started_size_ = size_ + done;
    }
    return {};
  }

  File file_;
  std::uint64_t size_;
  std::uint64_t started_size_;  // The disk has been started on the bytes up to here.
  bool is_entry_durable_;
};

Result<std::optional<FolderEntry>> entry_at(const std::string& path, std::string name = {}) {
  const std::optional<FileFacts> facts = PENSTOCK_TRY(inspect_path(path));
  if (!facts) return std::optional<FolderEntry>();
  const bool is_folder = facts->kind == FileFacts::Kind::folder;
  return std::optional(FolderEntry{std::move(name), is_folder, is_folder ? 0 : facts->size});
}

Status move_without_replacing(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return {};
  const int failure = errno;
  const bool is_taken = PENSTOCK_TRY(inspect_path(to)).has_value();
  if (is_taken && !PENSTOCK_TRY(inspect_path(from))) return {};
  errno = is_taken ? EEXIST : failure;
  // NFS and most FUSE file systems lack the flag.
  if (errno == EINVAL && std::rename(from.c_str(), to.c_str()) == 0) return {};
  return system_error("move a file to", to);
}

class Mount final : public Storage {
 public:
  explicit Mount(const StorageSettings& settings)
      : folder_(fs::absolute(settings.mount_path)),
        location_(settings.mount_location.empty() ? "file:" + fs::path(folder_).lexically_normal().string()
                                                  : settings.mount_location) {}

  Result<std::unique_ptr<FileWriter>> create(std::string_view location) override {
    File file = PENSTOCK_TRY(open(location, O_WRONLY | O_APPEND | O_CREAT | O_TRUNC));
    return {std::make_unique<MountedFile>(std::move(file), 0, /*is_new=*/true)};
  }

  Result<std::unique_ptr<FileWriter>> reopen(std::string_view location, std::uint64_t size) override {
    File file = PENSTOCK_TRY(open(location, O_WRONLY | O_APPEND));
    const std::uint64_t found = PENSTOCK_TRY(file.inspect()).size;
    if (found < size) return shorter_than_written(file.name());
    if (found > size) PENSTOCK_TRY(file.truncate(size));
    return {std::make_unique<MountedFile>(std::move(file), size, /*is_new=*/false)};
  }

  Status rename(std::string_view from, std::string_view to) override {
    const std::string old_path = PENSTOCK_TRY(path_of(from));
    const std::string new_path = PENSTOCK_TRY(path_of(to));
    PENSTOCK_TRY(move_without_replacing(old_path, new_path));
    PENSTOCK_TRY(sync_parent_folder(new_path));
    return fs::path(old_path).parent_path() == fs::path(new_path).parent_path() ? Status()
                                                                                : sync_parent_folder(old_path);
  }

  Status remove(std::string_view location) override {
    const std::string path = PENSTOCK_TRY(path_of(location));
    return unlink(path.c_str()) == 0 || errno == ENOENT ? Status() : system_error("remove", path);
  }

  Status make_folder(std::string_view location) override {
    std::string path = folder_;
    for (const std::string& name : split(PENSTOCK_TRY(path_of(location)).substr(folder_.size()), '/')) {
      if (name.empty()) continue;
      path += "/" + name;
      if (PENSTOCK_TRY(inspect_path(path))) continue;
      if (mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) return system_error("make the folder", path);
      PENSTOCK_TRY(sync_parent_folder(path));
    }
    return {};
  }

  Result<std::optional<FolderEntry>> inspect(std::string_view location) override {
    return entry_at(PENSTOCK_TRY(path_of(location)));
  }

  Result<std::vector<FolderEntry>> list(std::string_view folder) override {
    const std::string path = PENSTOCK_TRY(path_of(folder));
    std::vector<FolderEntry> entries;
    std::error_code failure;
    for (fs::directory_iterator each(path, failure), end; !failure && each != end; each.increment(failure)) {
      auto entry = PENSTOCK_TRY(entry_at(each->path(), each->path().filename()));
      if (entry) entries.push_back(std::move(*entry));
    }
    errno = failure.value();
    if (failure && errno != ENOENT) return system_error("list", path);
    std::ranges::sort(entries, {}, &FolderEntry::name);
    return entries;
  }

  Result<std::string> read(std::string_view location, std::uint64_t offset, std::size_t count) override {
    const File file = PENSTOCK_TRY(open(location, O_RDONLY));
    const std::uint64_t size = PENSTOCK_TRY(file.inspect()).size;
    return file.read_at(offset, std::min(count, size - std::min(size, offset)));
  }

 private:
  Result<std::string> path_of(std::string_view location) const {
    const Location root = PENSTOCK_TRY(Location::parse(location_));
    if (const auto rest = PENSTOCK_TRY(Location::parse(location)).path_within(root)) return folder_ + *rest;
    return config_error(
        printable(location) + " lies outside the mount, " + printable(location_),
        "set mount.path to a folder that holds it, and mount.location to the metastore's name for that");
  }

  Result<File> open(std::string_view location, int flags) const {
    return File::open(PENSTOCK_TRY(path_of(location)), flags);
  }

  std::string folder_;
  std::string location_;
};

}  // namespace

std::unique_ptr<Storage> open_mount(const StorageSettings& settings) { return std::make_unique<Mount>(settings); }

}  // namespace penstock::hive
