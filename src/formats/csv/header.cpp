#include "formats/csv/header.hpp"

#include <unordered_set>

#include "formats/csv/cells.hpp"
#include "formats/csv/row_scanner.hpp"

namespace penstock::csv {
namespace {

/// Quoting all of these leaves a reader in no doubt about which one is in use.
std::string all_separators(const Style& style) { return std::string(usual_separators) + style.separator_byte(); }

LayoutPtr layout_of(const std::vector<std::string>& names, const Style& style) {
  Buffer line(style.has_byte_order_mark ? byte_order_mark : "");
  if (style.has_header) {
    const CellWriter cells(all_separators(style), style.guards_formulas);
    for (const std::string& name : names) {
      if (&name != names.data()) line.append(style.separator_byte());
      cells.write_text(name, line);
    }
    line.append(style.line_ending == "crlf" ? "\r\n" : "\n");
  }
  return std::make_shared<const Layout>(Layout{.header = std::string(line.view())});
}

std::vector<std::string> widened(std::vector<std::string> names, const Shape& row, const TableSchema* table) {
  std::unordered_set<std::string> known(names.begin(), names.end());
  const auto add = [&](std::string_view name) {
    if (known.emplace(name).second) names.emplace_back(name);
  };
  if (table != nullptr) {
    for (const Column& column : table->columns) add(column.name);
  }
  std::ranges::for_each(row.names, add);
  return names;
}

}  // namespace

Header::Header(std::vector<std::string> column_names, const Style& style)
    : names(std::move(column_names)),
      cells(names.size() == 1 ? all_separators(style) : std::string{style.separator_byte()}, style.guards_formulas),
      layout(layout_of(names, style)),
      ends_lines_with_cr(style.line_ending == "crlf") {
  for (const std::string& name : names) column_of.emplace(name, column_of.size());
}

Result<HeaderPtr> SharedHeader::fit(const Shape& row, const TableSchema* table, const Style& style) {
  const std::scoped_lock lock(mutex_);
  const bool is_fixed = !style.columns.names.empty();
  HeaderPtr current = current_.lock();
  if (!current && is_fixed) current = replace({style.columns.names, style});
  std::vector<std::string> kept;
  if (current) {
    const auto is_known = [&](std::string_view name) { return current->column_of.contains(std::string(name)); };
    const auto stranger = std::ranges::find_if_not(row.names, is_known);
    if (stranger == row.names.end()) return current;
    if (is_fixed || !style.has_header) {
      return record_error(
          "there is no column for the field " + quoted(*stranger),
          "list every field in csv.columns, or drop it with `active: false` in the source's attributes");
    }
    // A first line that shares no name with the rows was never their header.
    if (!current->is_inherited || std::ranges::any_of(row.names, is_known)) kept = current->names;
  }
  std::vector<std::string> names = widened(std::move(kept), row, table);
  if (names.empty()) return record_error("the row has no fields to make a header from", "set csv.columns");
  return replace({std::move(names), style});
}

void SharedHeader::inherit(std::string_view file_start, const Style& style) {
  if (!style.has_header || !style.columns.names.empty()) return;
  std::string_view text = file_start;
  consume_prefix(text, byte_order_mark);
  const std::optional<RowEnd> end = RowScanner({style.separator_byte()}).next(text, Framer::More::paused);
  if (!end || !is_utf8(text.substr(0, end->size))) return;
  std::vector<std::string> names;
  const bool is_well_formed = split_row(text.substr(0, end->size), {style.separator_byte()}, [&](const Cell& cell) {
    const std::string name = cell.text();
    names.emplace_back(style.guards_formulas ? without_guard(name) : name);
  });
  Header header(std::move(names), style);
  if (!is_well_formed || header.column_of.size() != header.names.size()) return;

  const std::string_view line = file_start.substr(0, file_start.size() - text.size() + end->consumed);
  header.layout = std::make_shared<const Layout>(Layout{.header = std::string(line)});
  header.ends_lines_with_cr = line.ends_with("\r\n");
  header.is_inherited = true;
  const std::scoped_lock lock(mutex_);
  inherited_ = replace(std::move(header));
}

HeaderPtr SharedHeader::replace(Header header) {
  HeaderPtr shared = std::make_shared<const Header>(std::move(header));
  current_ = shared;
  latest_.store(shared.get(), std::memory_order_relaxed);
  return shared;
}

}  // namespace penstock::csv
