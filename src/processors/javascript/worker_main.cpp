#include "processors/javascript/worker_main.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <thread>

#include "core/limits.hpp"
#include "processors/javascript/library.hpp"
#include "processors/javascript/services.hpp"
#include "processors/javascript/wire.hpp"

namespace penstock::javascript {
namespace {

constexpr const char* bridge_source =
#include <javascript_bridge.inc>
    ;

constexpr const char* find_process = R"(
  if (typeof process !== "function") throw "it must define a function named process, which takes a record";
  process)";

const Library& library() {
  static const Library loaded;
  return loaded;
}

void tell(Message message, std::string_view text = {}) {
  const std::string packet = static_cast<char>(message) + std::string(text.substr(0, max_packet_bytes - 1));
  send(worker_socket, packet.data(), packet.size(), MSG_NOSIGNAL);
}

using String = std::unique_ptr<OpaqueJSString, decltype(&JSStringRelease)>;

String string_of(const std::string& text) { return {library().create_string(text.c_str()), library().release_string}; }

std::string text_of(JSContextRef context, JSValueRef value, JSValueRef* thrown) {
  const String string(library().to_string(context, value, thrown), library().release_string);
  if (!string) return {};
  std::string text(library().utf8_capacity(string.get()), '\0');
  text.resize(std::max<std::size_t>(library().copy_utf8(string.get(), text.data(), text.size()), 1) - 1);
  return text;
}

JSValueRef host(JSContextRef context, JSObjectRef /*function*/, JSObjectRef /*self*/, std::size_t count,
                const JSValueRef* given, JSValueRef* thrown) {
  std::array<std::string, 4> words;
  for (std::size_t index = 0; index < std::min(count, words.size()); ++index) {
    words[index] = text_of(context, given[index], thrown);
    if (*thrown != nullptr) return nullptr;
  }
  if (words[0] == "log") {
    tell(Message::log, words[1] + words[2]);
    return given[0];
  }
  const Result<std::string> answer = call_service(words[0], std::span(words).last<3>());
  const JSValueRef text =
      library().make_string(context, string_of(answer.ok() ? *answer : answer.error().text()).get());
  if (!answer.ok()) *thrown = library().make_error(context, 1, &text, nullptr);
  return text;
}

/// One context, which has the language's own globals and the bridge's, and so no way to reach a file or a socket.
/// It lasts as long as the process.
class Engine {
 public:
  explicit Engine(SharedMemory& shared) {
    JSObjectRef memory = library().make_object(context_, nullptr, nullptr);
    const auto share = [&](const char* name, auto& part) {
      set(memory, name, library().make_buffer(context_, &part, sizeof part, nullptr, nullptr, nullptr));
    };
    share("cells", shared.cells);
    share("content", shared.content);
    share("results", shared.results);
    share("progress", shared.progress);

    JSObjectRef bounds = library().make_object(context_, nullptr, nullptr);
    const auto bound = [&](const char* name, std::size_t number) {
      set(bounds, name, library().make_number(context_, static_cast<double>(number)));
    };
    bound("nesting", shared.setup.nesting);
    bound("recordBytes", shared.setup.record_bytes);
    bound("resultBytes", std::min(shared.setup.memory_bytes, SharedMemory::max_result_bytes));
    bound("logLevel", shared.setup.log_level);

    const std::array<JSValueRef, 3> arguments{library().make_function(context_, nullptr, host), memory, bounds};
    entry_points_ = kept(library().call(context_, kept(evaluate(bridge_source, "bridge", nullptr)), nullptr,
                                        arguments.size(), arguments.data(), nullptr));
  }

  bool load(const std::string& script) {
    JSValueRef thrown = nullptr;
    evaluate(script, "script", &thrown);
    if (thrown == nullptr) process_ = evaluate(find_process, "bridge", &thrown);
    if (thrown != nullptr) {
      enter("fail", thrown);
      return false;
    }
    library().protect(context_, process_);
    return true;
  }

  void run_batch() { enter("run", process_); }

 private:
  JSValueRef evaluate(const std::string& source, const std::string& name, JSValueRef* thrown) {
    return library().evaluate(context_, string_of(source).get(), nullptr, string_of(name).get(), 1, thrown);
  }
  JSObjectRef kept(JSValueRef object) {
    library().protect(context_, object);
    return library().to_object(context_, object, nullptr);
  }
  void set(JSObjectRef object, const std::string& name, JSValueRef value) {
    library().set_property(context_, object, string_of(name).get(), value, kJSPropertyAttributeNone, nullptr);
  }
  void enter(const std::string& name, JSValueRef argument) {
    const JSValueRef function = library().get_property(context_, entry_points_, string_of(name).get(), nullptr);
    library().call(context_, library().to_object(context_, function, nullptr), nullptr, 1, &argument, nullptr);
  }

  JSGlobalContextRef context_ = library().create_context(nullptr);
  JSObjectRef entry_points_ = nullptr;
  JSValueRef process_ = nullptr;
};

/// The parent alone decides when a worker ends, and no worker outlives it, even in an endless loop.
void follow_parent() {
  std::ignore = std::signal(SIGINT, SIG_IGN);
  std::ignore = std::signal(SIGTERM, SIG_IGN);
  std::thread([] {
    pollfd closed{worker_socket, POLLRDHUP, 0};
    while (poll(&closed, 1, -1) <= 0) {
    }
    _exit(0);
  }).detach();
}

void serve(SharedMemory& shared) {
  follow_parent();
  limits().decimal_digits = shared.setup.decimal_digits;
  // Despite its name this is how much may be allocated between two collections. Left to itself the collector lets
  // hundreds of megabytes of garbage pile up, which would count against the script.
  setenv("JSC_gcMaxHeapSize", std::to_string(shared.setup.memory_bytes / 64 + (1U << 20)).c_str(), 1);
  // The top tier takes about half a second to compile the bridge, which only millions of records repay.
  setenv("JSC_thresholdForFTLOptimizeAfterWarmUp", "30000000", 1);
  setenv("JSC_thresholdForFTLOptimizeSoon", "30000000", 1);
  setenv("JSC_maximumInliningDepth", "3", 1);
  setenv("JSC_numberOfGCMarkers", "1", 1);  // The other cores have workers of their own.
  if (!library().problem().empty()) return tell(Message::unavailable, library().problem());

  Engine engine(shared);
  if (!engine.load({shared.content, shared.setup.script_bytes})) return tell(Message::refused);
  tell(Message::done);
  for (Message message{}; TEMP_FAILURE_RETRY(recv(worker_socket, &message, sizeof message, 0)) > 0;) {
    engine.run_batch();
    tell(Message::done);
  }
}

}  // namespace

void serve_if_worker(int argc, char** argv) {
  if (argc != 2 || argv[1] != worker_argument) return;
  void* shared = mmap(nullptr, sizeof(SharedMemory), PROT_READ | PROT_WRITE, MAP_SHARED, worker_memory, 0);
  if (shared == MAP_FAILED) return;
  serve(*static_cast<SharedMemory*>(shared));
  _exit(0);
}

}  // namespace penstock::javascript
