#include "connectors/odbc/writing/bookkeeping.hpp"

#include <fmt/core.h>
#include <openssl/sha.h>

#include <array>

#include "connectors/odbc/writing/row_statements.hpp"
#include "core/base64.hpp"
#include "core/number.hpp"
#include "core/text.hpp"
#include "state/packing.hpp"

namespace penstock::odbc::writing {
namespace {

using Kind = DeclaredType::Kind;
using Texts = Channel::Texts;

constexpr std::int64_t format_version = 1;
constexpr std::array column_names{"entry", "writer", "subject", "format", "content"};
constexpr std::size_t longest_label = 250;

std::string to_base64(std::string_view bytes) {
  Buffer text;
  base64::encode(bytes, text);
  return std::string(text.view());
}

Result<std::string> from_base64(std::string_view text) {
  Arena arena;
  const Result<std::string_view> bytes = base64::decode(text, arena);
  if (!bytes.ok()) return fatal_error("the tables that hold this destination's position are damaged", "restore them");
  return std::string(*bytes);
}

/// A key that every vendor can index, however long its parts.
std::string entry_for(std::initializer_list<std::string_view> parts) {
  Packer packer;
  for (const std::string_view part : parts) packer.text(part);
  const std::string whole = packer.take();
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(whole.data()), whole.size(), digest.data());
  std::string hex;
  for (const unsigned char byte : digest) hex += fmt::format("{:02x}", byte);
  return hex;
}

/// Text that any vendor holds and compares as it is: itself if it can be.
std::string label_for(const std::string& text) {
  const auto is_plain = [](char byte) { return byte > ' ' && byte <= '~' && byte != '\\'; };
  return !text.empty() && text.size() <= longest_label && std::ranges::all_of(text, is_plain) ? text
                                                                                              : entry_for({text});
}

TableSchema layout(const Dialect& dialect) {
  const DeclaredType label{Kind::varchar, static_cast<std::int32_t>(longest_label)};
  const std::array<DeclaredType, column_names.size()> types{
      {{Kind::varchar, 64}, label, label, {Kind::integer}, {Kind::varchar}}};
  TableSchema schema{.key = {0}};
  for (std::size_t place = 0; place < types.size(); ++place)
    schema.columns.push_back({column_names[place], dialect.stored_type(types[place]), /*nullable=*/false});
  return schema;
}

}  // namespace

/// A row of the second table. One with no `origin` says only that the table was created.
struct Bookkeeping::Origin {
  std::string writer;
  std::string route;
  std::string origin;
  sql::TableName table;
  bool was_created = false;
  bool had_rows = false;
  sql::SeenColumns columns;
};

Bookkeeping::Bookkeeping(Channel& channel, const std::string& schema, std::string writer, std::string route)
    : channel_(channel),
      marks_(resolve(channel, {schema, "penstock_odbc_marks"})),
      tables_(resolve(channel, {schema, "penstock_odbc_tables"})),
      writer_(std::move(writer)),
      route_(std::move(route)),
      own_entry_(entry_for({writer_})) {}

std::string Bookkeeping::select(const sql::TableName& table, std::string_view column,
                                std::initializer_list<std::string_view> equal) const {
  const Dialect& dialect = channel_.dialect();
  std::string sql = fmt::format("SELECT {} FROM {} WHERE 1 = 1", dialect.identifier(column), dialect.identifier(table));
  for (const std::string_view name : equal) sql += " AND " + dialect.identifier(name) + " = ?";
  return sql;
}

Result<std::vector<std::string>> Bookkeeping::sql_to_create() const {
  std::vector<std::string> statements;
  if (auto sql = PENSTOCK_TRY(sql_to_create_schema(channel_, marks_))) statements.push_back(std::move(*sql));
  const bool lacks_schema = !statements.empty();
  for (const sql::TableName& table : {marks_, tables_}) {
    if (lacks_schema || !PENSTOCK_TRY(find_table(channel_, table)))
      statements.push_back(channel_.dialect().sql_to_create(table, layout(channel_.dialect())));
  }
  return statements;
}

std::string Bookkeeping::sql_to_forget_marks() const {
  const Dialect& dialect = channel_.dialect();
  return fmt::format("DELETE FROM {} WHERE {} = {}", dialect.identifier(marks_), dialect.identifier("writer"),
                     dialect.literal(label_for(writer_)));
}

