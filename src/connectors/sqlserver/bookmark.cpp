#include "connectors/sqlserver/bookmark.hpp"

#include "core/bytes.hpp"
#include "state/packing.hpp"

namespace penstock::sqlserver {
namespace {

constexpr std::string_view format_name = "sqlserver 1";

void put(Packer& out, Moment moment) { out.number(moment.high).number(moment.low); }
Moment take_moment(Unpacker& in) { return {in.number(), in.number()}; }

}  // namespace

std::uint64_t Bookmark::key_of(const sql::TableName& name) { return bytes::hash(name.name, bytes::hash(name.schema)); }

std::string Bookmark::packed() const {
  Packer out;
  put(out.text(format_name).number(is_tracking ? 1 : 0), through);
  out.number(inside ? static_cast<std::uint64_t>(inside->operation) : 0);
  if (inside) put(out.number(static_cast<std::uint64_t>(inside->command)), inside->sequence);
  out.number(recovery_fork);
  for (const auto& [key, table] : tables) {
    const bool is_settled = table.need == Need::nothing && table.after <= through;
    out.number(key).number(table.incarnation).number(table.breadth.last_id << 32 | table.breadth.count);
    out.number(table.request);
    out.number(is_settled ? 0 : 1 + static_cast<std::uint64_t>(table.need));
    if (!is_settled) put(out.text(table.scan), table.after);
  }
  return out.take();
}

Result<Bookmark> Bookmark::unpack(std::string_view bytes) {
  Unpacker in(bytes);
  if (in.text() != format_name) {
    return config_error("the saved position is of another mode or plugin, or of a newer release",
                        "give this source a new id to start it afresh");
  }
  Bookmark bookmark{in.number() != 0, take_moment(in)};
  if (const auto operation = static_cast<std::int64_t>(in.number()); operation != 0)
    bookmark.inside = {bookmark.through.next(), static_cast<std::int64_t>(in.number()), take_moment(in), operation};
  bookmark.recovery_fork = in.number();
  while (in.has_more()) {
    TableState& table = bookmark.tables[in.number()];
    table.incarnation = in.number();
    const std::uint64_t breadth = in.number();
    table.breadth = {breadth >> 32, breadth & UINT32_MAX};
    table.request = in.number();
    const std::uint64_t stage = in.number();
    if (stage == 0) continue;
    table.need = static_cast<Need>(stage - 1);
    table.scan = in.text();
    table.after = take_moment(in);
  }
  PENSTOCK_TRY(in.finish());
  return bookmark;
}

}  // namespace penstock::sqlserver
