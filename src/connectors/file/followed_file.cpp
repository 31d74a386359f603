#include "connectors/file/followed_file.hpp"

#include <fcntl.h>

#include <algorithm>

#include "core/log.hpp"

namespace penstock::file {

namespace {
std::uint64_t modified_nanos(const FileFacts& facts) {
  return static_cast<std::uint64_t>(Duration(facts.modified.time_since_epoch()).count());
}
}  // namespace

Result<bool> Bookmark::goes_on_in(const File& file) const {
  const FileFacts facts = PENSTOCK_TRY(file.inspect());
  const bool has_grown = facts.size > passed.size && (newlines > 1);
  return (unfinished || has_grown || modified_nanos(facts) == modified) && PENSTOCK_TRY(passed.matches(file));
}

std::string Bookmark::pack() const {
  Packer packer;
  packer.text(name).number(identity.inode).number(identity.birth);
  passed.pack(packer);
  return packer.number(newlines).text(context).number(unfinished ? 1 : 0).number(modified).take();
}

Result<Bookmark> Bookmark::unpack(std::string_view note) {
  Unpacker from(note);
  Bookmark bookmark{.name = from.text(),
                    .identity = {from.number(), from.number()},
                    .passed = Fingerprint::unpack(from),
                    .newlines = from.number(),
                    .context = from.text(),
                    .unfinished = from.number() != 0,
                    .modified = from.number()};
  PENSTOCK_TRY(from.finish());
  return bookmark;
}

FollowedFile::FollowedFile(const Reading& reading, File file, FileIdentity identity, std::string name)
    : reading_(reading), file_(std::move(file)), place_{std::move(name), identity} {
  sent_.epoch = next_epoch();
  sent_.partition = std::to_string(sent_.epoch);
}

Status FollowedFile::resume(const Resume& resume) {
  sent_.partition = resume.furthest.partition;
  sent_.epoch = resume.furthest.epoch;
  const Bookmark furthest = PENSTOCK_TRY(Bookmark::unpack(resume.furthest.note));
  if (!PENSTOCK_TRY(furthest.passed.matches(file_))) {
    start_again();
  } else if (resume.position) {
    const Bookmark saved = PENSTOCK_TRY(Bookmark::unpack(resume.position->note));
    place_ = {place_.name, place_.identity, saved.passed, saved.newlines, saved.context};
  }
  return {};
}

Result<bool> FollowedFile::move_to(File& successor, FileIdentity identity) {
  if (!PENSTOCK_TRY(file_.inspect()).is_deleted) return false;
  Bookmark here = place_;
  if (progress_) {
    here.passed = progress_->used.fingerprint();
    here.newlines = progress_->reader.place().newlines;
  }
  if (!PENSTOCK_TRY(here.goes_on_in(successor))) return false;
  if (progress_) rest();
  file_ = std::move(successor);
  place_.identity = identity;
  seen_.reset();
  return true;
}

void FollowedFile::park() {
  if (progress_) rest();
  if (file_.is_open()) parked_path_ = std::exchange(file_, {}).name();
}

Result<bool> FollowedFile::unpark() {
  if (file_.is_open()) return true;
  const std::optional<FileFacts> facts = PENSTOCK_TRY(inspect_path(parked_path_));
  if (!facts) return false;
  File file = PENSTOCK_TRY(File::open(parked_path_, O_RDONLY));
  if (PENSTOCK_TRY(file.inspect()).identity != place_.identity) return false;
  file_ = std::move(file);
  return true;
}

Status FollowedFile::look() {
  const FileFacts facts = PENSTOCK_TRY(file_.inspect());
  if (seen_ && seen_->size == facts.size && seen_->modified == facts.modified) return {};
  // A file found at the start may have been quiet for long. Later, this clock is safer than the file system's.
  const auto age =
      std::clamp<Duration>(std::chrono::system_clock::now() - facts.modified, {}, reading_.last_line_delay);
  changed_at_ = Clock::now() - (seen_ ? Duration() : age);
  seen_ = facts;
  needs_check_ = true;
  if (progress_) progress_->offered_last_line = false;
  return {};
}

Result<bool> FollowedFile::read(Batch& batch, bool is_final) {
  while ((progress_ || needs_check_) && !reading_.context.stop.raised()) {
    if (!progress_) PENSTOCK_TRY(wake_up());
    Progress& progress = *progress_;
    Framer::More more = Framer::More::coming;
    if (progress.reader.needs_bytes() && (needs_check_ || progress.read_to < seen_->size)) {
      if (!PENSTOCK_TRY(read_more())) {
        start_again();
        continue;
      }
    } else if (progress.reader.needs_bytes()) {
      if (!progress.reader.is_mid_record()) {
        progress.reader.expects_more() ? progress.reader.shrink() : rest();
        break;
      }
      progress.reader.shrink();
      if (!is_final && last_line_due_in() != Duration::zero()) break;
      progress.offered_last_line = true;
      if (!is_final && PENSTOCK_TRY(has_changed_since_look())) break;
      more = is_final ? Framer::More::none : Framer::More::unlikely;
    }
    take(batch, more);
    if (!batch.records.empty()) return true;
    batch.clear();
  }
  return false;
}

Status FollowedFile::wake_up() {
  // Read before the check, so that a change between the two cannot go unseen.
  Trail used = PENSTOCK_TRY(Trail::of(file_, place_.passed.size));
  if (!PENSTOCK_TRY(place_.passed.matches(file_))) {
    start_again();
    used = {};
  }
  const std::uint64_t start = used.size();
  std::string last_read(used.tail());
  FrameReader reader(reading_.format.make_framer(place_.context), place_.name, {start, place_.newlines},
                     last_read.empty() ? '\n' : last_read.back());
  progress_ = std::make_unique<Progress>(Progress{std::move(reader), std::move(used), start, std::move(last_read)});
  return {};
}

void FollowedFile::rest() {
  place_.passed = progress_->used.fingerprint();
  place_.newlines = progress_->reader.place().newlines;
  place_.context = progress_->reader.context();
  progress_.reset();
}

void FollowedFile::start_again() {
  log::info(reading_.context.id + ": " + place_.name + " was truncated or rewritten; reading it from the start");
  place_ = {place_.name, place_.identity};
  sent_.epoch = next_epoch(sent_.epoch);
  has_sent_ = false;
  progress_.reset();
  needs_check_ = true;
}

Result<bool> FollowedFile::read_more() {
  Progress& progress = *progress_;
  const std::size_t wanted =
      std::min<std::uint64_t>(reading_.read_bytes(), seen_->size - std::min(seen_->size, progress.read_to));
  char* const to = progress.reader.pending().room(wanted);
  const std::size_t got = PENSTOCK_TRY(file_.read_at(progress.read_to, to, wanted));
  // Checked after the read: a file that was truncated and refilled at once may be longer than before.
  const std::size_t overlap = progress.last_read.size();
  if (PENSTOCK_TRY(file_.read_at(progress.read_to - overlap, overlap)) != progress.last_read) return false;

  progress.reader.pending().advance_to(to + got);
  progress.read_to += got;
  slide_window(progress.last_read, {to, got});
  if (got < wanted) seen_->size = progress.read_to;
  needs_check_ = false;
  return true;
}

void FollowedFile::take(Batch& batch, Framer::More more) {
  Progress& progress = *progress_;
  const FrameReader::Taken taken =
      progress.reader.take(batch, reading_.metadata(place_.name, batch.values), reading_.context.batch_records, more);
  if (taken.bytes.empty()) return;
  progress.used.skip_to(taken.first_byte);
  if (!batch.records.empty()) {
    batch.partition = sent_.partition;
    batch.epoch = sent_.epoch;
    const bool more_follows = progress.reader.is_mid_record() || progress.read_to < seen_->size;
    if (taken.places.front().byte < taken.first_byte) batch.start.reset();  // Those bytes were dropped.
    batch.note_after = [taken, more_follows, before = progress.used, name = place_.name, identity = place_.identity,
                        modified = modified_nanos(*seen_)](std::size_t count) {
      const StreamPlace place = taken.places[count];
      Trail passed = before;
      passed.append(taken.bytes.substr(0, place.byte - taken.first_byte));
      const bool unfinished = more_follows || count + 1 < taken.places.size();
      return Bookmark{name, identity, passed.fingerprint(), place.newlines, taken.context, unfinished, modified}.pack();
    };
    sent_.offset = batch.offsets.back();
    has_sent_ = true;
  }
  progress.used.append(taken.bytes);
}

std::optional<Duration> FollowedFile::last_line_due_in() const {
  if (!progress_ || !progress_->reader.is_mid_record() || progress_->offered_last_line) return std::nullopt;
  return std::max<Duration>(reading_.last_line_delay - quiet_time(), {});
}

Result<bool> FollowedFile::has_changed_since_look() const { return PENSTOCK_TRY(file_.inspect()).size != seen_->size; }

Result<std::optional<std::string>> FollowedFile::unfinished_record() const {
  std::optional<std::string> place;
  if (progress_ && progress_->reader.expects_more() && !PENSTOCK_TRY(has_changed_since_look())) {
    place = progress_->reader.describe_place();
  }
  return place;
}

std::uint64_t FollowedFile::unread_bytes() const {
  const std::uint64_t passed = progress_ ? progress_->used.size() : place_.passed.size;
  return seen_ ? seen_->size - std::min(seen_->size, passed) : 0;
}

}  // namespace penstock::file
