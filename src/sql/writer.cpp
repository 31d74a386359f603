#include "sql/writer.hpp"

#include <algorithm>

#include "core/fault_point.hpp"
#include "plugin/mark_keeper.hpp"
#include "plugin/replay_mark.hpp"
#include "sql/applier.hpp"

namespace penstock::sql {
namespace {

class Writer final : public Destination {
 public:
  Writer(std::unique_ptr<Database> database, const WriteSettings& settings, Context context)
      : database_(std::move(database)), context_(std::move(context)), applier_(*database_, settings, context_.id) {}

  Result<Marks> open() override {
    Marks held = PENSTOCK_TRY(database_->open());
    marks_ = MarkKeeper(held);
    return held;
  }

  Status write(std::span<const Delivery> deliveries) override {
    if (deliveries.empty()) return {};
    deliveries_ = deliveries;
    collect_items();
    const Marks marks = marks_.with(deliveries);
    const bool commits = !deliveries.back().is_inside_transaction;
    // A commit for nothing would be logged, and a source on the same server would then have news again.
    const bool has_work =
        !items_.empty() || is_open_ || std::ranges::any_of(marks, [](auto& each) { return each.second.retired; });
    if (has_work) {
      if (commits && !is_open_) PENSTOCK_TRY(declare_in_parts());
      Status status = attempt(marks, commits, /*checks_deferred=*/false);
      // A deferred constraint failed, which names no row.
      if (failed_in_commit_ && status.error().kind == Error::Kind::record)
        status = attempt(marks, commits, /*checks_deferred=*/true);
      PENSTOCK_TRY(std::move(status));
      is_open_ = !commits;
    }
    marks_.accept(marks, has_work && commits);
    return {};
  }

  /// A write that can commit does.
  Status sync() override { return {}; }

 private:
  void collect_items() {
    static const std::string no_source;
    items_.clear();
    for (std::uint32_t delivery = 0; delivery < deliveries_.size(); ++delivery) {
      const Delivery& each = deliveries_[delivery];
      const bool is_replayed = is_replay(each.mark);
      const std::string& source = each.mark == nullptr ? no_source
                                  : is_replayed        ? each.mark->partition
                                                       : each.mark->source;
      for (std::uint32_t record = 0; record < each.ends.size(); ++record) {
        Item item{&Change::at(each.record(record)), nullptr, &source, delivery, record, is_replayed};
        if (record > 0 && is_key_change(*items_.back().change, *item.change)) {
          item.leaving = items_.back().change;
          items_.pop_back();
        }
        items_.push_back(item);
      }
    }
  }

  static bool is_key_change(const Change& first, const Change& second) {
    return first.is_key_change && second.is_key_change && first.kind == Change::Kind::remove &&
           second.kind == Change::Kind::insert && first.target == second.target && first.key.is(Type::map) &&
           second.key.is(Type::map);
  }

  /// A server holds only so many locks, and each new table takes several. If the write has nothing but declarations,
  /// which may be repeated, this commits all but the last few ahead of their marks.
  Status declare_in_parts() {
    constexpr std::ptrdiff_t most_at_once = 100;
    if (!std::ranges::all_of(items_, [](const Item& item) { return item.change->kind == Change::Kind::declare; }))
      return {};
    const std::vector<Item> all = items_;
    auto next = all.begin();
    for (; all.end() - next > most_at_once; next += most_at_once) {
      items_.assign(next, next + most_at_once);
      PENSTOCK_TRY(attempt({}, /*commits=*/true, /*checks_deferred=*/false));
    }
    items_.assign(next, all.end());
    return {};
  }

  Status attempt(const Marks& marks, bool commits, bool checks_deferred) {
    failed_in_commit_ = false;
    checks_deferred_ = checks_deferred;
    Status status = [&]() -> Status {
      if (!PENSTOCK_TRY(database_->start_write(commits))) return {};
      if (!items_.empty()) PENSTOCK_TRY(apply_all());
      fault_point("sql.applied");
      Status ended = database_->end_write(marks);
      failed_in_commit_ = !ended.ok() && !is_open_;
      return ended;
    }();
    if (!status.ok()) {
      database_->undo_write(status.error());
      applier_.tables().forget();
    }
    return status;
  }

  Status apply_all() {
    // Where keys keep turning out to exist, loading is tried ever less often.
    if (writes_until_load_ > 0) {
      --writes_until_load_;
    } else if (PENSTOCK_TRY(try_to_apply(items_, /*may_load=*/true))) {
      failed_loads_ = 0;
      return {};
    } else {
      writes_until_load_ = (1U << std::min(failed_loads_++, 6U)) - 1;
    }
    return apply_or_refuse(items_);
  }

  /// Halves the items until those that the database refuses stand alone.
  Status apply_or_refuse(std::span<const Item> items) {
    if (PENSTOCK_TRY(try_to_apply(items, /*may_load=*/false))) return {};
    if (items.size() == 1) return refuse(items.front(), cause_);
    const std::size_t half = middle_of(items);
    PENSTOCK_TRY(apply_or_refuse(items.first(half)));
    return apply_or_refuse(items.subspan(half));
  }

  /// Between transactions if it can be, since one's rows may hold only together.
  static std::size_t middle_of(std::span<const Item> items) {
    const std::size_t middle = items.size() / 2;
    for (std::size_t distance = 0; distance <= middle; ++distance) {
      for (const std::size_t cut : {middle - distance, middle + distance}) {
        if (cut > 0 && cut < items.size() && items[cut - 1].change->ends_transaction) return cut;
      }
    }
    return middle;
  }

  /// False if a row is at fault; then nothing has changed.
  Result<bool> try_to_apply(std::span<const Item> items, bool may_load) {
    PENSTOCK_TRY(database_->set_savepoint());
    Status status = applier_.apply(items, may_load);
    if (status.ok() && checks_deferred_) status = database_->check_deferred();
    if (!status.ok() && status.error().kind != Error::Kind::record) {
      const Item* misfit = status.error().kind == Error::Kind::transient ? nullptr : applier_.misfit();
      return misfit != nullptr ? refuse(*misfit, status.error()) : std::move(status);
    }
    PENSTOCK_TRY(database_->release_savepoint(/*roll_back=*/!status.ok()));
    status.ok() ? applier_.tables().confirm() : applier_.tables().discard();
    if (!status.ok()) cause_ = status.error();
    return status.ok();
  }

  Status refuse(const Item& item, const Error& cause) const {
    const bool is_marker = item.change->kind == Change::Kind::truncate || item.change->kind == Change::Kind::declare;
    return context_.refuse(deliveries_[item.delivery], item.record,
                           is_marker ? fatal_error(cause.message, cause.remedy) : cause);
  }

  std::unique_ptr<Database> database_;
  Context context_;
  Applier applier_;
  MarkKeeper marks_;
  bool is_open_ = false;
  unsigned failed_loads_ = 0;
  unsigned writes_until_load_ = 0;

  // For the write in work.
  std::span<const Delivery> deliveries_;
  std::vector<Item> items_;
  Error cause_;
  bool failed_in_commit_ = false;
  bool checks_deferred_ = false;
};

}  // namespace

std::unique_ptr<Destination> make_writer(std::unique_ptr<Database> database, const WriteSettings& settings,
                                         const Context& context) {
  return std::make_unique<Writer>(std::move(database), settings, context);
}

}  // namespace penstock::sql
