#include "formats/csv/dialect.hpp"

#include <fmt/core.h>

#include <map>

#include "state/packing.hpp"

namespace penstock::csv {
namespace {

/// A name that the file gives stays with its first column, also if a made-up one would be the same.
void make_distinct(std::vector<std::string>& names) {
  std::map<std::string, std::size_t> uses;
  for (const std::string& name : names) uses[name] = 0;
  for (std::size_t index = 0; index < names.size(); ++index) {
    std::string& name = names[index];
    const bool is_made_up = name.empty();
    if (is_made_up) name = fmt::format("column_{}", index + 1);
    const auto [entry, is_new] = uses.try_emplace(name, 1);
    auto& [stem, count] = *entry;
    if (is_new || (!is_made_up && count++ == 0)) continue;
    std::size_t number = std::max<std::size_t>(count, 2);
    while (!uses.try_emplace(name = fmt::format("{}_{}", stem, number), 1).second) ++number;
    if (!is_made_up) count = number;
  }
}

}  // namespace

Result<Dialect> Dialect::of(std::string_view first_row, Delimiter separator, const Hints& hints, bool removes_guards) {
  const std::vector<std::string>& given = hints.columns.names;
  if (!hints.has_header && !given.empty()) return Dialect{separator, given, given.size(), given.size()};

  Dialect dialect{separator};
  const bool is_well_formed = split_row(first_row, separator, [&](const Cell& cell) {
    const std::string text = hints.has_header ? cell.text() : "";
    const std::string& name = dialect.names.emplace_back(trim(removes_guards ? without_guard(text) : text));
    if (!name.empty()) dialect.least_cells = dialect.names.size();
  });
  if (hints.has_header && given.empty() && (!is_utf8(first_row) || first_row.find('\0') != std::string_view::npos)) {
    return fatal_error("the header is not UTF-8 text", std::string(charset_remedy));
  }
  if (!is_well_formed) {
    return fatal_error("the first row has a quote that is not closed, or text after a closing quote",
                       "mend it, or set csv.separator or csv.skipRows");
  }
  dialect.most_cells = dialect.names.size();
  if (dialect.least_cells == 0) dialect.least_cells = dialect.most_cells;
  if (given.empty()) {
    make_distinct(dialect.names);
    return dialect;
  }
  if (given.size() < dialect.least_cells || given.size() > dialect.most_cells) {
    return fatal_error(fmt::format("csv.columns has {}, but the header has {}", describe_count(given.size(), "name"),
                                   dialect.least_cells),
                       "give each column a name");
  }
  return Dialect{separator, given, given.size(), dialect.most_cells};
}

std::string Dialect::pack() const {
  Packer packer;
  packer.number(static_cast<unsigned char>(separator.byte))
      .number(separator.takes_space ? 1 : 0)
      .number(least_cells)
      .number(most_cells);
  for (const std::string& name : names) packer.text(name);
  return packer.take();
}

Dialect Dialect::unpack(std::string_view context) {
  Unpacker from(context);
  Dialect dialect{.separator = {static_cast<char>(from.number()), from.number() != 0},
                  .least_cells = from.number(),
                  .most_cells = from.number()};
  while (from.has_more()) dialect.names.push_back(from.text());
  return dialect;
}

}  // namespace penstock::csv
