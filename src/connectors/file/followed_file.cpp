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

Result<bool> Bookmark::goes_on_in(Content& content) const {
  const FileFacts facts = PENSTOCK_TRY(content.file().inspect());
  const bool is_copy =
      modified_nanos(facts) == modified || compression_of(name) != compression_of(content.file().name());
  // A file that cannot be unpacked is no copy. Reading it will say what is wrong.
  const Result<bool> starts_alike = passed.matches(content);
  if (!starts_alike.ok() || !*starts_alike) return false;
  return unfinished || is_copy || (newlines > 1 && !PENSTOCK_TRY(content.read_at(passed.size, 1)).empty());
}

std::string Bookmark::pack() const {
  Packer packer;
  packer.text(name).number(identity.inode).number(identity.birth);
  passed.pack(packer);
  return packer.number(newlines)
      .number(passed_in_block)
      .text(context)
      .number(unfinished ? 1 : 0)
      .number(modified)
      .take();
}

Result<Bookmark> Bookmark::unpack(std::string_view note) {
  Unpacker from(note);
  Bookmark bookmark{.name = from.text(),
                    .identity = {from.number(), from.number()},
                    .passed = Fingerprint::unpack(from),
                    .newlines = from.number(),
                    .passed_in_block = from.number(),
                    .context = from.text(),
                    .unfinished = from.number() != 0,
                    .modified = from.number()};
  PENSTOCK_TRY(from.finish());
  return bookmark;
}

FollowedFile::FollowedFile(const Reading& reading, std::unique_ptr<Content> content, FileIdentity identity,
                           std::string name)
    : reading_(reading), content_(std::move(content)), place_{std::move(name), identity} {
  sent_.epoch = next_epoch();
  sent_.partition = std::to_string(sent_.epoch);
}

Status FollowedFile::resume(const Resume& resume) {
  sent_.partition = resume.furthest.partition;
  sent_.epoch = resume.furthest.epoch;
  const Bookmark furthest = PENSTOCK_TRY(Bookmark::unpack(resume.furthest.note));
  const bool is_untouched = modified_nanos(PENSTOCK_TRY(content_->file().inspect())) == furthest.modified;
  if (content_->is_compressed() && is_untouched && !furthest.unfinished && resume.position &&
      !resume.furthest.is_past(*resume.position)) {
    finished_at_ = furthest.modified;
  } else if (!PENSTOCK_TRY(furthest.passed.matches(*content_))) {
    start_again();
    return {};
  }
  if (resume.position) {
    const Bookmark saved = PENSTOCK_TRY(Bookmark::unpack(resume.position->note));
    place_ = {place_.name, place_.identity, saved.passed, saved.newlines, saved.passed_in_block, saved.context};
  }
  return {};
}

Result<bool> FollowedFile::move_to(std::unique_ptr<Content>& successor, FileIdentity identity) {
  if (!PENSTOCK_TRY(content_->file().inspect()).is_deleted) return false;
  Bookmark here = place_;
  if (progress_) {
    here.passed = progress_->used.fingerprint();
    here.newlines = progress_->reader.place().newlines;
  }
  if (here.passed.size == 0 || !PENSTOCK_TRY(here.goes_on_in(*successor))) return false;
  if (progress_) rest();
  content_ = std::move(successor);
  place_.identity = identity;
  seen_.reset();
  return true;
}

void FollowedFile::park() {
  if (progress_) rest();
  if (content_) parked_path_ = std::exchange(content_, nullptr)->file().name();
}

Result<bool> FollowedFile::unpark() {
  if (content_) return true;
  if (!PENSTOCK_TRY(inspect_path(parked_path_))) return false;
  File file = PENSTOCK_TRY(File::open(parked_path_, O_RDONLY));
  if (PENSTOCK_TRY(file.inspect()).identity != place_.identity) return false;
  content_ = reading_.content_of(std::move(file));
  PENSTOCK_TRY(content_->look(seen_->size));
  return true;
}

Status FollowedFile::look() {
  const FileFacts facts = PENSTOCK_TRY(content_->file().inspect());
  if (seen_ && seen_->size == facts.size && seen_->modified == facts.modified) return {};
  // A file found at the start may have been quiet for long. Later, this clock is safer than the file system's.
  const auto age =
      std::clamp<Duration>(std::chrono::system_clock::now() - facts.modified, {}, reading_.last_line_delay);
  changed_at_ = Clock::now() - (seen_ ? Duration() : age);
  seen_ = facts;
  needs_check_ = finished_at_ != modified_nanos(facts);
  if (progress_) progress_->offered_pause = progress_->offered_last_line = false;
  return content_->look(facts.size);
}

