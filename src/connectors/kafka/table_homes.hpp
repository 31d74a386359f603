#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "plugin/context.hpp"

namespace penstock::kafka {

/// Keeps the changes of a table with no key in one partition of a topic, since nothing else would keep their order.
/// What it learns is added to `changes`, which must be stored before the messages are sent.
class TableHomes {
 public:
  static Result<TableHomes> load(const Context& context, const std::string& topic);

  /// The partition for a row with no key. It stays the same when the topic gains partitions.
  std::int32_t place(std::string_view table, std::int32_t partitions, StateChanges& changes);
  /// A row of the table has gone where its key led.
  void note_spread(std::string_view table, StateChanges& changes);
  /// Whether rows of the table have been written, and all of them by `place`.
  [[nodiscard]] bool is_in_one_partition(std::string_view table) const;

 private:
  struct Home {
    std::int32_t partition = 0;
    bool is_spread = false;
  };

  const Home& keep(std::string_view table, Home home, StateChanges& changes);

  std::string owner_;
  std::string prefix_;
  std::map<std::string, Home, std::less<>> homes_;
};

}  // namespace penstock::kafka
