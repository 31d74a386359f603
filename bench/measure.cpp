// Runs a command and writes its wall seconds, CPU seconds and peak resident bytes to a file. SIGTERM kills the command.
//
// Linux counts the memory that a process held before exec towards its peak, so a command started by the Python
// harness itself would report at least the harness's size. Started from here, it inherits next to nothing.
#include <err.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace {

double seconds(timeval time) { return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6; }

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) errx(2, "usage: measure REPORT COMMAND [ARGUMENT...]");
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  sigaddset(&awaited, SIGTERM);
  sigprocmask(SIG_BLOCK, &awaited, nullptr);

  const auto start = std::chrono::steady_clock::now();
  const pid_t child = fork();
  if (child < 0) err(EXIT_FAILURE, "fork");
  if (child == 0) {
    sigprocmask(SIG_UNBLOCK, &awaited, nullptr);
    execvp(argv[2], argv + 2);
    err(127, "%s", argv[2]);
  }

  int received = 0;
  sigwait(&awaited, &received);
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  if (received == SIGTERM) kill(child, SIGKILL);
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) < 0) err(EXIT_FAILURE, "wait4");

  std::FILE* report = std::fopen(argv[1], "w");
  if (report == nullptr) err(EXIT_FAILURE, "%s", argv[1]);
  const double cpu = seconds(usage.ru_utime) + seconds(usage.ru_stime);
  std::fprintf(report, "%f %f %ld\n", wall.count(), cpu, usage.ru_maxrss * 1024);
  if (std::fclose(report) != 0) err(EXIT_FAILURE, "%s", argv[1]);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
