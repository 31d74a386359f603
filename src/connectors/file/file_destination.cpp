#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "connectors/file/content.hpp"
#include "connectors/file/journaled_file.hpp"
#include "connectors/file/writing.hpp"
#include "core/log.hpp"

namespace penstock::file {
namespace {

const Layout no_layout;

const Layout& layout_of(const Delivery& delivery) { return delivery.layout == nullptr ? no_layout : *delivery.layout; }

class FileDestination final : public Destination {
 public:
  FileDestination(const Context& context, Writing writing)
      : id_(context.id), writing_(std::move(writing)), file_(context, writing_.path) {}

  Result<Marks> open() override {
    Marks marks = PENSTOCK_TRY(file_.open());
    const OutputFormat& format = writing_.format;
    if (format.fixed_layout && (file_.size() == 0 || file_.is_foreign())) PENSTOCK_TRY(make_fit(*format.fixed_layout));
    if (format.continue_after && file_.size() > 0)
      format.continue_after(PENSTOCK_TRY(read_start(std::size_t{1} << 20)));
    return marks;
  }

  Status write(std::span<const Delivery> deliveries) override {
    // Also on a retry: removing the output is one way to make room.
    PENSTOCK_TRY(file_.follow_rotation());
    while (written_ < deliveries.size()) {
      const std::span rest = deliveries.subspan(written_);
      const Layout& layout = layout_of(rest.front());
      // A delivery with no bytes only moves a mark, and fits any file.
      if (!rest.front().bytes.empty()) PENSTOCK_TRY(make_fit(layout));
      const auto end = std::ranges::find_if(rest.subspan(1), [&](const Delivery& next) {
        return !next.bytes.empty() && (rest.front().bytes.empty() || layout_of(next) != layout);
      });
      PENSTOCK_TRY(file_.append({rest.begin(), end}, !layout.header.empty(), written_));
    }
    written_ = 0;
    return {};
  }

  Status sync() override { return file_.sync(); }

  Status close() override {
    PENSTOCK_TRY(file_.follow_rotation());
    if (file_.size() == 0 && writing_.compression != Compression::none) {
      // Other tools take no bytes at all for a file that was cut short.
      Buffer nothing;
      compress(writing_.compression, "", nothing);
      PENSTOCK_TRY(append_stored(nothing.view()));
    }
    return file_.finish();
  }

 private:
  /// Leaves the file ready for records of `layout`.
  Status make_fit(const Layout& layout) {
    while (fitted_generation_ != file_.generation() || fitted_ != layout) {
      const std::uint64_t generation = file_.generation();
      const bool is_empty = file_.size() == 0 || PENSTOCK_TRY(read_start(1)).empty();
      if (!is_empty && !PENSTOCK_TRY(can_go_on(layout))) {
        PENSTOCK_TRY(roll_over());
        continue;
      }
      file_.set_trailer(writing_.stored(layout.trailer));
      if (is_empty) {
        PENSTOCK_TRY(append_own(layout.header));
      } else if (file_.is_foreign() && ends_within_a_line(layout)) {
        log::warn(fmt::format("{}: {} ends in the middle of a line; adding a newline", id_, file_.path()));
        PENSTOCK_TRY(append_own("\n"));
      }
      fitted_ = layout;
      fitted_generation_ = generation;
    }
    return {};
  }

  Result<bool> can_go_on(const Layout& layout) {
    if (PENSTOCK_TRY(read_start(layout.header.size())) != layout.header) return false;
    if (!file_.is_foreign()) return true;
    // Another's trailer is not ours to cut, and nothing can follow half a block.
    return layout.trailer.empty() &&
           (writing_.compression != Compression::none || file_.tail().ends_with(layout.block_end));
  }

  [[nodiscard]] bool ends_within_a_line(const Layout& layout) const {
    return !writing_.format.is_binary && writing_.compression == Compression::none &&
           file_.size() > layout.header.size() && !file_.tail().ends_with('\n');
  }

  Status roll_over() {
    const std::string finished = file_.path();
    if (file_.is_foreign()) {
      return fatal_error(finished +
                             " holds data that these records cannot follow: another format, header or schema, "
                             "or a finished document",
                         "move the file away, or choose another path");
    }
    PENSTOCK_TRY(file_.roll_over());
    log::warn(
        fmt::format("{}: the records no longer fit the header of {}; going on in {}", id_, finished, file_.path()));
    return {};
  }

  Status append_own(std::string_view bytes) { return bytes.empty() ? Status() : append_stored(writing_.stored(bytes)); }

  Status append_stored(std::string_view stored) {
    const Delivery delivery{.bytes = stored};
    std::size_t written = 0;
    return file_.append({&delivery, 1}, /*needs_header=*/false, written);
  }

  Result<std::string> read_start(std::size_t count) const {
    if (count == 0) return std::string();
    return Content(PENSTOCK_TRY(File::open(file_.path(), O_RDONLY)), writing_.compression, nullptr).read_at(0, count);
  }

  std::string id_;
  Writing writing_;
  JournaledFile file_;
  std::optional<Layout> fitted_;
  std::uint64_t fitted_generation_ = 0;
  std::size_t written_ = 0;  // Where a write that failed goes on when it is repeated.
};

}  // namespace

std::unique_ptr<Destination> make_file_destination(const Context& context, Writing writing) {
  return std::make_unique<FileDestination>(context, std::move(writing));
}

}  // namespace penstock::file
