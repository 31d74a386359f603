#include "core/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "core/transcoding.hpp"

namespace penstock {
namespace {

std::chrono::nanoseconds since_epoch(statx_timestamp time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::optional<FileFacts> query(int descriptor, const char* path, int flags) {
  struct statx status{};
  if (statx(descriptor, path, flags, STATX_BASIC_STATS | STATX_BTIME, &status) != 0) return std::nullopt;
  const bool has_birth = (status.stx_mask & STATX_BTIME) != 0;
  return FileFacts{
      .kind = S_ISREG(status.stx_mode)   ? FileFacts::Kind::regular
              : S_ISDIR(status.stx_mode) ? FileFacts::Kind::folder
                                         : FileFacts::Kind::stream,
      .identity = {status.stx_ino, has_birth ? static_cast<std::uint64_t>(since_epoch(status.stx_btime).count())
                                             : makedev(status.stx_dev_major, status.stx_dev_minor)},
      .size = status.stx_size,
      .is_deleted = status.stx_nlink == 0,
      .modified = std::chrono::system_clock::time_point(since_epoch(status.stx_mtime))};
}

}  // namespace

Error system_error(std::string_view action, std::string_view path) {
  const int code = errno;
  std::string message = fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(code));
  switch (code) {
    case ENOSPC:
    case EDQUOT: return {Error::Kind::transient, std::move(message), "free some space"};
    case EMFILE:
    case ENFILE: return {Error::Kind::transient, std::move(message), "raise the limit on open files (ulimit -n)"};
    case ENOENT: return fatal_error(std::move(message), "check the path, and that its folder exists");
    case EACCES: return fatal_error(std::move(message), "check the permissions of the file and its folder");
    default: return fatal_error(std::move(message));
  }
}

Result<std::optional<FileFacts>> inspect_path(const std::string& path) {
  const std::optional<FileFacts> facts = query(AT_FDCWD, path.c_str(), 0);
  if (!facts && errno != ENOENT && errno != ENOTDIR) return system_error("look at", path);
  return facts;
}

Result<File> File::open(const std::string& path, int flags, unsigned mode) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor < 0) return system_error("open", path);
  return File(descriptor, path);
}

Result<File> File::duplicate(int descriptor, std::string name) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) return system_error("use", name);
  return File(copy, std::move(name));
}

Result<FileFacts> File::inspect() const {
  const std::optional<FileFacts> facts = query(descriptor(), "", AT_EMPTY_PATH);
  if (!facts) return system_error("look at", name_);
  return *facts;
}

Result<std::size_t> File::read_some(char* to, std::size_t count) const {
  const ssize_t got = TEMP_FAILURE_RETRY(::read(descriptor(), to, count));
  if (got < 0) return system_error("read", name_);
  return static_cast<std::size_t>(got);
}

Result<std::size_t> File::read_at(std::uint64_t offset, char* to, std::size_t count) const {
  std::size_t total = 0;
  while (total < count) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(pread(descriptor(), to + total, count - total, static_cast<off_t>(offset + total)));
    if (got < 0) return system_error("read", name_);
    if (got == 0) break;
    total += static_cast<std::size_t>(got);
  }
  return total;
}

Result<std::string> File::read_at(std::uint64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  bytes.resize(PENSTOCK_TRY(read_at(offset, bytes.data(), count)));
  return bytes;
}

Status File::write(std::string_view& bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor(), bytes.data(), bytes.size()));
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (pollfd writable{descriptor(), POLLOUT, 0}; errno == EAGAIN) {
      poll(&writable, 1, -1);  // An inherited pipe may be non-blocking.
    } else {
      return system_error("write to", name_);
    }
  }
  return {};
}

Status File::truncate(std::uint64_t size) const {
  if (ftruncate(descriptor(), static_cast<off_t>(size)) != 0) return system_error("shorten", name_);
  return {};
}

Status File::sync() const {
  if (fdatasync(descriptor()) == 0 || errno == EINVAL) return {};  // Pipes and terminals have nothing to sync.
  Error error = system_error("sync", name_);
  error.kind = Error::Kind::fatal;
  return error;
}

Result<bool> File::try_lock() const {
  if (flock(descriptor(), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  return system_error("lock", name_);
}

std::string numbered_path(std::string_view path, std::string_view number) {
  std::filesystem::path stem(path);
  std::string endings;
  for (int count = compression_of(path) == Compression::none ? 1 : 2; count > 0; --count) {
    endings.insert(0, stem.extension());
    stem.replace_extension();
  }
  return fmt::format("{}.{}{}", stem.string(), number, endings);
}

Status sync_parent_folder(const std::string& path) {
  const std::string parent = std::filesystem::path(path).parent_path();
  return PENSTOCK_TRY(File::open(parent.empty() ? "." : parent, O_RDONLY | O_DIRECTORY)).sync();
}

Result<std::optional<std::string>> read_file(const std::string& path, std::size_t max_bytes) {
  constexpr std::size_t step = std::size_t{64} << 10;
  const File file = PENSTOCK_TRY(File::open(path, O_RDONLY));
  for (std::string bytes; bytes.size() <= max_bytes;) {
    const std::size_t size = bytes.size();
    bytes.resize(size + step);
    bytes.resize(size + PENSTOCK_TRY(file.read_some(bytes.data() + size, step)));
    if (bytes.size() == size) return std::optional(std::move(bytes));
  }
  return std::optional<std::string>();
}

}  // namespace penstock
