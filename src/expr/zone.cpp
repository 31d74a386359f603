#include "expr/zone.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>

#include "core/temporal_parsing.hpp"
#include "core/text.hpp"

namespace penstock::expr {
namespace {

std::string_view without_short_id(std::string_view id) {
  static const std::map<std::string_view, std::string_view> short_ids{{"ACT", "Australia/Darwin"},
                                                                      {"AET", "Australia/Sydney"},
                                                                      {"AGT", "America/Argentina/Buenos_Aires"},
                                                                      {"ART", "Africa/Cairo"},
                                                                      {"AST", "America/Anchorage"},
                                                                      {"BET", "America/Sao_Paulo"},
                                                                      {"BST", "Asia/Dhaka"},
                                                                      {"CAT", "Africa/Harare"},
                                                                      {"CNT", "America/St_Johns"},
                                                                      {"CST", "America/Chicago"},
                                                                      {"CTT", "Asia/Shanghai"},
                                                                      {"EAT", "Africa/Addis_Ababa"},
                                                                      {"ECT", "Europe/Paris"},
                                                                      {"IET", "America/Indiana/Indianapolis"},
                                                                      {"IST", "Asia/Kolkata"},
                                                                      {"JST", "Asia/Tokyo"},
                                                                      {"MIT", "Pacific/Apia"},
                                                                      {"NET", "Asia/Yerevan"},
                                                                      {"NST", "Pacific/Auckland"},
                                                                      {"PLT", "Asia/Karachi"},
                                                                      {"PNT", "America/Phoenix"},
                                                                      {"PRT", "America/Puerto_Rico"},
                                                                      {"PST", "America/Los_Angeles"},
                                                                      {"SST", "Pacific/Guadalcanal"},
                                                                      {"VST", "Asia/Ho_Chi_Minh"}};
  const auto found = short_ids.find(id);
  return found == short_ids.end() ? id : found->second;
}

/// cctz would open any path, and `localtime`. No name of a zone starts with a small letter or a slash, or has a dot.
bool may_name_a_zone(std::string_view id) {
  constexpr std::size_t longest = 64;
  return id.size() <= longest && id.front() >= 'A' && id.front() <= 'Z' && id.find("//") == std::string_view::npos &&
         std::ranges::all_of(
             id, [](char byte) { return is_ascii_word(byte) || byte == '/' || byte == '-' || byte == '+'; });
}

/// cctz remembers each name that it failed to load, so names from data must not reach it unchecked.
bool is_in_database(std::string_view id) {
  const char* const folder = std::getenv("TZDIR");  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
  std::error_code ignored;
  return std::filesystem::is_regular_file(
      std::filesystem::path(folder != nullptr && *folder != '\0' ? folder : "/usr/share/zoneinfo") / id, ignored);
}

std::optional<std::int32_t> parse_offset_id(std::string_view id) {
  if (!consume_prefix(id, "GMT")) consume_prefix(id, "UTC");
  const bool has_one_hour_digit = id.size() == 2 || (id.size() > 2 && id[2] == ':');
  return has_one_hour_digit ? parse_iso_offset(std::string(id).insert(1, "0")) : parse_iso_offset(id);
}

}  // namespace

Result<Zone> Zone::parse(std::string_view id) {
  if (id.empty() || id == "UTC" || id == "Z") return Zone();
  if (const auto offset = parse_offset_id(id)) return fixed(*offset);
  id = without_short_id(id);

  static std::mutex mutex;
  static std::map<std::string, cctz::time_zone, std::less<>> loaded;
  const std::scoped_lock lock(mutex);
  auto found = loaded.find(id);
  if (found == loaded.end()) {
    cctz::time_zone rules;
    if (!may_name_a_zone(id) || !is_in_database(id) || !cctz::load_time_zone(std::string(id), &rules)) {
      return record_error("unknown time zone", "use a name such as Europe/Paris, or an offset such as GMT+01:00");
    }
    found = loaded.emplace(id, rules).first;
  }
  Zone zone;
  zone.name_ = found->first;
  zone.rules_ = found->second;
  return zone;
}

Zone Zone::fixed(std::int32_t offset_seconds) {
  Zone zone;
  zone.fixed_offset_ = offset_seconds;
  zone.name_ = {};
  return zone;
}

Zone::Reading Zone::at(Timestamp utc) const {
  if (name_.empty() || name_ == "UTC") return {fixed_offset_, false, name_};
  const auto found = rules_.lookup(cctz::time_point<cctz::seconds>(cctz::seconds(utc.seconds)));
  return {found.offset, found.is_dst, found.abbr};
}

Timestamp Zone::instant_of(Timestamp local) const {
  if (name_.empty() || name_ == "UTC") return {local.seconds - fixed_offset_, local.picos};
  const auto found = rules_.lookup(cctz::civil_second() + local.seconds);
  return {std::max(found.pre, found.post).time_since_epoch().count(), local.picos};
}

}  // namespace penstock::expr
