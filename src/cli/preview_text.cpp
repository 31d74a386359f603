#include "cli/preview_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/secrets.hpp"
#include "engine/preview_fields.hpp"

namespace penstock::cli {
namespace {

using Outcome = Visit::Outcome;
using Role = Visit::Role;

constexpr std::size_t max_value_bytes = 80;
constexpr std::size_t max_delivery_bytes = 2000;
constexpr std::size_t max_rows = 200;
/// A longer cell pushes its own row to the right, and no other.
constexpr std::size_t max_column_width = 36;

/// The parameters of a terminal's colour sequence.
namespace ink {
constexpr std::string_view plain;
constexpr std::string_view bold = "1";
constexpr std::string_view dim = "2";
constexpr std::string_view red = "31";
constexpr std::string_view green = "32";
constexpr std::string_view yellow = "33";
constexpr std::string_view cyan = "36";
}  // namespace ink

struct Sign {
  std::string_view text;
  std::string_view ink;
};

Sign sign_of(Change change) {
  static constexpr auto signs =
      std::to_array<Sign>({{"", ink::plain}, {"+", ink::green}, {"~", ink::yellow}, {"-", ink::red}});
  return signs[static_cast<std::size_t>(change)];
}

/// The start of some bytes, free of secrets, and a note of their size if that is not all.
struct Excerpt {
  Excerpt(std::string_view bytes, std::size_t most) : start(hide_registered_secrets(bytes)) {
    if (start.size() <= most) return;
    std::size_t size = most;
    while (size + 3 > most && !starts_character(start[size])) --size;
    start.resize(size);
    rest = "… (" + describe_bytes(bytes.size()) + ")";
  }

  std::string start;
  std::string rest;
};

std::string shown(std::string_view bytes) {
  const Excerpt excerpt(bytes, max_value_bytes);
  return printable(excerpt.start) + excerpt.rest;
}

std::string shown_in_quotes(std::string_view bytes) {
  constexpr std::string_view special = "\n\r\t\\\"";
  constexpr std::string_view letters = "nrt\\\"";
  const Excerpt excerpt(bytes, max_value_bytes);
  std::string escaped;
  for (const char byte : excerpt.start) {
    const std::size_t index = special.find(byte);
    if (index != std::string_view::npos) escaped += '\\';
    escaped += index == std::string_view::npos ? byte : letters[index];
  }
  return '"' + printable(escaped) + '"' + excerpt.rest;
}

bool attributes_changed(const FieldChange& field) {
  return std::ranges::any_of(field.attributes, [](const auto& each) { return each.change() != Change::none; });
}

/// Fields of the current image go by their bare path.
std::string label_of(const FieldChange& field, const Record& record) {
  const RecordPart image = record.operation == Operation::remove ? RecordPart::before : RecordPart::after;
  if (field.part == image && !field.path.empty()) return shown(field.path);
  std::string_view path = field.path;
  if (field.part == RecordPart::metadata && consume_prefix(path, "/") && consume_prefix(path, "'"))
    path.remove_suffix(1);
  return std::string(name_of(field.part)) + (path.empty() ? "" : " " + shown(path));
}

/// Lays out one trace, with its columns aligned throughout.
class TraceView {
 public:
  TraceView(const Trace& trace, PreviewStyle style) : values_(*trace.values), style_(style) {
    std::string previous;
    for (const Visit& visit : trace.visits) {
      add_visit(visit, visit.from != previous);
      const std::string output = visit.outputs.size() == 1 ? visit.outputs.front().name : "";
      previous = visit.component->id + (output.empty() ? "" : "." + output);
    }
  }

  [[nodiscard]] std::string paint(std::string_view colour, std::string_view text) const {
    if (!style_.colour || colour.empty() || text.empty()) return std::string(text);
    return fmt::format("\x1b[{}m{}\x1b[0m", colour, text);
  }

