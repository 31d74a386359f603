#include <fmt/core.h>
#include <unicode/ucnv.h>

#include <array>

#include "core/text.hpp"
#include "core/transcoding.hpp"

namespace penstock {
namespace {

class CharsetDecoder final : public Transcoder {
 public:
  CharsetDecoder(icu::LocalUConverterPointer source, std::string name)
      : source_(std::move(source)), name_(std::move(name)) {
    UErrorCode status = U_ZERO_ERROR;
    ucnv_setToUCallBack(source_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
    utf8_.adoptInstead(ucnv_open("UTF-8", &status));
  }

  Result<std::size_t> convert(std::string_view& input, char* to, std::size_t room) override {
    char* end = to;
    // After bad input, one more round brings out the text before it that is still in the pivot.
    for (bool again = true; again && end == to;) {
      if (failed_) input = {};
      const char* const first = input.empty() ? "" : input.data();
      const char* next = first;
      UErrorCode status = U_ZERO_ERROR;
      ucnv_convertEx(utf8_.getAlias(), source_.getAlias(), &end, to + room, &next, first + input.size(), pivot_.begin(),
                     &pivot_from_, &pivot_to_, pivot_.end(), /*reset=*/0, /*flush=*/0, &status);
      input.remove_prefix(static_cast<std::size_t>(next - first));
      used_ += static_cast<std::size_t>(next - first);
      again = !failed_ && U_FAILURE(status) != 0 && status != U_BUFFER_OVERFLOW_ERROR;
      failed_ = failed_ || again;
    }
    if (end > to || !failed_) return static_cast<std::size_t>(end - to);
    return fatal_error(fmt::format("the bytes before offset {} are not {}", used_, name_),
                       "set charset to the one that the file was saved in");
  }

  [[nodiscard]] bool is_midway() const override {
    UErrorCode status = U_ZERO_ERROR;
    return ucnv_toUCountPending(source_.getAlias(), &status) > 0;
  }

 private:
  icu::LocalUConverterPointer source_;
  icu::LocalUConverterPointer utf8_;
  std::string name_;
  std::array<UChar, 2048> pivot_{};
  UChar* pivot_from_ = pivot_.begin();
  UChar* pivot_to_ = pivot_.begin();
  std::uint64_t used_ = 0;
  bool failed_ = false;
};

}  // namespace

Result<std::unique_ptr<Transcoder>> make_charset_decoder(const std::string& charset) {
  if (ucnv_compareNames(charset.c_str(), "UTF-8") == 0) return std::unique_ptr<Transcoder>();
  UErrorCode status = U_ZERO_ERROR;
  // A name that is no alias would be taken for the path of a data file.
  const bool is_known = ucnv_countAliases(charset.c_str(), &status) > 0;
  icu::LocalUConverterPointer converter(is_known ? ucnv_open(charset.c_str(), &status) : nullptr);
  if (converter.isNull() != 0) {
    return config_error("unknown charset " + quoted(charset),
                        "use a name such as UTF-8, UTF-16, windows-1252 or Shift_JIS");
  }
  return std::unique_ptr<Transcoder>(std::make_unique<CharsetDecoder>(std::move(converter), charset));
}

std::string charset_by_mark(std::string_view head) {
  UErrorCode status = U_ZERO_ERROR;
  const char* const name = ucnv_detectUnicodeSignature(
      head.empty() ? "" : head.data(), static_cast<int>(std::min<std::size_t>(head.size(), 8)), nullptr, &status);
  // UTF-7's mark is plain ASCII that other text may well start with.
  return name == nullptr || std::string_view(name) == "UTF-7" ? "" : name;
}

}  // namespace penstock
