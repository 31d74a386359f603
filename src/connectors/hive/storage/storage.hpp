#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "core/stop_signal.hpp"
#include "plugin/spec.hpp"

namespace penstock::hive {

/// A file that is being written. It must not outlive its Storage. What was not synced may be lost when it is destroyed.
class FileWriter {
 public:
  virtual ~FileWriter() = default;

  /// Takes all of `bytes`, or on failure none.
  virtual Status append(std::string_view bytes) = 0;
  /// Makes the file, with all that was appended, durable. More may be appended afterwards.
  virtual Status sync() = 0;
  /// Of all that was appended.
  [[nodiscard]] virtual std::uint64_t size() const = 0;
};

struct FolderEntry {
  std::string name;
  bool is_folder = false;
  std::uint64_t size = 0;
};

/// The file system that holds tables. A location is a URI as the metastore gives it, such as
/// `hdfs://name:8020/warehouse/orders`, to which `/NAME` may be added; as in Hadoop, nothing in it is percent-decoded.
/// One that the settings do not reach is a config error.
///
/// Any call may be repeated after a transient error, also one that had its effect. For one thread at a time.
class Storage {
 public:
  virtual ~Storage() = default;

  /// Starts an empty file in place of any that is there. Its folder must exist.
  virtual Result<std::unique_ptr<FileWriter>> create(std::string_view location) = 0;
  /// Goes on with a file that was synced and holds at least `size` bytes, and cuts off what follows them.
  virtual Result<std::unique_ptr<FileWriter>> reopen(std::string_view location, std::uint64_t size) = 0;
  /// Moves a synced file, atomically and durably, and never replaces one. It succeeds if `from` is gone and `to`
  /// exists.
  virtual Status rename(std::string_view from, std::string_view to) = 0;
  /// Removes a file, if it exists.
  virtual Status remove(std::string_view location) = 0;
  /// Also its parents. The metastore makes a table's own folder, so its absence means that this is another file system.
  virtual Status make_folder(std::string_view location) = 0;

  /// Gives nothing if it does not exist, and no name.
  virtual Result<std::optional<FolderEntry>> inspect(std::string_view location) = 0;
  /// Sorted by name, and empty if there is no such folder.
  virtual Result<std::vector<FolderEntry>> list(std::string_view folder) = 0;
  /// Gives fewer than `count` bytes only at the end of the file.
  virtual Result<std::string> read(std::string_view location, std::uint64_t offset, std::size_t count) = 0;
};

/// What `reopen` gives for a file that has lost bytes.
Error shorter_than_written(std::string_view path);

struct StorageSettings {
  std::string mount_path;
  std::string mount_location;
  std::vector<std::string> webhdfs_urls;
  std::string webhdfs_user;
  std::string webhdfs_token;
  std::string webhdfs_authority_file;
  Duration webhdfs_timeout = std::chrono::minutes(1);

  /// Touches nothing. `stop` ends every wait, and must outlive the result.
  [[nodiscard]] std::unique_ptr<Storage> open_storage(const StopSignal& stop) const;
  void check_storage(GivenSettings& given) const;

  /// T derives from StorageSettings.
  template <class T>
  static void declare(Spec<T>& spec) {
    spec.template setting<std::string>("mount.path", &T::mount_path,
                                       "A folder of this machine that holds the tables. Nothing is written outside it.")
        .names_file(FileUse::Access::writes);
    spec.template setting<std::string>("mount.location", &T::mount_location,
                                       "The metastore's name for that folder, such as `hdfs://name:8020/warehouse`. "
                                       "By default `file:` and its path.");
    spec.template setting<std::vector<std::string>>(
        "webhdfs.url", &T::webhdfs_urls,
        "Instead of a mount: a NameNode or an HttpFS gateway, as `http://host:9870`. Several are tried in turn.");
    spec.template setting<std::string>("webhdfs.user", &T::webhdfs_user, "Who to be in a cluster without Kerberos.");
    spec.template setting<std::string>("webhdfs.delegationToken", &T::webhdfs_token, "For a cluster with Kerberos.");
    spec.template setting<std::string>("webhdfs.caFile", &T::webhdfs_authority_file,
                                       "The servers' authority, as a PEM file.")
        .names_file(FileUse::Access::reads);
    spec.template setting<Duration>("webhdfs.timeout", &T::webhdfs_timeout, "How long one request may take.")
        .at_least(std::chrono::milliseconds(1));
    spec.check([](const T& settings, GivenSettings& given) { settings.check_storage(given); });
  }
};

}  // namespace penstock::hive
