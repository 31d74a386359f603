#include "engine/positions.hpp"

#include <map>

namespace penstock {

std::vector<Resume> plan_resume(const Marks& positions, std::span<const Marks> held) {
  std::map<Mark::Key, Resume> partitions;
  for (const auto& [key, mark] : positions) partitions[key] = {mark, mark};
  for (const Marks& marks : held) {
    for (const auto& [key, mark] : marks) {
      Resume& resume = partitions.try_emplace(key, Resume{std::nullopt, mark}).first->second;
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
