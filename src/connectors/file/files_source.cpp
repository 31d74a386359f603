#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <set>

#include "connectors/file/finding.hpp"
#include "connectors/file/followed_file.hpp"
#include "core/log.hpp"

namespace penstock::file {
namespace {

using namespace std::chrono_literals;
using Clock = FollowedFile::Clock;

constexpr auto search_interval = 1s;
/// A file that was renamed or deleted is still followed until it has been quiet this long, as its writer may hold it.
constexpr auto rotation_grace = 5min;

class FilesSource final : public Source {
 public:
  explicit FilesSource(Reading reading) : reading_(std::move(reading)) {}

  Status open(const std::vector<Resume>& partitions) override {
    files_.clear();
    by_identity_.clear();
    retired_.clear();
    if (!reading_.context.once) watch_.emplace();
    const std::vector<FoundFile> found = PENSTOCK_TRY(search());
    PENSTOCK_TRY(resume_files(partitions, found));
    PENSTOCK_TRY(update_files(found));
    if (files_.empty()) PENSTOCK_TRY(report_no_files());
    return start_round();
  }

  Result<Read> read(Batch& batch) override {
    while (!reading_.context.stop.raised()) {
      if (!retired_.empty()) {
        batch.partition = std::move(retired_.back());
        batch.retires_partition = true;
        retired_.pop_back();
        return Read::more;
      }
      // Also in the middle of a backlog, so that a file is open before it is rotated away.
      if (watch_ && Clock::now() >= next_search_) PENSTOCK_TRY(update_files(PENSTOCK_TRY(search())));
      if (current_ != files_.end()) {
        if (PENSTOCK_TRY(read_current(batch))) return Read::more;
      } else if (watch_) {
        wait_for_change();
        PENSTOCK_TRY(start_round());
      } else {
        PENSTOCK_TRY(report_unfinished_records());
        break;
      }
    }
    return Read::ended;
  }

  void acknowledge(const Mark& mark) override {
    const std::scoped_lock lock(acknowledged_mutex_);
    if (mark.retired) {
      acknowledged_.erase(mark.partition);
    } else {
      acknowledged_[mark.partition] = {.epoch = mark.epoch, .offset = mark.offset};
    }
  }

  [[nodiscard]] std::optional<double> progress() const override {
    const auto done = static_cast<double>(bytes_read_);
    const auto left = static_cast<double>(bytes_unread_);
    return left == 0 ? 1 : done / (done + left);
  }

 private:
  struct Entry {
    FollowedFile file;
    FileIdentity identity;
    std::optional<Clock::time_point> departed;  // When it ceased to match the path.
  };

  Result<std::vector<FoundFile>> search() {
    next_search_ = Clock::now() + search_interval;
    if (watch_) watch_->watch_folder(folder_of(reading_.path));
    return find_files(reading_.path);
  }

  /// Gives null if the file went away since it was found; a later search finds what took its place.
  Result<Entry*> add_file(const std::string& path, FileIdentity identity, const std::string& name) {
    Result<File> file = File::open(path, O_RDONLY);
    if (!file.ok() && !PENSTOCK_TRY(inspect_path(path))) return nullptr;
    if (!file.ok()) return file.error();
    if (PENSTOCK_TRY(file->inspect()).identity != identity) return nullptr;
    if (watch_) {
      watch_->watch_file(path);
      watch_->watch_folder(folder_of(path));
    }
    files_.push_back({FollowedFile(reading_, std::move(*file), identity, name), identity});
    return by_identity_[identity] = &files_.back();
  }

  /// Files that earlier runs began come first, oldest first, so that a rotated file precedes its successor.
  Status resume_files(const std::vector<Resume>& partitions, const std::vector<FoundFile>& found) {
    std::map<FileIdentity, std::string> names;
    for (const FoundFile& file : found) names.emplace(file.identity, file.name);
    std::vector<Bookmark> bookmarks;
    std::set<FileIdentity> claimed;
    for (const Resume& resume : partitions) {
      bookmarks.push_back(PENSTOCK_TRY(Bookmark::unpack(resume.furthest.note)));
      claimed.insert(bookmarks.back().identity);
    }
    RenamedFiles renamed;
    for (std::size_t index = 0; index < partitions.size(); ++index) {
      const Bookmark& bookmark = bookmarks[index];
      std::optional<FoundFile> file;
      std::string name = bookmark.name;
      if (const auto match = names.find(bookmark.identity); match != names.end()) {
        file = {name = match->second, bookmark.identity};
      } else if (!fits(reading_.path, name) || !PENSTOCK_TRY(inspect_path(folder_of(name)))) {
        continue;  // The path was changed, or a volume is not mounted. The mark keeps for the file's return.
      } else if (const auto new_name = renamed.find(name, bookmark.identity)) {
        file = {*new_name, bookmark.identity};
      } else {
        file = PENSTOCK_TRY(find_repaired(bookmark, claimed));
      }

      if (!file || by_identity_.contains(file->identity)) {
        if (bookmark.unfinished) warn(name + " went away before it was read to its end");
        retired_.push_back(partitions[index].furthest.partition);
        continue;
      }
      Entry* const entry = PENSTOCK_TRY(add_file(file->name, file->identity, name));
      if (entry == nullptr) return Error{Error::Kind::transient, file->name + " is being rotated"};
      PENSTOCK_TRY(entry->file.resume(partitions[index]));
    }
    return {};
  }

