#include <fcntl.h>

#include <mutex>

#include "connectors/file/writing.hpp"
#include "core/file.hpp"
#include "core/log.hpp"

namespace penstock::file {
namespace {

class StreamDestination final : public Destination {
 public:
  explicit StreamDestination(std::string path) : path_(std::move(path)) {}

  Result<Marks> open() override {
    output_ = PENSTOCK_TRY(path_ == "-" ? File::duplicate(STDOUT_FILENO, "standard output")
                                        : File::open(path_, O_WRONLY | O_APPEND));
    is_terminal_ = isatty(output_.descriptor()) == 1;
    return Marks();
  }

  Status write(std::span<const Delivery> deliveries) override {
    // Several destinations may share standard output, and a large write to a pipe is not atomic.
    static std::mutex standard_output;
    const auto lock = path_ == "-" ? std::unique_lock(standard_output) : std::unique_lock<std::mutex>();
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
  std::string path_;
  File output_;
  bool is_terminal_ = false;
  // Where a write that failed goes on when it is repeated.
  std::size_t next_ = 0;
  std::string_view unwritten_;
};

}  // namespace

std::unique_ptr<Destination> make_stream_destination(std::string path) {
  return std::make_unique<StreamDestination>(std::move(path));
}

}  // namespace penstock::file
