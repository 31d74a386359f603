#pragma once

#include <unistd.h>

#include <chrono>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/result.hpp"

namespace penstock {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (valid()) close(number_);
  }

  [[nodiscard]] bool valid() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// "cannot `action` `path`: reason" for the current `errno`. A lack of space or descriptors is transient.
Error system_error(std::string_view action, std::string_view path);

/// Stays the same through renames and restarts, and differs for a new file that reuses an inode.
struct FileIdentity {
  std::uint64_t inode = 0;
  std::uint64_t birth = 0;  ///< The device number on a file system that keeps no creation time.
  auto operator<=>(const FileIdentity&) const = default;
};

struct FileFacts {
  enum class Kind : std::uint8_t { regular, folder, stream };

  Kind kind = Kind::regular;
  FileIdentity identity;
  std::uint64_t size = 0;
  bool is_deleted = false;
  std::chrono::system_clock::time_point modified;
};

/// Follows symbolic links. Gives nothing if there is no such file.
Result<std::optional<FileFacts>> inspect_path(const std::string& path);

/// An open file that knows its name, for errors.
class File {
 public:
  File() = default;
  /// `flags` are those of open(2); `mode` applies to a file that this creates.
  static Result<File> open(const std::string& path, int flags, unsigned mode = 0666);
  /// A second handle on standard input or output.
  static Result<File> duplicate(int descriptor, std::string name);

  [[nodiscard]] bool is_open() const { return descriptor_.valid(); }
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  [[nodiscard]] const std::string& name() const { return name_; }

  Result<FileFacts> inspect() const;
  /// One read(2). Gives 0 at the end.
  Result<std::size_t> read_some(char* to, std::size_t count) const;
  /// Gives fewer than `count` bytes only at the end of the file.
  Result<std::size_t> read_at(std::uint64_t offset, char* to, std::size_t count) const;
  Result<std::string> read_at(std::uint64_t offset, std::size_t count) const;
  /// Removes from `bytes` what was written, also on failure.
  Status write(std::string_view& bytes) const;
  Status truncate(std::uint64_t size) const;
  /// A failure is never transient: the kernel may already have dropped the pages that it could not write.
  Status sync() const;
  /// Takes an exclusive lock that ends with the process. False if another holds it.
  Result<bool> try_lock() const;

 private:
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}

  Descriptor descriptor_;
  std::string name_;
};

/// Puts `number` before the endings of the file's name: `out.csv.gz` gives `out.1.csv.gz`.
std::string numbered_path(std::string_view path, std::string_view number);

/// Makes the folder entry of a new file durable.
Status sync_parent_folder(const std::string& path);

/// A whole file, or nothing if it holds over `max_bytes`.
Result<std::optional<std::string>> read_file(const std::string& path, std::size_t max_bytes);

}  // namespace penstock