Status Bookkeeping::create() {
  for (const std::string& sql : PENSTOCK_TRY(sql_to_create())) {
    const Status made = channel_.execute(sql);
    if (made.ok()) continue;
    if (made.error().kind == Error::Kind::transient) return made.error();
    if (std::ranges::count(PENSTOCK_TRY(sql_to_create()), sql) == 0) continue;  // Another destination was quicker.
    return config_error("cannot create the tables that hold this destination's position: " + made.error().message,
                        "let this user create tables or name another `stateSchema`; `penstock doctor` gives the SQL");
  }
  for (const sql::TableName& table : {marks_, tables_}) PENSTOCK_TRY(check_format(table));
  if (!PENSTOCK_TRY(channel_.select(select(marks_, "entry", {"entry"}), std::array{Value::of_text(own_entry_)}))
           .empty())
    return {};
  Edit first = edit_of(Edit::Kind::insert, marks_);
  add_row(first, own_entry_, "0", "commit");
  const Status added = perform(first, channel_).take_status();
  if (added.ok()) return {};
  // Another writer of this id was quicker.
  return added.error().kind == Error::Kind::record ? transient_error(added.error().message) : added.error();
}

Status Bookkeeping::check_format(const sql::TableName& table) const {
  const std::string format = channel_.dialect().identifier("format");
  const std::vector<Texts> newer =
      PENSTOCK_TRY(channel_.select(fmt::format("{} AND {} > {}", select(table, "format", {}), format, format_version)));
  if (newer.empty()) return {};
  return fatal_error(fmt::format("{} has format version {}, and this Penstock knows only up to {}", table.label(),
                                 newer.front().front(), format_version),
                     "run the newer Penstock that wrote it");
}

Result<std::uint64_t> Bookkeeping::lock() {
  const Dialect& dialect = channel_.dialect();
  const std::array entry{Value::of_text(own_entry_)};
  PENSTOCK_TRY(channel_.change(fmt::format("UPDATE {0} SET {1} = {1} WHERE {2} = ?", dialect.identifier(marks_),
                                           dialect.identifier("subject"), dialect.identifier("entry")),
                               entry));
  const std::vector<Texts> rows = PENSTOCK_TRY(channel_.select(select(marks_, "subject", {"entry"}), entry));
  return rows.empty() ? 0 : parse_number<std::uint64_t>(rows.front().front()).value_or(0);
}

Result<bool> Bookkeeping::claim(std::uint64_t last, std::uint64_t next) {
  const Dialect& dialect = channel_.dialect();
  const std::string sql = fmt::format("UPDATE {0} SET {1} = ? WHERE {2} = ? AND {1} = ?", dialect.identifier(marks_),
                                      dialect.identifier("subject"), dialect.identifier("entry"));
  values_.reset();
  const std::array parameters{Value::of_text(values_.digits(next)), Value::of_text(own_entry_),
                              Value::of_text(values_.digits(last))};
  // A driver may not know the count.
  return PENSTOCK_TRY(channel_.change(sql, parameters)) == 1 || PENSTOCK_TRY(lock()) == next;
}

Result<Marks> Bookkeeping::load_marks() {
  bool are_all_empty = true;
  for (const Origin& each : PENSTOCK_TRY(origins_where("writer", label_for(writer_)))) {
    are_all_empty = are_all_empty && (PENSTOCK_TRY(find_table(channel_, each.table)) != each.table ||
                                      !PENSTOCK_TRY(may_have_rows(channel_, each.table)));
  }
  Marks marks;
  const std::string writer = label_for(writer_);
  const std::array parameters{Value::of_text(writer), Value::of_text("mark")};
  for (const Texts& row : PENSTOCK_TRY(channel_.select(select(marks_, "content", {"writer", "subject"}), parameters))) {
    const std::string content = PENSTOCK_TRY(from_base64(row.front()));
    Unpacker unpacker(content);
    if (unpacker.text() != writer_) continue;
    const Mark mark{unpacker.text(),   unpacker.text(),
                    unpacker.number(), {unpacker.number(), unpacker.number()},
                    unpacker.text(),   /*retired=*/are_all_empty};
    PENSTOCK_TRY(unpacker.finish());
    marks[mark.key()] = mark;
  }
  if (!are_all_empty) return marks;
  for (const Edit& edit : to_save(marks)) PENSTOCK_TRY(perform(edit, channel_));
  return Marks();
}

std::vector<Edit> Bookkeeping::to_save(const Marks& marks) {
  values_.reset();
  std::vector<Edit> edits{edit_of(Edit::Kind::remove, marks_), edit_of(Edit::Kind::upsert, marks_)};
  edits.front().columns.resize(1);
  for (const auto& [key, mark] : marks) {
    const std::string entry = entry_for({writer_, mark.source, mark.partition});
    if (mark.retired) {
      edits.front().values.push_back(values_.copy_text(entry));
      continue;
    }
    Packer content;
    content.text(writer_).text(mark.source).text(mark.partition).number(mark.epoch);
    content.number(mark.offset.first).number(mark.offset.second).text(mark.note);
    add_row(edits.back(), entry, "mark", to_base64(content.take()));
  }
  std::erase_if(edits, [](const Edit& edit) { return edit.values.empty(); });
  return edits;
}

