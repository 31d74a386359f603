#include "engine/positions.hpp"

#include <map>

namespace penstock {

std::vector<Resume> plan_resume(const std::string& source, const Marks& positions, std::span<const Marks> held) {
  std::map<std::string, Resume> partitions;
  for (const auto& [key, mark] : positions) {
    if (mark.source == source) partitions[mark.partition] = {mark, mark};
  }
  for (const Marks& marks : held) {
    for (const auto& [key, mark] : marks) {
      if (mark.source != source) continue;
      Resume& resume = partitions.try_emplace(mark.partition, Resume{std::nullopt, mark}).first->second;
      if (mark.is_past(resume.furthest)) resume.furthest = mark;
      if (resume.position && resume.position->epoch != resume.furthest.epoch) resume.position.reset();
    }
  }
  std::vector<Resume> resumes;
  resumes.reserve(partitions.size());
  for (auto& [partition, resume] : partitions) resumes.push_back(std::move(resume));
  return resumes;
}

Marks Ledger::settle_through(std::uint64_t sequence) {
  Marks settled;
  for (; has_any_through(sequence); entries_.pop_front()) {
    const Mark::Key key = entries_.front().mark.key();
    settled[key] = std::move(entries_.front().mark);
  }
  return settled;
}

}  // namespace penstock
