#include <fcntl.h>

#include <mutex>

#include "connectors/file/writing.hpp"
#include "core/file.hpp"
#include "core/log.hpp"

namespace penstock::file {
namespace {

/// Several destinations may share standard output, where a large write is not atomic and a header stands once.
struct Stream {
  std::mutex mutex;
  std::optional<Layout> layout;
  std::size_t writers = 0;
};

std::shared_ptr<Stream> stream_for(const std::string& path) {
  static const auto standard_output = std::make_shared<Stream>();
  return path == "-" ? standard_output : std::make_shared<Stream>();
}

class StreamDestination final : public Destination {
 public:
  explicit StreamDestination(Writing writing) : writing_(std::move(writing)), stream_(stream_for(writing_.path)) {
    const std::scoped_lock lock(stream_->mutex);
    ++stream_->writers;
  }

  Result<Marks> open() override {
    output_ = PENSTOCK_TRY(writing_.path == "-" ? File::duplicate(STDOUT_FILENO, "standard output")
                                                : File::open(writing_.path, O_WRONLY | O_APPEND));
    is_terminal_ = isatty(output_.descriptor()) == 1;
    const std::scoped_lock lock(stream_->mutex);
    PENSTOCK_TRY(start(writing_.format.fixed_layout.get()));
    return Marks();
  }

  Status write(std::span<const Delivery> deliveries) override {
    const std::scoped_lock lock(stream_->mutex);
    if (is_terminal_) log::stop_status();
    for (; next_ < deliveries.size(); ++next_) {
      PENSTOCK_TRY(start(deliveries[next_].layout));
      PENSTOCK_TRY(put(deliveries[next_].bytes));
    }
    next_ = 0;
    return {};
  }

  Status sync() override { return output_.sync(); }

  Status close() override {
    const std::scoped_lock lock(stream_->mutex);
    if (stream_->writers == 1 && stream_->layout) PENSTOCK_TRY(put(writing_.stored(stream_->layout->trailer)));
    --stream_->writers;
    return {};
  }

 private:
  Status start(const Layout* layout) {
    if (layout == nullptr || stream_->layout == *layout) return {};
    if (stream_->layout) {
      return fatal_error(
          "the records no longer fit the header that was written to " + output_.name(),
          "write to a regular file, which goes on in a new one, or give the format its columns or schema");
    }
    PENSTOCK_TRY(put(writing_.stored(layout->header)));
    stream_->layout = *layout;
    return {};
  }

  /// After a failure, a call with the same bytes writes the rest of them.
  Status put(std::string_view bytes) {
    std::string_view unwritten = bytes.substr(put_already_);
    Status status = output_.write(unwritten);
    put_already_ = status.ok() ? 0 : bytes.size() - unwritten.size();
    return status;
  }

  Writing writing_;
  std::shared_ptr<Stream> stream_;
  File output_;
  bool is_terminal_ = false;
  // Where a write that failed goes on when it is repeated.
  std::size_t next_ = 0;
  std::size_t put_already_ = 0;
};

}  // namespace

std::unique_ptr<Destination> make_stream_destination(Writing writing) {
  return std::make_unique<StreamDestination>(std::move(writing));
}

}  // namespace penstock::file
