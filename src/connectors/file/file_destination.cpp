#include <fcntl.h>
#include <fmt/core.h>

#include "connectors/file/fingerprint.hpp"
#include "connectors/file/write_intent.hpp"
#include "connectors/file/writing.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "state/marks.hpp"

namespace penstock::file {
namespace {

constexpr std::string_view file_key = "file";
constexpr std::string_view intent_prefix = "intent/";

/// The state holds the file's fingerprint and marks as of the last sync, and an intent for each write since.
/// An intent is durable before its write starts, so after a crash every byte at the file's end can be accounted for.
/// A preamble is synced and in the fingerprint before the first intent; a file that holds nothing else counts as new.
class FileDestination final : public Destination {
 public:
  FileDestination(Context context, std::string path, std::string_view preamble)
      : context_(std::move(context)), path_(std::move(path)), preamble_(preamble) {}

  Result<Marks> open() override {
    PENSTOCK_TRY(open_and_lock());
    const auto intents = PENSTOCK_TRY(context_.state.read(context_.state_owner, intent_prefix));
    const auto saved = PENSTOCK_TRY(context_.state.read(context_.state_owner, file_key));
    intent_keys_.clear();
    std::vector<std::string> announced;
    for (const auto& [key, intent] : intents) {
      intent_keys_.push_back(key);
      announced.push_back(intent);
    }
    if (saved.empty() || !PENSTOCK_TRY(recover(saved.begin()->second, announced))) PENSTOCK_TRY(adopt());
    PENSTOCK_TRY(start_if_empty());
    PENSTOCK_TRY(sync());
    return load_marks(context_.state, context_.state_owner);
  }

  Status write(std::span<const Delivery> deliveries) override {
    // Also on a retry: removing the output is one way to make room.
    PENSTOCK_TRY(follow_rotation());
    const std::uint64_t start = content_.size();
    while (written_ < deliveries.size()) {
      PENSTOCK_TRY(start_if_empty());
      if (!announced_) PENSTOCK_TRY(announce(deliveries.subspan(written_)));
      if (PENSTOCK_TRY(append(deliveries[written_]))) ++written_;
    }
    written_ = 0;
    announced_ = false;
    // Starts the disk on these bytes now, so that the next sync has little to wait for.
    sync_file_range(file_.descriptor(), static_cast<off_t>(start), 0, SYNC_FILE_RANGE_WRITE);
    return {};
  }

  Status sync() override {
    PENSTOCK_TRY(file_.sync());
    return save();
  }

 private:
  /// Replaces the intents with what the file, which must be synced, now holds.
  Status save() {
    StateChanges changes;
    for (const std::string& key : intent_keys_) changes.erase(context_.state_owner, key);
    for (const auto& [key, mark] : unsaved_marks_) save_mark(changes, context_.state_owner, mark);
    Packer packer;
    content_.fingerprint().pack(packer.text(path_));
    changes.put(context_.state_owner, std::string(file_key), packer.take());
    PENSTOCK_TRY(context_.state.commit(changes));
    intent_keys_.clear();
    unsaved_marks_.clear();
    announced_ = intents_are_void_ = false;
    return {};
  }

  Status open_and_lock() {
    file_ = {};
    File file = PENSTOCK_TRY(File::open(path_, O_RDWR | O_CREAT | O_APPEND));
    if (!PENSTOCK_TRY(file.try_lock())) {
      return Error{Error::Kind::busy, path_ + " is being written by another pipeline or process",
                   "give each destination a file of its own"};
    }
    if (const std::string start = PENSTOCK_TRY(file.read_at(0, preamble_.size()));
        !start.empty() && start != preamble_) {
      return fatal_error(
          fmt::format("{} does not start with {}, as a file of this format must", path_, printable(preamble_)),
          "move the file away, or choose another path");
    }
    PENSTOCK_TRY(sync_parent_folder(path_));
    file_ = std::move(file);
    return {};
  }

  /// Keeps each delivery that arrived whole, and cuts a torn one. False if this is not the file that the state knows.
  Result<bool> recover(std::string_view saved, std::span<const std::string> intents) {
    Unpacker unpacker(saved);
    const std::string saved_path = unpacker.text();
    const Fingerprint synced = Fingerprint::unpack(unpacker);
    PENSTOCK_TRY(unpacker.finish());

    const std::uint64_t size = PENSTOCK_TRY(file_.inspect()).size;
    if (size == preamble_.size() && synced.size == 0 && size > 0) return false;
    if (size <= preamble_.size() && synced.size > size) {
      log::info(
          fmt::format("{}: {} is new or was emptied; it gets only records not delivered before", context_.id, path_));
      return false;
    }
    const Audit audit = PENSTOCK_TRY(audit_end(file_, synced.size, intents));
    if (!PENSTOCK_TRY(synced.matches(file_)) || !audit.all_ours) {
      if (saved_path != path_) return false;
      return changed_by_another(synced.size, size);
    }
    if (size > audit.whole_until) {
      log::info(fmt::format("{}: cutting {} of a write that was interrupted from the end of {}", context_.id,
                            describe_bytes(size - audit.whole_until), path_));
      PENSTOCK_TRY(file_.truncate(audit.whole_until));
    }
    for (const Mark& mark : audit.marks) unsaved_marks_[mark.key()] = mark;
    content_ = PENSTOCK_TRY(Trail::of(file_, audit.whole_until));
    return true;
  }

