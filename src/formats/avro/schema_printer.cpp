#include "formats/avro/schema_printer.hpp"

#include "core/json_writer.hpp"
#include "core/limits.hpp"

namespace penstock::avro {
namespace {

void append_key(Buffer& out, std::string_view key) {
  append_json_string(out, key);
  out.append(':');
}

/// Calls `print` with each index, between brackets and commas.
void print_each(Buffer& out, std::string_view brackets, std::size_t count, auto print) {
  out.append(brackets.front());
  for (std::size_t index = 0; index < count; ++index) {
    if (index > 0) out.append(',');
    print(index);
  }
  out.append(brackets.back());
}

}  // namespace

void SchemaPrinter::print(const Node& type, std::string_view space, Value written) {
  // Past the limit on nesting a name stays undefined, and so the result is refused by whoever parses it.
  if (!type.full_name.empty() && (depth_ > limits().nesting || !defined_.insert(&type).second)) {
    const bool is_full = type.name_space() != space || (written.is(Type::text) && written.chars() == type.full_name);
    append_json_string(out_, is_full ? type.full_name : type.simple_name());
    return;
  }
  ++depth_;
  if (type.kind == Kind::choice) {
    print_each(out_, "[]", type.branches.size(),
               [&](std::size_t index) { print(*type.branches[index], space, type.json.items()[index]); });
  } else if (type.json.is(Type::text)) {
    append_json_string(out_, type.json.chars());
  } else {
    print_object(type, space);
  }
  --depth_;
}

void SchemaPrinter::print_object(const Node& type, std::string_view space) {
  print_each(out_, "{}", type.json.items().size(), [&](std::size_t index) {
    const std::string_view key = type.json.shape().names[index];
    if (type.item != nullptr && key == (type.kind == Kind::array ? "items" : "values")) {
      append_key(out_, key);
      print(*type.item, space, type.json.items()[index]);
    } else if (type.kind == Kind::record && key == "fields") {
      append_key(out_, key);
      print_each(out_, "[]", type.members.size(), [&](std::size_t at) { print(type.members[at], type.name_space()); });
    } else if (!type.full_name.empty() && key == "name" && type.name_space() != space &&
               type.json.find("namespace").is_null_or_missing()) {
      print_attribute(key, Value::of_text(type.full_name));
    } else {
      print_attribute(key, type.json.items()[index]);
    }
  });
}

void SchemaPrinter::print(const Member& member, std::string_view space) {
  print_each(out_, "{}", member.json.items().size(), [&](std::size_t index) {
    const std::string_view key = member.json.shape().names[index];
    if (key == "type") {
      append_key(out_, key);
      print(*member.type, space, member.json.items()[index]);
    } else {
      print_attribute(key, member.json.items()[index]);
    }
  });
}

void SchemaPrinter::open_record(const Node& record) {
  defined_.insert(&record);
  out_.append('{');
  for (std::size_t index = 0; index < record.json.items().size(); ++index) {
    const std::string_view key = record.json.shape().names[index];
    if (key == "fields") continue;
    print_attribute(key, record.json.items()[index]);
    out_.append(',');
  }
  append_key(out_, "fields");
}

void SchemaPrinter::print_attribute(std::string_view key, Value value) {
  append_key(out_, key);
  if (value.is(Type::text)) {
    append_json_string(out_, value.chars());
  } else {
    out_.append(to_json(value));
  }
}

}  // namespace penstock::avro
