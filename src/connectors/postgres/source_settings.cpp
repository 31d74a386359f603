#include "connectors/postgres/source_settings.hpp"

#include "clients/postgres/quoting.hpp"
#include "connectors/postgres/capture_source.hpp"
#include "connectors/postgres/capture_state.hpp"
#include "connectors/postgres/sample_source.hpp"
#include "connectors/postgres/server.hpp"

namespace penstock::postgres {
namespace {

Status check_slot_name(const std::string& name) {
  if (name.size() <= max_name_bytes &&
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos)
    return {};
  return config_error("a slot's name has up to 63 of a-z, 0-9 and _");
}

Status check_publication_name(const std::string& name) {
  return name.size() <= max_name_bytes ? Status() : config_error("a publication's name has up to 63 bytes");
}

}  // namespace

void SourceSettings::describe(Spec<SourceSettings>& spec) {
  using Self = SourceSettings;
  spec.summary("Copies PostgreSQL tables, and then streams their changes.");
  spec.details(
      "Needs `wal_level = logical`, and makes a publication and a replication slot. See [PostgreSQL](postgres.md).");
  declare_url(spec, &Self::url);
  spec.setting("tables", &Self::tables,
               "Each is `name`, `schema.name`, or a pattern with `*`. A pattern with no schema looks in `public`.")
      .required();
  spec.setting("snapshotMode", &Self::snapshot_mode,
               "Whether a table's rows are copied before its changes are streamed.")
      .one_of({"initial", "never"});
  spec.setting("snapshot.workers", &Self::snapshot_workers,
               "The connections that copy tables, and parts of a large one, side by side.")
      .at_least(1)
      .at_most(64);
  spec.accept("snapshot.fetchSize", "Rows are streamed.");
  spec.setting("cdcMode", &Self::cdc_mode, "Both mean logical replication.").one_of({"auto", "logrepl"});
  spec.setting("logrepl.publicationName", &Self::publication,
               "Created if it does not exist, and given the tables that it lacks.")
      .check(check_publication_name);
  spec.setting("logrepl.slotName", &Self::slot, "Each source needs a slot of its own.").check(check_slot_name);
  spec.setting("logrepl.takeOver", &Self::takes_over,
               "On the first run, go on from a slot that another program left, with no snapshot.");
  spec.setting("logrepl.onLostSlot", &Self::on_lost_slot,
               "What to do when the slot no longer has all changes since the saved position. `snapshot` makes a new "
               "slot, and copies every table again behind a truncate.")
      .one_of({"stop", "snapshot"});
  spec.setting("logrepl.timeout", &Self::timeout,
               "How long the stream may stay silent, though asked, before it is opened again.")
      .at_least(std::chrono::seconds(2));
  spec.accept("logrepl.autoCleanup", "Penstock never drops a slot that it can go on from.");
  spec.accept("logrepl.withAvroSchema", "Records always carry their table's schema.");
}

std::unique_ptr<Source> SourceSettings::create(const Context& context) const {
  return context.is_sample ? make_sample_source(*this, context) : make_capture_source(*this, context);
}

Status SourceSettings::request_snapshot(StateStore& store, const std::string& owner, const std::string& table) {
  return CaptureStore(store, owner).request_snapshot(table);
}

PENSTOCK_SOURCE("postgres", SourceSettings);

}  // namespace penstock::postgres
