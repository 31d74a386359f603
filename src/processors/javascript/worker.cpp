#include "processors/javascript/worker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <sstream>

#include "core/limits.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "processors/javascript/result_reader.hpp"
#include "processors/javascript/worker_main.hpp"

namespace penstock::javascript {
namespace {

using Clock = std::chrono::steady_clock;

/// In this time a script can touch some tens of megabytes.
constexpr std::chrono::milliseconds memory_check_interval{5};

std::size_t lowest_logged_level() {
  std::size_t level = 0;
  while (level < log::level_names.size() && !log::enabled(static_cast<log::Level>(level))) ++level;
  return level;
}

void log_for_script(std::string_view entry) {
  const auto level = static_cast<std::size_t>(entry.empty() ? 0 : entry.front() - '0');
  if (entry.empty() || level >= log::level_names.size()) return;
  log::write(static_cast<log::Level>(level), entry.substr(1), {{"plugin", "custom.javascript"}});
}

}  // namespace

Error Script::out_of_memory() const {
  return fatal_error(name + " needs more than " + describe_bytes(memory_bytes) + " of memory",
                     "look for data that grows without end, or raise script.memoryBytes");
}

Error Script::error_at(std::size_t line, std::string_view message) const {
  if (line == 0) return record_error(name + ": " + printable(message));
  const Error error = record_error(fmt::format("{}, line {}: {}", name, line, printable(message)));
  std::string_view rest = source;
  for (std::size_t passed = 1; passed < line; ++passed) rest.remove_prefix(rest.find('\n') + 1);
  const std::string_view text = trim(rest.substr(0, rest.find('\n')));
  return error.at({static_cast<std::size_t>(text.data() - source.data()), text.size()});
}

Result<std::unique_ptr<Worker>> Worker::start(const Script& script) {
  auto worker = std::make_unique<Worker>(script);
  PENSTOCK_TRY(worker->spawn());
  PENSTOCK_TRY(worker->await_done());
  return worker;
}

Worker::~Worker() {
  stop();
  if (memory_ != nullptr) munmap(memory_, sizeof *memory_);
}

Status Worker::spawn() {
  const auto failure = [] { return system_error("start", "a process for the script"); };
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return failure();
  socket_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);

  const Descriptor file(memfd_create("penstock-script", MFD_CLOEXEC));
  if (!file.valid() || ftruncate(file.get(), sizeof *memory_) != 0) return failure();
  void* mapping = mmap(nullptr, sizeof *memory_, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (mapping == MAP_FAILED) return failure();
  memory_ = static_cast<SharedMemory*>(mapping);
  std::ranges::copy(script_.source, memory_->content);
  memory_->setup = {.script_bytes = script_.source.size(),
                    .memory_bytes = script_.memory_bytes,
                    .record_bytes = limits().record_bytes,
                    .nesting = limits().nesting,
                    .decimal_digits = limits().decimal_digits,
                    .log_level = lowest_logged_level()};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, far_end.get(), worker_socket);
  posix_spawn_file_actions_adddup2(&actions, file.get(), worker_memory);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, worker_memory + 1);
  std::array<std::string, 2> words{"penstock", std::string(worker_argument)};
  const std::array<char*, 3> arguments{words[0].data(), words[1].data(), nullptr};
  errno = posix_spawn(&process_, "/proc/self/exe", &actions, nullptr, arguments.data(), environ);
  const Status spawned = errno == 0 ? Status() : failure();
  posix_spawn_file_actions_destroy(&actions);
  if (!spawned.ok()) return spawned.error();

  usage_ = PENSTOCK_TRY(File::open(fmt::format("/proc/{}/statm", process_), O_RDONLY));
  return {};
}

Status Worker::run() {
  // Memory that grows a little with each quick batch would slip between the checks of `watch`.
  if (is_over_memory()) {
    stop();
    return script_.out_of_memory();
  }
  const Message message = Message::run;
  send(socket_.get(), &message, sizeof message, MSG_NOSIGNAL);  // If the worker has died, waiting will tell.
  return await_done();
}

void Worker::trim() { madvise(memory_, offsetof(SharedMemory, progress), MADV_REMOVE); }

Status Worker::await_done() {
  Status outcome = watch();
  if (!outcome.ok()) stop();
  return outcome;
}

Status Worker::watch() {
  const Clock::time_point start = Clock::now();
  Clock::time_point checked = start;
  std::array<char, max_packet_bytes> packet;
  while (true) {
    pollfd readable{socket_.get(), POLLIN, 0};
    if (poll(&readable, 1, memory_check_interval.count()) > 0) {
      const ssize_t size = recv(socket_.get(), packet.data(), packet.size(), 0);
      if (size <= 0) {
        const int status = stop();
        return fatal_error("the process that ran " + script_.name +
                           " ended: " + (WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited"));
      }
      const std::string_view text(packet.data() + 1, static_cast<std::size_t>(size - 1));
      switch (static_cast<Message>(packet[0])) {
        case Message::done: return {};
        case Message::refused: return refusal();
        case Message::unavailable:
          return fatal_error("cannot load JavaScriptCore: " + printable(text),
                             "install it; Debian's package is libjavascriptcoregtk-4.1-0");
        default: log_for_script(text);
      }
    }
    const Clock::time_point now = Clock::now();
    if (now - checked < memory_check_interval) continue;
    checked = now;
    if (is_over_memory()) return script_.out_of_memory();
    if (now - start > script_.timeout) {
      return fatal_error(fmt::format("{} ran for more than {:g} s", script_.name,
                                     std::chrono::duration<double>(script_.timeout).count()),
                         "look for an endless loop, or raise script.timeout");
    }
  }
}

Error Worker::refusal() const {
  ValuePool unused;
  ResultReader reader({memory_->results, max_packet_bytes}, {}, unused);
  if (reader.verdict() == Verdict::out_of_memory) return script_.out_of_memory();
  const auto [line, message] = reader.thrown();
  return script_.error_at(line, message);
}

bool Worker::is_over_memory() const {
  const Result<std::string> pages = usage_.read_at(0, 128);
  std::size_t mapped = 0;
  std::size_t resident = 0;
  std::size_t shared = 0;  // Libraries and the batch, which are not the script's doing.
  if (pages.ok()) std::istringstream(*pages) >> mapped >> resident >> shared;
  return (resident - shared) * static_cast<std::size_t>(getpagesize()) > script_.memory_bytes;
}

int Worker::stop() {
  int status = 0;
  if (process_ == 0) return status;
  kill(process_, SIGKILL);
  while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
  }
  process_ = 0;
  return status;
}

}  // namespace penstock::javascript
