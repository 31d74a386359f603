#include "connectors/bigquery/page.hpp"

#define SIMDJSON_DEVELOPMENT_CHECKS 0
#include <simdjson.h>

#include "core/text.hpp"

namespace penstock::bigquery {
namespace {

namespace ondemand = simdjson::ondemand;

/// BigQuery nests 15 records at most, and each may be repeated.
constexpr int max_depth = 64;

/// A row is `{"f":[cell, ...]}`, and a cell is `{"v": null, text, row or [cell, ...]}`. False means anything else.
class Flattener {
 public:
  explicit Flattener(Page& page) : page_(page) {}

  bool add_rows(ondemand::array rows) {
    for (auto item : rows) {
      ondemand::value row;
      page_.starts.push_back({page_.cells.size(), page_.text.size()});
      if (item.get(row) != simdjson::SUCCESS || !add_row(row, 0)) return false;
    }
    page_.starts.push_back({page_.cells.size(), page_.text.size()});
    return true;
  }

 private:
  bool add_row(ondemand::value row, int depth) {
    ondemand::value cells;
    return row.find_field("f").get(cells) == simdjson::SUCCESS && add_items(Page::Cell::Kind::row, cells, depth);
  }

  bool add_items(Page::Cell::Kind kind, ondemand::value cells, int depth) {
    ondemand::array items;
    if (depth > max_depth || cells.get(items) != simdjson::SUCCESS) return false;
    const std::size_t head = page_.cells.size();
    page_.cells.push_back({kind, 0});
    for (auto item : items) {
      ondemand::value content;
      if (item.find_field("v").get(content) != simdjson::SUCCESS || !add_content(content, depth + 1)) return false;
      ++page_.cells[head].size;
    }
    return true;
  }

  bool add_content(ondemand::value content, int depth) {
    ondemand::json_type type{};
    if (content.type().get(type) != simdjson::SUCCESS) return false;
    if (type == ondemand::json_type::object) return add_row(content, depth);
    if (type == ondemand::json_type::array) return add_items(Page::Cell::Kind::list, content, depth);
    std::string_view text;
    const bool is_null = type == ondemand::json_type::null;
    if (!is_null && content.get(text) != simdjson::SUCCESS) return false;
    page_.cells.push_back(
        {is_null ? Page::Cell::Kind::null : Page::Cell::Kind::text, static_cast<std::uint32_t>(text.size())});
    page_.text.append(text);
    return true;
  }

  Page& page_;
};

}  // namespace

struct PageParser::State {
  ondemand::parser parser;
  std::size_t last_cells = 0;
};

PageParser::PageParser() : state_(std::make_unique<State>()) {}
PageParser::~PageParser() = default;

Result<Page> PageParser::parse(std::string reply) {
  Page page{.reply_bytes = reply.size()};
  page.cells.reserve(state_->last_cells * 9 / 8);
  const bool is_whole = trim_end(reply).ends_with('}');
  // On a document that ends early, simdjson takes the next byte for a token.
  reply.append(simdjson::SIMDJSON_PADDING, ' ');
  ondemand::document document;
  ondemand::array rows;
  if (!is_whole ||
      state_->parser.iterate(reply.data(), page.reply_bytes, reply.size()).get(document) != simdjson::SUCCESS ||
      document["rows"].get(rows) != simdjson::SUCCESS || !Flattener(page).add_rows(rows) || page.rows() == 0) {
    return transient_error("BigQuery's reply lacks the rows that were asked for, or is damaged");
  }
  state_->last_cells = page.cells.size();
  return page;
}

}  // namespace penstock::bigquery
