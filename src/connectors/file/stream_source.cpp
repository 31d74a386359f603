#include <fcntl.h>

#include "connectors/file/reading.hpp"
#include "core/file.hpp"
#include "core/log.hpp"
#include "plugin/frame_reader.hpp"

namespace penstock::file {
namespace {

class StreamSource final : public Source {
 public:
  explicit StreamSource(Reading reading)
      : reading_(std::move(reading)),
        reader_(reading_.format.make_framer(""), is_standard_input() ? "standard input" : reading_.path) {}

  Status open(const std::vector<Resume>& partitions) override {
    std::uint64_t latest = 0;
    for (const Resume& resume : partitions) latest = std::max(latest, resume.furthest.epoch);
    epoch_ = next_epoch(latest);
    // Without O_NONBLOCK, opening a pipe would wait for a writer, deaf to the stop signal.
    input_ = PENSTOCK_TRY(is_standard_input() ? File::duplicate(STDIN_FILENO, "standard input")
                                              : File::open(reading_.path, O_RDONLY | O_NONBLOCK));
    return {};
  }

  Result<Read> read(Batch& batch) override {
    if (reader_.needs_bytes() && at_end_) {
      if (!reader_.expects_more()) return Read::ended;
      return fatal_error(reader_.describe_place() + ": the input ends in the middle of an array",
                         "all before it was delivered");
    }
    if (reader_.needs_bytes()) {
      const StopSignal& stop = reading_.context.stop;
      if (stop.raised() || !stop.wait_readable(input_.descriptor(), StopSignal::forever)) {
        if (reader_.is_mid_record()) log::warn(reader_.describe_place() + ": stopped in the middle of this record");
        return Read::ended;
      }
      PENSTOCK_TRY(read_what_is_ready());
    }
    batch.epoch = epoch_;
    reader_.take(batch, reading_.metadata(reading_.path, batch.values), reading_.context.batch_records,
                 at_end_ ? Framer::More::none : Framer::More::coming);
    return Read::more;
  }

 private:
  [[nodiscard]] bool is_standard_input() const { return reading_.path == "-"; }

  /// A pipe gives little at a time, so several reads may make up one batch.
  Status read_what_is_ready() {
    std::size_t wanted = reading_.read_bytes();
    do {
      char* const to = reader_.pending().room(wanted);
      const std::size_t got = PENSTOCK_TRY(input_.read_some(to, wanted));
      reader_.pending().advance_to(to + got);
      wanted -= got;
      at_end_ = got == 0;
    } while (!at_end_ && wanted > 0 && reading_.context.stop.wait_readable(input_.descriptor(), {}));
    return {};
  }

  Reading reading_;
  FrameReader reader_;
  File input_;
  std::uint64_t epoch_ = 0;
  bool at_end_ = false;
};

}  // namespace

std::unique_ptr<Source> make_stream_source(Reading reading) {
  return std::make_unique<StreamSource>(std::move(reading));
}

}  // namespace penstock::file
