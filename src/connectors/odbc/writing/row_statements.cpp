#include "connectors/odbc/writing/row_statements.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/odbc/writing/chunks.hpp"
#include "connectors/odbc/writing/keyless_removal.hpp"
#include "core/text.hpp"

namespace penstock::odbc::writing {
namespace {

using Upsert = Profile::Upsert;
using Values = std::span<const Value>;
using Places = std::vector<std::size_t>;

constexpr std::size_t most_listed_rows = 256;

class Performer {
 public:
  Performer(const Edit& edit, Channel& channel) : edit_(edit), channel_(channel), rules_(channel.profile().rows) {
    for (std::size_t place = 0; place < width_; ++place) {
      all_.push_back(place);
      if (edit.columns[place].is_key) key_.push_back(place);
      if (!edit.columns[place].is_key && !edit.columns[place].is_identity) settable_.push_back(place);
    }
  }

  Result<std::uint64_t> run() {
    PENSTOCK_TRY(check_sizes());
    if (edit_.kind == Edit::Kind::update) return update();
    PENSTOCK_TRY(edit_.kind == Edit::Kind::insert       ? insert(edit_.values, "")
                 : edit_.kind == Edit::Kind::remove     ? remove()
                 : edit_.kind == Edit::Kind::remove_one ? remove_one_each(edit_, channel_)
                                                        : upsert());
    return 0;
  }

 private:
  [[nodiscard]] Values row(std::size_t index) const { return Values(edit_.values).subspan(index * width_, width_); }

  /// `pattern` has the column's name as `{0}`, and a parameter to compare it with as `{1}`.
  [[nodiscard]] std::string list(const Places& places, std::string_view pattern,
                                 std::string_view separator = ", ") const {
    std::vector<std::string> items;
    for (const std::size_t place : places)
      items.push_back(fmt::format(fmt::runtime(pattern), edit_.columns[place].name, edit_.columns[place].parameter));
    return join(items, separator);
  }
  [[nodiscard]] std::string is_key() const { return list(key_, "{0} = {1}", " AND "); }
  [[nodiscard]] std::string is_any_key(std::size_t count) const {
    if (key_.size() == 1) return list(key_, "{0} IN (") + repeated(list(key_, "{1}"), count, ", ") + ")";
    return repeated("(" + is_key() + ")", count, " OR ");
  }

  /// Those of the rows that `includes` names.
  [[nodiscard]] std::vector<Value> gather(const Places& places, const auto& includes) const {
    std::vector<Value> values;
    for (std::size_t index = 0; index < edit_.row_count(); ++index) {
      if (!includes(index)) continue;
      for (const std::size_t place : places) values.push_back(row(index)[place]);
    }
    return values;
  }

  /// The server would hang up, which looks like an outage.
  Status check_sizes() const {
    constexpr std::size_t overhead = 1024;
    for (std::size_t index = 0; index < edit_.row_count(); ++index) {
      if (bytes_in(row(index)) + overhead <= channel_.largest_request()) continue;
      return record_error(
          "the row is larger than the " + describe_bytes(channel_.largest_request()) + " that the server takes",
          "raise its max_allowed_packet");
    }
    return {};
  }

  Status insert(Values values, const std::string& ending) {
    if (values.empty()) return {};
    if (rules_.identity_switch.empty() || std::ranges::none_of(edit_.columns, &Edit::Column::is_identity))
      return insert_values(values, ending);
    PENSTOCK_TRY(channel_.execute(fmt::format(fmt::runtime(rules_.identity_switch), edit_.text, "ON")));
    Status inserted = insert_values(values, ending);
    Status switched = channel_.execute(fmt::format(fmt::runtime(rules_.identity_switch), edit_.text, "OFF"));
    return inserted.ok() ? std::move(switched) : std::move(inserted);
  }

  Status insert_values(Values values, const std::string& ending) {
    const std::string start =
        fmt::format("INSERT INTO {} ({}){} VALUES ", edit_.text, list(all_, "{0}"), rules_.overriding);
    const std::string places = "(" + repeated("?", width_, ", ") + ")";
    if (!rules_.are_listed) return channel_.change_each(start + places, values, width_);
    return in_chunks(values, width_, most_listed_rows, [&](Values chunk, std::size_t count) {
      return channel_.change(start + repeated(places, count, ", ") + ending, chunk);
    });
  }

