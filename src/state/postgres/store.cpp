#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "clients/postgres/quoting.hpp"
#include "state/postgres/lease_keeper.hpp"
#include "state/postgres/tables.hpp"
#include "state/shared_store.hpp"

namespace penstock::postgres {
namespace {

using Clock = std::chrono::steady_clock;
using Entries = std::span<const StateChanges::Entry>;

/// For people who look at the table.
std::string own_name() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}:{}", host.data(), getpid());
}

/// The reading side of either interface.
template <class Interface>
class Reader : public Interface {
 public:
  explicit Reader(std::shared_ptr<StateLink> link) : link_(std::move(link)) {}

  Result<std::map<std::string, std::string>> read(std::string_view owner, std::string_view prefix) override {
    return read_entries(*link_, owner, prefix);
  }
  Result<std::vector<StoredLetter>> read_letters(std::string_view pipeline, std::uint64_t after_id,
                                                 std::size_t most) override {
    return read_dead_letters(*link_, pipeline, after_id, most);
  }

 protected:
  [[nodiscard]] const std::shared_ptr<StateLink>& link() const { return link_; }

 private:
  std::shared_ptr<StateLink> link_;
};

class HeldLease final : public Reader<Lease> {
 public:
  HeldLease(const std::shared_ptr<StateLink>& link, LeaseKeeper& keeper, const std::string& pipeline, Holding holding,
            Clock::time_point asked_at)
      : Reader(link),
        keeper_(keeper),
        holding_(std::move(holding)),
        tenancy_{fmt::format("{}, {}, {}", literal(pipeline), holding_.seat, holding_.epoch), asked_at + length},
        // An index makes the epoch a key, so this lock holds up the next holder and not our own renewal.
        fence_(require("EXISTS (SELECT FROM penstock_leases WHERE " + tenancy_.condition() + " FOR KEY SHARE)")) {
    keeper_.keep(tenancy_);
  }
  HeldLease(const HeldLease&) = delete;
  HeldLease& operator=(const HeldLease&) = delete;
  ~HeldLease() override { keeper_.give_back(tenancy_); }

  Status commit(const StateChanges& changes) override {
    return changes.empty() ? Status() : run(sql_to_apply(changes));
  }

  Result<bool> commit_if(Entries expected, const StateChanges& changes) override {
    if (PENSTOCK_TRY(link()->attempt(fence_ + sql_to_expect(expected) + sql_to_apply(changes)))) return true;
    PENSTOCK_TRY(confirm());
    return false;
  }

  [[nodiscard]] const Holding& holding() const override { return holding_; }
  Status confirm() override { return run(""); }
  void resign() override { keeper_.give_back(tenancy_); }
  StopSignal::Duration time_left() override { return tenancy_.time_left(); }

 private:
  Status run(const std::string& sql) {
    if (PENSTOCK_TRY(link()->attempt(fence_ + sql))) return {};
    tenancy_.has_ended = true;
    return fatal_error("another instance has taken over");
  }

  LeaseKeeper& keeper_;
  const Holding holding_;
  LeaseKeeper::Tenancy tenancy_;
  const std::string fence_;
};

class Store final : public Reader<SharedStore> {
 public:
  using Reader::Reader;

  Status commit(const StateChanges& changes) override {
    return changes.empty() ? Status() : link()->run(sql_to_apply(changes)).take_status();
  }

  Result<bool> commit_if(Entries expected, const StateChanges& changes) override {
    return PENSTOCK_TRY(link()->attempt(sql_to_expect(expected) + sql_to_apply(changes))).has_value();
  }

  Result<std::unique_ptr<Lease>> take_lease(const std::string& pipeline, std::uint64_t seat) override {
    // A standby may have waited through an upgrade of the others.
    PENSTOCK_TRY(open_state_tables(*link(), /*creates=*/false));
    // Epochs come from the clock too, so that they still grow after the database is restored. The first condition
    // spares a standby's every look a lock on the row.
    const std::string sql =
        fmt::format(R"(
      INSERT INTO penstock_leases AS old
      SELECT {0}, {1}, extract(epoch FROM now()) * 1000000, '{2}', {3}, {4} WHERE NOT EXISTS (
        SELECT FROM penstock_leases WHERE (pipeline, seat) = ({0}, {1}) AND expires_at > clock_timestamp())
      ON CONFLICT (pipeline, seat) DO UPDATE
      SET epoch = greatest(old.epoch + 1, excluded.epoch), holder = excluded.holder, expires_at = {4}
      WHERE old.expires_at <= clock_timestamp() RETURNING epoch, line)",
                    literal(pipeline), seat, new_line(), literal(own_name()), LeaseKeeper::next_expiry());
    const Clock::time_point asked_at = Clock::now();
    const Rows rows = PENSTOCK_TRY(link()->run(sql));
    if (rows.empty()) return std::unique_ptr<Lease>();
    Lease::Holding holding{seat, static_cast<std::uint64_t>(rows.front().number(0)), rows.front().text(1)};
    return std::unique_ptr<Lease>(std::make_unique<HeldLease>(link(), keeper_, pipeline, std::move(holding), asked_at));
  }

 private:
  LeaseKeeper keeper_{link()->url()};
};

}  // namespace
}  // namespace penstock::postgres

namespace penstock {

Result<std::unique_ptr<SharedStore>> open_state_in_postgres(const std::string& url, bool creates) {
  auto link = std::make_shared<postgres::StateLink>(url, std::chrono::seconds(10));
  if (!PENSTOCK_TRY(postgres::open_state_tables(*link, creates))) return std::unique_ptr<SharedStore>();
  return std::unique_ptr<SharedStore>(std::make_unique<postgres::Store>(std::move(link)));
}

}  // namespace penstock
