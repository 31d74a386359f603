#include "connectors/kafka/group.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <random>
#include <thread>

#include "core/log.hpp"
#include "core/vitals.hpp"
#include "plugin/tenure.hpp"
#include "state/packing.hpp"

namespace penstock::kafka {
namespace {

using namespace std::chrono_literals;

/// Fetching pauses when this much is queued, in values or in librdkafka's own record of each message.
constexpr std::size_t prefetch_bytes = std::size_t{4} << 20;
constexpr std::size_t message_overhead = 400;

std::string name_of(const rd_kafka_topic_partition_t& each) { return partition_name(each.topic, each.partition); }

}  // namespace

Group::~Group() {
  if (!is_member_) return;
  is_leaving_ = true;
  committer_.reset();
  // Brokers that are away are not waited for.
  const auto deadline = std::chrono::steady_clock::now() + 3s;
  // Both before closing: librdkafka aborts on a commit from a revocation that it serves once the group has ended.
  Owned<rd_kafka_message_t>(rd_kafka_consumer_poll(client_->get(), 0)).reset();
  if (List* held = nullptr; rd_kafka_assignment(client_->get(), &held) == RD_KAFKA_RESP_ERR_NO_ERROR)
    release(*Owned<List>(held));
  Owned<rd_kafka_queue_t> queue(rd_kafka_queue_get_consumer(client_->get()));
  if (Owned<rd_kafka_error_t>(rd_kafka_consumer_close_queue(client_->get(), queue.get()))) return;
  while (rd_kafka_consumer_closed(client_->get()) == 0 && std::chrono::steady_clock::now() < deadline)
    Owned<rd_kafka_message_t>(rd_kafka_consumer_poll(client_->get(), 10)).reset();
  queue.reset();
  if (rd_kafka_consumer_closed(client_->get()) == 0) {
    std::ignore = client_.release();  // Destroying it would wait too.
    return;
  }
  // After a topic was deleted under it, librdkafka 2.0 may never finish this.
  std::packaged_task<void()> destroy([client = std::move(client_)]() mutable { client.reset(); });
  const std::future<void> destroyed = destroy.get_future();
  std::thread(std::move(destroy)).detach();
  destroyed.wait_for(2s);
}

/// The id is stored before it is used, or a crash would start another group at the end of the topics.
Status Group::choose_id() {
  const auto stored = PENSTOCK_TRY(context_.state.read(context_.state_owner, "group"));
  std::random_device random;
  id_ = !stored.empty()               ? stored.begin()->second
        : !settings_.group_id.empty() ? settings_.group_id
                                      : fmt::format("penstock-{:08x}{:08x}{:08x}", random(), random(), random());
  if (!settings_.group_id.empty() && id_ != settings_.group_id)
    return config_error("its saved positions are those of group " + quoted(id_),
                        "set groupID to that, or give the connector another id to start afresh");
  StateChanges changes;
  if (stored.empty()) changes.put(context_.state_owner, "group", id_);
  return context_.state.commit(changes);
}

/// Whether any member of the group, with whatever state folder, has committed an offset in the topic.
Result<bool> Group::has_begun(const std::string& topic, std::int32_t partitions) {
  if (partitions == 0 || context_.is_sample) return false;
  const Owned<List> list = new_list();
  rd_kafka_topic_partition_list_add_range(list.get(), topic.c_str(), 0, partitions - 1);
  PENSTOCK_TRY(client_->check("read the offsets of group " + quoted(id_),
                              rd_kafka_committed(client_->get(), list.get(), patience_ms)));
  return std::ranges::any_of(items(*list), [](const auto& each) { return each.offset >= 0; });
}

Status Group::find_ends(const PartitionCounts& topics) {
  const Owned<List> list = new_list();
  for (const auto& [topic, count] : topics)
    rd_kafka_topic_partition_list_add_range(list.get(), topic.c_str(), 0, count - 1);
  for (rd_kafka_topic_partition_t& each : items(*list)) each.offset = RD_KAFKA_OFFSET_END;
  PENSTOCK_TRY(client_->find_bounds(*list));
  for (const rd_kafka_topic_partition_t& each : items(*list)) {
    if (each.offset < 0) return transient_error("the brokers do not know yet where " + name_of(each) + " ends");
    ends_[name_of(each)] = each.offset;
  }
  return {};
}

/// Lists the partitions that exist. For a topic that is new to us, notes where we begin.
Status Group::survey(List& all) {
  const auto stored = PENSTOCK_TRY(context_.state.read(context_.state_owner, "first/"));
  const auto deletions = PENSTOCK_TRY(context_.state.read(context_.state_owner, "deleted/"));
  const PartitionCounts counts = PENSTOCK_TRY(client_->partition_counts(settings_.topics));
  const auto is_new = [&](const std::string& topic) { return !stored.contains("first/" + topic); };
  if (context_.once || (!settings_.reads_from_beginning && std::ranges::any_of(settings_.topics, is_new)))
    PENSTOCK_TRY(find_ends(counts));
  StateChanges changes;
  for (const std::string& topic : settings_.topics) {
    const std::int32_t count = counts.contains(topic) ? counts.at(topic) : 0;
    if (const auto deleted = deletions.find("deleted/" + topic); deleted != deletions.end())
      partitions_.forget(topic, Unpacker(deleted->second).number());
    const auto known = stored.find("first/" + topic);
    if (count == 0 && (partitions_.has_read(topic) || (known != stored.end() && !known->second.empty())))
      return note_deleted(topic);
    if (count == 0) log::warn(fmt::format("{}: topic {} does not exist yet", context_.id, quoted(topic)));
    const bool skips_past =
        known == stored.end() && !settings_.reads_from_beginning && !PENSTOCK_TRY(has_begun(topic, count));
    Unpacker firsts(known == stored.end() ? std::string_view() : known->second);
    Packer packer;
    for (std::int32_t partition = 0; partition < count; ++partition) {
      const std::string name = name_of(*rd_kafka_topic_partition_list_add(&all, topic.c_str(), partition));
      if (skips_past) packer.number(static_cast<std::uint64_t>(first_offsets_[name] = ends_[name]));
      if (firsts.has_more()) first_offsets_[name] = static_cast<std::int64_t>(firsts.number());
    }
    if (known == stored.end()) changes.put(context_.state_owner, "first/" + topic, packer.take());
  }
  return context_.state.commit(changes);
}

/// A new topic of that name has the same offsets again, so going on from ours would skip its first messages.
Error Group::note_deleted(const std::string& topic) {
  StateChanges changes;
  changes.put(context_.state_owner, "deleted/" + topic, Packer().number(next_epoch()).take());
  changes.put(context_.state_owner, "first/" + topic, "");
  if (const Status stored = context_.state.commit(changes); !stored.ok()) return stored.error();
  return fatal_error("topic " + quoted(topic) + " was deleted, and with it any messages that had not been read",
                     "run again to read a new topic of that name from its start, or remove it from `topics`");
}

Status Group::check_topics() {
  for (const std::string& topic : settings_.topics) {
    if (!partitions_.has_read(topic) && !first_offsets_.contains(partition_name(topic, 0))) continue;
    if (!PENSTOCK_TRY(client_->partition_count(topic))) return note_deleted(topic);
  }
  return {};
}

Status Group::join() {
  PENSTOCK_TRY(choose_id());
  Properties own{{"group.id", id_},
                 {"enable.auto.commit", "false"},
                 {"enable.auto.offset.store", "false"},
                 {"enable.partition.eof", "true"},
                 {"isolation.level", "read_committed"},
                 {"auto.offset.reset", "error"},
                 {"session.timeout.ms", "10000"},
                 {"heartbeat.interval.ms", "1000"},
                 {"max.poll.interval.ms", "86400000"},
                 {"topic.metadata.refresh.interval.ms", "10000"},
                 {"check.crcs", "true"},
                 {"queued.max.messages.kbytes", std::to_string(prefetch_bytes >> 10)},
                 {"queued.min.messages", std::to_string(prefetch_bytes / message_overhead)},
                 {"fetch.max.bytes", "524288"},
                 {"message.max.bytes", "524288"},  // Of a request. The first batch of an answer always comes whole.
                 // A single pass waits this long to hear that a partition is empty. An idle run asks this often.
                 {"fetch.wait.max.ms", context_.once || context_.is_sample ? "10" : "250"}};
  // The least that brokers allow by default, and just over a lease.
  if (context_.tenure != nullptr) own["session.timeout.ms"] = "6000";
  // The only member of its group takes its own place again after a crash, with no wait.
  if (settings_.group_id.empty()) own["group.instance.id"] = id_;
  const Properties properties = settings_.properties(own);
  may_go_back_ = context_.is_sample || properties.at("auto.offset.reset") != "error";
  client_ = PENSTOCK_TRY(
      Client::make(RD_KAFKA_CONSUMER, properties, {.on_rebalance = std::bind_front(&Group::rebalance, this)}));
  rd_kafka_poll_set_consumer(client_->get());
  committer_.emplace(*client_);
  PENSTOCK_TRY(client_->reach(/*gives_up=*/context_.once || context_.is_sample, context_.stop));
  const Owned<List> all = new_list();
  PENSTOCK_TRY(survey(*all));
  if (all->cnt == 0 && context_.once) unread_.emplace();

  if (context_.is_sample) {
    unread_.emplace();
    for (rd_kafka_topic_partition_t& each : items(*all)) {
      each.offset = RD_KAFKA_OFFSET_BEGINNING;
      (*unread_)[name_of(each)] = ends_[name_of(each)];
    }
    return client_->check("read the topics", rd_kafka_assign(client_->get(), all.get()));
  }
  const Owned<List> topics = new_list();
  for (const std::string& topic : settings_.topics)
    rd_kafka_topic_partition_list_add(topics.get(), topic.c_str(), RD_KAFKA_PARTITION_UA);
  PENSTOCK_TRY(confirm_tenure(context_));
  PENSTOCK_TRY(client_->check("join group " + quoted(id_), rd_kafka_subscribe(client_->get(), topics.get())));
  is_member_ = true;
  return {};
}

Result<Owned<rd_kafka_message_t>> Group::poll(int timeout_ms) {
  Owned<rd_kafka_message_t> message(rd_kafka_consumer_poll(client_->get(), timeout_ms));
  if (is_deposed_) message.reset();  // All partitions are about to be revoked, and whoever gets them reads it again.
  if (failure_) return *failure_;
  if (message) taken_bytes_ += message->len + message_overhead;
  if (taken_bytes_ >= prefetch_bytes / 8) {
    taken_bytes_ = 0;
    client_->wake();
  }
  return message;
}

rd_kafka_resp_err_t Group::commit_and_wait(List& offsets) {
  if (committer_) committer_->send();
  if (offsets.cnt == 0) return RD_KAFKA_RESP_ERR_NO_ERROR;
  const Owned<rd_kafka_queue_t> queue(rd_kafka_queue_new(client_->get()));
  const rd_kafka_resp_err_t sent = rd_kafka_commit_queue(client_->get(), &offsets, queue.get(), nullptr, nullptr);
  if (sent != RD_KAFKA_RESP_ERR_NO_ERROR) return sent;
  const Owned<rd_kafka_event_t> answer(rd_kafka_queue_poll(queue.get(), 2000));
  if (!answer) return RD_KAFKA_RESP_ERR__TIMED_OUT;
  // The answer as a whole fails only if every partition does. A deleted topic has no offsets to keep.
  const auto has_failed = [](rd_kafka_resp_err_t code) {
    return code != RD_KAFKA_RESP_ERR_NO_ERROR && !means_no_topic(code);
  };
  if (has_failed(rd_kafka_event_error(answer.get()))) return rd_kafka_event_error(answer.get());
  List* const results = rd_kafka_event_topic_partition_list(answer.get());
  for (const rd_kafka_topic_partition_t& each : items(results == nullptr ? offsets : *results)) {
    if (has_failed(each.err)) return each.err;
  }
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

void Group::rebalance(rd_kafka_resp_err_t event, List& partitions) {
  rd_kafka_t* const handle = client_->get();
  const bool is_incremental = std::string_view(rd_kafka_rebalance_protocol(handle)) == "COOPERATIVE";
  is_deposed_ = false;
  if (event != RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
    release(partitions);
    is_incremental ? Owned<rd_kafka_error_t>(rd_kafka_incremental_unassign(handle, &partitions)).reset()
                   : void(rd_kafka_assign(handle, nullptr));
    return;
  }
  const Status placed = is_leaving_ ? Status() : insist([&] { return place(partitions); });
  if (!placed.ok()) failure_ = placed.error();
  const Owned<List> none = new_list();
  List* const taken = placed.ok() ? &partitions : none.get();
  is_incremental ? Owned<rd_kafka_error_t>(rd_kafka_incremental_assign(handle, taken)).reset()
                 : void(rd_kafka_assign(handle, taken));
}

/// The group is waiting for us, so there is no leaving this to the engine's retries.
Status Group::insist(const std::function<Status()>& call) const {
  const vitals::Waiting waiting(vitals::Waiting::For::answer);
  while (true) {
    Status status = call();
    if (status.ok() || status.error().kind != Error::Kind::transient) return status;
    log::warn(context_.id + ": " + status.error().text());
    if (!context_.stop.sleep_for(1s)) return status;
  }
}

bool Group::must_claim() const { return context_.tenure != nullptr && context_.tenure->shares_partitions(); }

/// The group knows only that a member has fallen silent, not that it will write no more.
Status Group::claim(List& partitions) {
  std::vector<std::string> names;
  std::ranges::transform(items(partitions), std::back_inserter(names), name_of);
  const std::vector<Mark> positions = PENSTOCK_TRY(context_.tenure->claim(context_, names));
  for (const std::string& name : names) {
    const auto position = std::ranges::find(positions, name, &Mark::partition);
    partitions_.adopt(name, position == positions.end() ? nullptr : &*position);
  }
  return {};
}

/// A claim that stays is settled by the next member, once our lease is over.
void Group::give_up(List& partitions) {
  std::vector<std::string> names;
  std::ranges::transform(items(partitions), std::back_inserter(names), name_of);
  std::erase_if(names, [&](const std::string& name) { return !partitions_.is_settled(name); });
  if (const Status status = insist([&] { return context_.tenure->give_up(context_, names); }); !status.ok())
    failure_ = status.error();
}

/// Brokers drop a group's offsets along with their topic, so only a partition whose offset is behind ours is in doubt.
Status Group::check_landmarks(List& committed) {
  std::map<std::string, Landmark> doubtful;
  for (const rd_kafka_topic_partition_t& each : items(committed)) {
    const std::optional<Landmark> landmark = partitions_.landmark(name_of(each));
    if (landmark && each.offset <= landmark->offset) doubtful[name_of(each)] = *landmark;
  }
  const std::optional<std::string> replaced = PENSTOCK_TRY(find_replaced_topic(settings_, std::move(doubtful)));
  return replaced ? note_deleted(*replaced) : Status();
}

/// Each goes on from the later of the group's offset and our own, which is saved first.
Status Group::place(List& partitions) {
  if (must_claim()) PENSTOCK_TRY(claim(partitions));
  if (partitions.cnt > 0)
    PENSTOCK_TRY(client_->check("read the offsets of group " + quoted(id_),
                                rd_kafka_committed(client_->get(), &partitions, patience_ms)));
  PENSTOCK_TRY(check_landmarks(partitions));
  if (!unread_) unread_.emplace();
  const Owned<List> news = new_list();
  for (rd_kafka_topic_partition_t& each : items(partitions)) {
    const std::string name = name_of(each);
    PENSTOCK_TRY(client_->check("read the offset of " + name, each.err));
    const std::int64_t committed = each.offset;
    each.offset = std::max(committed, partitions_.next_offset(name).value_or(RD_KAFKA_OFFSET_INVALID));
    if (each.offset < 0) each.offset = first_offsets_.contains(name) ? first_offsets_[name] : RD_KAFKA_OFFSET_BEGINNING;
    if (each.offset > committed && each.offset >= 0)
      rd_kafka_topic_partition_list_add(news.get(), each.topic, each.partition)->offset = each.offset;
    partitions_.take(name, each.offset);
    if (ends_.contains(name)) (*unread_)[name] = ends_[name];
  }
  // Nothing is read until the group knows where we begin, or a member that takes over might begin later.
  const rd_kafka_resp_err_t code = commit_and_wait(*news);
  is_deposed_ = code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID || code == RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION ||
                code == RD_KAFKA_RESP_ERR__ASSIGNMENT_LOST;
  return is_deposed_ ? Status() : client_->check("commit where group " + quoted(id_) + " begins", code);
}

void Group::release(List& partitions) {
  StopSignal at_once;
  at_once.raise();
  const Owned<List> offsets = new_list();
  for (const rd_kafka_topic_partition_t& each : items(partitions)) {
    if (!is_leaving_) on_revoked_(name_of(each));
    if (unread_) unread_->erase(name_of(each));
    if (const auto offset = partitions_.release(name_of(each), is_leaving_ ? at_once : context_.stop))
      rd_kafka_topic_partition_list_add(offsets.get(), each.topic, each.partition)->offset = *offset;
  }
  if (unread_ && unread_->empty()) unread_.reset();
  if (rd_kafka_assignment_lost(client_->get()) == 0 && commit_and_wait(*offsets) != RD_KAFKA_RESP_ERR_NO_ERROR)
    log::warn(context_.id + ": the last offsets could not be committed, so another member may repeat some records");
  if (must_claim() && !is_leaving_) give_up(partitions);
}

}  // namespace penstock::kafka