  /// Goes on after whatever the file holds. None of it is ours to cut, so an unended last line is only ended.
  Status adopt() {
    content_ = PENSTOCK_TRY(Trail::of(file_, PENSTOCK_TRY(file_.inspect()).size));
    if (content_.size() <= preamble_.size() || content_.tail().ends_with('\n')) return {};
    log::warn(fmt::format("{}: {} ends in the middle of a line; adding a newline", context_.id, path_));
    std::string_view newline = "\n";
    PENSTOCK_TRY(file_.write(newline));
    content_.append("\n");
    return {};
  }

  Status start_if_empty() {
    if (content_.size() > 0 || preamble_.empty()) return {};
    std::string_view unwritten = preamble_;
    if (Status status = file_.write(unwritten); !status.ok()) return cut_back(std::move(status));
    content_.append(preamble_);
    announced_ = false;
    intents_are_void_ = true;
    return {};
  }

  /// A file that was moved away, deleted or emptied is taken as rotated.
  Status follow_rotation() {
    if (file_.is_open()) {
      const FileFacts ours = PENSTOCK_TRY(file_.inspect());
      const std::optional<FileFacts> named = PENSTOCK_TRY(inspect_path(path_));
      if (named && named->identity == ours.identity) {
        if (ours.size == content_.size()) return {};
        if (ours.size != 0) return changed_by_another(content_.size(), ours.size);
      }
      PENSTOCK_TRY(file_.sync());
      file_ = {};  // Before all else, since a deleted file keeps its space while it is open.
      log::info(fmt::format("{}: {} was rotated; going on in the file that now has that name", context_.id, path_));
    }
    PENSTOCK_TRY(save());
    PENSTOCK_TRY(open_and_lock());
    intents_are_void_ = true;
    return adopt();
  }

  Status announce(std::span<const Delivery> deliveries) {
    if (intents_are_void_) PENSTOCK_TRY(sync());
    std::string key = fmt::format("{}{:020}", intent_prefix, intent_keys_.size());
    StateChanges changes;
    changes.put(context_.state_owner, key, describe_intent(content_.size(), deliveries));
    PENSTOCK_TRY(context_.state.commit(changes));
    intent_keys_.push_back(std::move(key));
    announced_ = true;
    return {};
  }

  /// False if the delivery has to be written again.
  Result<bool> append(const Delivery& delivery) {
    std::string_view unwritten = delivery.bytes;
    Status status = file_.write(unwritten);
    const std::uint64_t added = delivery.bytes.size() - unwritten.size();
    const std::uint64_t size = PENSTOCK_TRY(file_.inspect()).size;
    if (size != content_.size() + added) {
      if (size != added && size != 0) return changed_by_another(content_.size() + added, size);
      // Emptied just before this write, or just after it.
      content_ = {};
      announced_ = false;
      intents_are_void_ = true;
      if (size != 0 && !preamble_.empty()) {
        PENSTOCK_TRY(cut_back(std::move(status)));
        return false;
      }
    }
    if (!status.ok()) return cut_back(std::move(status));
    if (size != 0) content_.append(delivery.bytes);
    unsaved_marks_[delivery.mark->key()] = *delivery.mark;
    return true;
  }

  /// Undoes the last write and passes its outcome on. While a full disk is waited out, readers should not find half a
  /// record.
  Status cut_back(Status outcome) {
    if (const Status cut = file_.truncate(content_.size()); !cut.ok()) return fatal_error(cut.error().message);
    return outcome;
  }

  [[nodiscard]] Error changed_by_another(std::uint64_t known_size, std::uint64_t size) const {
    return fatal_error(
        fmt::format("{} was changed by something else: it has {}, and is not the {} that this pipeline left", path_,
                    describe_count(size, "byte"), describe_count(known_size, "byte")),
        "undo the change, or move the file away; a new one then gets the records that were not yet delivered");
  }

  Context context_;
  std::string path_;
  std::string_view preamble_;
  File file_;
  Trail content_;
  // Since the last sync.
  std::vector<std::string> intent_keys_;
  Marks unsaved_marks_;
  bool intents_are_void_ = false;  // They describe a file that was rotated.
  // Where a write that failed goes on when it is repeated.
  std::size_t written_ = 0;
  bool announced_ = false;
};

}  // namespace

std::unique_ptr<Destination> make_file_destination(const Context& context, std::string path,
                                                   std::string_view preamble) {
  return std::make_unique<FileDestination>(context, std::move(path), preamble);
}

}  // namespace penstock::file
