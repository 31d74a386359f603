#include "connectors/kafka/table_homes.hpp"

#include "connectors/kafka/producer.hpp"
#include "state/packing.hpp"

namespace penstock::kafka {

Result<TableHomes> TableHomes::load(const Context& context, const std::string& topic) {
  TableHomes homes;
  homes.owner_ = context.state_owner;
  homes.prefix_ = "home/" + topic + "/";
  for (const auto& [key, value] : PENSTOCK_TRY(context.state.read(homes.owner_, homes.prefix_))) {
    Unpacker in(value);
    homes.homes_[key.substr(homes.prefix_.size())] = {static_cast<std::int32_t>(in.number()), in.number() != 0};
    PENSTOCK_TRY(in.finish());
  }
  return homes;
}

std::int32_t TableHomes::place(std::string_view table, std::int32_t partitions, StateChanges& changes) {
  const auto known = homes_.find(table);
  const Home& home = known != homes_.end() ? known->second : keep(table, {partition_for(table, partitions)}, changes);
  return home.partition % partitions;
}

void TableHomes::note_spread(std::string_view table, StateChanges& changes) {
  const auto known = homes_.find(table);
  if (known != homes_.end() && known->second.is_spread) return;
  keep(table, {known == homes_.end() ? 0 : known->second.partition, /*is_spread=*/true}, changes);
}

bool TableHomes::is_in_one_partition(std::string_view table) const {
  const auto known = homes_.find(table);
  return known != homes_.end() && !known->second.is_spread;
}

const TableHomes::Home& TableHomes::keep(std::string_view table, Home home, StateChanges& changes) {
  changes.put(owner_, prefix_ + std::string(table),
              Packer().number(static_cast<std::uint64_t>(home.partition)).number(home.is_spread ? 1 : 0).take());
  return homes_[std::string(table)] = home;
}

}  // namespace penstock::kafka
