#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/transcoding.hpp"
#include "plugin/format.hpp"

namespace penstock::file {

/// Reads up to `count` bytes. Gives 0 if there are none for now.
using ReadSome = std::function<Result<std::size_t>(char* to, std::size_t count)>;
/// Given the first bytes of a stream, picks what converts it; null if it is to stay as it is.
using ChooseTranscoder = std::function<Result<std::unique_ptr<Transcoder>>(std::string_view head)>;

/// The bytes of another reader, converted. After bad input every read fails.
class DecodingReader {
 public:
  DecodingReader(ReadSome source, ChooseTranscoder choose) : source_(std::move(source)), choose_(std::move(choose)) {}

  Result<std::size_t> read_some(char* to, std::size_t count);
  /// Whether the source would be cut short if it ended where it last gave nothing.
  [[nodiscard]] bool is_midway() const { return transcoder_ && transcoder_->is_midway(); }

 private:
  Result<bool> refill();

  ReadSome source_;
  ChooseTranscoder choose_;  // Null once it was asked.
  std::unique_ptr<Transcoder> transcoder_;
  Buffer memory_;
  std::string_view input_;
  std::optional<Error> failure_;
};

ChooseTranscoder choose_decompressor(Compression compression);
/// Both arguments must outlive the result. A byte-order mark decides, then the `charset` setting, then what the text
/// says of itself.
ChooseTranscoder choose_charset(const InputFormat& format, const std::string& charset);

}  // namespace penstock::file
