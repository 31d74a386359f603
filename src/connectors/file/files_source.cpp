#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <ranges>
#include <set>

#include "connectors/file/finding.hpp"
#include "connectors/file/followed_file.hpp"
#include "core/log.hpp"

namespace penstock::file {
namespace {

using namespace std::chrono_literals;
using Clock = FollowedFile::Clock;

constexpr auto search_interval = 1s;
/// Among very many files, searches are spaced out to this many times what one takes.
constexpr int search_spacing = 500;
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
    // A mark with no note is from when the path was a stream.
    std::vector<const Resume*> of_files;
    for (const Resume& resume : partitions) {
      if (!resume.furthest.note.empty()) of_files.push_back(&resume);
    }
    PENSTOCK_TRY(resume_files(of_files, found));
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
    int watch = -1;
  };

  // Only a compressed file can succeed one of another name, so these two spare comparing each pair of names.
  using Departed = std::multimap<std::string, Entry*>;
  struct Unclaimed {
    std::map<std::string_view, const FoundFile*> by_name;
    std::vector<const FoundFile*> compressed;
  };

  Result<std::vector<FoundFile>> search() {
    if (watch_) watch_->watch_folder(folder_of(reading_.path));
    const Clock::time_point started = Clock::now();
    Result<std::vector<FoundFile>> found = find_files(reading_.path);
    next_search_ = started + std::clamp<Duration>((Clock::now() - started) * search_spacing, search_interval, 1min);
    look_at_all_ = true;
    return found;
  }

  /// Gives null if the file went away since it was found; a later search finds what took its place.
  Result<Entry*> add_file(const FoundFile& found, const std::string& name, const Departed& departed = {}) {
    Result<File> file = File::open(found.name, O_RDONLY);
    if (!file.ok() && !PENSTOCK_TRY(inspect_path(found.name))) return nullptr;
    if (!file.ok()) return file.error();
    if (PENSTOCK_TRY(file->inspect()).identity != found.identity) return nullptr;
    std::unique_ptr<Content> content = reading_.content_of(std::move(*file));
    Entry* entry = nullptr;
    const auto [first, end] = compression_of(name) == Compression::none ? departed.equal_range(name)
                                                                        : std::pair(departed.begin(), departed.end());
    for (const auto& [old_name, old] : std::ranges::subrange(first, end)) {
      if (entry != nullptr || !old->departed || !may_succeed(old_name, name)) continue;
      if (PENSTOCK_TRY(old->file.move_to(content, found.identity))) entry = old;
    }
    if (entry != nullptr) {
      by_identity_.erase(std::exchange(entry->identity, found.identity));
    } else {
      if (departed.contains(name)) report_replaced(name);
      entry =
          &files_.emplace_back(Entry{FollowedFile(reading_, std::move(content), found.identity, name), found.identity});
    }
    if (watch_) {
      entry->watch = watch_->watch_file(found.name);
      watch_->watch_folder(folder_of(found.name));
    }
    return by_identity_[found.identity] = entry;
  }

  /// A single pass notes each file's size at the start, and opens one at a time.
  Status set_aside(Entry& entry) {
    if (watch_) return {};
    PENSTOCK_TRY(entry.file.look());
    entry.file.park();
    return {};
  }