Result<std::vector<Bookkeeping::Origin>> Bookkeeping::origins_where(std::string_view column, std::string_view value,
                                                                    std::string_view start) const {
  constexpr std::size_t longest_start = 600;
  std::string sql = select(tables_, "content", {column});
  std::vector parameters{Value::of_text(value)};
  // Base64 spells three bytes at a time.
  const std::string pattern = to_base64(start.substr(0, std::min(start.size(), longest_start) / 3 * 3)) + "%";
  if (!start.empty()) {
    sql += " AND " + channel_.dialect().identifier("content") + " LIKE ?";
    parameters.push_back(Value::of_text(pattern));
  }
  std::vector<Origin> origins;
  for (const Texts& row : PENSTOCK_TRY(channel_.select(sql, parameters))) {
    const std::string content = PENSTOCK_TRY(from_base64(row.front()));
    Unpacker unpacker(content);
    Origin each{unpacker.text(),        unpacker.text(),       unpacker.text(), {unpacker.text(), unpacker.text()},
                unpacker.number() != 0, unpacker.number() != 0};
    while (unpacker.has_more()) each.columns.insert({unpacker.text(), unpacker.text()});
    PENSTOCK_TRY(unpacker.finish());
    origins.push_back(std::move(each));
  }
  return origins;
}

void Bookkeeping::add_origin(Edit& edit, const Origin& origin) {
  Packer content;
  content.text(origin.writer).text(origin.route).text(origin.origin).text(origin.table.schema).text(origin.table.name);
  content.number(origin.was_created ? 1 : 0).number(origin.had_rows ? 1 : 0);
  for (const auto& [name, type] : origin.columns) content.text(name).text(type);
  add_row(edit, entry_for({origin.writer, origin.route, origin.origin, origin.table.schema, origin.table.name}),
          label_for(origin.table.label()), to_base64(content.take()));
}

Status Bookkeeping::load_origins(sql::Target& target) const {
  for (Origin& each : PENSTOCK_TRY(origins_where("subject", label_for(target.name.label())))) {
    if (each.table != target.name) continue;
    target.is_ours = target.is_ours || each.was_created;
    if (each.origin.empty()) continue;
    target.has_other_writers = target.has_other_writers || each.writer != writer_;
    target.has_earlier_rows = target.has_earlier_rows || each.had_rows;
    if (each.writer == writer_ && each.route == route_) target.origins[each.origin] = std::move(each.columns);
  }
  return {};
}

Edit Bookkeeping::to_save_origin(const sql::Target& target, const std::string& origin) {
  values_.reset();
  Edit edit = edit_of(Edit::Kind::upsert, tables_);
  add_origin(
      edit, {writer_, route_, origin, target.name, target.is_ours, target.has_earlier_rows, target.origins.at(origin)});
  return edit;
}

Result<std::vector<sql::TableName>> Bookkeeping::targets_of(const std::string& origin) const {
  std::vector<sql::TableName> names;
  const std::string start = Packer().text(writer_).text(route_).text(origin).take();
  for (const Origin& each : PENSTOCK_TRY(origins_where("writer", label_for(writer_), start))) {
    if (each.writer == writer_ && each.route == route_ && each.origin == origin) names.push_back(each.table);
  }
  return names;
}

Result<bool> Bookkeeping::knows(const sql::TableName& name) const {
  return !PENSTOCK_TRY(origins_where("subject", label_for(name.label()))).empty();
}

std::vector<Edit> Bookkeeping::to_note_creation(const sql::TableName& name) {
  values_.reset();
  std::vector<Edit> edits{edit_of(Edit::Kind::remove, tables_), edit_of(Edit::Kind::insert, tables_)};
  edits.front().columns = {{channel_.dialect().identifier("subject"), /*is_key=*/true}};
  edits.front().values = {values_.copy_text(label_for(name.label()))};
  add_origin(edits.back(), {.writer = writer_, .table = name, .was_created = true});
  return edits;
}

Edit Bookkeeping::edit_of(Edit::Kind kind, const sql::TableName& table) const {
  Edit edit{kind, channel_.dialect().identifier(table), /*has_sole_key=*/true};
  for (const char* name : column_names)
    edit.columns.push_back({channel_.dialect().identifier(name), edit.columns.empty()});
  return edit;
}

void Bookkeeping::add_row(Edit& edit, std::string_view entry, std::string_view subject, std::string_view content) {
  edit.values.insert(edit.values.end(),
                     {values_.copy_text(entry), values_.copy_text(label_for(writer_)), values_.copy_text(subject),
                      Value::of_integer(format_version), values_.copy_text(content)});
}

}  // namespace penstock::odbc::writing
