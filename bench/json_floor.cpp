// The floor for JSON work: one thread parses each line with simdjson's DOM and prints it again, then syncs the output.
#include <err.h>
#include <simdjson.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

using Buffer = std::array<char, 1 << 20>;

std::FILE* open_buffered(const char* path, const char* mode, Buffer& buffer) {
  std::FILE* file = std::fopen(path, mode);
  if (file == nullptr) err(EXIT_FAILURE, "%s", path);
  std::setvbuf(file, buffer.data(), _IOFBF, buffer.size());
  return file;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) errx(2, "usage: json_floor INPUT OUTPUT");
  static Buffer input_buffer;
  static Buffer output_buffer;
  std::FILE* input = open_buffered(argv[1], "r", input_buffer);
  std::FILE* output = open_buffered(argv[2], "w", output_buffer);

  simdjson::dom::parser parser;
  char* line = nullptr;
  std::size_t capacity = 0;
  for (ssize_t size = 0; (size = getline(&line, &capacity, input)) > 0;) {
    simdjson::dom::element record;
    const auto error = parser.parse(line, static_cast<std::size_t>(size)).get(record);
    if (error != simdjson::SUCCESS) errx(EXIT_FAILURE, "%s: %s", argv[1], simdjson::error_message(error));
    const std::string text = simdjson::minify(record);
    std::fwrite(text.data(), 1, text.size(), output);
    std::fputc('\n', output);
  }
  std::free(line);
  if (std::fflush(output) != 0 || fsync(fileno(output)) != 0) err(EXIT_FAILURE, "%s", argv[2]);
}