  /// An editor saves a mended record as a new file. That is the old one still, if it starts with what was delivered.
  static Result<std::optional<FoundFile>> find_repaired(const Bookmark& bookmark,
                                                        const std::set<FileIdentity>& claimed) {
    std::optional<FoundFile> repaired;
    const std::optional<FileFacts> facts = PENSTOCK_TRY(inspect_path(bookmark.name));
    if (bookmark.unfinished && facts && !claimed.contains(facts->identity) &&
        PENSTOCK_TRY(bookmark.passed.matches(PENSTOCK_TRY(File::open(bookmark.name, O_RDONLY))))) {
      repaired = {bookmark.name, facts->identity};
    }
    return repaired;
  }

  Status update_files(const std::vector<FoundFile>& found) {
    std::set<FileIdentity> present;
    for (const FoundFile& file : found) {
      if (!present.insert(file.identity).second) continue;  // A link to a file that is already there.
      if (const auto known = by_identity_.find(file.identity); known != by_identity_.end()) {
        known->second->file.rename(file.name);
      } else {
        PENSTOCK_TRY(add_file(file.name, file.identity, file.name));
        has_new_files_ = true;
      }
    }
    for (Entry& entry : files_) {
      entry.departed =
          present.contains(entry.identity) ? std::optional<Clock::time_point>() : entry.departed.value_or(Clock::now());
    }
    return {};
  }

  /// A round reads each file in turn up to the size that it had at the start, so no file can starve the others.
  Status start_round() {
    std::uint64_t unread = 0;
    for (Entry& entry : files_) {
      PENSTOCK_TRY(entry.file.look());
      unread += entry.file.unread_bytes();
    }
    bytes_unread_ = unread;
    current_ = files_.begin();
    has_new_files_ = false;
    return {};
  }

  Result<bool> read_current(Batch& batch) {
    FollowedFile& file = current_->file;
    // A file found in mid-round waits for the next, in which the one that it replaced is read to its end first.
    if (!file.was_looked_at()) {
      ++current_;
      return false;
    }
    const bool expired =
        current_->departed && Clock::now() - *current_->departed > rotation_grace && file.quiet_time() > rotation_grace;
    const std::uint64_t unread = file.unread_bytes();
    const bool filled = PENSTOCK_TRY(file.read(batch, expired));
    const std::uint64_t passed = std::min<std::uint64_t>(unread - std::min(unread, file.unread_bytes()), bytes_unread_);
    bytes_read_ += passed;
    bytes_unread_ -= passed;
    if (filled) return true;

    if (const auto due = file.last_line_due_in(); due && !watch_) {
      reading_.context.stop.sleep_for(*due);
    } else if (expired && file.unread_bytes() == 0 && is_acknowledged(file)) {
      retired_.push_back(file.partition());
      by_identity_.erase(current_->identity);
      current_ = files_.erase(current_);
    } else {
      ++current_;
    }
    return false;
  }

  bool is_acknowledged(const FollowedFile& file) {
    const std::optional<Mark> sent = file.last_sent();
    const std::scoped_lock lock(acknowledged_mutex_);
    return !sent || !sent->is_past(acknowledged_[file.partition()]);
  }

  void wait_for_change() {
    Duration timeout = has_new_files_ ? Duration::zero() : next_search_ - Clock::now();
    for (const Entry& entry : files_) timeout = std::min(timeout, entry.file.last_line_due_in().value_or(timeout));
    if (reading_.context.stop.wait_readable(watch_->descriptor(), timeout) && watch_->take_events()) next_search_ = {};
  }

  Status report_no_files() const {
    if (watch_) {
      log::info(reading_.context.id + ": waiting for " + reading_.path + " to appear");
    } else if (is_pattern(reading_.path)) {
      warn("no file matches " + reading_.path);
    } else {
      return fatal_error(reading_.path + " does not exist", "a relative path starts at the working folder");
    }
    return {};
  }

  Status report_unfinished_records() const {
    std::vector<std::string> places;
    for (const Entry& entry : files_) {
      if (auto place = PENSTOCK_TRY(entry.file.unfinished_record())) places.push_back(std::move(*place));
    }
    if (places.empty()) return {};
    return fatal_error(join(places, ", ") + ": the file ends in the middle of a record or array",
                       "all before it was delivered; complete or remove it, and the next run goes on from there");
  }

  void warn(const std::string& message) const { log::warn(reading_.context.id + ": " + message); }

  Reading reading_;
  std::optional<ChangeWatch> watch_;  // Only when following.
  std::list<Entry> files_;
  std::list<Entry>::iterator current_;
  std::map<FileIdentity, Entry*> by_identity_;
  std::vector<std::string> retired_;
  Clock::time_point next_search_;
  bool has_new_files_ = false;

  std::mutex acknowledged_mutex_;
  std::map<std::string, Mark> acknowledged_;
  std::atomic<std::uint64_t> bytes_read_ = 0;
  std::atomic<std::uint64_t> bytes_unread_ = 0;
};

}  // namespace

std::unique_ptr<Source> make_files_source(Reading reading) { return std::make_unique<FilesSource>(std::move(reading)); }

}  // namespace penstock::file
