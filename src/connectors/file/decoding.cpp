#include "connectors/file/decoding.hpp"

#include <algorithm>

namespace penstock::file {

Result<std::size_t> DecodingReader::read_some(char* to, std::size_t count) {
  if (choose_) {
    if (input_.empty() && !PENSTOCK_TRY(refill())) return std::size_t{0};
    transcoder_ = PENSTOCK_TRY(choose_(input_));
    choose_ = nullptr;
  }
  if (!transcoder_) {
    if (input_.empty()) return source_(to, count);
    const std::size_t size = input_.copy(to, count);
    input_.remove_prefix(size);
    return size;
  }
  while (!failure_) {
    Result<std::size_t> written = transcoder_->convert(input_, to, count);
    if (!written.ok()) {
      failure_ = written.error();
    } else if (*written > 0 || (input_.empty() && !PENSTOCK_TRY(refill()))) {
      return written;
    }
  }
  return *failure_;
}

Result<bool> DecodingReader::refill() {
  constexpr std::size_t step = std::size_t{64} << 10;
  char* const first = memory_.room(step);
  input_ = {first, PENSTOCK_TRY(source_(first, step))};
  return !input_.empty();
}

ChooseTranscoder choose_decompressor(Compression compression) {
  if (compression == Compression::none) return nullptr;
  return [compression](std::string_view /*head*/) -> Result<std::unique_ptr<Transcoder>> {
    return make_decompressor(compression);
  };
}

ChooseTranscoder choose_charset(const InputFormat& format, const std::string& charset) {
  return [&](std::string_view head) -> Result<std::unique_ptr<Transcoder>> {
    std::string name = format.is_text ? charset_by_mark(head) : "";
    if (name.empty()) name = charset;
    if (name.empty() && format.declared_charset != nullptr) name = format.declared_charset(head);
    Result<std::unique_ptr<Transcoder>> decoder = make_charset_decoder(name.empty() ? "UTF-8" : name);
    if (!decoder.ok()) return fatal_error(decoder.error().message, decoder.error().remedy);
    return decoder;
  };
}

}  // namespace penstock::file
