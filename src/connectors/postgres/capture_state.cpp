#include "connectors/postgres/capture_state.hpp"

#include "core/number.hpp"
#include "core/text.hpp"
#include "state/packing.hpp"

namespace penstock::postgres {
namespace {

constexpr const char* slot_key = "slot";
constexpr const char* table_prefix = "table/";
constexpr std::string_view former_prefix = "former/";
constexpr const char* request_prefix = "request/";

std::string pack(const SlotState& slot) {
  return Packer()
      .text(slot.name)
      .text(slot.system_id)
      .number(slot.timeline)
      .number(slot.epoch)
      .number(slot.start)
      .take();
}

std::string pack(const TableState& state) {
  Packer packer;
  const TableRef& table = state.table;
  packer.number(table.oid).text(table.name.schema).text(table.name.name).number(table.is_on_search_path ? 1 : 0);
  packer.number(state.from)
      .number(state.overlap_end)
      .number(state.epoch)
      .number(state.truncates ? 1 : 0)
      .number(state.columns_hash);
  const Premises& premises = state.premises;
  packer.number(premises.publication_entry).number(premises.key ? premises.key->size() + 1 : 0);
  for (const std::uint64_t number : premises.key.value_or(std::vector<std::uint64_t>())) packer.number(number);
  packer.number(premises.column_numbers.size());
  for (const auto& [name, number] : premises.column_numbers) packer.number(number).text(name);
  packer.number(premises.partition_files.size());
  for (const auto& [oid, file] : premises.partition_files) packer.number(oid).number(file);
  for (const Chunk& chunk : state.chunks)
    packer.number(chunk.leaf).number(chunk.file).number(chunk.first_page).number(chunk.end_page);
  return packer.take();
}

Result<TableState> unpack_table(std::string_view bytes) {
  Unpacker in(bytes);
  const auto oid = [&] { return static_cast<Oid>(in.number()); };
  TableState state{{oid(), {in.text(), in.text()}, in.number() != 0},
                   in.number(),
                   in.number(),
                   in.number(),
                   in.number() != 0,
                   in.number()};
  Premises& premises = state.premises = {oid()};
  if (std::uint64_t count = in.number(); count > 0) {
    for (premises.key.emplace(); count > 1 && in.has_more(); --count) premises.key->push_back(in.number());
  }
  for (std::uint64_t count = in.number(); count > 0 && in.has_more(); --count) {
    const std::uint64_t number = in.number();
    premises.column_numbers[in.text()] = number;
  }
  for (std::uint64_t count = in.number(); count > 0 && in.has_more(); --count)
    premises.partition_files.insert({oid(), oid()});
  while (in.has_more()) state.chunks.push_back({oid(), oid(), in.number(), in.number()});
  PENSTOCK_TRY(in.finish());
  return state;
}

std::map<std::string, std::string> entries_of(const CaptureState& state) {
  std::map<std::string, std::string> entries;
  if (state.slot) entries[slot_key] = pack(*state.slot);
  for (const auto& [oid, table] : state.tables) entries[table_prefix + std::to_string(oid)] = pack(table);
  for (const Oid oid : state.requests) entries[request_prefix + std::to_string(oid)] = "1";
  for (const std::string& label : state.former_tables) entries[std::string(former_prefix) + label] = "1";
  return entries;
}

}  // namespace

Premises Premises::of(const SourceTable& table, const Publication& publication) {
  Premises premises;
  if (const auto entry = publication.tables.find(table.oid); entry != publication.tables.end())
    premises.publication_entry = entry->second;
  for (const SourceColumn& column : table.columns) premises.column_numbers[column.name] = column.number;
  if (table.identity == 'f') premises.key.emplace();
  for (const std::string& name : table.key) {
    if (premises.key) premises.key->push_back(premises.column_numbers[name]);
  }
  if (table.is_partitioned) {
    for (const Leaf& leaf : table.leaves) premises.partition_files[leaf.oid] = leaf.file;
  }
  return premises;
}

std::string Premises::broken_by(const Premises& now) const {
  if (publication_entry != now.publication_entry) return "it was taken out of the publication";
  if (key && now.key && key != now.key) return "its key has changed";
  return {};
}

bool Premises::may_have_lost_rows(const Premises& now) const {
  auto expected = partition_files;
  // A new partition's first file has the number of its OID.
  for (const auto& [oid, file] : now.partition_files) expected.try_emplace(oid, oid);
  return expected != now.partition_files;
}

Result<CaptureState> CaptureStore::load() const {
  CaptureState state{.requests = PENSTOCK_TRY(load_requests())};
  for (const auto& [key, value] : PENSTOCK_TRY(store_.read(owner_, slot_key))) {
    Unpacker in(value);
    state.slot = {in.text(), in.text(), in.number(), in.number(), in.number()};
    PENSTOCK_TRY(in.finish());
  }
  for (const auto& [key, value] : PENSTOCK_TRY(store_.read(owner_, table_prefix))) {
    const TableState table = PENSTOCK_TRY(unpack_table(value));
    state.tables[table.table.oid] = table;
  }
  for (const auto& [key, value] : PENSTOCK_TRY(store_.read(owner_, former_prefix)))
    state.former_tables.insert(key.substr(former_prefix.size()));
  return state;
}

Result<std::set<Oid>> CaptureStore::load_requests() const {
  std::set<Oid> requests;
  for (const auto& [key, value] : PENSTOCK_TRY(store_.read(owner_, request_prefix)))
    requests.insert(parse_number<Oid>(std::string_view(key).substr(key.find('/') + 1)).value_or(0));
  return requests;
}

Status CaptureStore::save(const CaptureState& before, const CaptureState& now) const {
  std::map<std::string, std::string> old = entries_of(before);
  StateChanges changes;
  for (auto& [key, value] : entries_of(now)) {
    const auto was = old.extract(key);
    if (was.empty() || was.mapped() != value) changes.put(owner_, key, std::move(value));
  }
  for (const auto& [key, value] : old) changes.erase(owner_, key);
  return store_.commit(changes);
}

Status CaptureStore::save(const TableState& table) const { return save({}, {.tables = {{table.table.oid, table}}}); }

Status CaptureStore::request_snapshot(const std::string& table) const {
  CaptureState wanted;
  std::vector<std::string> names;
  for (const auto& [oid, state] : PENSTOCK_TRY(load()).tables) {
    if (selects(table, state.table)) wanted.requests.insert(oid);
    names.push_back(state.table.is_on_search_path ? state.table.name.name : state.table.name.label());
  }
  if (!wanted.requests.empty()) return save({}, wanted);
  return config_error("no table " + quoted(table) + " has been captured",
                      names.empty() ? "run the pipeline first" : suggest(table, names));
}

}  // namespace penstock::postgres
