#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "cli/command_line.hpp"
#include "cli/report.hpp"
#include "core/file.hpp"
#include "processors/javascript/worker_main.hpp"

int main(int argc, char** argv) {
  penstock::javascript::serve_if_worker(argc, argv);
  // ODBC drivers take the encoding of SQL and names from these.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  setenv("NLS_LANG", ".AL32UTF8", /*overwrite=*/1);
  using penstock::cli::ExitCode;
  ExitCode code = ExitCode::failed;
  try {
    code = penstock::cli::run_command_line({argv, static_cast<std::size_t>(argc)});
  } catch (const std::exception& error) {
    penstock::cli::print_error(penstock::fatal_error(error.what()));
  }
  if ((std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && code == ExitCode::done) {
    penstock::cli::print_error(penstock::system_error("write to", "standard output"));
    code = ExitCode::failed;
  }
  return static_cast<int>(code);
}
