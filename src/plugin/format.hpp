#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/buffer.hpp"
#include "plugin/processor.hpp"

namespace penstock {

/// What a Framer found at the start of the bytes that it was given.
struct Frame {
  enum class Kind : std::uint8_t {
    record,
    filler,       ///< Blank lines, separators and the like.
    new_context,  ///< Filler that changed the framer's `context()`.
    incomplete,   ///< More bytes are needed.
  };

  Kind kind = Kind::incomplete;
  std::size_t size = 0;      ///< Of the record's own bytes.
  std::size_t consumed = 0;  ///< With what ends it.
  std::size_t newlines = 0;  ///< Among the consumed bytes.
};

/// Finds where records end in a stream of bytes, without decoding them. It runs on the source's one thread,
/// so it does as little as it can, and it gives a malformed record an end that spares its neighbours.
class Framer {
 public:
  /// What is known of the bytes that will follow those given.
  enum class More : std::uint8_t {
    coming,
    unlikely,  ///< The writer has been quiet for a while: end the last record if it looks whole.
    none,
  };

  virtual ~Framer() = default;

  /// `bytes` is not empty and starts where the last frame ended. After `incomplete`, the next call starts with the
  /// same bytes, which need not be searched again. With `More::none` the answer is never `incomplete`.
  /// A `record` may be asked for again.
  virtual Frame next(std::string_view bytes, More more) = 0;
  /// After `incomplete`: the first `count` bytes are dropped, and the next call starts in the middle of the record.
  virtual void drop_front(std::size_t count) = 0;

  /// Whether a stream that ended between two frames here would be cut short, as inside a JSON array.
  [[nodiscard]] virtual bool expects_more() const { return false; }
  /// What a new framer must be given in order to go on from here. Stored in state.
  [[nodiscard]] virtual std::string context() const { return {}; }
};

/// Turns records into a destination's bytes. One per thread.
class Encoder {
 public:
  virtual ~Encoder() = default;

  /// Appends a record or marker, or nothing for a marker that the format has no use for. What it appended
  /// before a failure is discarded.
  virtual Status encode(const Record& record, ValuePool& values, Buffer& out) = 0;
};

using EncoderFactory = std::function<std::unique_ptr<Encoder>()>;

/// The reading side of a format. T has `make_framer(context)` and, unless records stay raw, `decoder()`.
struct InputFormat {
  std::function<std::unique_ptr<Framer>(std::string_view context)> make_framer;
  /// Turns a record whose `after` is one raw frame into the decoded record.
  std::optional<ProcessorFactory> decoder;

  template <class T>
  static InputFormat from(T configured) {
    InputFormat format;
    if constexpr (requires { configured.decoder(); }) format.decoder = ProcessorFactory::from(configured.decoder());
    format.make_framer = [configured](std::string_view context) { return configured.make_framer(context); };
    return format;
  }
};

/// The writing side of a format. T is an Encoder, and is copied for each thread. It writes no line ending.
/// It may have a constant `preamble`.
struct OutputFormat {
  EncoderFactory make_encoder;
  /// What a stream of these records starts with, once. The destination writes it.
  std::string_view preamble;

  template <class T>
  static OutputFormat from(T configured) {
    OutputFormat format{[configured = std::move(configured)] { return std::make_unique<T>(configured); }};
    if constexpr (requires { T::preamble; }) format.preamble = T::preamble;
    return format;
  }
};

/// A connector's `format` setting, with the options under the format's name applied.
template <class Side>
struct ChosenFormat {
  std::string name;
  Side format;
};

template <class Side>
struct SettingType<ChosenFormat<Side>> {
  static std::string name() { return "format"; }
  static Result<ChosenFormat<Side>> parse(std::string_view text) { return ChosenFormat<Side>{to_lower(text), {}}; }
  static std::string print(const ChosenFormat<Side>& chosen) { return chosen.name; }
};

template <class T, class Side>
void declare_format(Spec<T>& spec, ChosenFormat<Side> T::* member, std::string description) {
  spec.setting("format", member, std::move(description)).one_of(plugin_names<Side>());
  spec.then_take([member](T& target, GivenSettings& given) {
    ChosenFormat<Side>& chosen = target.*member;
    for (const auto& [name, plugin] : catalog<Side>()) {
      if (name == chosen.name) {
        chosen.format = plugin.configure(given, name + ".").value_or(Side{});
        continue;
      }
      for (const SettingInfo& option : plugin.describe().settings) {
        for (const auto& match : given.take(name + "." + option.name)) {
          given.refuse(*match.setting, config_error("the format is " + chosen.name, "add `format: " + name + "`"));
        }
      }
    }
  });
}

}  // namespace penstock

#define PENSTOCK_INPUT_FORMAT(name, T) PENSTOCK_PLUGIN(::penstock::InputFormat, name, T)
#define PENSTOCK_OUTPUT_FORMAT(name, T) PENSTOCK_PLUGIN(::penstock::OutputFormat, name, T)