  Status upsert() {
    if (edit_.kind == Edit::Kind::insert_missing) settable_.clear();
    if (rules_.upsert == Upsert::on_conflict) {
      const std::string action = settable_.empty() ? "NOTHING" : "UPDATE SET " + list(settable_, "{0} = excluded.{0}");
      return insert(edit_.values, fmt::format(" ON CONFLICT ({}) DO {}", list(key_, "{0}"), action));
    }
    // This one would update the row that any unique key conflicts with.
    if (rules_.upsert == Upsert::on_duplicate_key && edit_.has_sole_key)
      return insert(edit_.values,
                    " ON DUPLICATE KEY UPDATE " + list(settable_.empty() ? key_ : settable_, "{0} = VALUES({0})"));
    const std::vector<bool> exists = PENSTOCK_TRY(find_keys());
    PENSTOCK_TRY(set_where(exists));
    return insert(gather(all_, [&](std::size_t index) { return !exists[index]; }), "");
  }

  /// Drivers differ in which rows they count as changed, if any.
  Result<std::uint64_t> update() {
    const std::vector<bool> exists = PENSTOCK_TRY(find_keys());
    PENSTOCK_TRY(set_where(exists));
    return static_cast<std::uint64_t>(std::ranges::count(exists, true));
  }

  Status set_where(const std::vector<bool>& exists) {
    if (settable_.empty()) return {};
    Places places = settable_;
    places.insert(places.end(), key_.begin(), key_.end());
    const std::vector<Value> values = gather(places, [&](std::size_t index) { return exists[index]; });
    if (values.empty()) return {};
    return channel_.change_each(
        fmt::format("UPDATE {} SET {} WHERE {}", edit_.text, list(settable_, "{0} = ?"), is_key()), values,
        places.size());
  }

  /// For each row, whether the table has its key. The server compares, and answers with the rows' numbers.
  Result<std::vector<bool>> find_keys() {
    std::vector<bool> exists;
    const std::vector<Value> keys = gather(key_, [](std::size_t) { return true; });
    const std::string condition = is_key();
    const std::size_t most_keys = std::clamp<std::size_t>(most_parameters / 2 / key_.size(), 1, most_sought_keys);
    PENSTOCK_TRY(in_chunks(keys, key_.size(), most_keys, [&](Values chunk, std::size_t count) -> Status {
      std::string sql = "SELECT CASE";
      for (std::size_t number = 0; number < count; ++number) sql += fmt::format(" WHEN {} THEN {}", condition, number);
      sql += fmt::format(" END FROM {} WHERE {}", edit_.text, is_any_key(count));
      std::vector<Value> twice(chunk.begin(), chunk.end());
      twice.insert(twice.end(), chunk.begin(), chunk.end());
      const std::size_t first = exists.size();
      exists.resize(first + count);
      for (const Channel::Texts& found : PENSTOCK_TRY(channel_.select(sql, twice))) {
        const std::size_t number = count_in(found.front()).value_or(count);
        if (number >= count) return fatal_error("the server found a row that has none of the keys that were sought");
        exists[first + number] = true;
      }
      return {};
    }));
    return exists;
  }

  Status remove() {
    const std::string start = "DELETE FROM " + edit_.text + " WHERE ";
    if (!rules_.are_listed) return channel_.change_each(start + is_key(), edit_.values, width_);
    return in_chunks(edit_.values, width_, most_listed_rows, [&](Values chunk, std::size_t count) {
      return channel_.change(start + is_any_key(count), chunk);
    });
  }

  const Edit& edit_;
  Channel& channel_;
  const Profile::Rows& rules_;
  std::size_t width_ = edit_.columns.size();
  Places all_;
  Places key_;
  Places settable_;
};

}  // namespace

Result<std::uint64_t> perform(const Edit& edit, Channel& channel) {
  if (edit.kind != Edit::Kind::statement) {
    if (edit.columns.empty()) return record_error("the table generates every column that the record has");
    return Performer(edit, channel).run();
  }
  channel.forget_statements();
  PENSTOCK_TRY(channel.execute(edit.text));
  return 0;
}

}  // namespace penstock::odbc::writing