  [[nodiscard]] std::string text() const {
    const std::size_t label_width = width_of(&Line::label);
    const std::size_t type_width = width_of(&Line::type);
    std::string text;
    for (const Line& line : lines_) {
      if (!line.label.empty()) {
        const Sign sign = sign_of(line.change);
        text += "    " + paint(sign.ink, fmt::format("{:1} {:{}}", sign.text, line.label, label_width)) + "  " +
                paint(ink::dim, fmt::format("{:{}}", line.type, type_width)) + "  ";
      }
      text += line.rest + "\n";
    }
    return text;
  }

 private:
  /// A field's row, or with no label a line of its own.
  struct Line {
    std::string rest;
    Change change = Change::none;
    std::string label;
    std::string type;
  };

  [[nodiscard]] std::size_t width_of(std::string Line::* column) const {
    std::size_t widest = 1;
    for (const Line& line : lines_) {
      const std::size_t width = count_characters(line.*column);
      if (width <= max_column_width) widest = std::max(widest, width);
    }
    return widest;
  }

  void add_note(std::string_view colour, std::string_view note) { lines_.push_back({"      " + paint(colour, note)}); }

  void add_visit(const Visit& visit, bool names_input) {
    const std::string about = visit.component->plugin + (names_input ? ", from " + printable(visit.from) : "");
    const std::string title =
        "  " + paint(ink::bold, printable(visit.component->id)) + " " + paint(ink::dim, "(" + about + ")");
    if (visit.role == Role::destination && !visit.error) {
      lines_.push_back(
          {title + "  " +
           paint(ink::cyan, visit.is_description ? "gets" : "gets " + describe_count(visit.bytes.size(), "byte"))});
      add_delivery(visit.bytes);
    } else if (visit.outcome == Outcome::filtered) {
      lines_.push_back({title + "  " + paint(ink::yellow, "filtered out")});
    }
    for (const Visit::Output& output : visit.outputs) add_output(title, visit, output);
    if (!visit.error) return;
    lines_.push_back({title + "  " + paint(ink::red, "failed")});
    if (visit.role == Role::source) add_fields(visit.input, visit.input, true);
    lines_.push_back({"    " + paint(ink::red, "! " + printable(redact(visit.error->message)))});
    if (!visit.error->remedy.empty()) add_note(ink::plain, "help: " + printable(redact(visit.error->remedy)));
  }

  void add_output(std::string title, const Visit& visit, const Visit::Output& output) {
    const bool is_first = visit.role == Role::source;
    const Record& input = is_first ? output.record : visit.input;
    const std::string_view operation = operation_label(output.record);
    const std::size_t bare_size = title.size();
    if (visit.outcome == Outcome::skipped_by_tables) title += "  " + paint(ink::dim, "skipped by tables");
    if (visit.outcome == Outcome::skipped_by_condition) title += "  " + paint(ink::dim, "skipped by condition");
    if (!output.name.empty()) title += "  " + paint(ink::cyan, "→ " + printable(output.name));
    if (is_first) title += "  " + paint(ink::cyan, operation);
    if (operation != operation_label(input)) {
      title += "  " + paint(ink::yellow, fmt::format("~ {}, was {}", operation, operation_label(input)));
    }
    const bool says_something = title.size() > bare_size;
    const std::size_t title_line = lines_.size();
    lines_.push_back({std::move(title)});

    const Folded folded = add_fields(input, output.record, is_first);
    std::vector<std::string> notes;
    if (lines_.size() > title_line + 1 && folded.unchanged > 0) {
      notes.push_back(describe_count(folded.unchanged, "field") + " unchanged");
    }
    if (folded.hides_changes) notes.emplace_back("more changes with --headers");
    if (lines_.size() == title_line + 1 && notes.empty() && !says_something) notes.emplace_back("unchanged");
    if (!notes.empty()) lines_[title_line].rest += "  " + paint(ink::dim, join(notes, ", "));
  }