Result<bool> FollowedFile::read(Batch& batch, bool is_final) {
  while ((progress_ || needs_check_) && !reading_.context.stop.raised()) {
    if (!progress_) PENSTOCK_TRY(wake_up());
    Progress& progress = *progress_;
    if (progress.reader.failure()) return *progress.reader.failure();
    Framer::More more = Framer::More::coming;
    if (progress.reader.needs_bytes() && (needs_check_ || content_->may_have_more_after(progress.read_to))) {
      if (!PENSTOCK_TRY(read_more())) {
        start_again();
        continue;
      }
    } else if (progress.reader.needs_bytes()) {
      const std::optional<Framer::More> offer = PENSTOCK_TRY(offer_at_end(is_final));
      if (!offer) break;
      more = *offer;
    }
    take(batch, more);
    if (!batch.records.empty()) return true;
    batch.clear();
  }
  return false;
}

Result<std::optional<Framer::More>> FollowedFile::offer_at_end(bool is_final) {
  std::optional<Framer::More> offer;
  Progress& progress = *progress_;
  if (!progress.reader.expects_more() && !content_->is_cut_short()) {
    rest();
    return offer;
  }
  progress.reader.shrink();
  if (!progress.reader.is_mid_record()) return offer;
  if (!std::exchange(progress.offered_pause, true)) {
    offer = Framer::More::paused;
  } else if (is_final && !content_->is_cut_short()) {
    offer = Framer::More::none;
  } else if (last_line_due_in() == Duration::zero()) {
    progress.offered_last_line = true;
    if (!content_->is_cut_short() && !PENSTOCK_TRY(has_changed_since_look())) offer = Framer::More::unlikely;
  }
  return offer;
}

Status FollowedFile::wake_up() {
  // Read before the check, so that a change between the two cannot go unseen.
  Trail used = PENSTOCK_TRY(Trail::of(*content_, place_.passed.size));
  if (!PENSTOCK_TRY(place_.passed.matches(*content_))) {
    start_again();
    used = {};
  }
  const std::uint64_t start = used.size();
  std::string last_read(used.tail());
  FrameReader reader(reading_.format.make_framer(place_.context), place_.name,
                     {start, place_.newlines, place_.passed_in_block}, last_read.empty() ? '\n' : last_read.back());
  progress_ = std::make_unique<Progress>(Progress{std::move(reader), std::move(used), start, std::move(last_read)});
  return {};
}

void FollowedFile::rest() {
  place_.passed = progress_->used.fingerprint();
  place_.newlines = progress_->reader.place().newlines;
  place_.passed_in_block = progress_->reader.place().passed;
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
  char* const to = progress.reader.pending().room(reading_.read_bytes());
  // A file that was truncated and refilled at once may be longer than before. A plain one is checked after the read,
  // so that no such change slips between the two; a converted one can only be read forwards, and checks on each look.
  const auto is_unchanged = [&]() -> Result<bool> {
    const std::size_t overlap = progress.last_read.size();
    return PENSTOCK_TRY(content_->read_at(progress.read_to - overlap, overlap)) == progress.last_read;
  };
  if (content_->is_converted() && !PENSTOCK_TRY(is_unchanged())) return false;
  const std::size_t got = PENSTOCK_TRY(content_->read_at(progress.read_to, to, reading_.read_bytes()));
  if (!content_->is_converted() && !PENSTOCK_TRY(is_unchanged())) return false;

  progress.reader.pending().advance_to(to + got);
  progress.read_to += got;
  slide_window(progress.last_read, {to, got});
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
    const bool more_follows =
        progress.reader.expects_more() || content_->may_have_more_after(progress.read_to) || content_->is_cut_short();
    // No run can go on from bytes that were dropped. One that stops at a file's first record should start afresh,
    // perhaps with other settings.
    if (taken.places.front().byte < taken.first_byte || (!has_sent_ && place_.passed.size == 0)) batch.start.reset();
    batch.note_after = [taken, more_follows, &context = batch.format_context, before = progress.used,
                        name = place_.name, identity = place_.identity,
                        modified = modified_nanos(*seen_)](std::size_t count) {
      const StreamPlace place = taken.places[count];
      Trail passed = before;
      passed.append(taken.bytes.substr(0, place.byte - taken.first_byte));
      const bool unfinished = more_follows || count + 1 < taken.places.size();
      return Bookmark{name, identity, passed.fingerprint(), place.newlines, place.passed, context, unfinished, modified}
          .pack();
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

Result<bool> FollowedFile::has_changed_since_look() const {
  return PENSTOCK_TRY(content_->file().inspect()).size != seen_->size;
}

Result<std::optional<std::string>> FollowedFile::unfinished_record() const {
  std::optional<std::string> place;
  if (progress_ && (progress_->reader.expects_more() || content_->is_cut_short()) &&
      !PENSTOCK_TRY(has_changed_since_look())) {
    place = progress_->reader.describe_place();
  }
  return place;
}

std::uint64_t FollowedFile::unread_bytes() const {
  const std::uint64_t passed = progress_ ? progress_->used.size() : place_.passed.size;
  if (!seen_ || (!progress_ && !needs_check_)) return 0;
  return content_ ? content_->unread_after(passed) : seen_->size - std::min(seen_->size, passed);
}

}  // namespace penstock::file
