#include <fcntl.h>

#include <mutex>

#include "connectors/file/writing.hpp"
#include "core/file.hpp"
#include "core/log.hpp"

namespace penstock::file {
namespace {

/// Several destinations may share standard output, and a large write to a pipe is not atomic.
struct StandardOutput {
  std::mutex mutex;
  bool has_preamble = false;
};

StandardOutput& standard_output() {
  static StandardOutput shared;
  return shared;
}

class StreamDestination final : public Destination {
 public:
  StreamDestination(std::string path, std::string_view preamble) : path_(std::move(path)), preamble_(preamble) {}

  Result<Marks> open() override {
    output_ = PENSTOCK_TRY(path_ == "-" ? File::duplicate(STDOUT_FILENO, "standard output")
                                        : File::open(path_, O_WRONLY | O_APPEND));
    is_terminal_ = isatty(output_.descriptor()) == 1;
    PENSTOCK_TRY(write_preamble());
    return Marks();
  }

  Status write(std::span<const Delivery> deliveries) override {
    const auto lock = path_ == "-" ? std::unique_lock(standard_output().mutex) : std::unique_lock<std::mutex>();
    if (is_terminal_) log::stop_status();
    for (; next_ < deliveries.size(); ++next_) {
      if (unwritten_.empty()) unwritten_ = deliveries[next_].bytes;
      PENSTOCK_TRY(output_.write(unwritten_));
    }
    next_ = 0;
    return {};
  }

  Status sync() override { return output_.sync(); }

 private:
  Status write_preamble() {
    if (path_ != "-" || preamble_.empty()) return output_.write(preamble_);
    const std::scoped_lock lock(standard_output().mutex);
    if (!standard_output().has_preamble) PENSTOCK_TRY(output_.write(preamble_));
    standard_output().has_preamble = true;
    return {};
  }

  std::string path_;
  std::string_view preamble_;  // What is still to be written of it.
  File output_;
  bool is_terminal_ = false;
  // Where a write that failed goes on when it is repeated.
  std::size_t next_ = 0;
  std::string_view unwritten_;
};

}  // namespace

std::unique_ptr<Destination> make_stream_destination(std::string path, std::string_view preamble) {
  return std::make_unique<StreamDestination>(std::move(path), preamble);
}

}  // namespace penstock::file