  struct Folded {
    std::size_t unchanged = 0;
    bool hides_changes = false;
  };

  Folded add_fields(const Record& input, const Record& output, bool unfolded) {
    Folded folded;
    std::size_t rows = 0;
    for (const FieldChange& field : compare_records(input, output, values_)) {
      const bool is_header = field.part >= RecordPart::metadata;
      const bool shows_attributes =
          style_.headers && (unfolded ? !field.attributes.empty() : attributes_changed(field));
      if (!style_.headers) {
        folded.hides_changes |=
            is_header ? field.change != Change::none : field.change != Change::removed && attributes_changed(field);
        if (is_header) continue;
      }
      if (is_header && field.path.empty() && is_container(field.latest())) continue;
      // The members of a list or map speak for it.
      if (has_members(field.latest()) && field.change != Change::changed && !shows_attributes) continue;
      if (field.change == Change::none && !unfolded && !shows_attributes) {
        folded.unchanged += is_header ? 0 : 1;
      } else if (++rows <= max_rows) {
        add_field(field, field.change == Change::removed ? input : output);
      }
    }
    if (rows > max_rows) add_note(ink::dim, "… " + describe_count(rows - max_rows, "more field") + ", in --json");
    return folded;
  }

  void add_field(const FieldChange& field, const Record& record) {
    const std::string type = type_label(field.latest(), values_);
    std::string rest = paint(sign_of(field.change).ink, value_text(field.latest()));
    if (field.change == Change::changed) {
      const std::string old_type = type_label(field.old, values_);
      const bool names_type = old_type != type && old_type != value_text(field.old);
      rest += "  " + paint(ink::dim, "was " + (names_type ? old_type + " " : "") + value_text(field.old));
    }
    if (style_.headers && field.change != Change::removed) {
      for (const AttributeChange& attribute : field.attributes) rest += "  " + attribute_text(attribute);
    }
    const Change change = field.change == Change::none && attributes_changed(field) ? Change::changed : field.change;
    lines_.push_back({std::move(rest), change, label_of(field, record), type});
  }

  [[nodiscard]] std::string value_text(Value value) const {
    if (value.is_text_or_bytes()) return shown_in_quotes(value.chars());
    if (has_members(value)) return describe_count(value.items().size(), value.is(Type::map) ? "field" : "item");
    return shown(plain_text(value, values_));
  }

  [[nodiscard]] std::string attribute_text(const AttributeChange& attribute) const {
    const Change change = attribute.change();
    const Sign sign = sign_of(change);
    const std::string text = fmt::format("{}@{}={}", sign.text, shown(attribute.name),
                                         shown(attribute.now ? *attribute.now : *attribute.old));
    return paint(change == Change::none ? ink::cyan : sign.ink, text) +
           (change == Change::changed ? paint(ink::dim, " was " + shown(*attribute.old)) : "");
  }

  void add_delivery(std::string_view bytes) {
    const Excerpt excerpt(bytes, max_delivery_bytes);
    const std::vector<std::string> pieces = split(excerpt.start, '\n');
    for (const std::string& piece : pieces) {
      const std::string ending = &piece == &pieces.back() ? excerpt.rest : "↵";
      if (!piece.empty() || !ending.empty()) add_note(ink::plain, printable(piece) + paint(ink::dim, ending));
    }
  }

  ValuePool& values_;
  PreviewStyle style_;
  std::vector<Line> lines_;
};

}  // namespace

std::string trace_text(const SourcePreview& source, std::size_t index, PreviewStyle style) {
  const Trace& trace = source.traces[index];
  const TraceView view(trace, style);
  std::string title = view.paint(ink::bold, fmt::format("── {} #{}", printable(source.source->full_id), index + 1));
  if (!trace.place.empty()) title += "  " + view.paint(ink::dim, printable(redact(trace.place)));
  return title + "\n" + view.text() + "\n";
}

}  // namespace penstock::cli
