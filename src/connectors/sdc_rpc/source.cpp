#include "plugin/source.hpp"

#include <fmt/core.h>

#include "clients/http/address.hpp"
#include "connectors/sdc_rpc/protocol.hpp"
#include "connectors/sdc_rpc/receiver.hpp"
#include "core/log.hpp"
#include "formats/sdc/sdc_format.hpp"
#include "formats/sdc/vocabulary.hpp"

namespace penstock::sdc_rpc {
namespace {

using namespace std::chrono_literals;

/// Few enough to stay in a core's cache.
constexpr std::size_t batch_bytes = std::size_t{256} << 10;
/// Each holds its records in memory until they are durable. Further requests wait, still compressed.
constexpr std::size_t requests_at_once = 8;

struct SourceSettings {
  std::string address = "127.0.0.1:20000";
  std::string app_id;
  std::string certificate_file;
  std::string key_file;
  ChosenFormat<InputFormat> format{"sdc", sdc::input_format()};

  static void describe(Spec<SourceSettings>& spec) {
    using Self = SourceSettings;
    spec.summary("Takes whole records from other pipelines, Penstock's or StreamSets Data Collector's.");
    spec.details("A request is answered once its records are durable. See [SDC RPC](sdc-rpc.md).");
    spec.setting("address", &Self::address, "The IP address and port to listen on. Port 0 takes a free one.")
        .check([](const std::string& text) { return http::Address::parse(text).take_status(); });
    spec.setting("appId", &Self::app_id, "The secret that senders must give.").required().check(check_app_id);
    spec.setting("tls.certificateFile", &Self::certificate_file,
                 "A PEM file with the server's certificate chain. Turns TLS on.")
        .names_file(FileUse::Access::reads);
    spec.setting("tls.keyFile", &Self::key_file, "A PEM file with that certificate's key.")
        .names_file(FileUse::Access::reads);
    spec.check([](Self& self, GivenSettings& given) {
      if (self.certificate_file.empty() == self.key_file.empty()) return;
      given.refuse(self.key_file.empty() ? "tls.certificateFile" : "tls.keyFile",
                   config_error("tls.certificateFile and tls.keyFile go together"));
    });
  }

  [[nodiscard]] std::unique_ptr<Source> create(const Context& context) const;
};

/// Numbers the records of all requests in one sequence, which each run starts anew. What it has not acknowledged, the
/// sender sends again.
class RpcSource final : public Source {
 public:
  RpcSource(SourceSettings settings, Context context) : settings_(std::move(settings)), context_(std::move(context)) {}
  ~RpcSource() override { close(); }

  Status open(const std::vector<Resume>& partitions) override {
    if (context_.once && !context_.is_sample) return config_error("an sdc.rpc source never ends", "run without --once");
    for (const Resume& partition : partitions) epoch_ = std::max(epoch_, partition.furthest.epoch);
    epoch_ = next_epoch(epoch_);

    http::Address address = PENSTOCK_TRY(http::Address::parse(settings_.address));
    std::optional<http::ServerIdentity> identity;
    if (!settings_.key_file.empty()) identity = {settings_.certificate_file, settings_.key_file};
    auto server = http::Server::listen(address.host, address.port,
                                       {.body_bytes = max_request_bytes(), .workers = requests_at_once}, identity);
    if (!server.ok()) {
      Error error = server.error().within("cannot listen on " + address.text());
      if (error.kind == Error::Kind::busy)
        error.remedy = "stop the pipeline or program that has it, or change the address";
      return error;
    }
    server_ = std::move(*server);
    server_->serve(receiver_);
    address.port = server_->port();
    log::info(
        fmt::format("{}: listening for SDC RPC on {}{}", context_.id, address.text(), identity ? " with TLS" : ""));
    return {};
  }

  Result<Read> read(Batch& batch) override {
    if (unread_.empty()) {
      unread_ = inbox_.take(context_.stop).value_or("");
      taken_records_ = 0;
      ++requests_;
    }
    if (!unread_.empty()) fill(batch);
    if (!context_.is_sample) return Read::more;
    // A sample would otherwise hold the port, and show the sender's retries as new records.
    close();
    return batch.records.empty() ? Read::more : Read::ended;
  }

  void acknowledge(const Mark& mark) override {
    if (mark.epoch == epoch_) inbox_.acknowledge(mark.offset.first);
  }

 private:
  /// The next lines of the request, copied to the batch.
  std::string_view take_lines(Batch& batch) {
    std::size_t size = 0;
    const std::size_t most = std::min(context_.batch_records, batch.advised_records);
    for (std::size_t count = 0; count < most && size < std::min(batch_bytes, unread_.size()); ++count)
      size = std::min(unread_.find('\n', size), unread_.size() - 1) + 1;
    batch.values.input().append(unread_.substr(0, size));
    unread_.remove_prefix(size);
    return batch.values.input().view();
  }

  void fill(Batch& batch) {
    batch.epoch = epoch_;
    batch.locate = [request = requests_, before = taken_records_](std::uint32_t origin) {
      return fmt::format("record {} of request {}", before + origin + 1, request);
    };
    const Value metadata = batch.values.map({{metadata_key::source_connector, batch.values.copy_text(context_.id)}});
    for (std::string_view lines = take_lines(batch); !lines.empty();) {
      const std::string_view line = lines.substr(0, lines.find('\n'));
      lines.remove_prefix(std::min(line.size() + 1, lines.size()));
      if (!trim(line).empty()) add(line, metadata, batch);
    }
    taken_records_ += batch.records.size();
    batch.is_awaited = unread_.empty();
    if (batch.is_awaited) inbox_.await(records_);
  }

  void add(std::string_view line, Value metadata, Batch& batch) {
    Record& record = batch.add({++records_});
    record.position = Value::of_bytes(batch.values.digits(records_));
    record.metadata = metadata;
    record.after = Value::of_bytes(line);
    if (const Status status = check_record_size(line.size()); !status.ok()) [[unlikely]] {
      batch.unreadable.push_back({record.origin, status.error()});
    } else if (line.starts_with(sdc::kryo_magic)) [[unlikely]] {
      // The decoder would take it for the start of a stream, and stop the pipeline.
      batch.unreadable.push_back({record.origin, record_error("invalid sdc record: it is not JSON")});
    }
  }

  void close() {
    unread_ = {};
    inbox_.close();
    // A sender that missed its 200 would send those records twice.
    if (server_) server_->await_replies(2s);
    server_.reset();
  }

  SourceSettings settings_;
  Context context_;
  Inbox inbox_;
  Receiver receiver_{context_.id, settings_.app_id, inbox_};
  std::unique_ptr<http::Server> server_;
  std::uint64_t epoch_ = 0;
  std::uint64_t records_ = 0;
  std::uint64_t requests_ = 0;
  // Of the request that is being read.
  std::string_view unread_;
  std::size_t taken_records_ = 0;
};

std::unique_ptr<Source> SourceSettings::create(const Context& context) const {
  return std::make_unique<RpcSource>(*this, context);
}

PENSTOCK_SOURCE("sdc.rpc", SourceSettings);

}  // namespace
}  // namespace penstock::sdc_rpc