  /// Files that earlier runs began come first, oldest first, so that a rotated file precedes its successor.
  Status resume_files(std::span<const Resume* const> partitions, const std::vector<FoundFile>& found) {
    std::map<FileIdentity, std::string> names;
    for (const FoundFile& file : found) names.emplace(file.identity, file.name);
    std::vector<Bookmark> bookmarks;
    std::set<FileIdentity> claimed;
    for (const Resume* resume : partitions) {
      bookmarks.push_back(PENSTOCK_TRY(Bookmark::unpack(resume->furthest.note)));
      claimed.insert(bookmarks.back().identity);
    }
    Unclaimed unclaimed;
    for (const FoundFile& file : found) {
      if (claimed.contains(file.identity)) continue;
      unclaimed.by_name.emplace(file.name, &file);
      if (compression_of(file.name) != Compression::none) unclaimed.compressed.push_back(&file);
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
        file = PENSTOCK_TRY(find_successor(bookmark, unclaimed));
        if (file) name = file->name;
      }

      if (!file || by_identity_.contains(file->identity)) {
        if (bookmark.unfinished) warn(name + " went away before it was read to its end");
        retired_.push_back(partitions[index]->furthest.partition);
        continue;
      }
      Entry* const entry = PENSTOCK_TRY(add_file(*file, name));
      if (entry == nullptr) return Error{Error::Kind::transient, file->name + " is being rotated"};
      PENSTOCK_TRY(entry->file.resume(*partitions[index]));
      PENSTOCK_TRY(set_aside(*entry));
    }
    return {};
  }

  Result<std::optional<FoundFile>> find_successor(const Bookmark& bookmark, const Unclaimed& unclaimed) const {
    std::vector<const FoundFile*> candidates;
    if (const auto same = unclaimed.by_name.find(bookmark.name); same != unclaimed.by_name.end()) {
      candidates.push_back(same->second);
    }
    if (compression_of(bookmark.name) == Compression::none) {
      std::ranges::copy_if(unclaimed.compressed, std::back_inserter(candidates),
                           [&](const FoundFile* file) { return may_succeed(bookmark.name, file->name); });
    }
    bool was_replaced = false;
    for (const FoundFile* file : candidates) {
      if (by_identity_.contains(file->identity)) continue;
      const auto content = reading_.content_of(PENSTOCK_TRY(File::open(file->name, O_RDONLY)));
      if (PENSTOCK_TRY(bookmark.goes_on_in(*content))) return std::optional(*file);
      was_replaced = was_replaced || file->name == bookmark.name;
    }
    if (was_replaced) report_replaced(bookmark.name);
    return std::optional<FoundFile>();
  }

  /// A file that is being compressed, or was compressed and kept, stands beside its original.
  Result<bool> is_packed_copy(const FoundFile& file, const std::map<std::string_view, FileIdentity>& names) const {
    const std::string original = file.name.substr(0, file.name.rfind('.'));
    if (compression_of(file.name) == Compression::none || !names.contains(original)) return false;
    Result<File> packed = File::open(file.name, O_RDONLY);
    Result<File> plain = File::open(original, O_RDONLY);
    if (!packed.ok() || !plain.ok()) return true;  // The next search settles it.
    const Result<std::string> head =
        Content(std::move(*packed), compression_of(file.name), nullptr).read_at(0, Trail::head_bytes);
    return head.ok() && PENSTOCK_TRY(plain->read_at(0, head->size())) == *head;
  }

  Status update_files(const std::vector<FoundFile>& found) {
    std::set<FileIdentity> present;
    std::map<std::string_view, FileIdentity> names;
    for (const FoundFile& file : found) {
      present.insert(file.identity);
      names.emplace(file.name, file.identity);
    }
    Departed departed;
    for (Entry& entry : files_) {
      if (present.contains(entry.identity)) continue;
      entry.departed = entry.departed.value_or(Clock::now());
      if (watch_) departed.emplace(entry.file.name(), &entry);
    }
    for (const FoundFile& file : found) {
      if (present.erase(file.identity) == 0) continue;  // A link to a file that is already there.
      const auto known = by_identity_.find(file.identity);
      Entry* entry = known == by_identity_.end() ? nullptr : known->second;
      if (entry == nullptr) {
        if (PENSTOCK_TRY(is_packed_copy(file, names))) continue;
        entry = PENSTOCK_TRY(add_file(file, file.name, departed));
        if (entry == nullptr) continue;
        PENSTOCK_TRY(set_aside(*entry));
      }
      entry->file.rename(file.name);
      entry->departed.reset();
    }
    return {};
  }

  /// A round reads each file in turn up to the size that it had at the start, so no file can starve the others.
  Status start_round() {
    std::uint64_t unread = 0;
    for (Entry& entry : files_) {
      if (watch_ && (look_at_all_ || changed_files_.contains(entry.watch))) PENSTOCK_TRY(entry.file.look());
      unread += entry.file.unread_bytes();
    }
    bytes_unread_ = unread;
    current_ = files_.begin();
    look_at_all_ = false;
    changed_files_.clear();
    return {};
  }

  Result<bool> read_current(Batch& batch) {
    FollowedFile& file = current_->file;
    // A file found in mid-round waits for the next, in which the one that it replaced is read to its end first.
    // One that was moved during a single pass waits for the next run.
    if (!file.was_looked_at() || !PENSTOCK_TRY(file.unpark())) {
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
    } else if (!watch_) {
      if (auto place = PENSTOCK_TRY(file.unfinished_record())) unfinished_.push_back(std::move(*place));
      file.park();
      ++current_;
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
    Duration timeout = look_at_all_ ? Duration::zero() : next_search_ - Clock::now();
    for (const Entry& entry : files_) timeout = std::min(timeout, entry.file.last_line_due_in().value_or(timeout));
    if (!reading_.context.stop.wait_readable(watch_->descriptor(), timeout)) return;
    ChangeWatch::Events events = watch_->take_events();
    changed_files_ = std::move(events.changed_files);
    if (events.names_changed) next_search_ = {};
  }

  void report_replaced(const std::string& name) const {
    log::info(reading_.context.id + ": " + name + " is a new file; reading it from the start");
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
    if (unfinished_.empty()) return {};
    const std::string others =
        unfinished_.size() == 1 ? "" : " and " + describe_count(unfinished_.size() - 1, "other place");
    return fatal_error(
        unfinished_.front() + others + ": the file ends in the middle of a record, array, document or compressed block",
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
  bool look_at_all_ = false;
  std::set<int> changed_files_;
  std::vector<std::string> unfinished_;  // Where files of a single pass end too early.

  std::mutex acknowledged_mutex_;
  std::map<std::string, Mark> acknowledged_;
  std::atomic<std::uint64_t> bytes_read_ = 0;
  std::atomic<std::uint64_t> bytes_unread_ = 0;
};

}  // namespace

std::unique_ptr<Source> make_files_source(Reading reading) { return std::make_unique<FilesSource>(std::move(reading)); }

}  // namespace penstock::file
